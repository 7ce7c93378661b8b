"""Giving generated code the layout that a colleague would."""

import inspect
import re
import subprocess
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

# The list in what `required_variables` writes for a whole file, however a formatter has laid it out.
REQUIRED_NAMES = re.compile(
    r"""(missing := \[\s*name\s+for name in )(\[\s*["'](?:BASE|APPIUM)_URL[^\]]*\])"""
)


def _ruff(source: str, *step: str) -> str:
    done = subprocess.run(
        [find_ruff_bin(), *step, "--isolated", "--no-cache", "--quiet", "-"],
        input=source.encode(),
        capture_output=True,
    )
    return done.stdout.decode() if done.returncode == 0 else source


def with_tidy_imports(source: str) -> str:
    """Drop unused imports, and sort the rest."""
    return _ruff(source, "check", "--select=I,F401", "--fix-only")


def formatted(source: str) -> str:
    return _ruff(with_tidy_imports(source), "format", "--line-length=100")


def functions_of(module: ModuleType) -> list[Callable[..., Any]]:
    return [
        it for _, it in inspect.getmembers(module, inspect.isfunction) if it.__module__ == module.__name__
    ]


def helpers_for(code: str, module: ModuleType, *more: Callable[..., Any]) -> list[str]:
    """The source of each of the module's functions that the code calls, or that such a function calls."""
    sources = {helper.__name__: inspect.getsource(helper) for helper in (*functions_of(module), *more)}
    used: dict[str, str] = {}
    while new := {
        n: it for n, it in sources.items() if n not in used and re.search(rf"(?<![\w.]){n}\(", code)
    }:
        used |= new
        code = "".join(new.values())
    return [used[name] for name in sorted(used)]


def required_variables(names: list[str]) -> list[str]:
    return [
        f"if missing := [name for name in {names!r} if name not in os.environ]:",
        """    pytest.fail(f"Set {', '.join(missing)} first.", pytrace=False)""",
    ]
