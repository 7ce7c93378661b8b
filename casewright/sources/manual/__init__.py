"""Manual test cases, from the files in which testers keep them."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from casewright.errors import InputError
from casewright.sources.kinds import Cases
from casewright.sources.manual.accounting import unread_warnings
from casewright.sources.manual.columns import check_roles
from casewright.sources.manual.data import with_data
from casewright.text import clip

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


def read_cases(path: Path, columns: Mapping[str, str] = {}) -> Cases:
    """Read the cases in a file. `columns` maps a role, such as `steps`, to a header or a label."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path} is in no known format for cases.", f"Use one of {', '.join(READERS)}.")
    found: Cases = import_module(f"{__name__}.{reader}").read(path, check_roles(columns))
    for case in found.cases:
        case.unread = list(dict.fromkeys(case.unread))
    found.warnings = [*dict.fromkeys(found.warnings), *unread_warnings(map(with_data, found.cases))]
    if not found.cases:
        raise InputError(
            " ".join(
                [f"{path} holds no test cases.", *(clip(warning, 400) for warning in found.warnings[:3])]
            ),
            "Give each case a title, steps and an expected result.",
        )
    return found
