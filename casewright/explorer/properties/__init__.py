"""Looking for bugs with properties: what names, types, docs and Python's own protocols promise of any input."""
