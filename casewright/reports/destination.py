"""Where a report may be saved: in a new file, or over an earlier report of its kind."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import ParseError, iterparse

from casewright.errors import InputError
from casewright.reports.markdown import MARK

Format = Literal["html", "junit", "json", "markdown"]
_SUFFIXES = {"html": (".html", ".htm"), "junit": (".xml",), "json": (".json",), "markdown": (".md",)}
_NAMES = {
    "html": "an HTML report",
    "junit": "a JUnit report",
    "json": "a JSON report",
    "markdown": "a review comment",
}
# The head of our page, or that of pytest-html, which the project's addopts may write to the same name.
_PAGE = re.compile(
    r"<!doctype html>\s*<html[^<>]*>\s*<head>\s*(<meta [^<>]*>\s*)*"
    r'(<title>[A-Z ]+: [^<>]* · casewright</title>|<title id="head-title">[^<>{]*</title>)',
    re.IGNORECASE,
)


def _head(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(4_000).decode("utf-8-sig", "replace")


def _is_html(path: Path) -> bool:
    return bool(_PAGE.match(_head(path)))


def _is_junit(path: Path) -> bool:
    """Results count their tests. Exports of test cases use the same elements, and do not."""
    with path.open("rb") as file:
        try:
            for _, element in iterparse(file, ["start"]):
                if element.tag != "testsuites":
                    return bool(element.tag == "testsuite" and element.get("tests", "").isdecimal())
        except (ParseError, ValueError, LookupError):
            return False
    return False


def _is_json(path: Path) -> bool:
    if '"schema_version"' not in _head(path):  # spares reading a large file of data
        return False
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return False
    return isinstance(data, dict) and data.keys() >= {"schema_version", "outcome", "stop_reason", "counts"}


def _is_markdown(path: Path) -> bool:
    return _head(path).startswith(MARK)


_IS_REPORT: dict[Format, Callable[[Path], bool]] = {
    "html": _is_html,
    "junit": _is_junit,
    "json": _is_json,
    "markdown": _is_markdown,
}


def check_destination(path: Path, kind: Format, *, overwrite: bool) -> None:
    """`overwrite` is mostly given for the sake of test files, so it reaches only files of the report's type."""
    has_suffix = path.suffix.lower() in _SUFFIXES[kind]
    remedy = f"Give the report another name, such as casewright-report{_SUFFIXES[kind][0]}"
    if path.suffix.lower() == ".py":
        raise InputError(f"{path} is the name of a Python file, and no place for a report.", f"{remedy}.")
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
        return
    if not path.is_file():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'no ordinary file'}.", f"{remedy}.")
    if (overwrite and has_suffix) or not path.stat().st_size or _IS_REPORT[kind](path):
        return
    raise InputError(
        f"{path} exists, and is not {_NAMES[kind]}.",
        f"{remedy}, or pass --overwrite." if has_suffix else f"{remedy}.",
    )
