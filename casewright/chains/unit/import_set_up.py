"""What must happen before a module can be imported, in the search and in its test file alike."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from casewright.chains.unit.conventions import Conventions
from casewright.chains.unit.django_settings import django_prelude, folder_of, settings_in
from casewright.options import GenerateOptions
from casewright.runner.project import find_python, import_paths
from casewright.sources.python import Module

_READS_VARIABLE = re.compile(
    r"""\b(?:getenv\(|environ\.get\()\s*["'](\w+)["']|["'](\w+)["'] (?:not )?in (?:os\.)?environ"""
)
_LOCATE = "import importlib.util as u, sys; s = u.find_spec(sys.argv[1]); print(s.origin or [*s.submodule_search_locations][0])"


@dataclass(frozen=True)
class ImportSetUp:
    module: Module
    workspace: Path
    options: GenerateOptions
    python: str
    installed: bool  # whether plain pytest finds the module with no help
    prelude: list[str]
    uses_django: bool
    conventions: Conventions

    @classmethod
    def of(cls, module: Module, workspace: Path, options: GenerateOptions, out: Path | None = None) -> Self:
        python = find_python(workspace, options.python)
        options = options.model_copy(update={"python": python, "network": bool(options.network)})
        conventions = Conventions.of(workspace, out or workspace / "tests")
        installed = _is_installed(module, python)
        prelude = django_prelude(module, conventions, python, options.env)
        return cls(
            module, workspace, options, python, installed, prelude or [], prelude is not None, conventions
        )

    @property
    def env(self) -> dict[str, str]:
        """For each process that runs the module's cases or tests."""
        return self.options.env | self.conventions.environment(self.options.env)

    @property
    def in_pytest(self) -> bool:
        """Whether cases need a pytest session around them, which takes time to start."""
        return bool(self.conventions.conftests or self.uses_django or self.conventions.mentions("asyncio"))

    @property
    def import_paths(self) -> list[Path]:
        return [*([] if self.installed else [self.module.import_root]), *import_paths(self.workspace)]

    @property
    def optional_variables(self) -> list[str]:
        """The environment variables that the module reads and can do without."""
        text = self.module.path.read_text("utf-8", "replace")
        return list(dict.fromkeys("".join(groups) for groups in _READS_VARIABLE.findall(text)))

    def preamble(self, test_file: Path) -> list[str]:
        """The statements that go before the test file's import of the module."""
        folders = [] if self.installed else [self.module.import_root]
        if settings := settings_in(self.prelude):
            folders += filter(None, [folder_of(settings, [self.module.import_root, self.conventions.root])])
        needed = [it for it in dict.fromkeys(folders) if not self.conventions.puts_on_path(it)]
        inserts = [f"sys.path.insert(0, str({_seen_from(test_file, folder)}))" for folder in needed]
        return [*(["import sys", "from pathlib import Path"] if inserts else []), *inserts, *self.prelude]


def _seen_from(test_file: Path, folder: Path) -> str:
    parts = Path(os.path.relpath(folder, test_file.parent)).parts
    steps_up = parts.count("..")
    return f"Path(__file__).resolve().parents[{steps_up}]" + "".join(f" / {it!r}" for it in parts[steps_up:])


def _is_installed(module: Module, python: str) -> bool:
    # Finding a top-level name runs none of its code.
    command = [python, "-E", "-X", "utf8", "-c", _LOCATE, module.name.partition(".")[0]]
    with tempfile.TemporaryDirectory() as nowhere:
        found = subprocess.run(
            command, cwd=nowhere, capture_output=True, encoding="utf-8", errors="replace"
        ).stdout.strip()
    return bool(found) and Path(found).resolve().is_relative_to(module.import_root)
