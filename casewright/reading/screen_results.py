"""The expected results of web and app cases, as checks on what a screen shows."""

import re
from collections.abc import Iterator
from dataclasses import replace

from casewright.prose import NotUnderstood
from casewright.reading.phrasebook import Phrase, table, up_to_doubt
from casewright.reading.quotes import ScreenProse
from casewright.reading.steps import Check, Observation, Reading, Reference

GAP = " … "  # in a text, stands for the name that a retelling leaves out
_POSITIONS = {"first": 0, "second": 1, "third": 2, "last": -1}
_AFTER_STEP = re.compile(
    r"(?im)(?:^|(?<=[.;。；]))[-*•\s]*(?:(?:after|at|in) step (\d{1,3})[,:]?|(?:第|步骤) ?(\d{1,3}) ?步?(?:之?后|时)[，,：:]?)"
)


def reference(part: Phrase) -> Reference:
    name = part["name"] if "name" in part else part["own"] if "row" not in part and "own" in part else part
    return Reference(
        name.string,
        hints=part["hints"].text,
        row=part["row"].string or (part["own"].words if "name" in part else ""),
        position=_POSITIONS.get(part.which(*_POSITIONS)),
        area=_area(part),
        quoted=name.string != name.words,
        refers_back="own" in part,
    )


def _area(part: Phrase) -> str:
    return " ".join(side for side in ("top", "bottom", "left", "right") if side in part)


def results_by_step(stated: list[str]) -> list[str]:
    """Those of each step. One that begins "After step 2" is moved there."""
    results = ["" for _ in stated]
    for own, text in enumerate(stated):
        first, *named = _AFTER_STEP.split(text)
        results[own] += first
        for english, chinese, result in zip(named[::3], named[1::3], named[2::3], strict=True):
            if not 0 < (number := int(english or chinese)) <= len(results):
                raise NotUnderstood(f"it has no step {number}")
            results[number - 1] += f"\n{result}"
    return results


