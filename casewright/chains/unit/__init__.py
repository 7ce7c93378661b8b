"""Unit tests from Python code."""
