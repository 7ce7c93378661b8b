"""Doing one action on the screen, whichever driver shows it."""

import json
import re
from dataclasses import dataclass, field, replace

from casewright.agent.screen.choosing import Fit, Target, matched
from casewright.agent.screen.vocabulary import meanings, plain
from casewright.chains.ui.hands import BUTTONS, Hands, is_password
from casewright.chains.ui.navigation import look_at, open_page
from casewright.chains.ui.steps import Action
from casewright.chains.ui.wording import THE_NEW_ONE, pattern
from casewright.prose import NotUnderstood
from casewright.sources.screens import FIELDS, LISTS, SWITCHES, Element, Screen
from casewright.targets.api.helpers import unique

_WRONG_VALUE = "not-the-right-one-1"
IDENTIFYING = re.compile(r"(?i)name|title|mail|slug|code|名|标题|邮|编[号码]|账号")


@dataclass
class Performer(Hands):
    fresh: dict[str, str] = field(default_factory=dict)  # values that the case made up, with their fields
    stems: dict[str, str] = field(default_factory=dict)  # of those that it wants new in each run
    _typed: dict[frozenset[str], str] = field(default_factory=dict)
    _field: Element | None = None  # the last that was typed into
    _credentials: dict[str, str] = field(default_factory=dict)

    def perform(self, action: Action) -> None:
        self.step = self.secrets.hide(action.text)
        self.notice_login()
        action = self._resolved(action)
        if action.verb != "visit":
            self.lines += self.driver.begin()
        if action.verb in ("back", "reload", "close_tab", "wait"):
            self.do(action.verb)
        elif action.verb in ("double_click", "hover"):
            self.do(action.verb, self.find(action.target))
        else:
            getattr(self, f"_{action.verb}")(action)

    @property
    def latest(self) -> str:
        """The name that the case last made up."""
        names = [
            value for value, about in self.fresh.items() if IDENTIFYING.search(about) and "@" not in value
        ]
        return next(reversed(names or [*self.fresh]), "")

    def _resolved(self, action: Action) -> Action:
        """With values in the place of "a unique name" and "the new group"."""
        if action.unique:
            self.stems[value := unique(action.value or "")] = action.value or ""
            return replace(action, value=value)
        own, target = pattern(rf"{THE_NEW_ONE}(?:'s name|的名[称字]| in the \w+)?"), action.target
        if self.latest and action.verb in ("search", "select") and own.fullmatch(action.value or ""):
            return replace(action, value=self.latest)
        if self.latest and any(map(own.fullmatch, (target.row, f"the {target.row}"))):
            return replace(action, target=replace(target, row=self.latest))
        if (
            self.latest
            and action.verb in ("click", "open", "check", "delete")
            and any(map(own.fullmatch, (target.name, f"the {target.name}")))
        ):
            # "New group" may be a button, but "that group" is never the column headed Group.
            points_back = pattern(r"[该此]|(?:this|that)\b").match(target.name)
            if points_back or not self.match(target.name, least=Fit.SAME_MEANING):
                return replace(action, target=Target(self.latest))
        return action

    def notice_login(self) -> None:
        """Credentials have worked once their form is gone, and later cases may then leave them out."""
        if "password" in self._credentials and not self.has_password_field():
            self.secrets.accounts.setdefault(
                self._credentials.get("username", ""), self._credentials["password"]
            )
            self._credentials = {}

    def _open(self, action: Action) -> None:
        open_page(self, action.target)

    def _look(self, action: Action) -> None:
        look_at(self, action.target)

    def _nothing(self, action: Action) -> None:
        pass

    def _visit(self, action: Action) -> None:
        self.do("visit", value=json.dumps(action.value))

    def _click(self, action: Action) -> None:
        if meanings(action.target.name) == {"confirm"} and self.driver.answered_dialog:
            return
        if meanings(action.target.name) == {"cancel"} and self.driver.answered_dialog:
            return
        self.do("click", self.find(action.target))

    def _unknown(self, action: Action) -> None:
        """A step that is nothing but the name of a control asks for a click on it."""
        found = matched(self.driver.screen(), action.target, least=Fit.SAME_MEANING)
        if not (found and found.clickable and found.role not in FIELDS):
            raise NotUnderstood("it names no action, such as open, click, type, select or check")
        self.do("click", found)

    def _type(self, action: Action) -> None:
        target = action.target
        fields = [it for it in self.driver.screen().elements if it.role in FIELDS and it.area != "navigation"]
        if self.driver.answered_dialog and not target.name:
            return  # it went into the browser's prompt
        if meanings(target.name) == {"username"} and not self.match("username", FIELDS):
            target = Target(
                next(
                    (name for name in ("account", "email", "phone") if self.match(name, FIELDS)), target.name
                )
            )
        if (
            meanings(target.name) == {"name"}
            and not self.match("name", FIELDS)
            and self.match("username", FIELDS)
        ):
            target = Target("username")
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
        if element.options and action.value:
            self._select(replace(action, target=Target(element.name)))
        else:
            self._fill(
                element, action.value if action.value is not None else self._credential(action, element)
            )

    def _credential(self, action: Action, element: Element) -> str:
        if action.wants_wrong_value:
            return _WRONG_VALUE
        user = self._credentials.get("username") or self.secrets.user()
        return self.secrets.password_of(user) if is_password(element) else user

    def _fill(self, element: Element, value: str) -> None:
        screen, secret = self.driver.screen(), is_password(element)
        about = meanings(f"{element.name} {' '.join(element.aliases)}")
        if self.match("login", BUTTONS) and self.has_password_field():
            self._credentials["password" if secret else "username"] = value
        elif not (
            secret
            or "search" in about
            or element.role == "searchbox"
            or value.casefold() in screen.text.casefold()
        ):
            self.fresh[value] = element.name
        self.do("type", element, self.secrets.source(value, secret=secret))
        self._field, self._typed[meanings(element.name)] = element, value
        self.driver.data.update([value] * (not secret))

    def _filled(self, target: Target) -> tuple[Element, str]:
        element = self.find(target, FIELDS)
        if (old := self._typed.get(meanings(element.name))) is None:
            raise NotUnderstood("the field's text is not known; give its whole new value")
        return element, old

    def _append(self, action: Action) -> None:
        element, old = self._filled(action.target)
        self._fill(element, old + (action.value or ""))

    def _swap(self, action: Action) -> None:
        element, old = self._filled(Target(action.target.name))
        new = old.replace(action.target.hints, action.value or "")
        if old in self.stems:
            self.stems[new] = self.stems[old].replace(action.target.hints, action.value or "")
        self._fill(element, new)

    def _clear(self, action: Action) -> None:
        if meanings(action.target.name) - {"all", "any", "anything", "every", "both", "任", "何", "content"}:
            self._type(replace(action, value=""))

    def _press(self, action: Action) -> None:
        key = repr(action.value)
        in_field = self._field and self.lines and "fill(" in self.lines[-1]
        self.do("press", self.again(self._field) if in_field else None, key)

    def _search_field(self) -> Element:
        boxes = [
            it for it in self.driver.screen().elements if it.role == "searchbox" and it.area != "navigation"
        ]
        return self.match("search", FIELDS) or (boxes[0] if boxes else self.find(Target("search"), FIELDS))

    def _search(self, action: Action) -> None:
        element = self._search_field()
        self.do("type", element, self.secrets.source(action.value or ""))
        self.do("press", self.again(element), "'Enter'")

    def _check(self, action: Action, verb: str = "check") -> None:
        screen, target = self.driver.screen(), action.target
        found = matched(screen, target, SWITCHES)
        if not (found or target.row):  # "tick bob" means the box in his row
            found = matched(screen, Target("", row=target.name), SWITCHES)
        self.do(verb, found or self.find(target, SWITCHES))

    def _uncheck(self, action: Action) -> None:
        self._check(action, "uncheck")

    def _select(self, action: Action) -> None:
        value, screen = action.value or "", self.driver.screen()
        named = meanings(action.target.name) and matched(screen, action.target, LISTS)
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
        choice = Target(value, quoted=False)
        if not named and (link := _under(screen, action.target, value)):
            return self.do("click", link)
        if named or (meanings(action.target.name) and not matched(screen, choice)):
            self.do("unfold", named or self.find(action.target))  # a list that a script draws
            return self.do("click", self.find(choice))
        box_for = matched(screen, choice, SWITCHES) or matched(screen, Target("", row=value), SWITCHES)
        return self.do("check", box_for) if box_for else self.do("click", self.find(choice))

    def _upload(self, action: Action) -> None:
        path = self.workspace / (action.value or "")
        if not (path.resolve().is_relative_to(self.workspace) and path.is_file()):
            raise NotUnderstood(f"there is no file {action.value} in {self.workspace}")
        element = (
            matched(self.driver.screen(), action.target, BUTTONS) if meanings(action.target.name) else None
        )
        # The test runs in the workspace, and this process may not.
        lines = self.driver.do("upload", element, repr(str(path)))
        self.lines += [line.replace(repr(str(path)), repr(action.value)) for line in lines]

    def _scroll(self, action: Action) -> None:
        if self.driver.fixture == "app":
            self.do("scroll_to_text", value=repr(action.target.name))
        elif meanings(action.target.name):
            self.do("scroll", self.find(action.target))

    def _submit(self, action: Action) -> None:
        self.button(action.target.name, "save", "submit", "login", "confirm", "add")

    def _confirm(self, action: Action) -> None:
        if not self.driver.answered_dialog:
            self.button("confirm", *["delete"] * ("delete" in meanings(action.text)))

    def _dismiss(self, action: Action) -> None:
        if not self.driver.answered_dialog:
            self.button("cancel", "close")

    def _logout(self, action: Action) -> None:
        self.button("log out")

    def _login(self, action: Action) -> None:
        if not (action.target.name or action.value) and "password" in self._credentials:
            return self._submit_login()
        user = action.target.name or self.secrets.user()
        password = action.value or (
            _WRONG_VALUE if action.wants_wrong_value else self.secrets.password_of(user)
        )
        if not self.has_password_field():
            self.button("log in")
        fields = [it for it in self.driver.screen().elements if it.role in FIELDS]
        at = next((at for at, it in enumerate(fields) if is_password(it)), 0)
        if not at:
            raise NotUnderstood("there is no form with a user name and a password")
        self._fill(fields[at - 1], user)
        self._fill(self.again(fields[at]) or fields[at], password)
        return self._submit_login()

    def _submit_login(self) -> None:
        if button := self.match("log in", BUTTONS) or self.match("log in", least=Fit.SAME_MEANING):
            self.do("click", button)
        else:
            self.do("press", self.again(self._field), "'Enter'")

    def _create(self, action: Action) -> None:
        self._open(replace(action, target=Target(f"add {action.target.name}")))
        self._fill(self.find(Target("name"), FIELDS), action.value or "")
        self.button("save", "submit", "add")

    def _delete(self, action: Action) -> None:
        self.driver.expect_dialog(True, "")
        if button := matched(self.driver.screen(), Target("delete", row=action.target.name)):
            self.do("click", button)
        else:
            if not (
                self.match("delete", least=Fit.SAME_MEANING)
                and meanings(action.target.name) <= meanings(self.driver.screen().heading)
            ):
                self._open(action)
            self.button("delete")
        if not self.driver.answered_dialog and (confirmation := self.match("confirm", BUTTONS)):
            self.do("click", confirmation)


def _under(screen: Screen, heading: Target, name: str) -> Element | None:
    """In a panel of filters, the same choice stands under each heading."""
    wanted, passed = meanings(heading.name), False
    for element in screen.elements if wanted else ():
        if passed and element.clickable and plain(element.name) == plain(name):
            return element
        passed |= element.role not in ("link", "columnheader") and meanings(element.name) - {"by"} == wanted
    return None
