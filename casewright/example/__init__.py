"""The module that `casewright demo` writes tests for."""
