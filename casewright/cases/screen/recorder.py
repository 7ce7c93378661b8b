"""Finding an element on the screen and acting on it, with a record of the lines that did so."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from casewright.models.model import Model
from casewright.prose import NotUnderstood
from casewright.reading.choosing import Fit, guessed, matched
from casewright.reading.steps import Reference
from casewright.reading.vocabulary import meanings
from casewright.sources.screens import FIELDS, Element
from casewright.targets.screen.driver import Driver
from casewright.targets.screen.secrets import Secrets

BUTTONS = frozenset({"button"})


@dataclass
class Recorder:
    driver: Driver
    model: Model
    secrets: Secrets
    workspace: Path
    lines: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    step: str = ""  # what is being done, as a model may see it

    def do(self, verb: str, element: Element | None = None, value: str = "") -> None:
        self.lines += self.driver.do(verb, element, value)

    def add_assertion(self, lines: list[str]) -> None:
        """Leave out the lines that have been run since the last action."""
        checks = ("expect(", "assert ", "wait_until_still(")
        for line in lines:
            if line not in takewhile(lambda it: it.startswith(checks), reversed(self.lines)):
                self.lines.append(line)

    def match(
        self, name: str, roles: frozenset[str] | None = None, least: Fit = Fit.PART_OF_NAME
    ) -> Element | None:
        with suppress(NotUnderstood):
            return matched(self.driver.screen(), Reference(name), roles, least)
        return None

    def find(self, target: Reference, roles: frozenset[str] | None = None) -> Element:
        if found := matched(self.driver.screen(), target, roles):
            return found
        self.driver.do("wait")  # it may still be on its way
        screen = self.driver.screen()
        if found := matched(screen, target, roles):
            return found
        if found := guessed(self.model, screen, target, roles, self.step):
            self.remarks.append(f"The model took {target} to mean the {found}.")
            return found
        raise NotUnderstood(f"nothing fits {target}")

    def has_password_field(self) -> bool:
        return any(it.role in FIELDS and is_password(it) for it in self.driver.screen().elements)

    def again(self, old: Element | None) -> Element | None:
        """References last only as long as the screen that they were read from."""
        same = [
            it
            for it in self.driver.screen().elements
            if old and (it.role, it.name, it.row, it.aliases) == (old.role, old.name, old.row, old.aliases)
        ]
        return same[0] if len(same) == 1 else None

    def button(self, *names: str) -> None:
        found = next(
            filter(None, (self.match(name, roles) for roles in (BUTTONS, None) for name in names)), None
        )
        self.do("click", found if found and found.clickable else self.find(Reference(names[0]), BUTTONS))


def is_password(element: Element) -> bool:
    return "password" in meanings(f"{element.name} {' '.join(element.aliases[:2])}")
