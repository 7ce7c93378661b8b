"""Trying a plan on the server, and renaming what can be created only once."""

from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import requests

from casewright.chains.api.traffic.evidence import Evidence
from casewright.chains.api.traffic.plan import Planned
from casewright.chains.api.traffic.variables import drawn
from casewright.sources.kinds import Exchange
from casewright.targets.api import safety
from casewright.targets.api.helpers.verdicts import refused
from casewright.targets.api.server import Server, Unanswered
from casewright.targets.api.values import key_of, leaves

Responses = dict[str, requests.Response]


def expected_statuses(exchange: Exchange) -> tuple[int, ...]:
    if exchange.expected_statuses or not exchange.response:
        return exchange.expected_statuses
    # The headers that make a request conditional are not replayed.
    return (200 if exchange.response.status == 304 else exchange.response.status,)


def replay(
    planned: list[Planned], server: Server, constants: dict[str, Any], evidence: Evidence
) -> Responses:
    server.session.cookies.clear()
    responses: Responses = {}
    values = drawn(constants)
    for step in planned:
        needed = [responses.get(name) for name in step.call.uses if name not in constants]
        if not server.out_of_time and all(
            response is not None and response.ok and not refused(response) for response in needed
        ):
            with suppress(Unanswered, LookupError, TypeError, ValueError):  # the written test will say why
                if evidence.permits(step, values | responses):
                    responses[step.name] = server.send(step.call, values | responses)
    return responses


def created_by_put(planned: list[Planned]) -> set[str]:
    """The names that PUTs create. Under a new name, such a PUT cannot replace anything."""
    names = set()
    for step in planned:
        name = unquote(step.path.rstrip("/").rpartition("/")[2])
        if step.call.method == "PUT" and not step.ours and "{{" not in name and name not in names:
            statuses = expected_statuses(step.exchange)
            if 201 in statuses and not name.isdecimal():
                names.add(name)
    return names


def clashing_names(planned: list[Planned], responses: Responses) -> set[str]:
    """The names sent by the first request that should have created something and was refused."""
    for step in planned:
        response, statuses = responses.get(step.name), expected_statuses(step.exchange)
        should_work = not statuses or min(statuses) < 400
        if (
            response is not None
            and should_work
            and step.call.method == "POST"
            and not safety.is_login(step.path)
        ):
            refused = response.status_code in (400, 409, 412, 422) or (statuses, response.status_code) == (
                (201,),
                200,
            )
            if refused:
                return {
                    value
                    for path, value in leaves(step.call.body)
                    if isinstance(value, str)
                    and value
                    and (safety.is_name_like(key_of(path)) or key_of(path) == "id")
                }
    return set()
