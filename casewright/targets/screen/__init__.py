"""What driving a browser and driving an app have in common."""
