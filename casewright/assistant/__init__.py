"""The testing agent behind `ask` and `chat`. A model drives it; code keeps its limits and gives its verdict."""
