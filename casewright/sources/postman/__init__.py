"""Postman collections 2.0 and 2.1, and environments."""

from casewright.sources.postman.collection import is_environment, read_collection, read_environment

__all__ = ["is_environment", "read_collection", "read_environment"]
