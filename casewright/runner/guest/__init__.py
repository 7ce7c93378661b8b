"""The folder put on the path of the user's interpreter."""
