"""A step that a model carries out: look, act, look again."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from casewright import events
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.permission import NOTED, Permission, surroundings
from casewright.errors import UnusableReply
from casewright.prose import NotUnderstood
from casewright.reading.screen_actions import Action, Plan, Question
from casewright.reading.screen_outline import Outline
from casewright.reading.steps import Reference, Step, Value
from casewright.redaction import Redactor
from casewright.sources.screens import FIELDS, Element
from casewright.targets.screen.driver import SECONDS_FOR_CONTENT, Query
from casewright.targets.screen.patterns import pattern_for
from casewright.targets.screen.tree import Node

MAX_LOOKS = 8
MAX_ACTIONS = 40


@dataclass(frozen=True)
class _Move:
    action: Action
    node: Node | None
    onto: Node | None  # where it is dropped


class ModelStep:
    def __init__(
        self, performer: Performer, case: str, steps: Sequence[str], expect: Callable[[str], None]
    ) -> None:
        """`steps` are the one before, this one and the next. `expect` checks a result that the step states."""
        self._performer, self._driver, self._hide = performer, performer.driver, performer.secrets.hide
        self._case, self._expect = case, expect
        earlier, words, later = map(self._hide, steps)
        self._permission = Permission(
            self._hide(case), words, earlier, later, self._driver, performer.secrets
        )
        self._history: list[str] = []

    def carry_out(self, done: Sequence[str] = (), lines: Sequence[str] = ()) -> None:
        """`done` are words of the step that the phrasebook has carried out, and `lines` all that it did."""
        performer, permission = self._performer, self._permission
        permission.covered = [self._hide(words) for words in done]
        self._history = [f"{{{name}}} is {self._hide(value)!r}" for name, value in performer.noted.items()]
        self._history += [self._hide(line) for line in lines]
        performer.step = permission.step
        performer.lines.extend(self._driver.begin())
        for _ in range(MAX_LOOKS):
            plan, moves = self._look()
            if self._act(moves) and plan.done:
                return
            if len(permission.taken) > MAX_ACTIONS:
                break
        raise NotUnderstood(f"the model did not finish it in {MAX_LOOKS} looks or {MAX_ACTIONS} actions")

    def _look(self) -> tuple[Plan, list[_Move]]:
        events.emit(events.Step("Asking the model how to do a step"))
        driver, permission, model = self._driver, self._permission, self._performer.model
        driver.do("wait")
        self._performer.login.notice()
        tree, history = driver.tree(), list(self._history)
        if driver.dialogs:
            answer = "accepted" if self._performer.has_accepted else "dismissed, unless you accept it"
            said = self._hide(" ".join(driver.dialogs))[:300]
            history.append(f"The last action opened the browser's own dialog {said!r}. It is {answer}.")
        question = Question(permission.case, permission.step, history, driver.verbs)
        text, nodes = Outline(self._hide, with_values=True).of(tree, permission.step, question.room(model))

        def vet(plan: Plan) -> tuple[Plan, list[_Move]]:
            if plan.unclear:
                raise NotUnderstood(f"the model says: {plan.unclear.rstrip('.。')}")
            if not (plan.actions or plan.done):
                raise UnusableReply('Give an action, or say in "unclear" why there is none.')
            moves = [_Move(it, nodes.get(it.element), nodes.get(it.value)) for it in plan.actions]
            for move in moves:
                permission.vet(move.action, move.node, tree)
                self._vet_use(move)
            if plan.done:
                permission.vet_end([(it.action, self._texts(it, tree)) for it in moves])
            return plan, moves

        try:
            return question.ask(model, text, vet)
        except UnusableReply as error:
            raise NotUnderstood(str(error).rstrip(".")) from None

    def _vet_use(self, move: _Move) -> None:
        action = move.action
        if action.do == "pause" and not re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?", action.value):
            raise UnusableReply('The "value" of pause is a number of seconds.')
        if action.do == "drag" and not move.onto:
            raise UnusableReply('The "value" of drag is the reference of an element.')
        if (
            action.do == "note"
            and move.node
            and not any(action.value in it for it in move.node.texts if action.value)
        ):
            raise UnusableReply(f"That element does not say {action.value!r}.")

    def _texts(self, move: _Move, tree: Node) -> list[str]:
        if move.action.do == "look" or move.action.do == "wait":
            return tree.texts
        return [
            *surroundings(move.node),
            *surroundings(move.onto),
            *self._driver.dialogs,
            *self._button_names(move),
        ]

    @staticmethod
    def _button_names(move: _Move) -> list[str]:
        """Those of the browser's dialog, which are on no screen."""
        if move.action.accept or move.action.do == "accept_dialog":
            return ["OK"]
        return ["Cancel"] if move.action.do == "dismiss_dialog" else []

    def _act(self, moves: list[_Move]) -> bool:
        """Whether all were done, and nothing came up that the model has yet to see."""
        driver = self._driver
        for at, move in enumerate(moves):
            tree, action = driver.tree(), move.action
            node, onto = (_again(it, tree) if it else None for it in (move.node, move.onto))
            if (move.node and not node) or (move.onto and not onto):
                return False
            try:
                self._permission.vet(action, node, tree)  # the screen has changed since it was vetted
            except UnusableReply:
                return False
            texts = self._texts(move, tree)
            driver.expect_dialog(action.accept, "")
            self._do(action, node, onto)
            self._permission.taken.append((action, texts))
            on = f" {node.role} {self._hide(node.label)[:60]!r}" if node else ""
            value = f" {action.value!r}" if action.value else ""
            self._history.append(f"{action.do}{on}{value}, for the words {action.words!r}")
            opened_dialog = driver.dialogs and action.do in ("click", "double_click", "press", "select")
            answers = [it.action.do for it in moves[at + 1 : at + 2]]
            if opened_dialog and not action.accept and answers not in (["accept_dialog"], ["dismiss_dialog"]):
                return False
        return True

    def _do(self, action: Action, node: Node | None, onto: Node | None) -> None:
        performer, verb = self._performer, action.do
        element = node.element if node else None
        value = Redactor(self._case).restore(action.value, self._case)
        if verb == "expect":
            self._expect(action.words)
        elif verb == "note" and node:
            self._note(action, node, value)
        elif verb == "pause":
            performer.pause(float(value))
        elif verb == "wait":
            self._wait_for_a_change()
        elif verb in ("accept_dialog", "dismiss_dialog"):
            performer.answer_dialog(verb == "accept_dialog", performer.secrets.source(value) if value else "")
        elif verb in ("log_in", "visit", "upload"):
            self._as_the_phrasebook_would(action, element, value)
        elif verb == "type" and element:
            self._type(action, element, value)
        elif verb == "drag" and onto and onto.element:
            performer.do(verb, element, self._driver.locate(onto.element))
        elif verb != "look":
            is_dropdown = verb == "click" and node and node.role == "combobox"
            self._on("unfold" if is_dropdown else verb, element, repr(value))

    def _on(self, verb: str, element: Element | None, value: str) -> None:
        performer = self._performer
        performer.do(verb, element, value)
        line = performer.lines[-1]
        for name, noted in performer.noted.items():
            if repr(noted) not in repr(self._case):
                line = line.replace(repr(noted), name)
        performer.lines[-1] = line
        if re.search(r"\.(?:first\b|nth\()", line):  # a position means little while a list is changing
            performer.transcript.inserted[len(performer.lines) - 1] += self._driver.settling

    def _as_the_phrasebook_would(self, action: Action, element: Element | None, value: str) -> None:
        if action.do == "log_in":
            self._performer.perform(Step(action.words, "login", actor=value))
        elif action.do == "upload":
            self._performer.upload(value, element)
        else:
            self._performer.perform(Step(action.words, "visit", Reference(), (Value(value),)))

    def _type(self, action: Action, element: Element, value: str) -> None:
        performer = self._performer
        if self._permission.is_made_up(action):
            repeated = f" * {action.times}" if action.times > 1 else ""
            performer.transcript.passages[-1].derived.append(f"{value!r}{repeated}")
            performer.made_up.append(value * action.times)
        if NOTED.search(value):
            pieces = NOTED.split(value)
            if not set(pieces[1::2]) <= performer.noted.keys():
                raise NotUnderstood(f"nothing was noted as {value}")
            parts = [piece if at % 2 else repr(piece) for at, piece in enumerate(pieces) if piece]
            performer.do("type", element, " + ".join(parts))
        elif action.times > 1:
            performer.do("type", element, f"{value!r} * {action.times}")
        else:
            performer.fields.fill(element, value, concealed=self._driver.is_concealed(element))

    def _note(self, action: Action, node: Node, value: str) -> None:
        performer = self._performer
        text = self._driver.observation(Query("value" if node.role in FIELDS else "text", node, noted=value))
        pattern = pattern_for(value, self._driver.value_of(text))
        if not pattern:
            raise NotUnderstood(f'"{value}" cannot be told from the text around it')
        name = f"noted_{len(performer.noted) + 1}"
        performer.lines.extend(
            self._driver.run(*self._driver.settling, f"{name} = found_in({text}, {pattern!r})")
        )
        performer.noted[name], performer.noted_for[name] = value, action.words

    def _wait_for_a_change(self) -> None:
        before, deadline = self._driver.screen().text, time.monotonic() + SECONDS_FOR_CONTENT
        while self._driver.screen().text == before and time.monotonic() < deadline:
            self._driver.do("wait")


def _again(old: Node, tree: Node) -> Node | None:
    """The same element on the screen as it is now, if it is still there."""

    def identity(node: Node) -> tuple[object, ...]:
        return node.role, node.name, node.text, node.element and node.element.row[:1]

    # A script may draw it anew, and it then has another reference.
    alike = [it for it in tree.walk() if identity(it) == identity(old)]
    same = [it for it in alike if it.ref == old.ref] or [it for it in alike if it.name]
    return same[0] if len(same) == 1 else None
