"""A constant of the project, or a variable or file that it reads, may be a secret. No test is to hold one."""

import ast
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from casewright.chains.unit.assembly import TestFile
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.errors import InputError
from casewright.redaction import Redactor, is_secret_name
from casewright.runner.project import project_root
from casewright.text import MEGABYTE, decode, read_bytes

_SHORTEST_PART = 10
_MOST_FILES = 200


def secret_variables(setting: ImportSetUp) -> list[str]:
    redactor = Redactor(env=setting.options.env)
    variables = os.environ | setting.options.env
    return [name for name, value in variables.items() if is_secret_name(name) and redactor.spans(value)]


def secrets_of(setting: ImportSetUp, survey: dict[str, Any], files_read: Iterable[str]) -> Redactor:
    redactor = Redactor(*_sources(setting, survey), env=setting.options.env, workspace=setting.workspace)
    for name in sorted(files_read)[:_MOST_FILES]:
        _learn_from(Path(name), redactor)
    return redactor


def holds_no_secret(statements: Sequence[str], redactor: Redactor) -> bool:
    return not any(redactor.spans(text) for line in statements for text in (line, *_long_strings(line)))


def drop_secrets(file: TestFile, files_read: Iterable[str]) -> None:
    redactor = secrets_of(file.setting, file.survey, files_read)
    clean = partial(holds_no_secret, redactor=redactor)
    file.recorded = [test for test in file.recorded if clean(test.lines)]
    file.model_tests = [test for test in file.model_tests if clean(test.definitions)]
    file.bugs = [
        bug | {part: redactor.hide(bug[part]) for part in ("expected", "actual")}
        for bug in file.bugs
        if clean(bug["test"])
    ]


def _sources(setting: ImportSetUp, survey: dict[str, Any]) -> list[str]:
    """Those of the module, and of the project's modules that it imports."""
    roots = (setting.module.import_root, project_root(setting.workspace))
    loaded = (Path(name) for name in survey["loaded"] if name.endswith(".py") and "-packages" not in name)
    own = (path for path in loaded if any(map(path.is_relative_to, roots)) and path.is_file())
    return [path.read_text("utf-8", "replace") for path in sorted({setting.module.path, *own})]


def _learn_from(path: Path, redactor: Redactor) -> None:
    """A file of settings names its secrets. One such as db_password.txt is a secret as a whole."""
    if path.suffix == ".py" or not path.is_file():
        return
    with suppress(InputError, OSError, ValueError):  # too large, or no text
        text = decode(read_bytes(path, MEGABYTE), path)
        redactor.add_code(text)
        redactor.hide_assignments(text)
        if len(text.split()) == 1:
            redactor.add_variables([(path.stem, text.strip())])


def _long_strings(line: str) -> list[str]:
    """Marked as cut, since a test may hold only the start or the end of a value."""
    values = (node.value for node in ast.walk(ast.parse(line)) if isinstance(node, ast.Constant))
    return [f"...{value}..." for value in values if isinstance(value, str) and len(value) >= _SHORTEST_PART]
