"""Reaching code the way that its framework does: through a test client or a command's runner.

`entry_points` has the interface, and each framework has one adapter. None imports its framework unless the
project has. `invocation_search` is the search over the entry points that they find.
"""
