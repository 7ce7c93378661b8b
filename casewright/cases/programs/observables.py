"""What a model's check may observe of a program and its files, and the taking of each value."""

import csv
import io
import json
import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from casewright.cases.programs.evidence import Evidence, stamp_of
from casewright.cases.programs.predicates import Contradicted, Undecided, lines
from casewright.errors import InputError
from casewright.reading.offer import Observable
from casewright.reading.program_checks import STREAMS, TRACEBACK
from casewright.reading.steps import Observation
from casewright.text import MEGABYTE
from casewright.tools.workspace import Workspace

MOST_FILES = 10_000
_MOST_CHARACTERS = 10 * MEGABYTE
_STEP, _NAMED = ("step",), ("name", "step")
OBSERVABLES = (
    Observable("stdout", "str", _STEP),
    Observable("stderr", "str", _STEP),
    Observable("output", "str, stdout and then stderr", _STEP),
    Observable("exit_code", "int; for tests, 0 if they passed and otherwise 1", _STEP),
    Observable("exception", 'str, the uncaught one that ended it, as "KeyError", or ""', _STEP),
    Observable("seconds", "float, how long it ran", _STEP),
    Observable("running", "bool, whether it is still in the background", _STEP),
    Observable(
        "tests", 'dict of ids such as "test_a.py::test_b" to passed, failed, error, skipped or xfailed', _STEP
    ),
    Observable("exists", "bool, whether the file or folder is there", _NAMED),
    Observable("written", "bool, whether that very step created, rewrote or removed it", _NAMED),
    Observable("size", "int, the file's bytes", _NAMED),
    Observable("files", 'list of the paths of all files below the folder, as "a/b.txt", sorted', _NAMED),
    Observable("texts", "dict of each of those paths to that file's text", _NAMED),
    Observable("text", "str, all that it holds", _NAMED),
    Observable("is_json", "bool, whether all of it is valid JSON", _NAMED),
    Observable("json", "its parsed JSON", _NAMED),
    Observable(
        "records",
        "list of dicts: the rows of a CSV below its header, whose values are all str; or the items of "
        "JSON lines, or of a JSON list, also one that an object wraps",
        _NAMED,
    ),
    Observable("rows", "list of lists of str, the rows of a CSV with any header", _NAMED),
)
ON_DISK = ("exists", "written", "size", "files", "texts")


def file_in(observation: Observation) -> str:
    name = observation.of.name
    return "" if name in STREAMS and observation.kind not in ON_DISK else name


def written_as(observation: Observation) -> str:
    name = f"{observation.of.name!r}, " if observation.of.name else ""
    return f"{observation.kind}({name}{observation.step})"


def deep_stamp(name: str, workspace: Workspace) -> str:
    """A text that changes when the file, or any file below the folder, is written."""
    if not (stamp := stamp_of(name, workspace)) or not (folder := workspace.locate(name)).is_dir():
        return stamp
    return str(hash((stamp, *(stamp_of(f"{name}/{it}", workspace) for it in _files_below(folder)))))


def take(observation: Observation, evidence: Evidence) -> Any:
    """Raises Contradicted or InputError if it is missing, and Undecided if it cannot be told."""
    name, workspace = observation.of.name, evidence.workspace
    match observation.kind:
        case "exit_code" | "seconds" | "running":
            return evidence.observe(observation).value
        case "exception":
            crashed = evidence.crashed and TRACEBACK in evidence.text("stderr")
            return evidence.observe(observation).value.rpartition(".")[2] if crashed else ""
        case "tests":
            return {test.id: test.outcome for test in evidence.verdict().tests}
        case "exists":
            return os.path.lexists(workspace.locate(name))
        case "written":
            return deep_stamp(name, workspace) != evidence.before_task[name]
        case "size":
            return workspace.existing(name).stat().st_size
        case "files":
            return _all_files(name, workspace)
        case "texts":
            return _texts(name, workspace)
    text = evidence.text(name or observation.kind)
    if len(text) > _MOST_CHARACTERS:
        raise Undecided(f"it is over {_MOST_CHARACTERS // MEGABYTE} MB")
    if evidence.tests and not file_in(observation) and "characters left out ...]" in text:
        raise Undecided("pytest printed more than is kept")
    return _parsed(observation.kind, name, text)


def _all_files(folder: str, workspace: Workspace) -> list[str]:
    if len(found := _files_below(workspace.folder(folder))) > MOST_FILES:
        raise Undecided(f"{folder} holds over {MOST_FILES:,} files")
    return found


def _texts(folder: str, workspace: Workspace) -> dict[str, str]:
    names = _all_files(folder, workspace)
    try:
        if sum(workspace.existing(f"{folder}/{it}").stat().st_size for it in names) > _MOST_CHARACTERS:
            raise Undecided(f"{folder} holds over {_MOST_CHARACTERS // MEGABYTE} MB")
        return {it: workspace.read(f"{folder}/{it}").replace("\r\n", "\n") for it in names}
    except InputError as error:  # one file that is no text contradicts nothing
        raise Undecided(str(error).rstrip(".")) from None


def _files_below(folder: Path) -> list[str]:
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in islice(paths, MOST_FILES + 1))


def _parsed(kind: str, name: str, text: str) -> Any:
    match kind:
        case "is_json":
            with suppress(Contradicted):
                _json(text)
                return True
            return False
        case "json":
            return _json(text)
        case "rows":
            return _rows(name, text)
        case "records":
            return _records(name, text)
    return text


def _json(text: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        return json.loads(text.removeprefix("\ufeff"), parse_constant=refuse)
    except ValueError:
        raise Contradicted(f"it is not JSON: {text.strip()}") from None
    except RecursionError:
        raise Undecided("the JSON is nested too deeply") from None


def _rows(name: str, text: str) -> list[list[str]]:
    delimiter = "\t" if name.endswith(".tsv") else ","
    try:
        return [
            row for row in csv.reader(io.StringIO(text.removeprefix("\ufeff")), delimiter=delimiter) if row
        ]
    except csv.Error as error:
        raise Undecided(f"it cannot be read as CSV: {error}") from None


def _records(name: str, text: str) -> list[Any]:
    if not (name.endswith((".json", ".jsonl")) or text.lstrip().startswith(("[", "{"))):
        header, *rows = _rows(name, text) or [[]]
        # A row that is too short has empty cells, as a spreadsheet shows it.
        return [dict(zip(header, [*row, *[""] * len(header)], strict=False)) for row in rows]
    if name.endswith(".jsonl") or not _parsed("is_json", name, text):
        return [_json(line) for line in lines(text) or [text]]
    document = _json(text)
    if isinstance(document, list):
        return document
    values = document.values() if isinstance(document, dict) else []
    wrapped = [value for value in values if isinstance(value, list)]
    if len(wrapped) != 1:
        raise Undecided("the JSON does not hold exactly one list")
    return wrapped[0]
