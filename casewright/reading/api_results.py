"""The expected results of API cases, as checks on a reply."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from casewright.prose import NotUnderstood, Prose
from casewright.reading.phrasebook import Phrase, table, up_to_doubt
from casewright.reading.steps import Check, Observation, Reading, Reference, Unread

OUTCOMES = ("status", "succeeded", "refused")
_TYPES = {"list": "list", "dict": "dict", "str": "str", "int": "int", "float": "(int, float)", "bool": "bool"}
_VERSION = re.compile(r"(?i)version|release|\bver\b|版本")  # 1.10 is not 1.1
_CODES = {status.phrase.lower(): status.value for status in HTTPStatus} | {"unprocessable entity": 422}


def read_results(text: str) -> Reading:
    subject = Observation("json")  # what the clause before was about

    def checks(phrase: Phrase) -> Iterator[Check]:
        nonlocal subject
        for observation in _observations(phrase) or [subject]:
            # "Its length" is that of the field that was just said to be there.
            if observation.kind == "has_field" and phrase.meaning != "has_fields":
                observation = Observation("field", observation.of)
            subject = observation
            for predicate in _predicates(phrase, observation.kind):
                yield Check(
                    phrase.words,
                    predicate,
                    (observation,),
                    _may_name_no_field(phrase),
                    _may_name_a_field(phrase),
                )

    reading = up_to_doubt(table("api", "results").read(Prose(text), checks))
    # What was not read may also narrow the clause before it: "returns a user | with a long name".
    read = [it for it in reading if isinstance(it, Check)]
    if read and len(read) < len(reading) and read[-1].observation.kind not in OUTCOMES:
        kept = [it for it in read if it.words != read[-1].words]
        return [*kept, *reading[len(read) :], Unread(read[-1].words)]
    return reading


def _may_name_a_field(phrase: Phrase) -> str:
    """An unquoted value that is taken for text, although it could be the name of another field."""
    is_doubtful = phrase.meaning == "equals" and table("api", "results").finds("other_field", phrase.text)
    return phrase["value"].text if is_doubtful and "header" not in phrase else ""


def _may_name_no_field(phrase: Phrase) -> bool:
    if "two_words" in phrase:  # "user id" may be user.id or user_id
        return True
    if phrase.meaning != "equals" or "header" in phrase or phrase["key"].text.endswith(("status", "state")):
        return False
    return table("api", "results").finds("event", phrase["value"].text)


def _observations(phrase: Phrase) -> list[Observation]:
    keys = [re.sub(r"\[(\d+)\]", r".\1", key.string).removeprefix("$.") for key in phrase.all("key")]
    # What the words say was made, or is counted, must be what the request is about.
    about = Reference(phrase["noun"].text, hints=phrase.which("create", "update", "delete"))
    match phrase.meaning:
        case "status" | "reason":
            return [Observation("status")]
        case "succeeded" | "refused" | "seconds":
            return [Observation(phrase.meaning, about)]
        case "rows" | "no_rows" | "is_list" | "in_list":
            return [Observation("rows", about)]
        case "html":
            return [Observation("header", Reference("content-type"))]
        case "has_fields":
            hints = "" if "called_a_field" in phrase else "maybe a thing"
            kind = "lacks_field" if "not" in phrase else "has_field"
            return [Observation(kind, Reference(key, hints)) for key in keys]
        case "each" | "every":
            return [Observation("field", Reference(key, phrase.meaning)) for key in keys]
        case "mentions" | "returns" | "body":
            kinds = {isinstance(value.value, dict | list) for value in phrase.all("value")}
            if len(kinds) > 1:
                raise NotUnderstood("JSON and text in one list")
            return [Observation("json" if True in kinds else "body" if phrase.meaning == "body" else "text")]
        case "says":
            return [Observation("message")]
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
            yield name
        case "seconds":
            yield f"seconds {phrase.sign} {phrase.seconds:g}"
        case "html":
            yield "holds(header, 'html')"
        case "no_rows":
            yield "len(rows) == 0"
        case "compared":
            yield f"as_number({name}) {phrase.sign} {phrase.number}"
        case "json" | "is_list" | "type" | "rows" | "length" | "count" | "characters" | "filled":
            yield from _about_shape(phrase, name, no)
        case _:
            yield from (_about_value(phrase, value, name, no) for value in phrase.all("value"))


def _about_shape(phrase: Phrase, name: str, no: str) -> Iterator[str]:
    match phrase.meaning:
        case "json" | "is_list" | "type":
            kinds = {"json": "(dict, list)", "is_list": "list"}
            yield f"isinstance({name}, {kinds.get(phrase.meaning) or _TYPES[phrase.which(*_TYPES)]})"
            if "int" in phrase or "float" in phrase:  # to isinstance, true is an integer
                yield f"type({name}) in (int, float)"
        case "rows" | "length" | "count" | "characters":
            # An object has a length too: the number of its keys.
            kinds = {"length": "(list, str)", "count": "list", "characters": "str"}
            if phrase.meaning in kinds:
                yield f"isinstance({name}, {kinds[phrase.meaning]})"
            yield f"len({name}) {phrase.sign} {phrase.number}"
        case "filled":
            if "list" in phrase:
                yield f"isinstance({name}, list)"
            yield f"{name} {no}in (None, '', [], {{}})"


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
    if phrase.meaning in ("mentions", "returns", "says", "holds", "in_list") and not text:
        raise NotUnderstood("an empty text, which any reply holds")
    if name == "json":
        # Every object includes the empty one.
        return f"{no}includes(json, {value!r})" if value else f"{no}json == {value!r}"
    if phrase.meaning in ("says", "returns"):
        return f"says({name}, {text!r})"
    if phrase.meaning in ("holds", "in_list") or (
        phrase.meaning == "mentions" and re.search(r"^\d|\d$", text)
    ):
        return f"{no}holds({name}, {text!r})"
    if phrase.meaning == "mentions":
        return f"{text!r} {no}in {name}"
    if phrase.meaning == "body":
        return f"body.strip() == {text!r}"
    # "Is not created" would hold for any value.
    if no and not ("literal" in stated or stated.text != text):
        raise NotUnderstood("an unquoted word that a value must not be")
    if phrase["header"].text.lower() == "content-type" and ";" not in text:
        name += ".partition(';')[0]"
    if value is None or isinstance(value, bool):
        return f"{name} is {no}{value}"
    if isinstance(value, int | float):  # a bare 2 does not say whether it is a number or text
        if "header" in phrase:
            return f"{name} {no}in ({value}, {text!r})"
        is_version = any(_VERSION.search(key.string) for key in phrase.all("key"))
        return f"{no}same_number({name}, {text!r}{', exact_text=True' if is_version else ''})"
    return f"{name} {'!=' if no else '=='} {value!r}"
