"""Standing in for what a test cannot have: servers, programs, the user's files, and objects that cannot be built.

A case may leave a placeholder where it needs a value of unknown form. It is then run with a probe in that place, which
notes what the code does with it. The placeholder is filled with the plainest source that would do the same, and from
there on the case is like any other.
"""
