"""Child processes, the sandbox and pytest. The user's code runs only here, never in our process."""
