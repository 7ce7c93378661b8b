"""The search for unit tests. It runs beside the code under test, since it makes thousands of calls a second."""
