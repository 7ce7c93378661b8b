"""What a change does: the same calls on two revisions."""
