"""Tests from manual cases."""
