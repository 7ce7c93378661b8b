"""API tests: code builds every request, and a real server judges it."""
