"""Case generation: each chain turns one kind of source into proven test code."""
