"""Manual test cases, from the files in which testers keep them."""

import shlex
import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from casewright.errors import InputError
from casewright.sources.kinds import Cases
from casewright.sources.manual.data import with_data
from casewright.sources.manual.header_words import check_roles
from casewright.sources.manual.proposed_columns import Namer, named_columns, with_named
from casewright.sources.manual.struck_out import without_struck_markdown
from casewright.sources.manual.unknown_layout import Proposer, read_proposed
from casewright.sources.manual.unused_text import gathered, unread_warnings

# Suffix: the module that reads it. Each is imported on use, with the library that it needs.
READERS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "plain",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".xlsx": "workbook",
    ".xls": "workbook",
    ".ods": "workbook",
    ".xmind": "xmind",
    ".xml": "testrail",
    ".feature": "feature",
}


_TEXTS = ("markdown", "plain")
_SHEETS = ("delimited", "workbook")


def read_cases(
    path: Path, columns: Mapping[str, str] = {}, propose: Proposer | None = None, name: Namer | None = None
) -> Cases:
    """Read the cases in a file. `columns` maps a role, such as `steps`, to a header or a label.

    `propose` is asked about a text in which the readers find no case, and `name` about a sheet's unknown columns.
    """
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path} is in no known format for cases.", f"Use one of {', '.join(READERS)}.")
    read, columns = import_module(f"{__name__}.{reader}").read, check_roles(columns)
    found: Cases = (
        _with_naming(read, path, columns, name) if name and reader in _SHEETS else read(path, columns)
    )
    if propose and reader in _TEXTS and not found.cases:
        proposed = read_proposed(path, propose)
        found = proposed if proposed.cases else replace(found, warnings=proposed.warnings + found.warnings)
    if reader == "markdown":
        found.cases = without_struck_markdown(found.cases, found.warnings)
    found.path = path
    for case in found.cases:
        case.unread = list(dict.fromkeys(case.unread))
    found.warnings = [*gathered(found.warnings), *unread_warnings(map(with_data, found.cases))]
    if not found.cases:
        remedy = "Give each case a title, steps and an expected result."
        if reader in _TEXTS and not propose:
            remedy += " With --model, a model proposes which lines those are."
        causes = [textwrap.shorten(warning, 400, placeholder=" ...") for warning in found.warnings[:3]]
        raise InputError(" ".join([f"{path} holds no test cases.", *causes]), remedy)
    return found


def _with_naming(
    read: Callable[[Path, Mapping[str, str]], Cases], path: Path, columns: Mapping[str, str], name: Namer
) -> Cases:
    with suppress(InputError):  # it is raised again below, unless the columns were its cause
        found = read(path, columns)
        if not any(case.unread for case in found.cases):
            return found
    named = named_columns(path, columns, name)
    found = read(path, with_named(columns, named))
    found.named_columns = named
    if named:
        flags = shlex.join(it for header, role in named.items() for it in ("--column", f"{role}={header}"))
        found.warnings.insert(0, f"A model chose what columns of {path.name} hold. Review that: {flags}")
    return found
