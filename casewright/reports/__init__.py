"""Every output, drawn from one Report."""
