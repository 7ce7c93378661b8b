"""The comment at the end of a test file that says which of its tests hold only what we recorded."""

import re
import textwrap
from collections.abc import Iterable

from casewright.chains.merging import Part, split
from casewright.errors import InputError

FORMAT_VERSION = 1
_HEADING = "# Lets --update tell recorded tests from yours (v{version}):"
_RECORD = re.compile(
    r"(?m)^# Lets --update tell recorded tests from yours \(v(\d+)\):((?:\n?[# ]+[0-9a-f]{8}\b)*)"
)


def digest_of(test: Part) -> str:
    return test.digest[:8]


def record_of(digests: Iterable[str]) -> str:
    text = " ".join(digests)
    lines = textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")
    return "\n".join([_HEADING.format(version=FORMAT_VERSION), *lines])


def with_record(source: str, tests: Iterable[str]) -> str:
    """`tests` are the texts of the functions whose expected values may be recorded again."""
    # Even an empty record is written: without one, the file would pass for an earlier release's.
    record = record_of(digest_of(part) for part in map(Part, tests) if part.is_test)
    return f"{source.rstrip()}\n\n\n{record}\n"


def digests_in(source: str) -> list[str] | None:
    """None if the file has no record."""
    if not (found := _RECORD.search(source)):
        return None
    if int(found[1]) != FORMAT_VERSION:
        raise InputError("A test file was written by a newer casewright.", "Upgrade casewright to update it.")
    return re.findall(r"\w+", found[2])


def unedited_tests(source: str, digests: list[str]) -> list[str]:
    """Their names. Of two functions with one name, neither is safe to tell."""
    parts = split(source)
    names = [part.name for part in parts]
    return [it.name for it in parts if it.is_test and digest_of(it) in digests and names.count(it.name) == 1]


def with_digests(source: str, digests: list[str]) -> str:
    if _RECORD.search(source):
        return _RECORD.sub(lambda _: record_of(digests), source, count=1)
    return f"{source.rstrip()}\n\n\n{record_of(digests)}\n"
