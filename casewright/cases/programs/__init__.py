"""Judging what a program did against the checks of an `ask` instruction."""
