"""The files and tests that a request names, as they are in the project."""

import os
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from typing import Self

from casewright.assistant.project import MOST_FILES, Project, defined_in, is_test_file, is_test_support
from casewright.reading.program_requests import Request
from casewright.tools.reading import files_in

_MOST_LISTED = 150


def all_files(project: Project) -> list[str]:
    return [it.relative_to(project.root).as_posix() for it in islice(files_in(project.root), MOST_FILES)]


def listing(project: Project, request: Request, tokens: int) -> str:
    """What the request names comes first, then Python files, as far as there is room."""
    words = {*request.words, *(it.rpartition("/")[2].partition(".")[0] for it in request.paths)}

    def rank(name: str) -> tuple[bool, bool, int]:
        stem = name.rpartition("/")[2].partition(".")[0].removeprefix("test_")
        return not {stem, f"test_{stem}"} & words, not name.endswith(".py"), name.count("/")

    files = [it for it in all_files(project) if it.isprintable() and not it.endswith(".pyc")]
    shown = sorted(sorted(files, key=rank)[: min(_MOST_LISTED, tokens // 15)])
    more = f" ... and {len(files) - len(shown)} more" if len(files) > len(shown) else ""
    return " ".join(shown) + more


def absence_of(name: str, project: Project) -> str:
    if "." in name or "/" in name:
        known = all_files(project)
        known += [] if "/" in name else [it.rpartition("/")[2] for it in known]
    else:
        known = [it for file in project.tests for it in defined_in(project.tree(file))]
    close = get_close_matches(name, known, n=1, cutoff=0.85)
    return f"The project has no {name}." + "".join(f" Did you mean {it}?" for it in close)


@dataclass
class Mentions:
    sources: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, request: Request, project: Project) -> Self:
        found, files = cls(), all_files(project)
        for text in request.paths:
            name, separator, inner = text.removeprefix(f"{project.root}/".lstrip("/")).partition("::")
            paths = _paths(name.removeprefix("./").rstrip("/"), files)
            if not paths and ("." in name.rpartition("/")[2] or name.endswith("/")):  # "and/or" is no path
                found.missing.append(name)
            for path in paths:
                is_test = is_test_file(path) or is_test_support(f"{path}/x.py")
                if not is_test_support(path):
                    (found.tests if is_test else found.sources).append(f"{path}{separator}{inner}")
        named_files = [it for it in found.tests if "::" not in it]
        for name in request.test_names:
            tests = project.tests_named(name) or _paths(f"{name}.py", files)
            within = [it for it in tests if it.startswith(tuple(named_files))]
            # A test in a named file is meant, rather than all of that file.
            found.tests = [it for it in found.tests if it not in named_files or not _holds(it, within)]
            found.tests += within or tests
            if not tests:
                found.missing.append(name)
        return found


def _holds(place: str, tests: list[str]) -> bool:
    return any(it.startswith(place) for it in tests)


def _paths(name: str, files: list[str]) -> list[str]:
    """That very file or folder, or else those whose path ends so."""
    known = {*files, *(os.path.dirname(it) for it in files)}  # noqa: PTH120
    if name in known or any(it.startswith(f"{name}/") for it in files):
        return [name]
    return sorted(it for it in known if it.endswith(f"/{name}"))
