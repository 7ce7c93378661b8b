"""Tests that replay a capture, a collection or curl commands."""
