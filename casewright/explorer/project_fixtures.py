"""The project's fixtures as arguments, and as objects to work on."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .extensions import Extension
from .frameworks.project import snake_case
from .operations import Parameter

if TYPE_CHECKING:
    from .execution import Runner


class ProjectFixtures(Extension):
    """Only those whose names fit are ever set up, since another may start a browser or a container."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._names = [name for name in self.fixtures.project if name in self.fixtures.names]

    def _like(self, word: str) -> list[str]:
        return [name for name in self._names if re.fullmatch(rf"(\w+_)?{re.escape(word)}", name)]

    def _of_type(self, kind: type) -> list[str]:
        words = snake_case(kind.__name__)
        names = dict.fromkeys([*self._like(words), *self._like(words.rpartition("_")[2])])
        return [name for name in names if isinstance(self.runner.peek(name), kind)]

    def arguments(self, parameter: Parameter) -> list[str]:
        if not self._names:
            return []
        hint = parameter.hint
        by_type = self._of_type(hint) if isinstance(hint, type) and self.subject.owns(hint) else []
        # One that contradicts the annotation makes its case odd, like any other such value.
        return by_type or [name for name in self._like(parameter.name) if self.runner.peek(name) is not None]

    def openings(self) -> list[list[str]]:
        classes = (it for it in self.subject.public().values() if isinstance(it, type)) if self._names else ()
        return [[name] for kind in classes for name in self._of_type(kind)]
