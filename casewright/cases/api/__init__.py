"""Takes an API case through its steps and checks, and writes the lines of its test."""
