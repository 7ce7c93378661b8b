"""Words for a test of a view: what it does, and under which circumstances."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .entry_points import gist
from .project import snake_case

if TYPE_CHECKING:
    from ..trial import Trial
    from .web import Web

_REFUSALS = {400: "is rejected", 401: "is unauthorized", 403: "is forbidden", 404: "is not found"}
_REFUSALS |= {409: "conflicts", 422: "is rejected"}


def title_of(trial: Trial, web: Web) -> str:
    entry_point = trial.invoked
    verbs = {other.verb for other in web.entry_points if other.view is entry_point.view}
    subject = re.sub(r"_(api_)?view(_set)?$", "", snake_case(entry_point.name))
    return " ".join(
        [
            subject,
            entry_point.action or (entry_point.verb if len(verbs) > 1 else ""),
            _circumstance(trial, web),
            _outcome(trial),
        ]
    )


def _outcome(trial: Trial) -> str:
    status, location = trial.value.status_code, trial.value.headers.get("Location", "")
    if status >= 400:
        return _REFUSALS.get(status, f"answers {status}")
    if re.search(r"(?i)(log|sign)_?-?in.*\?", location):
        return "redirects to login"
    if deeds := [it for it in trial.deeds if not it.startswith("says")] or trial.deeds:
        return re.sub(r"^(\w+) (\w+) and \1 ", r"\1 \2 and ", " and ".join(deeds[:2]))
    if status // 100 == 3:
        return f"redirects to {(re.findall('[A-Za-z]+', urlsplit(location).path) or ['home'])[-1]}"
    checks = "".join(trial.effects)
    if re.search(r"json(\(\))? == \[\]", checks):
        return "returns nothing"
    if "response.json" in checks:
        return "returns data"
    return "shows page" if status == 200 else f"answers {status}"


def differences(trial: Trial) -> list[str]:
    """How its fields differ from the plainest ones."""
    last = trial.steps[-1]
    given = {
        key.value: ast.unparse(value)
        for node in ast.walk(ast.parse(last))
        if isinstance(node, ast.Dict)
        for key, value in zip(node.keys, node.values)
        if isinstance(key, ast.Constant)
    }
    words = []
    for field in (it for it in trial.invoked.fields if it.place != "path" and it.name):
        value = given.get(field.name)
        if value is None:
            words += [f"without {field.name}"] if field.usual else []
        elif value != field.values[0] or not field.usual:
            adjective = _adjective(value, field.values[0])
            words.append(f"with {'' if adjective == 'other' and not field.usual else adjective} {field.name}")
    return words


def _circumstance(trial: Trial, web: Web) -> str:
    *before, last = trial.steps
    words = [*(["twice"] if last in before else []), *differences(trial)]
    if re.search(r"\b999\b|unknown", last.partition("{'")[0]):
        words.insert(0, "with unknown id")
    if any(re.search(r"\bother_user\b|^log_in\(.*\b2\b|'bob'", step) for step in before):
        words.insert(0, "as another user")
    if any(step.startswith("earlier_") for step in before):
        words.append("with two rows")
    for step in before:
        recipe = web.recipes.by_name.get(step.partition(" = ")[0])
        if recipe and step in recipe.variants:
            changed = set(re.findall(r"(\w+)=([^,)]+)", step)) - set(
                re.findall(r"(\w+)=([^,)]+)", recipe.steps[-1])
            )
            words += [_state(name, value) for name, value in sorted(changed)]
    location = trial.value.headers.get("Location", "")
    refused = trial.value.status_code in (401, 403) or re.search(r"login.*\?", location)
    is_logged_in = re.search(r"(?i)log_?in|auth", "".join(before))
    if refused and not words and not is_logged_in:
        words.append("when logged out")
    elif is_logged_in and not (words or trial.deeds) and trial.value.status_code in (302, 303, 403):
        words.append("when logged in")
    return " ".join(words[:2])


def _state(name: str, value: str) -> str:
    if value in ("True", "False"):
        quality = name.removeprefix("is_")
        is_role = quality in ("admin", "staff", "superuser") and value == "True"
        return f"as {quality}" if is_role else f"when {'' if value == 'True' else 'not '}{quality}"
    return f"when {name} is {'set' if '(' in value else gist(value) or value}"


def _adjective(value: str, usual: str) -> str:
    if value in ("''", "[]", "{}"):
        return "empty"
    if re.fullmatch(r"-[\d.]+", value):
        return "negative"
    if value in ("0", "0.0", "'wrong'", "999"):
        return {"0": "zero", "0.0": "zero", "'wrong'": "wrong", "999": "unknown"}[value]
    return "" if value == usual else "valid" if "(" in value else "other"
