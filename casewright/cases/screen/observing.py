"""Expected results that a model reads: what is observed on which screen, and the lines that check it."""

import ast
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from casewright.cases.reader import ModelReading, read_by_model
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.permission import NOTED
from casewright.cases.screen.transcript import Moment
from casewright.cases.vetting.evaluation import evaluate
from casewright.cases.vetting.grounded import constants
from casewright.errors import UnusableReply
from casewright.models.budget import estimate_tokens
from casewright.naming import identifier
from casewright.prompts import render
from casewright.prose import NotUnderstood
from casewright.reading.offer import Clause, Offer
from casewright.reading.screen_observables import NAMES, OBSERVABLES, ROLES
from casewright.reading.screen_outline import Outline, values_in
from casewright.reading.steps import Check, Observation, Step
from casewright.targets.screen.driver import SECONDS_FOR_CONTENT, Query
from casewright.targets.screen.secrets import PLACEHOLDER
from casewright.targets.screen.tree import Node

MAX_EARLIER_SCREENS = 12
_TOKENS_OF_THE_QUESTION = 2_500
_MOST_TOKENS = 16_000
_BY_ROLE = ("names", "states", "values")


@dataclass(frozen=True)
class _Shown:
    moment: Moment
    outline: str
    nodes: dict[str, Node]


