"""The expected results of web and app cases, as checks on what a screen shows."""

from collections.abc import Iterator
from dataclasses import replace

from casewright.prose import NotUnderstood
from casewright.reading.phrasebook import Phrase, table, up_to_doubt
from casewright.reading.quotes import ScreenProse
from casewright.reading.steps import Check, Observation, Reading, Reference

GAP = " … "  # in a text, stands for the name that a retelling leaves out
_POSITIONS = {"first": 0, "second": 1, "third": 2, "last": -1}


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


def read_results(text: str) -> Reading:
    checks: list[Check] = []

    def meanings(phrase: Phrase) -> list[Check]:
        made = [replace(it, assumes=phrase["summary"].words) for it in _checks(phrase, checks[-1:])]
        checks.extend(made)
        return made

    return up_to_doubt(table("screens", "results").read(ScreenProse(text), meanings))


def _checks(phrase: Phrase, before: list[Check]) -> Iterator[Check]:
    def check(kind: str, predicate: str, of: Reference | None = None, *, tentative: bool = False) -> Check:
        return Check(phrase.words, predicate, (Observation(kind, of or Reference()),), tentative)

    meaning, text = phrase.meaning, _text(phrase["text"])
    if "page" in phrase:
        yield check("page", "page", Reference(phrase["page"].string), tentative=True)
    match meaning:
        case "login_form" | "logged_in":
            yield check("login_form", "not login_form" if meaning == "logged_in" else "login_form")
        case "stays":
            yield check("stays", "stays")
        case "url":
            address = phrase["address"].string
            if not address.startswith(("/", "http")) and "url" not in phrase.text.lower():
                raise NotUnderstood("whether that is an address")
            yield check("url", f"{'ends_in' if 'ends' in phrase else 'leads_through'}(url, {address!r})")
        case "title":
            kind = "title" if "title" in phrase else "heading"
            yield check(kind, phrase.denying(f"shows({kind}, {text!r})"))
        case "dialog":
            yield check("dialog", "not dialog" if len(phrase.all("not")) % 2 else "dialog")
        case "count":
            yield check("rows", f"rows == {0 if 'none' in phrase else phrase.number}", _list(phrase))
        case "checked" | "enabled" | "element":
            yield check(meaning, phrase.denying(meaning), reference(phrase["element"]))
        case "value" | "filled":
            predicate = (
                "not value == ''"
                if meaning == "filled"
                else phrase.denying(f"value == {phrase['text'].string!r}")
            )
            yield check(
                "value",
                predicate,
                Reference(phrase["name"].string, quoted=phrase["name"].string != phrase["name"].words),
            )
        case "cell":
            if "row" not in phrase and (before[0].negated or before[0].stated is None):
                raise NotUnderstood("whose cell is meant")
            row = phrase["row"].string or before[0].stated
            yield check("cell", f"cell == {text!r}", Reference(phrase["column"].text, row=row))
        case "retold":
            retold = f"the {phrase['noun'].text}{GAP}{text}" if "noun" in phrase else text
            yield check("text", f"shows(text, {retold!r})", tentative=True)
        case "listed":
            members = sorted([*phrase.all("text"), *phrase.all("own")], key=lambda part: part.span)
            for member in members:
                stated = "made" if member in phrase.all("own") else repr(_text(member))
                yield check("list", phrase.denying(f"shows(list, {stated})"), _list(phrase))
            if "suffix" in phrase:
                yield check("row", f"shows(row, {phrase['suffix'].text!r})", Reference(refers_back=True))
            if "only" in phrase:
                if "not" in phrase:
                    raise NotUnderstood("what else is listed")
                yield check("rows", f"rows == {len(members)}", _list(phrase))
        case "in_row" | "header" | "text" | "starts":
            kind, place = _place(phrase)
            for part in phrase.all("text"):
                test = "starts" if meaning == "starts" else "shows"
                yield check(kind, phrase.denying(f"{test}({kind}, {_text(part)!r})"), place)


def _place(phrase: Phrase) -> tuple[str, Reference]:
    if phrase.meaning == "in_row":
        return "row", Reference(row=phrase["row"].string, refers_back="own" in phrase)
    if "field" in phrase:
        return "beside", Reference(phrase["field"]["name"].string)
    if "dialog" in phrase:
        return "dialog_text", Reference()
    return "header" if phrase.meaning == "header" else "text", Reference(area=_area(phrase))


def _list(phrase: Phrase) -> Reference:
    return Reference(phrase["list_name"].text)


def _text(part: Phrase) -> str:
    return part.string.strip().removesuffix("。").removesuffix(".")
