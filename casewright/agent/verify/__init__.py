"""Carrying out a run-and-check instruction: reading it, acting on it, and checking its rules."""
