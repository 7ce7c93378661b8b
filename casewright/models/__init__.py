"""Chat models, and the care that their replies need."""
