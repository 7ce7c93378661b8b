"""Runs in the user's interpreter (Python 3.9 or later), and imports nothing of casewright."""
