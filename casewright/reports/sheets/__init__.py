"""Results, written into a copy of the sheet that the cases came from."""
