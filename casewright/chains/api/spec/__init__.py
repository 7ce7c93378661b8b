"""Tests from an OpenAPI description."""
