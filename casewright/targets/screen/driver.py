"""What the step loop needs of a browser or a device.

A driver acts by running the very lines that it gives for the test, so the test cannot differ from what was done.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import SkipTest

from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.sources.screens import Element, Screen
from casewright.targets.screen import patterns
from casewright.targets.screen.tree import Node

SECONDS_FOR_CONTENT = 5  # as long as a check of the test waits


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


@dataclass(frozen=True)
class Query:
    """An observation, once it is settled which element it is of."""

    kind: str
    node: Node | None = None  # without one, the whole screen
    is_present: bool = True  # whether the node is of the screen that is up now
    row: str = ""  # as source
    column: str = ""
    role: str = ""
    name: str = ""  # of a state, a style or an attribute
    noted: str = ""  # a piece of its text that may be another in each run


class Driver(ABC):
    fixture: str  # the name under which tests get the page or the app
    helpers: tuple[ModuleType, ...]
    verbs: frozenset[str]  # those that a model may use
    observes: frozenset[str]  # the kinds of Query
    settling: tuple[str, ...] = ()  # the lines that wait until the screen has stopped changing
    awaiting_replies: tuple[str, ...] = ()  # those that wait only until the server has answered
    imports: str
    requires: str  # the module that the project's interpreter must have
    errors: tuple[type[Exception], ...]

    def __init__(self, options: GenerateOptions, secrets: dict[str, str]) -> None:
        self.options = options
        self.before: tuple[str, Screen] | None = None  # the address and the screen before the last action
        self.with_list: dict[str, Screen] = {}  # by heading, the last screen of this case that had a table
        self.known_texts: set[str] = set()  # all that this case has typed or seen
        self.writes = 0  # requests so far that may have changed the product's data
        self.scope: dict[str, Any] = {"time": time}
        for module in (patterns, *self.helpers):
            self.scope |= vars(module)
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

    def value_of(self, observation: str) -> Any:
        """An AssertionError says that its element is missing."""
        try:
            self.run(f"observed = {observation}")
        except SkipTest as error:
            raise NotUnderstood(str(error).removeprefix("Not understood: ").rstrip(".")) from None
        return self.scope.pop("observed")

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
    def tree(self) -> Node: ...

    @abstractmethod
    def observation(self, query: Query) -> str:
        """An expression that gives a plain value."""

    @abstractmethod
    def is_concealed(self, field: Element) -> bool:
        """Whether it hides what is typed into it."""

    @abstractmethod
    def screenshot(self) -> bytes: ...

    @abstractmethod
    def do(self, verb: str, element: Element | None = None, value: str = "") -> list[str]:
        """Act, and give the lines that did it. `value` is source."""

    @abstractmethod
    def assertion(self, wanted: Expectation) -> Assertion:
        """The lines of a check, not yet run. A kind that cannot be observed is not understood."""

    def locate(self, element: Element) -> str:
        raise NotUnderstood("only a page has locators")

    def begin(self) -> list[str]:
        """Bring up the first screen, unless there is one."""
        return []

    def expect_dialog(self, accept: bool, text: str) -> None:  # noqa: B027
        """Say how to answer a dialog of the browser's own, should the next action open one."""

    @property
    def dialogs(self) -> list[str]:
        """What the browser's own dialogs said during the last action."""
        return []

    @property
    def answered_dialog(self) -> bool:
        return bool(self.dialogs)

    def answering(self, action: str, answer: str | None = None) -> str:
        """An action's source, so that it collects its dialogs. With an `answer`, as source, it accepts them."""
        return action

    @property
    def is_broken(self) -> bool:
        """Whether the screen is blank or an error page."""
        return not self.screen().elements

    @property
    def has_come_home(self) -> bool:
        """Whether the last action led to the first screen from another."""
        return False
