"""The expected results of API cases, as checks on a reply."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from casewright.prose import NotUnderstood, Prose
from casewright.reading.phrasebook import Phrase, table, up_to_doubt
from casewright.reading.steps import Check, Observation, Reading, Reference

_TYPES = {"list": "list", "dict": "dict", "str": "str", "int": "int", "float": "(int, float)", "bool": "bool"}
_CODES = {status.phrase.lower(): status.value for status in HTTPStatus} | {"unprocessable entity": 422}


def read_results(text: str) -> Reading:
    subject = Observation("json")  # what the clause before was about

    def checks(phrase: Phrase) -> Iterator[Check]:
        nonlocal subject
        for observation in _observations(phrase) or [subject]:
            subject = observation
            for predicate in _predicates(phrase, observation.kind):
                yield Check(phrase.words, predicate, (observation,))

    return up_to_doubt(table("api", "results").read(Prose(text), checks))


def _observations(phrase: Phrase) -> list[Observation]:
    keys = [re.sub(r"\[(\d+)\]", r".\1", key.string).removeprefix("$.") for key in phrase.all("key")]
    # What the words say was made, or is counted, must be what the request is about.
    about = Reference(phrase["noun"].text, hints=phrase.which("create", "update", "delete"))
    match phrase.meaning:
        case "status" | "reason":
            return [Observation("status")]
        case "succeeded" | "refused" | "seconds":
            return [Observation(phrase.meaning, about)]
        case "rows" | "is_list":
            return [Observation("rows", about)]
        case "html":
            return [Observation("header", Reference("content-type"))]
        case "has_fields" | "each":
            return [
                Observation("has_field" if phrase.meaning == "has_fields" else "field", Reference(key))
                for key in keys
            ]
        case "mentions":
            is_json = any(isinstance(value.value, dict | list) for value in phrase.all("value"))
            return [Observation("json" if is_json else "text")]
        case "says" | "body":
            return [Observation("message" if phrase.meaning == "says" else "body")]
    if "header" in phrase:
        return [Observation("header", Reference(phrase["header"].string))]
    if keys:
        return [Observation("field", Reference(".".join(keys)))]
    return [Observation("json")] if phrase.meaning in ("json", "type") else []


def _predicates(phrase: Phrase, name: str) -> Iterator[str]:
    no = phrase.denying("")
    match phrase.meaning:
        case "status":
            yield _status([code.text.lower() for code in phrase.all("code")], negated=bool(no))
        case "reason":
            if (code := _CODES.get(phrase["reason"].text.lower(), 404)) < 400:
                raise NotUnderstood("a word that may be no status")  # such as "Found" or "Continue"
            yield f"status == {code}"
        case "succeeded" | "refused" | "has_header" | "has_fields":
            yield f"{no}{name}"
        case "seconds":
            yield f"seconds {phrase.sign} {phrase.seconds:g}"
        case "json" | "is_list" | "type":
            kinds = {"json": "(dict, list)", "is_list": "list"}
            yield f"isinstance({name}, {kinds.get(phrase.meaning) or _TYPES[phrase.which(*_TYPES)]})"
        case "html":
            yield "holds(header, 'html')"
        case "rows" | "length" | "compared":
            measure = (
                name if phrase.meaning == "compared" else f"len({'field' if name == 'has_field' else name})"
            )
            yield f"{measure} {phrase.sign} {phrase.number}"
        case "filled":
            yield f"{'field' if name == 'has_field' else name} {no}in (None, '', [], {{}})"
        case _:
            yield from (_about_value(phrase, value, name, no) for value in phrase.all("value"))


def _status(codes: list[str], *, negated: bool) -> str:
    if "x" in "".join(codes):
        if len(codes) > 1:
            raise NotUnderstood("a class of statuses among others")
        return f"{'not ' if negated else ''}{codes[0][0]}00 <= status < {int(codes[0][0]) + 1}00"
    if len(codes) > 1:
        return f"status in ({', '.join(codes)})"
    return f"status {'!=' if negated else '=='} {codes[0]}"


def _about_value(phrase: Phrase, stated: Phrase, name: str, no: str) -> str:
    value, text = stated.value, stated.string
    if phrase.meaning in ("mentions", "says", "holds") and not text:
        raise NotUnderstood("an empty text, which any reply holds")
    if phrase.meaning == "holds":
        return f"{no}holds({name}, {text!r})"
    if name == "json":
        return f"{no}includes(json, {value!r})"
    if phrase.meaning in ("mentions", "says"):
        return f"{text!r} {no}in {name}"
    if phrase.meaning == "body":
        return f"body.strip() == {text!r}"
    if no and not ("literal" in stated or stated.text != text):
        raise NotUnderstood(
            "an unquoted word that a value must not be"
        )  # "is not created" holds for any value
    if phrase["header"].text.lower() == "content-type" and ";" not in text:
        name += ".partition(';')[0]"
    if value is None or isinstance(value, bool):
        return f"{name} is {no}{value}"
    if isinstance(value, int | float):  # a bare 2 does not say whether it is a number or text
        return f"{name} {no}in ({value}, {text!r})"
    return f"{name} {'!=' if no else '=='} {value!r}"
