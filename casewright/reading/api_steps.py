"""The preconditions and steps of API cases. Which operation a step means is settled against a catalog."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl

from casewright.prose import LITERAL, NotUnderstood, Prose, masked
from casewright.reading.phrasebook import Phrase, table
from casewright.reading.steps import Reference, Step, Unread, Value
from casewright.redaction import is_secret_name
from casewright.sources.messages import grouped

GUEST = "(guest)"  # no account is called so
# What each verb may mean in HTTP. The first method is the usual one.
METHODS = {
    "create": ("POST", "PUT"),
    "read": ("GET", "POST"),
    "list": ("GET", "POST"),
    "update": ("PATCH", "PUT", "POST"),
    "replace": ("PUT",),
    "delete": ("DELETE", "POST"),
    "login": ("POST",),
}
_MANNERS = (
    *("bad_token", "with_token", "wrong_method", "unknown_path", "absent", "no_redirects", "no_body"),
    *("basic", "form", "in_query", "no_parameters", "same", "again", "many"),
)
_QUOTED_ADDRESS = re.compile(r"(?:[A-Z]+ )?(?:https?:/)?/\S*")


class Spoilt(Enum):
    """The value of a field that a step spoils without saying how."""

    WRONG = "wrong"
    EMPTY = "empty"
    MISSING = "missing"


def read_precondition(text: str) -> list[Step]:
    """A request, "logged_in", "logout", or "assume" for a state that nothing here brings about."""
    preconditions = table("api", "preconditions")
    if preconditions.finds("has_request", text):
        return read_step(text)
    steps = []
    for clause in preconditions.clauses(Prose(text)):
        if isinstance(clause, Unread) and preconditions.finds("about_access", clause.words):
            raise NotUnderstood(
                f'how to meet "{clause.words}". Write the login, or the header to send, as a step'
            )
        if isinstance(clause, Unread):
            steps.append(Step(clause.words, "assume"))
        elif clause.meaning != "nothing":
            operation = "logout" if clause.meaning == "guest" else "logged_in"
            steps.append(Step(clause.words, operation, actor=clause["identity"].string))
    return steps


def read_step(text: str) -> list[Step]:
    """A request, a value to "save" from the last reply, both, or neither for a step that only looks."""
    if command := re.fullmatch(r"(?is)\W*(?:run|send|execute|执行|运行)?\W*(curl\s[^`]*)\W*", text):
        _require_only_arguments(command[1])
        return [Step(text, "curl", Reference(command[1]))]
    prose = Prose(text)
    if not prose.text.strip() or table("api", "whole_step").whole(prose.text.strip(), prose):
        return []
    rest, rows = _table(prose)
    try:
        parts = table("api", "step").parts(prose, _with_bare_address(rest, prose))
    except NotUnderstood as error:
        raise NotUnderstood(f'{error} in the step "{text}"') from None
    saves = [
        Step(
            it.words,
            "save",
            Reference(it["key"].string),
            (Value(it["identity"].text or it["key"].text.rpartition(".")[2]),),
        )
        for it in parts
        if it.meaning == "save"
    ]
    if saves and all(it.meaning in ("save", "plain") for it in parts):
        return saves
    return [_request(text, parts, rows), *saves]


def _require_only_arguments(command: str) -> None:
    """A word that is no option, no option's value and no address is prose, as in "curl /pay twice"."""
    arguments = re.sub(r"'[^']*'", "_", masked(command)).replace("\\\n", " ").replace("^\n", " ").split()
    loose = [it for before, it in pairwise(arguments) if not (it.startswith("-") or before.startswith("-"))]
    if len(loose) > 1 or any(it.isalpha() and it != "localhost" for it in loose):
        raise NotUnderstood(f'the words after the command "{command}". Give them a step of their own')


def _request(text: str, parts: list[Phrase], rows: list[Value]) -> Step:
    meanings = [part.meaning for part in parts]
    methods = {
        re.sub("(?:ING|S)$(?<!OPTIONS)", "", it.text.upper()) for it in parts if it.meaning == "method"
    }
    verbs = [it for it in parts if it.meaning in METHODS or "log_in" in it]
    operations = [it.meaning if it.meaning in METHODS else "login" for it in verbs]
    choices = [{method} for method in methods] + [set(METHODS[it]) for it in operations]
    urls = [it["url"].words for it in parts if it.meaning == "url"]
    is_repeated = urls and "again" in meanings[meanings.index("url") :]
    is_two_kinds = len({METHODS[it] for it in operations}) > 1
    if len(urls) > 1 or is_repeated or is_two_kinds or (choices and not set.intersection(*choices)):
        raise NotUnderstood(f'two requests in the one step "{text}". Make a step of each')
    actors = [
        GUEST if it.meaning == "guest" else it["identity"].string
        for it in parts
        if it.meaning in ("guest", "actor")
    ]
    if len(set(actors)) > 1 or (GUEST in actors and {"with_token", "bad_token", "basic"} & set(meanings)):
        raise NotUnderstood(f'who takes the step "{text}"')
    manner = {meaning for meaning in meanings if meaning in _MANNERS} | (
        {"many"} if "list" in operations else set()
    )
    if any("again" in part for part in parts):  # straight after the path
        manner.add("again")
    path, query = addressed("".join(urls))
    values = [*rows, *query, *(value for part in parts for value in _values(part))]
    names = [(it.place.removeprefix("query"), it.name) for it in values if it.place != "unnamed"]
    if len(set(names)) < len(names):
        raise NotUnderstood(f'two values for one thing in the step "{text}". Make a step of each')
    return Step(
        text,
        next(iter([*methods, *operations]), "send"),
        Reference(path, hints=_joined(parts, [it for it in parts if it.meaning == "word"])),
        (*values, *(Value(it.words, place="verb") for it in verbs if it.meaning in METHODS)),
        "".join(actors[:1]),
        frozenset(manner | ({"login"} if "login" in operations else set())),
    )


