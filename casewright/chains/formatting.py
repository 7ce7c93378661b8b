"""Giving generated code the layout that a colleague would."""

import subprocess

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]


def formatted(source: str) -> str:
    """Drop unused imports, sort the rest, and format."""
    for step in (["check", "--select=I,F401", "--fix-only"], ["format", "--line-length=100"]):
        done = subprocess.run(
            [find_ruff_bin(), *step, "--isolated", "--no-cache", "--quiet", "-"],
            input=source.encode(),
            capture_output=True,
        )
        source = done.stdout.decode() if done.returncode == 0 else source
    return source
