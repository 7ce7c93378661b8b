"""What is remembered of runs: the journal, and comparing two of them."""