class ModelChecks:
    """For the results at one point of a case."""

    def __init__(self, performer: Performer, case: str) -> None:
        self._performer, self._driver, self._hide = performer, performer.driver, performer.secrets.hide
        self._case = self._hide(case) + "".join(f"\nA step typed {it[:200]!r}." for it in performer.made_up)
        self._screens: list[_Shown] = []
        self._sources: dict[Observation, str] = {}

    def read(self, clauses: Sequence[str]) -> list[ModelReading]:
        asked = [Clause(self._hide(words), "expected result") for words in clauses]
        guide = self._guide(" ".join(clauses))
        kinds = self._driver.observes | ({"noted"} if self._performer.noted else set())
        offer = Offer(
            guide,
            {"type": "object"},
            _no_step,
            [it for it in OBSERVABLES if it.kind in kinds],
            shown="\n".join(text for it in self._screens for text in values_in(it.outline)),
            vet_whole=self._vet,
            label=self._label,
        )
        return read_by_model(self._performer.model, self._case, asked, offer)

    def _guide(self, words: str) -> str:
        performer = self._performer
        now = Moment(self._driver.tree(), len(performer.lines), "")
        moments = [*performer.transcript.moments[-MAX_EARLIER_SCREENS:], now]
        room = performer.model.prompt_room - _TOKENS_OF_THE_QUESTION - 2 * estimate_tokens(self._case)
        outline, left = Outline(self._hide, with_values=False), min(room, _MOST_TOKENS)
        for moment in reversed(moments):
            try:
                text, nodes = outline.of(moment.tree, words, left * 2 // 3)
            except NotUnderstood:
                if moment is now:
                    raise
                break
            if all(text != it.outline for it in self._screens):
                left -= estimate_tokens(text)
            self._screens.insert(0, _Shown(moment, text, nodes))
        parts = []
        for number, screen in enumerate(self._screens, 1):
            when = f"just before {screen.moment.before}" if screen.moment.before else "the last"
            first = next(at for at, it in enumerate(self._screens, 1) if it.outline == screen.outline)
            body = screen.outline if first == number else f"The same elements as on screen {first}."
            parts.append(f"Screen {number}, {when}:\n{body}")
        parts += [f"{name} was noted for: {words}" for name, words in performer.noted_for.items()]
        return render("ui_checks", screens="\n\n".join(parts)).to_messages()[0].text

    def _screen(self, observation: Observation) -> _Shown:
        number = len(self._screens) if observation.step is None else observation.step
        if not 1 <= number <= len(self._screens):
            raise UnusableReply(f"There is no screen {number}.")
        return self._screens[number - 1]

    def _node(self, observation: Observation) -> Node | None:
        reference, nodes = observation.of.element, self._screen(observation).nodes
        if reference and reference not in nodes:
            raise UnusableReply(f"That screen has no element {reference}.")
        return nodes.get(reference)

    def _label(self, observation: Observation) -> str:
        node = self._node(observation)
        if node is None or node.parent is None:
            return ""
        siblings = node.parent.children
        before = siblings[: siblings.index(node)][-1:]
        around = [it.name for it in node.ancestors()]
        aliases = node.element.aliases if node.element else ()
        return "\n".join([node.label, *node.texts[:3], *aliases, *around, *(it.label for it in before)])

    def _vet(self, readings: Sequence[tuple[Clause, list[Step], list[Check]]]) -> None:
        for check in (check for _, _, checks in readings for check in checks):
            for text in (it for it in constants(check.predicate) if isinstance(it, str)):
                if PLACEHOLDER.search(text) or self._performer.secrets.is_secret(text):
                    raise UnusableReply("A secret or a variable is not written into a check.")
            if all(it.kind == "noted" for it in check.observations):
                raise UnusableReply("A check must observe the screen.")
            for observation in check.observations:
                try:
                    self._sources[observation] = self._source(observation)
                except NotUnderstood as error:
                    raise UnusableReply(f"{observation.of.element}: {error}.") from None

    def _source(self, observation: Observation) -> str:
        kind, of, node = observation.kind, observation.of, self._node(observation)
        allowed = {**NAMES, "noted": tuple(self._performer.noted)}.get(kind, ("",))
        if of.name not in allowed:
            raise UnusableReply(f"The name for {kind} is one of {', '.join(allowed)}.")
        if kind == "noted":
            return of.name
        if kind in _BY_ROLE and of.role not in ROLES:
            raise UnusableReply(f"The role is one of {', '.join(ROLES)}.")
        if node is None and (of.row or kind not in (*_BY_ROLE, "text", "url", "title", "dialogs")):
            raise UnusableReply(f"{kind} needs an element here.")
        if kind in ("column", "cell") and node and of.column not in node.columns:
            raise UnusableReply(f"{of.element} has no column {of.column!r}.")
        is_present = self._screen(observation) is self._screens[-1]
        # An element that has outlived the screen can still be proved unique.
        later = self._screens[-1].nodes.get(of.element)
        if node and later and node.ref == later.ref:
            node, is_present = later, True
        row = self._row(of.row) if of.row or kind == "cell" else ""
        return self._driver.observation(Query(kind, node, is_present, row, of.column, of.role, of.name))

    def _row(self, name: str) -> str:
        noted = NOTED.fullmatch(name)
        if noted and noted[1] in self._performer.noted:
            return noted[1]
        if not name or name.casefold() not in self._case.casefold() or PLACEHOLDER.search(name):
            raise UnusableReply(f"The case does not name a row {name!r}.")
        return repr(name)

    def write(self, reading: ModelReading) -> bool | None:
        """Add the lines. Whether they hold now is None if that is unclear, or takes an earlier screen's values."""
        performer, names = self._performer, dict[str, str]()
        present: dict[str, str] = {}
        observations = dict.fromkeys(it for check in reading.checks for it in check.observations)
        for it in observations:
            source, screen = self._sources[it], self._screen(it)
            if it.kind == "noted":
                names[it.variable] = source
                present[source] = source
                continue
            is_last = screen is self._screens[-1]
            names[it.variable] = name = performer.variables.claim(self._variable(it, is_last))
            if it.kind == "dialogs":
                performer.collect_dialogs(screen.moment.line)
            if is_last:
                present[name] = source
            else:
                inserted = performer.transcript.inserted[screen.moment.line]
                inserted += [it for it in self._driver.settling if it not in inserted]
                inserted.append(f"{name} = {source}")
        predicates = [_renamed(check.predicate, names) for check in reading.checks]
        holds = self._holds(predicates, present) if len(present) == len(names) else None
        body = [f"{name} = {source}" for name, source in present.items() if name != source]
        body += [f"assert {predicate}" for predicate in predicates]
        block = "for attempt in attempts():\n    with attempt:" + "".join(
            f"\n        {line}" for line in body
        )
        performer.lines.extend([*self._driver.settling, block])
        performer.predicates += predicates
        return holds

    def _variable(self, observation: Observation, is_last: bool) -> str:
        of, node = observation.of, self._node(observation)
        own = (node.name or re.split("[:：]", node.text)[0]) if node and node.role != "heading" else ""
        is_label = node and (node.name or own != node.text or re.search(r"\d", own))
        label = f"{of.row} {of.column or of.role or (self._hide(own) if is_label else '')}"
        about = " ".join(re.findall(r"[^\W\d_]+", label)[:3])[:30]
        return identifier(f"seen {about} {of.name or observation.kind} {'' if is_last else 'before'}")

    def _holds(self, predicates: list[str], sources: dict[str, str]) -> bool | None:
        """It waits as the test will."""
        self._driver.do("wait")
        # The test will not pause for a model, so a message that has faded meanwhile contradicts nothing.
        if not set(self._screens[-1].moment.tree.texts) <= set(self._driver.tree().texts):
            return None
        deadline = time.monotonic() + SECONDS_FOR_CONTENT
        while not (holds := self._holds_now(predicates, sources)) and time.monotonic() < deadline:
            time.sleep(0.5)
            self._driver.do("wait")
        return holds

    def _holds_now(self, predicates: list[str], sources: dict[str, str]) -> bool | None:
        try:
            values = {name: self._driver.value_of(source) for name, source in sources.items()}
        except AssertionError:
            return False
        blank = {name: type(value)() for name, value in values.items()}
        whole = " and ".join(f"({it})" for it in predicates)
        seen, on_blank = evaluate([(whole, values), (whole, blank)])
        if seen.state == on_blank.state == "true" and self._driver.is_broken:
            raise NotUnderstood("the screen is blank or an error page, where an absence proves nothing")
        return None if seen.state == "unclear" else seen.state == "true"


def _no_step(clause: Clause, step: dict[str, Any]) -> Step:
    raise UnusableReply("The steps have been done. Give only checks.")


def _renamed(predicate: str, names: dict[str, str]) -> str:
    tree = ast.parse(predicate, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return ast.unparse(tree)
