"""Words for what pytest and its plugins did around the tests. Nothing here decides a verdict."""

import re
from typing import Any

from casewright.text import plural

Record = dict[str, Any]
LISTED_WARNINGS = 20
_DECORATION = re.compile(r"^(INTERNALERROR> ?|E {3}|ERROR: |!+ |\S+: error: )| !{3,}$")


def last_of(records: list[Record], kind: str) -> Record:
    return next((record for record in reversed(records) if record["kind"] == kind), {})


def printable(text: str) -> str:
    """A lone surrogate would make the report impossible to save."""
    return text.encode("utf-8", "backslashreplace").decode()


def last_error(output: str) -> str:
    """The line that names the error with which pytest's output ends, if there is one."""
    for line in reversed(output.splitlines()[-50:]):
        text = _DECORATION.sub("", line[:1_000])
        if re.match(r"ERROR: |\S+: error: |E {3}\S", line) or re.match(
            r"[\w.]+(Error|Exception|Exit|Warning)\b", text
        ):
            return text
    return ""


def pytest_warnings(records: list[Record]) -> list[str]:
    texts = [printable(record["text"]) for record in records if record["kind"] == "warning"]
    if len(texts) > LISTED_WARNINGS:
        return [*texts[:LISTED_WARNINGS], "pytest gave more warnings than these. Its output has them."]
    return texts


def deselection(records: list[Record]) -> str:
    """Which tests the set-up left out. Under xdist only the workers know how many."""
    count = sum(record["count"] for record in records if record["kind"] == "deselected")
    by = last_of(records, "ended").get("selection") or "an option, a plugin or conftest.py"
    return f"{plural(count, 'test')} did not run, deselected by {by}." if count else ""


def why_no_tests(records: list[Record]) -> str:
    ended = last_of(records, "ended")
    remedy = "Change the selection in addopts or --pytest-args"
    if left_out := deselection(records):
        return f"{left_out} {remedy}, or run without addopts: --pytest-args='-o addopts='."
    if ended.get("selection"):
        return f"pytest found no test that {ended['selection']} selects. {remedy}."
    if ended.get("functions", ["test"]) != ["test"]:
        return (
            f"pytest found no test. The project's python_functions takes only {' '.join(ended['functions'])}. "
            "Add test_* to it, or rename the tests."
        )
    return "pytest found no test. Names must start with test_ (functions) or Test (classes)."


def missed_coverage(records: list[Record]) -> str:
    if coverage := last_of(records, "ended").get("coverage"):
        return f"coverage is {coverage['total']:.4g}%, and the project's fail-under asks for {coverage['least']:g}%"
    return ""


def why_run_failed(records: list[Record], output: str) -> str:
    if missed := missed_coverage(records):
        return (
            f"No test failed, but {missed}. "
            "Add tests, or pass --pytest-args=--no-cov if these are only a part of the suite."
        )
    ending = "\n".join(output.strip().splitlines()[-8:])
    return (
        f"No test failed, but an option, a plugin or conftest.py failed the run. pytest ended with:\n{ending}"
    )
