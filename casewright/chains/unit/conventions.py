"""How the project runs its tests: pytest's configuration, and the conftest.py that a new file comes under."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from casewright.runner.project import project_root

_CONFIGURATIONS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), ""),
    "pyproject.toml": r"\[tool\.pytest",
    "tox.ini": r"\[pytest\]",
    "setup.cfg": r"\[tool:pytest\]",
}


def text_of(path: Path | None) -> str:
    return path.read_text("utf-8", "replace") if path and path.is_file() else ""


@dataclass(frozen=True)
class Conventions:
    root: Path
    folder: Path  # that the test file goes into
    configuration: Path | None
    conftests: tuple[Path, ...]  # the nearest first

    @classmethod
    def of(cls, workspace: Path, folder: Path) -> Self:
        root, folder = project_root(workspace).resolve(), folder.resolve()
        above = [place for place in (folder, *folder.parents) if place.is_relative_to(root)] or [folder]
        configurations = (
            place / name
            for place in above
            for name, section in _CONFIGURATIONS.items()
            if (place / name).is_file() and re.search(section, text_of(place / name))
        )
        configuration = next(configurations, None)
        # pytest reads no conftest.py above its configuration.
        root = configuration.parent if configuration else above[-1]
        conftests = (place / "conftest.py" for place in above if place.is_relative_to(root))
        return cls(root, folder, configuration, tuple(filter(Path.is_file, conftests)))

    def option(self, name: str) -> str:
        """The first word of its value in pytest's configuration."""
        found = re.search(rf"""(?m)^\s*{name}\s*[=:][\s\["']*([^\s"',\]]+)""", text_of(self.configuration))
        return found[1] if found else ""

    def mentions(self, word: str) -> bool:
        return word in text_of(self.configuration)

    def puts_on_path(self, folder: Path) -> bool:
        """Whether pytest's `pythonpath` does."""
        first = self.option("pythonpath")
        return bool(first) and (self.root / first).resolve() == folder

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        """Variables under which pytest treats a file in a temporary folder as one in `folder`."""
        if not (self.configuration or self.conftests):
            return {}
        env, options = {}, ["--rootdir", str(self.root)]
        if self.configuration:
            options += ["-c", str(self.configuration)]
        if self.conftests:
            options += ["-p", "casewright_explorer.placing"]
            place = {"conftest": str(self.conftests[0]), "folders": [str(self.root), str(self.folder)]}
            env["CASEWRIGHT_PLACE"] = json.dumps(place)
        before = {**os.environ, **given}.get("PYTEST_ADDOPTS", "")
        return env | {"PYTEST_ADDOPTS": f"{before} {shlex.join(options)}"}
