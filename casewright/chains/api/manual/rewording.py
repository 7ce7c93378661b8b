"""Having the model point out the field and the value in a clause that no pattern reads."""

import re

from casewright import events
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.prose import LITERAL, Prose

_TOKEN = re.compile(rf"{LITERAL}|-?[A-Za-z0-9_](?:[A-Za-z0-9_.:@/\[\]-]*[A-Za-z0-9_\]])?")
_VALUE = re.compile(rf"{LITERAL}|-?\d+(?:\.\d+)?|true|false|null")
# With any of these, "field is value" would say something other than the clause does.
_NOT_EQUALITY = re.compile(
    r"\b(?:not?|never|nor|without|than|least|most|over|under|above|below|between|within|or|if|unless|before|after|by"
    r"|starts?|ends?|begins?|contains?|includes?|like|except|longer|differs?|other|from|only|length|characters?)\b|n't"
    r"|[不没无未非或<>]|[大小多少高低]于|超过|以[上下内]|开头|结尾|包含|之间|增加|减少|长度",
    re.IGNORECASE,
)
_CHECKS = {"equals": "{field} = {value}", "count": "{field} has {value} items", "other": ""}


def reworded(clause: str, prose: Prose, model: Model) -> str:
    """The clause in a form that the patterns know, or "". Only a stated value is ever compared."""
    tokens = list(dict.fromkeys(_TOKEN.findall(clause)))
    values = [token for token in tokens if _VALUE.fullmatch(token)]
    names = [token for token in tokens if token not in values]
    if len(values) != 1 or not names or _NOT_EQUALITY.search(clause) or not model.available:
        return ""
    events.emit(events.Step("Asking the model which field an expected result is about"))
    checks = [check for check in _CHECKS if check != "count" or values[0].isdecimal()]
    properties = {"field": {"type": "string", "enum": names}, "check": {"type": "string", "enum": checks}}
    schema = {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
    try:
        answer = ask_json(model, render("api_clause", clause=prose.restore(clause)), schema, max_tokens=40)
    except UnusableReply:
        return ""
    return _CHECKS[answer["check"]].format(field=answer["field"], value=values[0])
