"""Functions whose source is copied into the generated files that call them."""
