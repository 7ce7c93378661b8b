"""The hooks through which a framework adapter or a stand-in takes part in running a case."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .execution import Runner
    from .operations import Parameter
    from .trial import Trial


class Extension:
    """Something around the code under test. It is made once for each job, and may then define fixtures.

    Its set-up is ordinary steps. A step that is only a fixture's name asks for that fixture, and
    becomes only a parameter of the written test.
    """

    def __init__(self, runner: Runner) -> None:
        self.runner, self.subject, self.fixtures = runner, runner.subject, runner.fixtures
        self.obstacle = ""  # what keeps it from helping, and what the user can do about that

    def define(self, name: str, parameters: str, body: list[str], options: str = "") -> str:
        """Add a fixture with these lines."""
        lines = "".join(f"\n    {line}".rstrip(" ") for line in body)
        return self.fixtures.define(f"@pytest.fixture{options}\ndef {name}({parameters}):{lines}")

    def arguments(self, parameter: Parameter) -> list[str]:
        """Sources for an argument that it can supply."""
        return []

    def openings(self) -> list[list[str]]:
        """Steps that give an object whose methods are to be tried."""
        return []

    def completed(self, steps: list[str]) -> list[str]:
        """The steps, with the set-up that they plainly need."""
        return steps

    def watches(self, steps: list[str]) -> list[str]:
        """Further fixtures that it needs in order to see their effects."""
        return []

    def is_set_up(self, step: str) -> bool:
        """Whether the step only prepares something, so that its value is not to be asserted."""
        return False

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        """The moment to note how things stand."""

    def effects(self, trial: Trial, scope: dict[str, Any]) -> Iterable[str]:
        """Assertions on what the steps have done, also after an error. It may set `trial.unfit`."""
        return ()

    def retries(self, trial: Trial) -> Iterable[list[str]]:
        """Other steps to try, such as the same ones after the set-up that they turned out to need."""
        return ()

    def advice(self) -> str:
        """What the writer of a test should know, beyond the source of the fixtures."""
        return ""
