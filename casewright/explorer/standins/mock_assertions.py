"""Checks of mocks as people write them. Until the file is written, every check has to be an `assert`."""

from __future__ import annotations

import ast
import re

_ENTERED = re.compile(r"\b(\w+)\.return_value\.__a?enter__\.return_value")
_CALLS = re.compile(r"(?m)^( +)assert ([\w.]+)\.call_args_list == (\[.*\])$")
_ONE_ANSWER = re.compile(r"(?m)^( +)(\w+) = (\w*mock\.\w*Mock)\(\)\n +\2\.(return_value|side_effect) = (.*)$")


def idiomatic(source: str) -> str:
    def rewritten(found: re.Match[str]) -> str:
        indent, mock, listed = found.groups()
        calls = getattr(ast.parse(listed, mode="eval").body, "elts", [])
        only = re.fullmatch(r"\[\w*mock\.call(\(.*\))\]", listed) if len(calls) == 1 else None
        return f"{indent}{mock}.assert_called_once_with{only[1]}" if only else found[0]

    return _CALLS.sub(rewritten, _ONE_ANSWER.sub(r"\1\2 = \3(\4=\5)", _with_short_name(source)))


def _with_short_name(source: str) -> str:
    """For what a `with` statement gets from a mock."""
    found = _ENTERED.search(source)
    made = found and re.search(rf"(?m)^( +){found[1]} = .*\n", source)
    if not (found and made) or re.search(
        rf"\bopened\b|{found[1]}\.return_value(\.__\w+(\.return_value)?)? = ", source
    ):
        return source
    rest = source[made.end() :].replace(found[0], "opened")
    return f"{source[: made.end()]}{made[1]}opened = {found[0]}\n{rest}"
