"""The structured-chat agent that writes a test file and runs it."""