def separate_results(text: str) -> list[str]:
    """One for each line, unless a line only leads up to the next."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return [text] if any(line.endswith((":", "：", ",", "，")) for line in lines) else lines


def read_results(text: str) -> Reading:
    listed: list[Check] = []  # what the latest clause about a list's members said

    def meanings(phrase: Phrase) -> list[Check]:
        made = [replace(it, assumes=phrase["summary"].words) for it in _checks(phrase, listed)]
        if phrase.meaning == "listed":
            listed[:] = [it for it in made if it.observation.kind == "list"]
        return made

    return up_to_doubt(table("screens", "results").read(ScreenProse(text), meanings))


def may_describe(check: Check) -> bool:
    """Whether its text could be a description: "Bob is gone" and "Errors are gone" are worded alike."""
    text = check.stated
    if not (isinstance(text, str) and re.fullmatch(r"[^\W\d_]+(?: [^\W\d_]+)*", text)):
        return False
    is_foreign = text.isascii() and re.search(r"[\u4e00-\u9fff]", check.words)
    return not (is_foreign or any(text in str(it) for it in ScreenProse(check.words).quoted))


def surely_describes(check: Check) -> bool:
    """Whether such a text is rather a kind of thing or a state, unless the screen has shown those very words."""
    text = check.stated
    if check.negated:
        has_vanished = re.search(r"disappear|\bgone\b", check.words)
        return check.words.startswith(text) and bool(has_vanished or " " in text or text.endswith("s"))
    return check.observation.kind in ("value", "cell") and text.islower()


def _checks(phrase: Phrase, before: list[Check]) -> Iterator[Check]:
    if "page" in phrase:
        yield _check(phrase, "page", "page", Reference(phrase["page"].string), tentative=True)
    match phrase.meaning:
        case "login_form" | "login_fails" | "logged_in" | "stays" | "url" | "title" | "dialog":
            yield _about_page(phrase)
        case "checked" | "enabled" | "element" | "value" | "filled":
            yield _about_control(phrase)
        case "count":
            yield _check(phrase, "rows", f"rows == {0 if 'none' in phrase else phrase.number}", _list(phrase))
        case "cell":
            yield _about_cell(phrase, before)
        case "listed":
            yield from _about_members(phrase, before)
        case "retold":
            text = _text(phrase["text"])
            retold = f"the {phrase['noun'].text}{GAP}{text}" if "noun" in phrase else text
            yield _check(phrase, "text", f"shows(text, {retold!r})", tentative=True)
        case "in_row" | "header" | "text" | "starts":
            kind, place = _place(phrase)
            test = "starts" if phrase.meaning == "starts" else "shows"
            for part in phrase.all("text"):
                yield _check(phrase, kind, phrase.denying(f"{test}({kind}, {_text(part)!r})"), place)


def _check(
    phrase: Phrase, kind: str, predicate: str, of: Reference | None = None, *, tentative: bool = False
) -> Check:
    return Check(phrase.words, predicate, (Observation(kind, of or Reference()),), tentative)


def _about_page(phrase: Phrase) -> Check:
    match phrase.meaning:
        case "login_fails":
            return _check(phrase, "login_form", "refused(login_form)")
        case "logged_in":
            return _check(phrase, "login_form", "not refused(login_form)")
        case "url":
            address = phrase["address"].string
            if not address.startswith(("/", "http")) and "url" not in phrase.text.lower():
                raise NotUnderstood("whether that is an address")
            test = phrase.which("ends_in", "leads_through") or "is_at"
            return _check(phrase, "url", f"{test}(url, {address!r})")
        case "title":
            kind = "title" if "title" in phrase else "heading"
            return _check(phrase, kind, _comparison(phrase, kind, _text(phrase["text"])))
        case "dialog":
            state = "is_open(dialog)" if "closes" in phrase else "dialog"
            is_absent = ("not" in phrase) != ("closes" in phrase)
            return _check(phrase, "dialog", f"not {state}" if is_absent else state)
    return _check(phrase, phrase.meaning, phrase.meaning)


def _about_control(phrase: Phrase) -> Check:
    if phrase.meaning == "value":
        predicate = _comparison(phrase, "value", phrase["text"].string)
        return _check(phrase, "value", predicate, reference(phrase["field"]))
    if phrase.meaning == "filled":
        return _check(phrase, "value", "not value == ''", reference(phrase["field"]))
    return _check(phrase, phrase.meaning, phrase.denying(phrase.meaning), reference(phrase["element"]))


def _about_cell(phrase: Phrase, before: list[Check]) -> Check:
    if "row" not in phrase and (len(before) != 1 or before[0].negated or before[0].stated is None):
        raise NotUnderstood("whose cell is meant")
    cell = Reference(phrase["column"].text, row=phrase["row"].string or before[0].stated)
    return _check(phrase, "cell", f"cell == {_text(phrase['text'])!r}", cell)


def _about_members(phrase: Phrase, before: list[Check]) -> Iterator[Check]:
    members = sorted([*phrase.all("text"), *phrase.all("own")], key=lambda part: part.span)
    place = before[0].observation.of if "same_list" in phrase and before else _list(phrase)
    for member in members:
        stated = "made" if member in phrase.all("own") else repr(_text(member))
        yield _check(phrase, "list", phrase.denying(f"shows(list, {stated})"), place)
    if "suffix" in phrase:
        yield _check(phrase, "row", f"shows(row, {phrase['suffix'].text!r})", Reference(refers_back=True))
    if "only" in phrase:
        if "not" in phrase:
            raise NotUnderstood("what else is listed")
        yield _check(phrase, "rows", f"rows == {len(members)}", _list(phrase))


def _comparison(phrase: Phrase, kind: str, text: str) -> str:
    return phrase.denying(f"shows({kind}, {text!r})" if "contains" in phrase else f"{kind} == {text!r}")


def _place(phrase: Phrase) -> tuple[str, Reference]:
    if phrase.meaning == "in_row":
        return "row", replace(_list(phrase), row=phrase["row"].string, refers_back="own" in phrase)
    if "field" in phrase:
        return "beside", Reference(phrase["field"]["name"].string)
    if "dialog" in phrase:
        return "dialog_text", Reference()
    return "header" if phrase.meaning == "header" else "text", Reference(area=_area(phrase))


def _list(phrase: Phrase) -> Reference:
    return Reference(hints=f"{phrase['list_name'].text} {phrase['table'].text}".strip())


def _text(part: Phrase) -> str:
    """Without a full stop. The dots of "Saving..." are none."""
    text = part.string.strip()
    return text if text.endswith("...") else text.removesuffix("。").removesuffix(".")
