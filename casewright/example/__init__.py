"""The module that `casewright demo` writes tests for. Its bug is meant: `unescape` replaces in the wrong order."""
