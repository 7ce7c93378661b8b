"""Taking a web or app case through its steps and checks, on a live screen."""
