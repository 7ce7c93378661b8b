"""Typing into the fields of a screen, and remembering what each was given."""

from dataclasses import replace

from casewright.cases.screen.actors import user_of
from casewright.cases.screen.choices import select
from casewright.cases.screen.recorder import BUTTONS, Recorder, is_password
from casewright.prose import NotUnderstood
from casewright.reading.steps import Reference, Step, Value
from casewright.reading.vocabulary import meanings
from casewright.sources.screens import FIELDS, Element

_WRONG_VALUE = "not-the-right-one-1"
# What a form may call a field, where it has none of the name that the step uses.
_OTHER_NAMES = {"username": ("account", "email", "phone"), "name": ("username",)}


class Fields:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._driver = recorder, recorder.driver
        self._typed: dict[frozenset[str], str] = {}  # by what the field's name means
        self.last: Element | None = None  # that was typed into
        self.credentials: dict[str, str] = {}  # the "username" and "password" that a login form holds

    def enter(self, step: Step) -> None:
        element, value = self._field_for(step.object), step.value()
        if element.options and value:
            select(self._recorder, Reference(element.name), value)
        else:
            self.fill(element, self._credential(step, element) if value is None else value)

    def fill(self, element: Element, value: str, *, concealed: bool = False) -> None:
        recorder, is_secret = self._recorder, concealed or is_password(element)
        if recorder.match("login", BUTTONS) and recorder.has_password_field():
            self.credentials["password" if is_secret else "username"] = value
        elif not is_secret and self._is_fresh(element, value):
            recorder.fresh[value] = element.name
            recorder.named_row = None
        self._driver.known_texts.add(value)
        recorder.do("type", element, recorder.secrets.source(value, secret=is_secret))
        self.last = element
        self._typed[meanings(element.name)] = value

    def append(self, step: Step) -> None:
        element, old = self._filled(step.object)
        self.fill(element, old + step.value())

    def swap(self, step: Step) -> None:
        element, old = self._filled(step.object)
        if step.value("old") not in old:
            raise NotUnderstood("the field does not hold the text to replace")
        new, stems = old.replace(step.value("old"), step.value()), self._recorder.stems
        if old in stems:
            stems[new] = stems[old].replace(step.value("old"), step.value())
        self.fill(element, new)

    def clear(self, step: Step) -> None:
        if meanings(step.object.name) not in ({"all"}, {"every"}):
            self.enter(replace(step, values=(Value(""),)))
            return
        for element in self._driver.screen().elements:
            if element.role in FIELDS and not element.options:
                self._recorder.do("type", self._recorder.again(element) or element, "''")

    def press(self, key: str) -> None:
        recorder = self._recorder
        has_just_typed = self.last and recorder.lines and "fill(" in recorder.lines[-1]
        recorder.do("press", recorder.again(self.last) if has_just_typed else None, repr(key))

    def search(self, text: str) -> None:
        recorder, element = self._recorder, self._search_field()
        recorder.do("type", element, recorder.secrets.source(text))
        recorder.do("press", recorder.again(element), "'Enter'")

    def _field_for(self, target: Reference) -> Element:
        recorder, meant = self._recorder, meanings(target.name)
        for name, others in _OTHER_NAMES.items():
            if meant == {name} and not recorder.match(name, FIELDS):
                other = next((it for it in others if recorder.match(it, FIELDS)), None)
                return recorder.find(Reference(other) if other else target, FIELDS)
        if meant == {"search"} and not recorder.match("search", FIELDS):
            return self._search_field()
        typable = [it for it in self._outside_navigation() if it.role in FIELDS and not it.options]
        if not meant and len(typable) == 1:
            return typable[0]
        return recorder.find(target, FIELDS)

    def _search_field(self) -> Element:
        boxes = (it for it in self._outside_navigation() if it.role == "searchbox")
        found = self._recorder.match("search", FIELDS) or next(boxes, None)
        return found or self._recorder.find(Reference("search"), FIELDS)

    def _outside_navigation(self) -> list[Element]:
        return [it for it in self._driver.screen().elements if it.area != "navigation"]

    def _is_fresh(self, element: Element, value: str) -> bool:
        """Whether the value is the case's own, as opposed to something that it looks for or picks."""
        about = meanings(f"{element.name} {' '.join(element.aliases)}")
        is_search = "search" in about or element.role == "searchbox"
        return not is_search and value.casefold() not in self._driver.screen().text.casefold()

    def _credential(self, step: Step, element: Element) -> str:
        if "wrong" in step.manner:
            return _WRONG_VALUE
        typed = self.credentials.get("username") or user_of(self._recorder, "", step.words)
        user = user_of(self._recorder, typed, "")
        return self._recorder.secrets.password_of(user) if is_password(element) else user

    def _filled(self, target: Reference) -> tuple[Element, str]:
        element = self._recorder.find(target, FIELDS)
        if (old := self._typed.get(meanings(element.name))) is None:
            raise NotUnderstood("the field's text is not known; give its whole new value")
        return element, old
