"""The list of extensions for a module: framework adapters, the project's fixtures and stand-ins."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .extensions import Extension
from .frameworks import detection
from .project_fixtures import ProjectFixtures
from .standins.registry import stand_ins_for

if TYPE_CHECKING:
    from .execution import Runner


def extensions_for(runner: Runner) -> list[Extension]:
    return [*detection.extensions_for(runner), ProjectFixtures(runner), *stand_ins_for(runner)]
