"""`casewright init`: find the project's interpreter, frameworks and a model, and save what is not set yet."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from casewright.errors import InputError, ModelError
from casewright.models.discovery import find_server
from casewright.models.providers import ModelName
from casewright.pyproject import lines_of, with_settings
from casewright.redaction import Redactor
from casewright.runner.project import find_python, project_root, python_files, require_module
from casewright.settings import Settings, configured_python, nearest_pyproject, project_table
from casewright.tools.workspace import write_atomically

_FRAMEWORKS = {
    "django": "Django",
    "rest_framework": "Django REST framework",
    "fastapi": "FastAPI",
    "flask": "Flask",
    "sqlalchemy": "SQLAlchemy",
    "sqlmodel": "SQLModel",
    "click": "click",
    "typer": "typer",
    "argparse": "argparse",
}
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+(\w+)")
_MOST_FILES = 2_000
_MOST_LISTED = 8
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EMBEDDED = "embedded, the default, which is a 3.4 GB download on first use. --model none needs no download."


@dataclass
class Found:
    """What to tell the user about one thing, and the settings that would keep it."""

    lines: list[str]
    settings: dict[str, str] = field(default_factory=dict)


def initialise(python: str | None = None, model: str | None = None) -> Iterator[str]:
    """Sets up the project around the current folder, and yields the lines to show."""
    file = _configuration_file(Path.cwd())
    root, table = file.parent, project_table(Path.cwd())
    found = {
        "Interpreter": _interpreter(root, python),
        "Framework": _frameworks(root),
        "Model": _model(model),
    }
    yield f"{'Project':13}{root}"
    for label, it in found.items():
        for number, line in enumerate(it.lines):
            yield f"{label if number == 0 else '':13}{line}"
    yield ""
    wanted = found["Interpreter"].settings | found["Model"].settings
    if "model" in table:  # another server would not have that model
        wanted.pop("base_url", None)
    for name in wanted:
        if name in table and table[name] != wanted[name]:
            yield f"{file.name} already sets {name}, and that is kept. Edit the file to change it."
    if new := {name: value for name, value in wanted.items() if name not in table}:
        _save(file, new)
        yield f"Added to [tool.casewright] in {file}:"
        yield from (f"    {line}" for line in lines_of(new))
    else:
        yield f"There is nothing to add to {file}."
    yield "Next: casewright generate FILE_OR_FOLDER"


def _configuration_file(folder: Path) -> Path:
    """A new file would hide the settings of one further up, so that one is used if it has any."""
    nearest = nearest_pyproject(folder)
    return nearest if nearest and project_table(folder) else project_root(folder) / "pyproject.toml"


def _save(file: Path, settings: dict[str, str]) -> None:
    text = file.read_bytes().decode() if file.exists() else ""
    write_atomically(file.resolve(), with_settings(text, settings).encode())


def _interpreter(root: Path, named: str | None) -> Found:
    configured = None if named else configured_python(root)
    python = find_python(root, named or configured)
    is_chosen = bool(named or configured)
    # An environment of the project beats one that merely happens to be active.
    if not is_chosen and not Path(python).is_relative_to(root):
        environments = sorted(marker.parent for marker in root.glob("*/pyvenv.cfg"))
        if len(environments) == 1:
            python = find_python(root, str(environments[0]))
    try:
        lines = [f"{python} ({require_module(python)})"]
    except InputError as error:
        if "is not installed" not in str(error):
            raise
        lines = [python, str(error)]
    if configured:
        return Found(lines)
    if not named and python == sys.executable and not Path(python).is_relative_to(root):
        advice = "That is casewright's own. If the project has another, name it with casewright init --python PATH."
        return Found([*lines, advice])
    return Found(lines, {"python": _portable(Path(python), root)})


def _portable(python: Path, root: Path) -> str:
    """An environment's folder suits every system, and a relative path every checkout."""
    path = python.parent.parent if (python.parent.parent / "pyvenv.cfg").is_file() else python
    path = Path(os.path.normpath(path))
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    if path.is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return path.as_posix()


def _frameworks(root: Path) -> Found:
    """By what the code imports. `generate` looks at each module for itself, so there is nothing to save."""
    imported: set[str] = set()
    for file in islice(python_files(root), _MOST_FILES):
        if os.access(file, os.R_OK):
            imported.update(_IMPORT.findall(file.read_text("utf-8", "replace")))
    if names := [name for module, name in _FRAMEWORKS.items() if module in imported]:
        return Found([f"{', '.join(names)} (generate needs no setting for that)"])
    return Found(["none; functions and classes are called directly"])


def _model(named: str | None) -> Found:
    settings = Settings(model=named)
    if named:
        return _saving(named, settings, [named])
    if "model" in settings.model_fields_set:
        return Found([f"{settings.model}, which is set already"])
    try:
        server = find_server(settings)
    except ModelError as error:
        return Found([_EMBEDDED, str(error)])
    if not server.models:
        return Found([_EMBEDDED, f"The server at {server.url} has no chat model."])
    first, *others = server.models
    is_local = first.startswith("ollama:") or urlsplit(settings.base_url or "").hostname in _LOOPBACK
    if others and not is_local:  # they may differ in price, so the choice is the user's
        listed = ", ".join(server.models[:_MOST_LISTED])
        return Found(
            [f"{server.url} has several, such as {listed}.", "Choose with casewright init --model NAME."]
        )
    lines = [f"{first} at {server.url}"]
    if others:
        lines.append(f"It also has {', '.join(others[:_MOST_LISTED])}.")
    return _saving(first, settings, lines)


def _saving(model: str, settings: Settings, lines: list[str]) -> Found:
    """A model is saved only with its server. Alone, `openai:NAME` would mean OpenAI's."""
    url = settings.base_url
    if not url or ModelName.parse(Settings(model=model)).provider in ("none", "embedded"):
        return Found(lines, {"model": model})
    if "@" in url or "?" in url or Redactor(url).hide(url) != url:
        return Found(
            [*lines, f"LLM_BASE_URL may hold a secret, so neither is saved. Set LLM_MODEL={model} beside it."]
        )
    return Found(lines, {"model": model, "base_url": url})
