"""Whether a model's request has a secret anywhere but where the words put it."""

from collections.abc import Sequence
from urllib.parse import unquote

from casewright.cases.api.permission import Request
from casewright.cases.api.placeholders import PLACEHOLDER, carried
from casewright.errors import UnusableReply
from casewright.reading.api_cues import stated_paths, states
from casewright.reading.api_steps import GUEST
from casewright.redaction import SHORTEST_SECRET, Redactor, is_secret_name
from casewright.redaction.names import holds_secret
from casewright.targets.api import safety
from casewright.targets.api.credentials import is_credential


def secrets_in(case: str) -> list[str]:
    redactor = Redactor()
    redactor.add_words(case)
    return [case[it.start : it.end] for it in redactor.spans(case)]


def require_secrets_in_place(
    request: Request, earlier: Sequence[Request], secrets: list[str], data: str
) -> None:
    """`data` is test data that belongs to no one step."""
    step = request.step
    if not request.path.startswith(("/", "{{")):
        values = [request.path, *(str(value) for _, value in request.fields)]
        has_credentials = step.actor not in ("", GUEST) or any(
            is_credential(name) for name, _ in request.fields
        )
        if has_credentials or any("{{" in it or _is_secret(it, earlier, secrets) for it in values):
            raise UnusableReply(f"No credentials and no placeholder may go to {request.path}.")
    is_spelt = unquote(step.object.name) in map(unquote, stated_paths(step.words))
    if _is_secret(unquote(request.path), earlier, secrets) and not (is_spelt or is_secret_name(step.words)):
        raise UnusableReply("The words put no secret into the path.")
    headers = {it.name for it in step.values if it.place in ("header", "basic")}
    was_sent = [it for other in earlier if other.path == request.path for it in other.fields]
    for name, value in request.fields:
        if _is_secret(name, earlier, secrets) and not states(step.words, name):
            raise UnusableReply("The words put no secret into a field's name.")
        if not _is_secret(str(value), earlier, secrets) or (name, value) in was_sent:
            continue
        is_stated = states(f"{step.words}\n{data}", value) or any(
            states(step.words, it) for _, it in carried(value)
        )
        is_due = name in headers or "login" in step.manner or safety.is_login(request.route)
        if is_credential(name) and (is_stated or is_due or is_secret_name(step.words)):
            continue
        if not (name and states(step.words, name) and (is_stated or is_secret_name(step.words))):
            raise UnusableReply(f"The words put no secret into {name or 'the body'} of {request}.")


def _is_secret(value: str, earlier: Sequence[Request], secrets: list[str]) -> bool:
    for number, name in carried(value):
        is_login = 0 < number <= len(earlier) and "login" in earlier[number - 1].step.manner
        last = name.rpartition(".")[2]
        # Any other part of a login's reply may hold its token.
        if holds_secret(last) or (is_login and not (safety.is_id_name(last) or safety.is_name_like(last))):
            return True
    # A short one may be part of an ordinary word.
    is_stated = any(it in value if len(it) >= SHORTEST_SECRET else it == value for it in secrets)
    return is_stated or any(map(holds_secret, PLACEHOLDER.findall(value)))
