"""Requirements documents: their text, and the requirements in it."""
