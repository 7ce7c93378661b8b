"""What a model may say of an API case: the form of a step, and the observations with the code that takes each."""

import re
from typing import Any

from casewright.errors import UnusableReply
from casewright.reading.api_steps import addressed
from casewright.reading.offer import Clause, Observable
from casewright.reading.steps import Reference, Step, Value

_STEP, _NAMED = ("step",), ("step", "name")
OBSERVATIONS = {
    Observable("status", "int", _STEP): "{response}.status_code",
    Observable("statuses", 'list[int], one for each of its "times"; the others see the last reply', _STEP): (
        "[reply.status_code for reply in {responses}]"
    ),
    Observable("succeeded", "bool: a 2xx whose body reports no failure", _STEP): "succeeded({response})",
    Observable("refused", "bool: a 4xx, or a 2xx whose body reports a failure", _STEP): "refused({response})",
    Observable("field", "the JSON value of that field or dotted path, at any depth", _NAMED): (
        "field({response}, {paths})"
    ),
    Observable("rows", "list: the reply's list, out of any envelope", _STEP): "main_list({response})",
    Observable(
        "column", "list: that field's value in each row, in order", _NAMED
    ): "column({response}, {paths})",
    Observable(
        "listed", "list: every plain value anywhere in the rows, flattened", _STEP
    ): "listed({response})",
    Observable("record", "dict: the reply's object, out of any envelope", _STEP): "record({response})",
    Observable("keys", "list[str]: the name of every field, at any depth", _STEP): "all_keys({response})",
    Observable("json", "the whole JSON body", _STEP): "{response}.json()",
    Observable(
        "message", "str: what the reply says to its user, in whichever field", _STEP
    ): "message({response})",
    Observable("text", "str: the whole body", _STEP): "readable({response})",
    Observable("header", "str, or None if the reply lacks it", _NAMED): "{response}.headers.get({name!r})",
    Observable("seconds", "float: how long the reply took", _STEP): "{response}.elapsed.total_seconds()",
    Observable("variable", "str: what {{name}} stands for, for unique or a listed variable", ("name",)): "",
}
_TEXT = {"type": "string", "maxLength": 4000}
_FLAG = {"type": "boolean"}
STEP_SCHEMA = {
    "type": "object",
    "properties": {
        "number": {"type": "integer"},
        "request": _TEXT,
        "as": {"type": "string", "maxLength": 80},
        "login": _FLAG,
        "may_fail": _FLAG,
        "headers": {"type": "object", "additionalProperties": _TEXT},
        "basic": {
            "type": "object",
            "properties": {"user": _TEXT, "password": _TEXT},
            "required": ["user", "password"],
            "additionalProperties": False,
        },
        "body": {"type": ["object", "array", "string", "number", "boolean", "null"]},
        "encoding": {"enum": ["json", "form", "multipart", "raw"]},
        "redirects": _FLAG,
        "times": {"type": "integer", "minimum": 1, "maximum": 200},
        "wait": {"type": "number", "minimum": 0, "maximum": 120},
        "until": {"type": "object", "maxProperties": 1},
        "unless": _TEXT,
        "undo": _TEXT,
        "assumed": _TEXT,
    },
    "required": ["request"],
    "additionalProperties": False,
}


def step_of(clause: Clause, given: dict[str, Any]) -> Step:
    """Its operation is a method, or "assume" where nothing is sent. Only its form is vetted here."""
    named = ("number", "encoding", "times", "wait", "until", "unless", "undo", "assumed")
    values = [Value(given[name], name, "sending") for name in named if name in given]
    if given["request"] == "none":
        return Step(clause.words, "assume", values=tuple(values))
    found = re.fullmatch(
        r"(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE) ((?:/|https?://|\{\{).*)", given["request"]
    )
    if not found:
        raise UnusableReply(f"{given['request']!r} is not a method and a path.")
    path, query = addressed(found[2])
    for name, value in given.get("headers", {}).items():
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and value.isprintable()):
            raise UnusableReply(f"{name!r} is not a header with one line of text.")
        values.append(Value(value, name, "header"))
    values += [Value(value, name, "basic") for name, value in given.get("basic", {}).items()]
    if given.get("body") is not None:
        values.append(Value(given["body"], place="body"))
    manner = {name for name in ("login", "may_fail") if given.get(name)}
    if given.get("redirects") is False:
        manner.add("no_redirects")
    actor = given.get("as", "").strip()
    return Step(clause.words, found[1], Reference(path), (*query, *values), actor, frozenset(manner))
