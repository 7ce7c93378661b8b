"""Which changes to a test file need no yes from the user. Only those known to be harmless are let through."""
