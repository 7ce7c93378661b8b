"""A mobile app, through Appium."""
