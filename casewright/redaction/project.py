"""The files of a project that hold its secrets: `.env` files, and the modules that a job is about."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dotenv.parser import parse_stream

from casewright.errors import InputError
from casewright.text import MEGABYTE, decode, read_bytes

MAX_MODULES = 200
_SAMPLES = (".example", ".sample", ".template", ".dist")
_IMPORT = re.compile(r"(?m)^[ \t]{0,40}(?:from (\.*)([\w.]*) import \(?([\w, ]*)|import ([\w., ]+))")
_SCRIPT = re.compile(r"(?<![\w./\\-])[\w./\\-]{1,300}\.py\b", re.ASCII)


def dotenv_variables(folder: Path) -> Iterator[tuple[str, str]]:
    """Those of the folder and, as python-dotenv looks there too, of its parents up to the repository's root."""
    folder = folder.expanduser().absolute()
    for place in (folder, *folder.parents):
        files: list[Path] = []
        with suppress(OSError, ValueError):
            files = [*place.glob(".env*"), *place.glob("?*.env")] if place == folder else [place / ".env"]
        for file in sorted(files):
            if file.suffix not in _SAMPLES:
                # Not dotenv_values, which logs each line that it cannot read and keeps one value for a name.
                bindings = parse_stream(io.StringIO(_text_of(file)))
                yield from ((it.key, it.value) for it in bindings if it.key and it.value)
        with suppress(OSError, ValueError):
            if (place / ".git").exists():
                return


def modules_behind(text: str, workspace: Path) -> Iterator[str]:
    """The source of the scripts that `text` names, and of the workspace's modules that it or they import."""
    pending = [workspace / name for name in dict.fromkeys(_SCRIPT.findall(text))]
    pending += _imported(text, workspace, workspace)
    seen: set[Path] = set()
    read = 0
    for path in pending:  # it grows, so the nearest modules come first
        if path not in seen and (source := _text_of(path)):
            yield source
            pending += _imported(source, path.parent, workspace)
            read += 1
        seen.add(path)
        if read == MAX_MODULES or len(seen) == 100 * MAX_MODULES:
            return


def _imported(source: str, folder: Path, workspace: Path) -> Iterator[Path]:
    for dots, package, members, modules in dict.fromkeys(_IMPORT.findall(source)):
        listed = [it.split()[0] for it in (members or modules).split(",") if it.strip()]
        names = listed if modules else [package, *(f"{package}.{it}" for it in listed)]
        roots = (
            [folder, *folder.parents][len(dots) - 1 : len(dots)]
            if dots
            else [folder, workspace, workspace / "src"]
        )
        for root in roots:
            for name in names:
                path = root.joinpath(*name.split("."))
                yield from (Path(f"{path}.py"), path / "__init__.py")


def _text_of(path: Path) -> str:
    """A file that cannot be read is no reason to stop a job that may not need it."""
    try:
        return decode(read_bytes(path, MEGABYTE), path) if path.is_file() else ""
    except (InputError, OSError, ValueError):
        return ""
