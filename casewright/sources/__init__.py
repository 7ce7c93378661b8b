"""Readers: a file or URL in, typed values out. No model, and no test execution."""
