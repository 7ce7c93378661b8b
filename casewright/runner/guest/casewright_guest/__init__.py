"""Runs in the user's interpreter (Python 3.9 or later), and imports nothing of casewright."""

from pathlib import Path

EXPLORER_FOLDER = str(Path(__file__).parents[3] / "explorer")
