"""What the step loop needs of a browser or a device.

A driver acts by running the very lines that it gives for the test, so the test cannot differ from what was done.
"""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from types import ModuleType, SimpleNamespace
from typing import Any

from casewright.chains.ui.expectations import Check
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.sources.screens import Element, Screen


class Driver(ABC):
    fixture: str  # the name under which tests get the page or the app
    helpers: ModuleType
    imports: str
    requires: str  # the module that the project's interpreter must have
    errors: tuple[type[Exception], ...]

    def __init__(self, options: GenerateOptions, secrets: dict[str, str]) -> None:
        self.options = options
        self.data: set[str] = set()  # what was typed, or has stood in a table's cell
        self.scope: dict[str, Any] = {**vars(self.helpers), "os": SimpleNamespace(environ=secrets)}

    def run(self, *lines: str) -> list[str]:
        """Users' text and the screen's stand in these lines only as literals that repr() made."""
        try:
            for line in lines:
                exec(line, self.scope)
        except self.errors as error:
            raise NotUnderstood(
                str(getattr(error, "msg", None) or error).strip().partition("\n")[0].rstrip(". ")
            ) from None
        return list(lines)

    def holds(self, lines: list[str]) -> bool:
        try:
            self.run(*lines)
        except AssertionError:
            return False
        return True

    @property
    @abstractmethod
    def environment(self) -> dict[str, str]:
        """The variables that say where the product is."""

    @abstractmethod
    def fixtures(self) -> str: ...

    @abstractmethod
    def started(self) -> AbstractContextManager[None]:
        """Around all the cases."""

    @abstractmethod
    def session(self) -> AbstractContextManager[None]:
        """Around one case, which starts clean."""

    @abstractmethod
    def screen(self) -> Screen: ...

    @abstractmethod
    def screenshot(self) -> bytes: ...

    @abstractmethod
    def do(self, verb: str, element: Element | None = None, value: str = "") -> list[str]:
        """Act, and give the lines that did it. `value` is source."""

    @abstractmethod
    def assertion(self, check: Check, element: Element | None) -> list[str]:
        """The lines of a check, not yet run."""

    def begin(self) -> list[str]:
        """Bring up the first screen, unless there is one."""
        return []

    def expect_dialog(self, accept: bool, text: str) -> None:  # noqa: B027
        """Say how to answer a dialog of the browser's own, should the next action open one."""

    @property
    def answered_dialog(self) -> bool:
        return False
