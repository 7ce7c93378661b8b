"""OpenAPI 2.0, 3.0 and 3.1."""

from casewright.sources.openapi.operations import read_spec

__all__ = ["read_spec"]
