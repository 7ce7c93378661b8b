"""Doing one step on the screen, whichever driver shows it."""

import json
from dataclasses import dataclass, replace

from casewright.cases.screen.actors import user_of
from casewright.cases.screen.choices import select, tick
from casewright.cases.screen.fields import Fields
from casewright.cases.screen.logins import Login
from casewright.cases.screen.navigation import open_page
from casewright.cases.screen.recorder import BUTTONS, Recorder
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import GUEST
from casewright.reading.choosing import Fit, matched
from casewright.reading.screen_grounds import says
from casewright.reading.steps import Reference, Step, Value
from casewright.reading.vocabulary import meanings
from casewright.sources.screens import FIELDS, Element
from casewright.targets.api.helpers.making import unique

_LONGEST_PAUSE = 60


@dataclass
class Performer(Recorder):
    next_words: str = ""  # of the step that follows, which may answer this one's question
    _clicked: str = ""
    _for_prompt: str = ""  # as source, what was typed into the browser's own prompt

    def __post_init__(self) -> None:
        self.fields = Fields(self)
        self.login = Login(self, self.fields)

    def perform(self, step: Step) -> None:
        self.step = self.secrets.hide(step.words)
        self.login.notice()
        if step.operation != "visit":
            self.lines.extend(self.driver.begin())
        step = self._resolved(step)
        if row := step.object.name if step.operation == "delete" else step.object.row:
            is_shown = any(row in it.row for it in self.driver.screen().elements)
            self.named_row = row if is_shown else ""
        self._carry_out(step)

    def _carry_out(self, step: Step) -> None:
        match step.operation:
            case "look" | "wait" | "back" | "reload" | "close_tab" | "visit" | "open" | "scroll":
                self._move_about(step)
            case "type" | "append" | "swap" | "clear" | "press" | "search":
                self._use_keyboard(step)
            case "click" | "double_click" | "hover" | "check" | "uncheck" | "select" | "upload" | "submit":
                self._use_control(step)
            case "confirm" | "dismiss":
                self._confirm_or_dismiss(step)
            case "login":
                self.login.log_in(step)
            case "logout":
                self.login.log_out()
            case "create":
                self._create(step.object, step.value())
            case "delete":
                self._delete(step.object)
            case other:
                raise NotUnderstood(f"a screen has no step {other}")

    def _move_about(self, step: Step) -> None:
        match step.operation:
            case "wait" if seconds := step.value():
                self.pause(seconds)
            case "back" | "reload" | "close_tab" | "wait":
                self.do(step.operation)
            case "visit":
                self.do("visit", value=json.dumps(step.value()))
            case "open":
                open_page(self, step.object)
            case "scroll":
                self._scroll(step.object)

    def _use_keyboard(self, step: Step) -> None:
        value = step.value()
        match step.operation:
            case "type" | "clear" if self.driver.answered_dialog and not step.object.name:
                self._for_prompt = repr(value) if value else ""
            case "type":
                self.fields.enter(step)
            case "append":
                self.fields.append(step)
            case "swap":
                self.fields.swap(step)
            case "clear":
                self.fields.clear(step)
            case "press":
                self.fields.press(value)
            case "search":
                self.fields.search(value)

    def _use_control(self, step: Step) -> None:
        target = step.object
        match step.operation:
            case "click":
                self._click(target)
            case "double_click" | "hover":
                self.do(step.operation, self.find(target))
            case "check" | "uncheck":
                tick(self, step.operation, target)
            case "select":
                select(self, target, step.value())
            case "upload":
                button = matched(self.driver.screen(), target, BUTTONS) if meanings(target.name) else None
                self.upload(step.value(), button)
            case "submit":
                self.button(target.name, "save", "submit", "login", "confirm", "add")

    def _confirm_or_dismiss(self, step: Step) -> None:
        if self.driver.answered_dialog:
            self._answer(accept=step.operation == "confirm")
        elif step.operation == "dismiss":
            self.button("cancel", "close")
        elif "delete" in meanings(f"{step.words} {self._clicked}"):
            self.button("confirm", "confirm delete", "delete")
        else:
            self.button("confirm")

    def _resolved(self, step: Step) -> Step:
        """With values in the place of "a unique name" and "the new group"."""
        if "unique" in step.manner:
            value = unique(step.value())
            self.stems[value] = step.value()
            step = replace(step, values=(Value(value), *step.values[1:]))
        if not (step.object.refers_back or "made" in step.manner):
            return step
        if not self.latest:
            raise NotUnderstood("no step named what it refers back to")
        if "made" in step.manner:
            return replace(step, values=(Value(self.latest),))
        if step.object.row:
            return replace(step, object=replace(step.object, row=self.latest))
        return replace(step, object=Reference(self.latest, quoted=True))

    def become(self, actor: str, words: str) -> None:
        """For a step that says who takes it."""
        self.login.notice()
        user = "" if actor == GUEST else user_of(self, actor, words)
        if self.login.actor != user:
            self.perform(Step(words, "login", actor=actor))
            self.login.require()

    def pause(self, seconds: float) -> None:
        if not 0 < seconds <= _LONGEST_PAUSE:
            raise NotUnderstood(f"a step may wait {_LONGEST_PAUSE} seconds at most")
        self.do("pause", value=f"{seconds:g}")

    def upload(self, name: str, button: Element | None) -> None:
        path, start = self.workspace / name, len(self.lines)
        if not (path.resolve().is_relative_to(self.workspace) and path.is_file()):
            raise NotUnderstood(f"there is no file {name} in {self.workspace}")
        # The test runs in the workspace, and this process may not.
        self.do("upload", button, repr(str(path)))
        self.lines[start:] = [line.replace(repr(str(path)), repr(name)) for line in self.lines[start:]]

    def _click(self, target: Reference) -> None:
        meant = meanings(target.name)
        if meant in ({"confirm"}, {"cancel"}) and self.driver.answered_dialog:
            self._answer(accept=meant == {"confirm"})
        else:
            self.do("click", self.find(target))
            self._clicked = target.name

    def _scroll(self, target: Reference) -> None:
        if self.driver.fixture == "app":
            self.do("scroll_to_text", value=repr(target.name))
        elif meanings(target.name):
            self.do("scroll", self.find(target))

    def _answer(self, *, accept: bool) -> None:
        text, self._for_prompt = self._for_prompt, ""
        self.answer_dialog(accept, text)

    def _create(self, kind: Reference, name: str) -> None:
        open_page(self, Reference(f"add {kind.name}"))
        self.fields.fill(self.find(Reference("name"), FIELDS), name)
        self.button("save", "submit", "add")

    def _delete(self, record: Reference) -> None:
        declines = says("declining", self.next_words)
        self.driver.expect_dialog(not declines, "")
        if in_its_row := matched(self.driver.screen(), Reference("delete", row=record.name)):
            self.do("click", in_its_row)
        else:
            is_its_page = meanings(record.name) <= meanings(self.driver.screen().heading)
            if not (is_its_page and self.match("delete", least=Fit.SAME_MEANING)):
                open_page(self, record)
            self.button("delete")
        if not (declines or self.driver.answered_dialog) and (confirmation := self.match("confirm", BUTTONS)):
            self.do("click", confirmation)
