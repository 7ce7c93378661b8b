"""Manual cases from a requirements document."""
