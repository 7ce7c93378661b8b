"""Learning from a refusal: which input the server complains of, and what to send instead."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import requests

from casewright.chains.api.spec.examples import Examples
from casewright.chains.api.spec.input_fields import Field
from casewright.chains.api.spec.inputs import Inputs
from casewright.naming import words
from casewright.targets.api import safety
from casewright.targets.api.server import json_of
from casewright.targets.api.values import ABSENT, KeyPath, get, key_of, leaves, put

Change = tuple[KeyPath, Any]
_ECHO = {"input", "request_body", "body", "value", "url", "info", "type"}
_UNDECLARED = re.compile(
    r"""["'`]?([A-Za-z_]\w*)["'`]? (?:field |parameter )?(?:is (?:a )?(?:required|missing)|不能为空|必填)"""
    r"""|(?:missing|required)(?: required)? (?:field|parameter|property):? ["'`]?([A-Za-z_]\w*)""",
    re.IGNORECASE,
)
_CHOICES = re.compile(
    r"(?:(?:(?:should|must) be )?one of|should be|must be|allowed values?(?: are)?):? (.{1,200})",
    re.IGNORECASE,
)
_TRIES_PER_FIELD = 3


def complaint(response: requests.Response) -> str:
    """The server's words, without its echo of the request."""
    body = json_of(response)
    if not isinstance(body, dict | list):
        return response.text[:1_000]
    said = [
        # Some servers key each message by its field.
        f"{key_of(path)}: {value}"
        for path, value in islice(leaves(body), 200)
        if isinstance(value, str) and not _ECHO & set(path)
    ]
    return "\n".join(said)[:2_000]


def gist(response: requests.Response) -> str:
    """The complaint without the names and numbers that differ from run to run."""
    return re.sub(r"[0-9a-f-]{8,}|\d+", "#", " ".join(complaint(response).split()))


def corrections(
    response: requests.Response,
    inputs: Inputs,
    fields: list[Field],
    examples: Examples,
    linked: Callable[[Field], list[Any]],
) -> Iterator[Inputs]:
    message = complaint(response)
    for field in _blamed(message, fields):
        present = get(inputs, field.path)
        options = [
            *_offered(message),
            *linked(field),
            *islice(examples.candidates(field.schema, key_of(field.path)), _TRIES_PER_FIELD),
        ]
        if present is not ABSENT and not field.required:
            options.insert(0, ABSENT)
        yield from (put(inputs, field.path, option) for option in options if option != present)
    for groups in _UNDECLARED.findall(message):
        name = "".join(groups)
        place = "body" if isinstance(inputs.get("body"), dict) else "query"
        is_new = all(key_of(field.path) != name for field in fields) and get(inputs, (place, name)) is ABSENT
        if is_new and not safety.changes_things("", name):
            yield put(inputs, (place, name), replace(examples, extras="none").first({}, name))


def _blamed(message: str, fields: list[Field]) -> list[Field]:
    # Keys such as "name" and "message" belong to the error's own format, not to the request.
    text = re.sub(
        r"(?m)^(name|message|msg|description|detail|title|code|location|loc|field|path): ", "", message
    )
    spaced = f" {' '.join(words(text))} "

    def mentioned(key: str | int) -> bool:
        return isinstance(key, str) and f" {' '.join(words(key))} " in spaced

    blamed = [f for f in fields if f.path[0] != "path" and len(f.path) > 1 and mentioned(f.path[-1])]
    # The longest name wins, since "flow run id" also mentions "id"; then the one whose parents are named.
    return sorted(
        blamed,
        key=lambda f: (
            -len(words(str(f.path[-1]))),
            sum(not mentioned(k) for k in f.path[1:] if k != 0),
            -len(f.path),
        ),
    )


def _offered(message: str) -> list[Any]:
    """Values that the message itself names as acceptable."""
    if bound := re.search(r"(?:greater than|at least|>=?)(?: or equal to)? (\d+)(?! char)", message):
        return [int(bound[1]) + 1]
    if choices := _CHOICES.search(message):
        quoted = re.findall(r"""["'`]([\w.-]+)["'`]""", choices[1])
        listed = re.findall(r"[\w.-]+", choices[1]) if "one of" in choices[0].lower() else []
        return [choice for choice in quoted or listed if not safety.changes_things(choice, choice)][:1]
    return []
