"""The preconditions and steps of web and app cases. What they are done to is settled on the screen."""

import re
from collections.abc import Iterator

from casewright.reading.phrasebook import Phrase, table
from casewright.reading.quotes import ScreenProse
from casewright.reading.screen_results import read_results, reference
from casewright.reading.steps import Check, Reading, Reference, Step, Unread, Value

_KEYS = {
    "return": "Enter",
    "回车": "Enter",
    "": "Enter",
    "esc": "Escape",
    "空格": "Space",
    "退格": "Backspace",
}


def read_step(text: str) -> Reading:
    reading: Reading = []
    for clause in table("screens", "steps").clauses(ScreenProse(text)):
        if isinstance(clause, Unread):
            reading.append(clause)
        elif clause.meaning == "expect":
            reading += read_results(clause["result"].words)
        else:
            reading += _steps(clause)
    return reading


def read_precondition(text: str) -> Reading:
    """A state that no step brings about is taken on trust, as the step "assume"; a login never is."""
    preconditions = table("screens", "preconditions")
    reading: Reading = []
    for clause in preconditions.clauses(ScreenProse(text)):
        if not isinstance(clause, Unread):
            reading += _steps(clause)
        elif preconditions.finds("about_access", clause.words):
            reading.append(clause)
        else:
            steps = read_step(clause.words)
            is_set_up = all(
                isinstance(it, Step) and it.operation in ("open", "click", "create") for it in steps
            )
            reading += steps if is_set_up else [Step(clause.words, "assume")]
    return reading


def _steps(phrase: Phrase) -> Iterator[Step | Check]:
    words, meaning = phrase.words, phrase.meaning
    elements = [reference(element) for element in phrase.all("element")]
    if "address" in phrase or (
        meaning == "open" and elements[0].quoted and re.match("(https?:/)?/", elements[0].name)
    ):
        yield Step(words, "visit", values=(Value(phrase["address"].string or elements[0].name),))
    elif meaning in ("login", "assume"):
        yield Step(words, meaning, values=_value(phrase["password"]), actor=phrase["user"].string)
    elif meaning == "account":
        yield Step(words, "type", Reference("username"), _value(phrase["user"]))
        yield Step(words, "type", Reference("password"), _value(phrase["password"]))
    elif meaning == "press":
        key = phrase["key"].text.lower()
        yield Step(words, meaning, values=(Value(_KEYS.get(key, key.title().replace("Ctrl", "Control"))),))
    elif meaning == "wait" and ("number" in phrase or "minutes" in phrase):
        yield Step(words, meaning, values=(Value(phrase.seconds),))
    elif meaning == "add":
        yield Step(words, "open", Reference(f"add {phrase['noun'].text}"))
    elif meaning != "nothing":
        values = _value(phrase["value"]) or _value(phrase["stem"])
        if "unique" in phrase and not values:
            values = (Value("test"),)
        if "old" in phrase:
            values += (Value(phrase["old"].string, "old"),)
        manner = frozenset(name for name in ("unique", "wrong", "made") if name in phrase)
        for element in _objects(phrase, elements):
            yield Step(words, meaning, element, values, manner=manner)


def _objects(phrase: Phrase, elements: list[Reference]) -> list[Reference]:
    if "both" in phrase:
        return [Reference("password"), Reference("confirm password")]
    if "named" in phrase:
        return [Reference("name")]
    names = phrase.all("name") or phrase.all("noun")
    return elements or [Reference(name.text) for name in names] or [Reference()]


def _value(part: Phrase) -> tuple[Value, ...]:
    return (Value(part.string, words=part.words),) if part.text else ()
