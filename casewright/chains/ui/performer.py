"""Doing one action on the screen, whichever driver shows it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from casewright.agent.screen.choosing import Fit, Target, guessed, matched
from casewright.agent.screen.vocabulary import meanings, plain
from casewright.chains.api.helpers import unique
from casewright.chains.ui.driver import Driver
from casewright.chains.ui.secrets import Secrets
from casewright.chains.ui.steps import Action
from casewright.chains.ui.wording import THE_NEW_ONE, pattern
from casewright.models.model import Model
from casewright.prose import NotUnderstood
from casewright.sources.screens import FIELDS, LISTS, SWITCHES, Element

_BUTTONS, _LINKS = frozenset({"button"}), frozenset({"link", "tab", "menuitem"})
_START = frozenset(
    {"home", "admin", "site", "website", "app", "application", "main", "django", "root", "url", "base"}
)
_WRONG_VALUE = "not-the-right-one-1"
_MOST_HOPS = 3
IDENTIFYING = re.compile(r"(?i)name|title|mail|slug|code|名|标题|邮|编[号码]|账号")


@dataclass
class Performer:
    driver: Driver
    model: Model
    secrets: Secrets
    workspace: Path
    lines: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    fresh: dict[str, str] = field(default_factory=dict)  # values that the case made up, with their fields
    stems: dict[str, str] = field(default_factory=dict)  # of those that it wants new in each run
    _typed: dict[frozenset[str], str] = field(default_factory=dict)
    _field: Element | None = None  # the last that was typed into
    _credentials: dict[str, str] = field(default_factory=dict)
    _step: str = ""

    def perform(self, action: Action) -> None:
        self._step = self.secrets.hide(action.text)
        action = self._resolved(action)
        if action.verb != "visit":
            self.lines += self.driver.begin()
        if action.verb in ("back", "reload", "close_tab", "wait"):
            self._do(action.verb)
        elif action.verb in ("double_click", "hover"):
            self._do(action.verb, self._find(action.target))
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
            return (
                action
                if self._match(target.name, least=Fit.SAME_MEANING)
                else replace(action, target=Target(self.latest))
            )
        return action

    def _do(self, verb: str, element: Element | None = None, value: str = "") -> None:
        self.lines += self.driver.do(verb, element, value)
        if verb in ("click", "press") and (typed := self._credentials) and "password" in typed:
            if not self._has_password_field():
                self.secrets.accounts.setdefault(typed.get("username", ""), typed["password"])
            self._credentials = {}

    def _match(
        self, name: str, roles: frozenset[str] | None = None, least: Fit = Fit.PART_OF_NAME
    ) -> Element | None:
        with suppress(NotUnderstood):
            return matched(self.driver.screen(), Target(name), roles, least)
        return None

    def _find(self, target: Target, roles: frozenset[str] | None = None) -> Element:
        if found := matched(self.driver.screen(), target, roles):
            return found
        self.driver.do("wait")  # it may still be on its way
        screen = self.driver.screen()
        if found := matched(screen, target, roles):
            return found
        if found := guessed(self.model, screen, target, roles, self._step):
            self.remarks.append(f"The model took {target} to mean the {found}.")
            return found
        raise NotUnderstood(f"nothing fits {target}")

    def _has_password_field(self) -> bool:
        return any(it.role in FIELDS and _is_password(it) for it in self.driver.screen().elements)

    def _nothing(self, action: Action) -> None:
        pass

    def _visit(self, action: Action) -> None:
        self._do("visit", value=json.dumps(action.value))

    def _click(self, action: Action) -> None:
        if meanings(action.target.name) == {"confirm"} and self.driver.answered_dialog:
            return
        if meanings(action.target.name) == {"cancel"} and self.driver.answered_dialog:
            return
        self._do("click", self._find(action.target))

    def _unknown(self, action: Action) -> None:
        """A step that is nothing but the name of a control asks for a click on it."""
        found = matched(self.driver.screen(), action.target, least=Fit.SAME_MEANING)
        if not (found and found.clickable and found.role not in FIELDS):
            raise NotUnderstood("it names no action, such as open, click, type, select or check")
        self._do("click", found)

    def _look(self, action: Action) -> None:
        name = action.target.name
        if ("list" in name or "列表" in name) and not meanings(name) <= meanings(
            self.driver.screen().heading
        ):
            with suppress(NotUnderstood):
                self._follow_links(action.target)

    def _open(self, action: Action) -> None:
        target, screen = action.target, self.driver.screen()
        wanted = meanings(target.name)
        if wanted - _START == {"login"} and self._has_password_field():
            return
        if wanted and wanted <= _START and not matched(screen, target, _LINKS, Fit.SAME_WORDS):
            if self.driver.fixture == "page" and self.lines[-1:] != ["page.goto(BASE_URL)"]:
                self._do("visit")
            return
        if self._follow_links(target) or (
            wanted and wanted - _START <= meanings(self.driver.screen().heading)
        ):
            return
        if self.driver.fixture == "page" and not self._match(target.name) and self._match("home", _LINKS):
            self._do("visit")
            if self._follow_links(target):
                return
        self._do("click", self._find(target))

    def _follow_links(self, target: Target) -> bool:
        """Reach "the page of the user bob" by way of Users and then bob."""
        left = meanings(target.name) - _START
        for hop in range(_MOST_HOPS):
            screen = self.driver.screen()
            if link := matched(screen, target, least=Fit.WITH_CONTEXT):
                if link.clickable:
                    self._do("click", link)
                return True
            here = meanings(screen.heading)
            if hop and left <= here:
                return True
            links = [
                it
                for it in screen.elements
                if it.role in _LINKS and (own := meanings(it.name)) and own <= left
            ]
            ways = [it for it in links if not meanings(it.name) & {"change", "add", "delete", "view"}]
            if not ways or (meanings(ways[0].name) <= here and len(ways) == 1 and hop):
                return False
            way = min(ways, key=lambda it: meanings(it.name) <= here)
            self._do("click", way)
            left -= meanings(way.name) | {"change", "detail", "view"}
            if not left:
                return True
        return False

    def _type(self, action: Action) -> None:
        target = action.target
        fields = [it for it in self.driver.screen().elements if it.role in FIELDS and it.area != "navigation"]
        if self.driver.answered_dialog and not target.name:
            return  # it went into the browser's prompt
        if meanings(target.name) == {"username"} and not self._match("username", FIELDS):
            target = Target(
                next(
                    (name for name in ("account", "email", "phone") if self._match(name, FIELDS)), target.name
                )
            )
        if meanings(target.name) == {"search"} and not self._match("search", FIELDS):
            element = self._search_field()
        elif (
            not meanings(target.name)
            and (typable := [it for it in fields if not it.options])
            and len(typable) == 1
        ):
            element = typable[0]
        else:
            element = self._find(target, FIELDS)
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
        return self.secrets.password_of(user) if _is_password(element) else user

    def _fill(self, element: Element, value: str) -> None:
        screen, secret = self.driver.screen(), _is_password(element)
        about = meanings(f"{element.name} {' '.join(element.aliases)}")
        if self._match("login", _BUTTONS) and self._has_password_field():
            self._credentials["password" if secret else "username"] = value
        elif not (
            secret
            or "search" in about
            or element.role == "searchbox"
            or value.casefold() in screen.text.casefold()
        ):
            self.fresh[value] = element.name
        self._do("type", element, self.secrets.source(value, secret=secret))
        self._field, self._typed[meanings(element.name)] = element, value

    def _append(self, action: Action) -> None:
        element = self._find(action.target, FIELDS)
        if (old := self._typed.get(meanings(element.name))) is None:
            raise NotUnderstood("the field's text is not known; give its whole new value")
        self._fill(element, old + (action.value or ""))

    def _clear(self, action: Action) -> None:
        if meanings(action.target.name) - {"all", "any", "anything", "every", "both", "任", "何", "content"}:
            self._type(replace(action, value=""))

    def _press(self, action: Action) -> None:
        key = repr(action.value)
        in_field = self._field and self.lines and "fill(" in self.lines[-1]
        self._do("press", self._again(self._field) if in_field else None, key)

    def _again(self, old: Element | None) -> Element | None:
        """References last only as long as the screen that they were read from."""
        same = (
            it
            for it in self.driver.screen().elements
            if old and (it.role, it.name, it.row, it.aliases) == (old.role, old.name, old.row, old.aliases)
        )
        return next(same, None)

    def _search_field(self) -> Element:
        boxes = [
            it for it in self.driver.screen().elements if it.role == "searchbox" and it.area != "navigation"
        ]
        return self._match("search", FIELDS) or (boxes[0] if boxes else self._find(Target("search"), FIELDS))

    def _search(self, action: Action) -> None:
        element = self._search_field()
        self._do("type", element, self.secrets.source(action.value or ""))
        self._do("press", self._again(element), "'Enter'")

    def _check(self, action: Action, verb: str = "check") -> None:
        screen, target = self.driver.screen(), action.target
        found = matched(screen, target, SWITCHES)
        if not (found or target.row):  # "tick bob" means the box in his row
            found = matched(screen, Target("", row=target.name), SWITCHES)
        self._do(verb, found or self._find(target, SWITCHES))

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
                return self._do("select", box, repr(options[0]))
            if named and box.options and box.role == "combobox":
                raise NotUnderstood(
                    f'the {box} has no one option "{value}", but {", ".join(box.options[:10])}'
                )
        choice = Target(value, quoted=False)
        if named or (meanings(action.target.name) and not matched(screen, choice)):
            self._do("click", named or self._find(action.target))  # a list that a script draws
            return self._do("click", self._find(choice))
        box_for = matched(screen, choice, SWITCHES) or matched(screen, Target("", row=value), SWITCHES)
        return self._do("check", box_for) if box_for else self._do("click", self._find(choice))

    def _upload(self, action: Action) -> None:
        path = self.workspace / (action.value or "")
        if not (path.resolve().is_relative_to(self.workspace) and path.is_file()):
            raise NotUnderstood(f"there is no file {action.value} in {self.workspace}")
        element = (
            matched(self.driver.screen(), action.target, _BUTTONS) if meanings(action.target.name) else None
        )
        # The test runs in the workspace, and this process may not.
        lines = self.driver.do("upload", element, repr(str(path)))
        self.lines += [line.replace(repr(str(path)), repr(action.value)) for line in lines]

    def _scroll(self, action: Action) -> None:
        if self.driver.fixture == "app":
            self._do("scroll_to_text", value=repr(action.target.name))
        elif meanings(action.target.name):
            self._do("scroll", self._find(action.target))

    def _button(self, *names: str) -> None:
        found = next(
            filter(None, (self._match(name, roles) for roles in (_BUTTONS, None) for name in names)), None
        )
        self._do("click", found if found and found.clickable else self._find(Target(names[0]), _BUTTONS))

    def _submit(self, action: Action) -> None:
        self._button(action.target.name, "save", "submit", "login", "confirm", "add")

    def _confirm(self, action: Action) -> None:
        if not self.driver.answered_dialog:
            self._button("confirm", *["delete"] * ("delete" in meanings(action.text)))

    def _dismiss(self, action: Action) -> None:
        if not self.driver.answered_dialog:
            self._button("cancel", "close")

    def _logout(self, action: Action) -> None:
        self._button("log out")

    def _login(self, action: Action) -> None:
        if not (action.target.name or action.value) and "password" in self._credentials:
            return self._submit_login()
        user = action.target.name or self.secrets.user()
        password = action.value or (
            _WRONG_VALUE if action.wants_wrong_value else self.secrets.password_of(user)
        )
        if not self._has_password_field():
            self._button("log in")
        fields = [it for it in self.driver.screen().elements if it.role in FIELDS]
        at = next((at for at, it in enumerate(fields) if _is_password(it)), 0)
        if not at:
            raise NotUnderstood("there is no form with a user name and a password")
        self._fill(fields[at - 1], user)
        self._fill(self._again(fields[at]) or fields[at], password)
        return self._submit_login()

    def _submit_login(self) -> None:
        if button := self._match("log in", _BUTTONS) or self._match("log in", least=Fit.SAME_MEANING):
            self._do("click", button)
        else:
            self._do("press", self._again(self._field), "'Enter'")

    def _create(self, action: Action) -> None:
        self._open(replace(action, target=Target(f"add {action.target.name}")))
        self._fill(self._find(Target("name"), FIELDS), action.value or "")
        self._button("save", "submit", "add")

    def _delete(self, action: Action) -> None:
        self.driver.expect_dialog(True, "")
        if button := matched(self.driver.screen(), Target("delete", row=action.target.name)):
            self._do("click", button)
        else:
            if not (
                self._match("delete", least=Fit.SAME_MEANING)
                and meanings(action.target.name) <= meanings(self.driver.screen().heading)
            ):
                self._open(action)
            self._button("delete")
        if not self.driver.answered_dialog and (confirmation := self._match("confirm", _BUTTONS)):
            self._do("click", confirmation)


def _is_password(element: Element) -> bool:
    return "password" in meanings(f"{element.name} {' '.join(element.aliases[:2])}")
