"""The agent behind `run` and `generate`: it writes a test file, runs it and repairs it. `ask` and `chat` start in `assistant/`."""
