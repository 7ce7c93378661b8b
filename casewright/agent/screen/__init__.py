"""Finding the element that a step or a broken locator means."""
