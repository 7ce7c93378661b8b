"""Finding an element on the screen and acting on it, with a record of the lines that did so."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from casewright.cases.screen.transcript import Moment, Transcript
from casewright.models.model import Model
from casewright.naming import Names
from casewright.prose import NotUnderstood
from casewright.reading.choosing import Fit, guessed, matched
from casewright.reading.steps import Reference
from casewright.reading.vocabulary import is_identifying, meanings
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
    transcript: Transcript = field(default_factory=Transcript)
    noted: dict[str, str] = field(default_factory=dict)  # by variable, the values that steps kept
    noted_for: dict[str, str] = field(default_factory=dict)  # by variable, the words that asked for it
    made_up: list[str] = field(default_factory=list)  # what a model typed for words that only describe it
    variables: Names = field(default_factory=Names)
    predicates: list[str] = field(default_factory=list)  # that a model wrote
    remarks: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)  # what is neither made true nor checked
    step: str = ""  # what is being done, as a model may see it
    fresh: dict[str, str] = field(default_factory=dict)  # values that the case made up, with their fields
    stems: dict[str, str] = field(default_factory=dict)  # of those that it wants new in each run
    named_row: str | None = None  # the row that a step last named, unless a name was made up since

    @property
    def lines(self) -> list[str]:
        return self.transcript.lines

    @property
    def has_reader(self) -> bool:
        """Whether there is a model that can be trusted to read free wording."""
        return self.model.available and not self.model.is_small

    @property
    def latest(self) -> str:
        """What "it" or "the new group" stands for: the name that the case last made up, or the row it last named."""
        if self.named_row is not None:
            return self.named_row
        names = [value for value, about in self.fresh.items() if is_identifying(about) and "@" not in value]
        return next(reversed(names or [*self.fresh]), "")

    def start_afresh(self) -> Transcript:
        """Give up what was recorded so far, which goes into a fixture of its own."""
        recorded, self.transcript = self.transcript, Transcript()
        self.noted, self.noted_for = {}, {}
        return recorded

    def do(self, verb: str, element: Element | None = None, value: str = "") -> None:
        # A later check may compare with any screen on the way.
        tree = self.driver.tree() if self.has_reader and verb != "wait" else None
        lines = self.driver.do(verb, element, value)
        if tree and tree.children and lines:
            before = f"{verb.replace('_', ' ')}, for: {' '.join(self.step.split())}"
            self.transcript.moments.append(Moment(tree, len(self.lines), before))
        self.lines.extend(lines)

    @property
    def has_accepted(self) -> bool:
        """Whether the browser's latest dialog was accepted."""
        asking = [line for line in self.lines if line.startswith("with answering(")]
        return bool(asking) and asking[-1].startswith("with answering(page, accept=True")

    def answer_dialog(self, accept: bool, text: str) -> None:
        """A dialog is dismissed while its click is under way, so to accept it the click is made again."""
        asking = [at for at, line in enumerate(self.lines) if line.startswith("with answering(")]
        if not (self.driver.dialogs and asking):
            raise NotUnderstood("the browser has opened no dialog")
        if self.has_accepted and (not accept or text not in self.lines[asking[-1]]):
            raise NotUnderstood("the dialog has already been accepted")
        if accept and not self.has_accepted:
            self.lines[asking[-1]] = self.driver.answering(self.lines[asking[-1]], text)
            self.driver.run(self.lines[asking[-1]])
            self.driver.do("wait")

    def collect_dialogs(self, before: int) -> None:
        """Have the last action before that line keep what its dialogs say, even if it opened none this time."""
        actions = [it.line for it in self.transcript.moments if it.line < before]
        if not actions:
            raise NotUnderstood("no action could have opened a dialog")
        self.lines[actions[-1]] = self.driver.answering(self.lines[actions[-1]])

    def add_assertion(self, lines: list[str]) -> None:
        """Leave out the lines that have been run since the last action."""
        checks = ("expect(", "assert ", "wait_until_still(", "wait_for_replies(")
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
        if not self.has_reader and (found := guessed(self.model, screen, target, roles, self.step)):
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
