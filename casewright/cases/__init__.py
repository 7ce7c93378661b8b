"""Takes a case through its steps and checks, and vets what was read."""
