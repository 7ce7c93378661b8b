"""The scenes that a module's cases play in."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .frameworks import finding
from .project_fixtures import ProjectFixtures
from .scenes import Scene

if TYPE_CHECKING:
    from .execution import Runner


def scenes_for(runner: Runner) -> list[Scene]:
    scenes: list[Scene] = [*finding.scenes_for(runner), ProjectFixtures(runner)]
    return scenes
