"""Changing a module's functions inside a running process."""
