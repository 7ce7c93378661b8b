"""What the step loop needs of a browser or a device.

A driver acts by running the very lines that it gives for the test, so the test cannot differ from what was done.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any

from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.sources.screens import Element, Screen
from casewright.targets.screen import patterns


@dataclass(frozen=True)
class Expectation:
    """A check, once it is settled what on the screen it speaks of."""

    kind: str  # of observation, such as "text", "row" or "url"
    test: str = ""  # such as "shows" or "equals"; without one, the observation itself must hold
    stated: str | int = ""
    negated: bool = False
    element: Element | None = None  # the control, the heading or the list
    role: str = ""  # of an element that was not found
    row: str = ""
    column: str = ""
    area: str = ""  # such as "top right"

    @property
    def text(self) -> str:
        return str(self.stated)


@dataclass(frozen=True)
class Assertion:
    lines: list[str]
    # Asked once the lines have failed: whether the screen comes so near that the failure proves nothing.
    is_unsure: Callable[[], bool] = lambda: False


class Driver(ABC):
    fixture: str  # the name under which tests get the page or the app
    helpers: ModuleType
    imports: str
    requires: str  # the module that the project's interpreter must have
    errors: tuple[type[Exception], ...]

    def __init__(self, options: GenerateOptions, secrets: dict[str, str]) -> None:
        self.options = options
        self.before: tuple[str, Screen] | None = None  # the address and the screen before the last action
        self.with_list: dict[str, Screen] = {}  # by heading, the last screen of this case that had a table
        self.scope: dict[str, Any] = {**vars(patterns), **vars(self.helpers)}
        self.scope["os"] = SimpleNamespace(environ=secrets)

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
    def assertion(self, wanted: Expectation) -> Assertion:
        """The lines of a check, not yet run. A kind that cannot be observed is not understood."""

    def begin(self) -> list[str]:
        """Bring up the first screen, unless there is one."""
        return []

    def expect_dialog(self, accept: bool, text: str) -> None:  # noqa: B027
        """Say how to answer a dialog of the browser's own, should the next action open one."""

    @property
    def answered_dialog(self) -> bool:
        return False

    @property
    def is_broken(self) -> bool:
        """Whether the screen is blank or an error page."""
        return not self.screen().elements

    @property
    def has_come_home(self) -> bool:
        """Whether the last action led to the first screen from another."""
        return False
