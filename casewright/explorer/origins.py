"""Where a case came from, the most natural first."""

DOCUMENTED, PROJECT, MODEL, VARIED = range(4)