def _joined(parts: list[Phrase], kept: list[Phrase]) -> str:
    """Chinese characters are joined again, for a spec's own words to be found among them."""
    return " ".join("".join(it.found.string[slice(*it.span)] if it in kept else " " for it in parts).split())


def addressed(url: str) -> tuple[str, list[Value]]:
    path, _, query = url.partition("?")
    fields = grouped(parse_qsl(query, keep_blank_values=True))
    return path, [Value(value, name, "query") for name, value in fields.items()]


def values_in(step: Step, place: str) -> dict[str, Any]:
    return {it.name: it.value for it in step.values if it.place == place}


def is_negative(step: Step) -> bool:
    """Whether the step sets out to be refused."""
    meant = {"bad_token", "wrong_method", "unknown_path", "absent", "no_body"}
    spoils = any(isinstance(it.value, Spoilt) for it in step.values)
    return step.actor == GUEST or spoils or bool(step.manner & meant)


@lru_cache(maxsize=10_000)
def gist(text: str) -> tuple[frozenset[str], str]:
    """The verbs of a summary or of a path's segment, and the words that say what it is about."""
    try:
        prose = Prose(text)
        parts = table("api", "step").parts(prose, prose.text)
    except NotUnderstood:
        return frozenset(), text
    about = [it for it in parts if it.meaning not in (*METHODS, "plain", "many")]
    return frozenset(it.meaning for it in parts if it.meaning in METHODS), _joined(parts, about)


def _values(part: Phrase) -> Iterator[Value]:
    key, quoted, words = part["key"].string.replace(" ", ""), part["quoted"].value, part.words
    match part.meaning:
        case "field":
            yield Value((part["raw"] if "raw" in part else part["value"]).value, key or "name", words=words)
        case "wrong" | "empty" | "missing":
            yield Value(Spoilt(part.meaning), key, words=words)
        case "header":
            yield Value(part["header_value"].string, part["header"].text, "header", words)
        case "headers" | "fields":
            if not isinstance(quoted, dict):
                raise NotUnderstood(f'"{words}". Write them as JSON, or as name=value')
            place = "header" if part.meaning == "headers" else ""
            yield from (Value(str(it) if place else it, name, place, words) for name, it in quoted.items())
        case "body":
            value = part["json_body"].value
            is_body = isinstance(value, dict | list) or part.text != part["json_body"].text
            yield Value(value, place="body" if is_body else "unnamed", words=words)
        case "unnamed":
            yield Value(part["value"].value, place="unnamed", words=words)
        case "same" if "number" in part:
            yield Value(part.number, place="step", words=words)
        case "account":
            yield Value(part["user"].string, "username", words=words)
            yield Value(part["password"].string, "password", words=words)


def _with_bare_address(text: str, prose: Prose) -> str:
    """As in: I send a GET request to "/users"."""
    if "/" in text:
        return text
    addresses = (it for it in re.findall(LITERAL, text) if _QUOTED_ADDRESS.fullmatch(prose.string(it)))
    return text.replace(found, f" {prose.string(found)} ") if (found := next(addresses, None)) else text


def _table(prose: Prose) -> tuple[str, list[Value]]:
    """A Gherkin table: a row of names and one of values, or a name and a value in each row."""
    row = re.compile(r"(?m)^[ \t]*\|(.*)\|[ \t]*$")
    rows = [[cell.strip() for cell in cells.split("|")] for cells in row.findall(prose.text)]
    rows = rows[1:] if rows and rows[0][-1].lower() in ("value", "值") else rows
    # Two by two could be either, unless the second name gives it away.
    headed = len(rows) == 2 and not (len(rows[1]) == 2 and is_secret_name(rows[1][0]))
    pairs: list[Any] = list(zip(*rows, strict=False)) if headed else rows
    if any(len(pair) != 2 for pair in pairs):
        raise NotUnderstood("a table with several rows of values")
    return row.sub("", prose.text), [Value(prose.value(value), prose.string(name)) for name, value in pairs]
