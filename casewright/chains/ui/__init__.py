"""Web and app tests from manual steps."""
