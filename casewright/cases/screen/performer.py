"""Doing one action on the screen, whichever driver shows it."""

import json
from dataclasses import dataclass, field, replace

from casewright.cases.screen.logins import LoginRefused, share_login, user_of
from casewright.cases.screen.navigation import open_page
from casewright.cases.screen.recorder import BUTTONS, Recorder, is_password
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import GUEST
from casewright.reading.choosing import Fit, matched
from casewright.reading.screen_grounds import says
from casewright.reading.steps import Reference, Step, Value
from casewright.reading.vocabulary import is_identifying, meanings, plain
from casewright.sources.screens import FIELDS, LISTS, SWITCHES, Element, Screen
from casewright.targets.api.helpers.making import unique
from casewright.targets.screen.driver import Expectation

_LONGEST_PAUSE = 60
_WRONG_VALUE = "not-the-right-one-1"


@dataclass
class Performer(Recorder):
    fresh: dict[str, str] = field(default_factory=dict)  # values that the case made up, with their fields
    stems: dict[str, str] = field(default_factory=dict)  # of those that it wants new in each run
    next_words: str = ""  # of the step that follows, which may answer this one's question
    actor: str = ""  # who is known to be logged in
    shares_login: bool = False  # whether a login may be one that other cases use too
    _typed: dict[frozenset[str], str] = field(default_factory=dict)
    _field: Element | None = None  # the last that was typed into
    _credentials: dict[str, str] = field(default_factory=dict)
    _row: str | None = None  # the row that a step last named, unless a name was made up since
    _clicked: str = ""
    _for_prompt: str = ""  # as source, what was typed into the browser's own prompt

    def perform(self, step: Step) -> None:
        self.step = self.secrets.hide(step.words)
        self.notice_login()
        if step.operation != "visit":
            self.lines.extend(self.driver.begin())
        step = self._resolved(step)
        if row := step.object.name if step.operation == "delete" else step.object.row:
            self._row = row if any(row in it.row for it in self.driver.screen().elements) else ""
        if step.operation == "wait" and step.value():
            self.pause(step.value())
        elif step.operation in ("back", "reload", "close_tab", "wait"):
            self.do(step.operation)
        elif step.operation in ("double_click", "hover"):
            self.do(step.operation, self.find(step.object))
        elif step.operation != "look":
            getattr(self, f"_{step.operation}")(step)

    @property
    def latest(self) -> str:
        """What "it" or "the new group" stands for: the name that the case last made up, or the row it last named."""
        if self._row is not None:
            return self._row
        names = [value for value, about in self.fresh.items() if is_identifying(about) and "@" not in value]
        return next(reversed(names or [*self.fresh]), "")

    def _resolved(self, step: Step) -> Step:
        """With values in the place of "a unique name" and "the new group"."""
        if "unique" in step.manner:
            self.stems[value := unique(step.value())] = step.value()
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

    @property
    def has_typed_credentials(self) -> bool:
        return "password" in self._credentials

    def notice_login(self) -> None:
        """Credentials have worked once their form is gone, and later cases may then leave them out."""
        if "password" in self._credentials and not self.has_password_field():
            self.secrets.accounts.setdefault(
                self._credentials.get("username", ""), self._credentials["password"]
            )
            self.actor, self._credentials = self._credentials.get("username", ""), {}

    def pause(self, seconds: float) -> None:
        if not 0 < seconds <= _LONGEST_PAUSE:
            raise NotUnderstood(f"a step may wait {_LONGEST_PAUSE} seconds at most")
        self.do("pause", value=f"{seconds:g}")

    def _open(self, step: Step) -> None:
        open_page(self, step.object)

    def _visit(self, step: Step) -> None:
        self.do("visit", value=json.dumps(step.value()))

    def _click(self, step: Step) -> None:
        if meanings(step.object.name) in ({"confirm"}, {"cancel"}) and self.driver.answered_dialog:
            self._answer(meanings(step.object.name) == {"confirm"})
            return
        self.do("click", self.find(step.object))
        self._clicked = step.object.name

    def _type(self, step: Step) -> None:
        target = step.object
        fields = [it for it in self.driver.screen().elements if it.role in FIELDS and it.area != "navigation"]
        if self.driver.answered_dialog and not target.name:
            self._for_prompt = repr(step.value()) if step.value() else ""
            return
        if meanings(target.name) == {"username"} and not self.match("username", FIELDS):
            target = Reference(
                next(
                    (name for name in ("account", "email", "phone") if self.match(name, FIELDS)), target.name
                )
            )
        if (
            meanings(target.name) == {"name"}
            and not self.match("name", FIELDS)
            and self.match("username", FIELDS)
        ):
            target = Reference("username")
        if meanings(target.name) == {"search"} and not self.match("search", FIELDS):
            element = self._search_field()
        elif (
            not meanings(target.name)
            and (typable := [it for it in fields if not it.options])
            and len(typable) == 1
        ):
            element = typable[0]
        else:
            element = self.find(target, FIELDS)
        if element.options and step.value():
            self._select(replace(step, object=Reference(element.name)))
        else:
            self.fill(element, step.value() if step.value() is not None else self._credential(step, element))

    def _credential(self, step: Step, element: Element) -> str:
        if "wrong" in step.manner:
            return _WRONG_VALUE
        user = self._credentials.get("username") or user_of(self, "", step.words)
        user = user_of(self, user, "")
        return self.secrets.password_of(user) if is_password(element) else user

    def fill(self, element: Element, value: str, *, concealed: bool = False) -> None:
        screen, secret = self.driver.screen(), concealed or is_password(element)
        about = meanings(f"{element.name} {' '.join(element.aliases)}")
        if self.match("login", BUTTONS) and self.has_password_field():
            self._credentials["password" if secret else "username"] = value
        elif not (
            secret
            or "search" in about
            or element.role == "searchbox"
            or value.casefold() in screen.text.casefold()
        ):
            self.fresh[value], self._row = element.name, None
        self.driver.known_texts.add(value)
        self.do("type", element, self.secrets.source(value, secret=secret))
        self._field, self._typed[meanings(element.name)] = element, value

    def _filled(self, target: Reference) -> tuple[Element, str]:
        element = self.find(target, FIELDS)
        if (old := self._typed.get(meanings(element.name))) is None:
            raise NotUnderstood("the field's text is not known; give its whole new value")
        return element, old

    def _append(self, step: Step) -> None:
        element, old = self._filled(step.object)
        self.fill(element, old + step.value())

    def _swap(self, step: Step) -> None:
        element, old = self._filled(step.object)
        if step.value("old") not in old:
            raise NotUnderstood("the field does not hold the text to replace")
        new = old.replace(step.value("old"), step.value())
        if old in self.stems:
            self.stems[new] = self.stems[old].replace(step.value("old"), step.value())
        self.fill(element, new)

    def _clear(self, step: Step) -> None:
        if meanings(step.object.name) in ({"all"}, {"every"}):
            fields = [it for it in self.driver.screen().elements if it.role in FIELDS and not it.options]
            for element in fields:
                self.do("type", self.again(element) or element, "''")
        else:
            self._type(replace(step, values=(Value(""),)))

    def _press(self, step: Step) -> None:
        key = repr(step.value())
        in_field = self._field and self.lines and "fill(" in self.lines[-1]
        self.do("press", self.again(self._field) if in_field else None, key)

    def _search_field(self) -> Element:
        boxes = [
            it for it in self.driver.screen().elements if it.role == "searchbox" and it.area != "navigation"
        ]
        return self.match("search", FIELDS) or (boxes[0] if boxes else self.find(Reference("search"), FIELDS))

    def _search(self, step: Step) -> None:
        element = self._search_field()
        self.do("type", element, self.secrets.source(step.value()))
        self.do("press", self.again(element), "'Enter'")

    def _check(self, step: Step, verb: str = "check") -> None:
        screen, target = self.driver.screen(), step.object
        found = matched(screen, target, SWITCHES)
        if not (found or target.row):  # "tick bob" means the box in his row
            found = matched(screen, Reference("", row=target.name), SWITCHES)
        self.do(verb, found or self.find(target, SWITCHES))

    def _uncheck(self, step: Step) -> None:
        self._check(step, "uncheck")

    def _select(self, step: Step) -> None:
        value, screen = step.value(), self.driver.screen()
        named = meanings(step.object.name) and matched(screen, step.object, LISTS)
        for box in [named] if named else [it for it in screen.elements if it.role in LISTS]:
            options = [it for it in box.options if plain(it) == plain(value)]
            options = options or [
                it for it in box.options if meanings(value) and meanings(value) <= meanings(it)
            ]
            if (len(options) == 1 and box.role == "combobox") or (
                len(options) == 1 and not any(it.role == "option" and it.ref for it in screen.elements)
            ):
                return self.do("select", box, repr(options[0]))
            if named and box.options and box.role == "combobox":
                raise NotUnderstood(
                    f'the {box} has no one option "{value}", but {", ".join(box.options[:10])}'
                )
        choice = Reference(value, quoted=False)
        if not named and (link := _under(screen, step.object, value)):
            return self.do("click", link)
        if named or (meanings(step.object.name) and not matched(screen, choice)):
            self.do("unfold", named or self.find(step.object))  # a list that a script draws
            return self.do("click", self.find(choice))
        box_for = matched(screen, choice, SWITCHES) or matched(screen, Reference("", row=value), SWITCHES)
        return self.do("check", box_for) if box_for else self.do("click", self.find(choice))

    def _upload(self, step: Step) -> None:
        element = matched(self.driver.screen(), step.object, BUTTONS) if meanings(step.object.name) else None
        self.upload(step.value(), element)

    def upload(self, name: str, button: Element | None) -> None:
        path, start = self.workspace / name, len(self.lines)
        if not (path.resolve().is_relative_to(self.workspace) and path.is_file()):
            raise NotUnderstood(f"there is no file {name} in {self.workspace}")
        # The test runs in the workspace, and this process may not.
        self.do("upload", button, repr(str(path)))
        self.lines[start:] = [line.replace(repr(str(path)), repr(name)) for line in self.lines[start:]]

    def _scroll(self, step: Step) -> None:
        if self.driver.fixture == "app":
            self.do("scroll_to_text", value=repr(step.object.name))
        elif meanings(step.object.name):
            self.do("scroll", self.find(step.object))

    def _submit(self, step: Step) -> None:
        self.button(step.object.name, "save", "submit", "login", "confirm", "add")

    def _answer(self, accept: bool) -> None:
        text, self._for_prompt = self._for_prompt, ""
        self.answer_dialog(accept, text)

    def _confirm(self, step: Step) -> None:
        if self.driver.answered_dialog:
            self._answer(True)
        else:
            deletes = "delete" in meanings(f"{step.words} {self._clicked}")
            self.button(*(["confirm", "confirm delete", "delete"] if deletes else ["confirm"]))

    def _dismiss(self, step: Step) -> None:
        if self.driver.answered_dialog:
            self._answer(False)
        else:
            self.button("cancel", "close")

    def _logout(self, step: Step) -> None:
        self.button("log out")
        self.actor = ""

    def become(self, actor: str, words: str) -> None:
        """For a step that says who takes it."""
        self.notice_login()
        if self.actor != ("" if actor == GUEST else user_of(self, actor, words)):
            self.perform(Step(words, "login", actor=actor))
            self.require_login()

    def require_login(self) -> None:
        if self.driver.fixture == "page" and self.has_typed_credentials:
            lines = self.driver.assertion(Expectation("login_form", negated=True)).lines
            if not self.driver.holds(lines):
                raise LoginRefused("the login was refused")
            self.add_assertion(lines)
            self.notice_login()

    def _leave(self) -> None:
        """The server is not told, so a login that other cases share stays good."""
        if self.driver.fixture != "page":
            raise NotUnderstood(f"{self.actor} is logged in; have a step log out first")
        self.lines.extend(self.driver.run("forget_login(page)", "page.goto('about:blank')"))
        self.do("visit")
        self.actor = ""

    def _login(self, step: Step) -> None:
        if not (step.actor or step.value()) and "password" in self._credentials:
            return self._submit_login()
        if step.actor == GUEST:
            return self._leave() if self.actor else None
        # Beside a password of its own, the name is typed as it stands.
        user = step.actor if step.actor and step.value() else user_of(self, step.actor, step.words)
        password = step.value() or self.secrets.password_of(user)
        account = None if step.value() else self.secrets.given.called(user)
        if account and self.shares_login and self.lines == ["page.goto(BASE_URL)"]:
            share_login(self, account, lambda: self._fill_in_login(user, password))
            self.actor, self._credentials = user, {}
            return None
        if self.actor and not (self.match("log in", least=Fit.SAME_MEANING)):
            self._leave()
        return self._fill_in_login(user, password)

    def _fill_in_login(self, user: str, password: str) -> None:
        if not self.has_password_field():
            self.button("log in")
        fields = [it for it in self.driver.screen().elements if it.role in FIELDS]
        at = next((at for at, it in enumerate(fields) if is_password(it)), 0)
        if not at:
            raise NotUnderstood("there is no form with a user name and a password")
        self.fill(fields[at - 1], user)
        self.fill(self.again(fields[at]) or fields[at], password)
        return self._submit_login()

    def _submit_login(self) -> None:
        if button := self.match("log in", BUTTONS) or self.match("log in", least=Fit.SAME_MEANING):
            self.do("click", button)
        else:
            self.do("press", self.again(self._field), "'Enter'")

    def _create(self, step: Step) -> None:
        self._open(replace(step, object=Reference(f"add {step.object.name}")))
        self.fill(self.find(Reference("name"), FIELDS), step.value())
        self.button("save", "submit", "add")

    def _delete(self, step: Step) -> None:
        declines = says("declining", self.next_words)
        self.driver.expect_dialog(not declines, "")
        if button := matched(self.driver.screen(), Reference("delete", row=step.object.name)):
            self.do("click", button)
        else:
            if not (
                self.match("delete", least=Fit.SAME_MEANING)
                and meanings(step.object.name) <= meanings(self.driver.screen().heading)
            ):
                self._open(step)
            self.button("delete")
        if not (declines or self.driver.answered_dialog) and (confirmation := self.match("confirm", BUTTONS)):
            self.do("click", confirmation)


def _under(screen: Screen, heading: Reference, name: str) -> Element | None:
    """In a panel of filters, the same choice stands under each heading."""
    wanted, passed = meanings(heading.name), False
    for element in screen.elements if wanted else ():
        if passed and element.clickable and plain(element.name) == plain(name):
            return element
        passed |= element.role not in ("link", "columnheader") and meanings(element.name) - {"by"} == wanted
    return None
