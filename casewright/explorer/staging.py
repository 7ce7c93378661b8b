"""The scenes that a module's cases play in."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .frameworks import finding
from .project_fixtures import ProjectFixtures
from .scenes import Scene
from .standins.staging import stand_ins_for

if TYPE_CHECKING:
    from .execution import Runner


def scenes_for(runner: Runner) -> list[Scene]:
    return [*finding.scenes_for(runner), ProjectFixtures(runner), *stand_ins_for(runner)]
