"""Reaching code the way that its framework does: through a test client or a command's runner.

`doors` has the interface, and each framework has one adapter. None imports its framework unless the
project has. `visits` is the search through the doors that they find.
"""
