"""Proving what a model read. Nothing here trusts it."""
