"""The only place that interprets a clause. It gives steps and checks, and acts on nothing."""
