"""What the report says of a spec: findings by cause, each operation's fate, and what remains on the server."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from casewright.chains.api.spec.corrections import complaint
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.field_matching import fields_for
from casewright.chains.api.spec.inputs import Outcome
from casewright.chains.api.spec.scenarios import Scenario
from casewright.chains.api.spec.senders import Senders
from casewright.chains.api.spec.writing import own_recipes
from casewright.results import Finding, OperationResult
from casewright.sources.kinds import Operation
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.curl import Curl
from casewright.targets.api.values import Expr, get, text
from casewright.text import clip, plural

_NAMED = 8


def findings(scenarios: Sequence[Scenario], explorer: Explorer, senders: Senders) -> list[Finding]:
    by_cause: dict[str, list[Scenario]] = {}
    for scenario in scenarios:
        if scenario.fault:
            by_cause.setdefault(scenario.fault.cause, []).append(scenario)
    return [_finding(same, explorer, senders) for same in by_cause.values()]


def _finding(same: list[Scenario], explorer: Explorer, senders: Senders) -> Finding:
    first, hide = same[0], explorer.server.credentials.hide
    assert first.fault
    where, *others = dict.fromkeys(str(it.attempt.operation) for it in same)
    actual = first.fault.actual + (f"; likewise {listed(others)}" if others else "")
    with own_recipes(first, explorer.resources):
        evidence = _curl(first, explorer, senders)
    return Finding(where=where, expected=first.fault.expected, actual=hide(actual), evidence=evidence)


def _curl(scenario: Scenario, explorer: Explorer, senders: Senders) -> str:
    def signed(call: Call, sender: str = "api") -> Call:
        account = {"api": senders.own, "guest": None}.get(sender, senders.other and senders.other.account)
        headers = {} if sender == "api" else explorer.server.no_credentials
        if not account:
            return replace(call, headers=call.headers | headers)
        # A token that a login gave is not kept, so the line asks for one.
        is_basic = account.kind == "password" and senders.uses_basic
        name = (
            account.variable
            if is_basic or account.kind == "token"
            else f"TOKEN_FOR_{account.variable.removesuffix('_PASSWORD')}"
        )
        secret = Expr(f"os.environ[{name!r}]", str, f"${name}")
        if not is_basic:
            return replace(call, headers=call.headers | headers | {"Authorization": text("Bearer ", secret)})
        return replace(call, headers=call.headers | headers, basic_auth=(account.name, secret))

    needed = explorer.resources.with_ancestors(scenario.uses)
    recipes = {it.name: it.recipe for it in needed if it.recipe}
    curl = Curl(
        explorer.server,
        {name: signed(recipe.call) for name, recipe in recipes.items()},
        seeds={name: recipe.seed for name, recipe in recipes.items() if recipe.seed is not None},
        envelopes={name: recipe.envelope for name, recipe in recipes.items()},
    )
    calls = [signed(it.recipe.call) for it in needed if it.recipe and it.origin == "step"]
    calls.append(signed(scenario.attempt.call, scenario.sender))
    then = scenario.fault.then if scenario.fault else None
    return curl.line(*calls, *([signed(then)] if then else []))


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def fate(operation: Operation, outcome: Outcome, explorer: Explorer) -> OperationResult:
    status = outcome.best.status if outcome.best else None
    reason = explorer.server.credentials.hide(_reason(outcome))
    return OperationResult(operation=str(operation), tag=operation.tag, status=status, reason=reason)


def _reason(outcome: Outcome) -> str:
    if outcome.accepted or not outcome.best:
        return outcome.skipped and f"{outcome.skipped}."
    said = clip(" ".join(complaint(outcome.best.response).split()), 160).replace("\n", " ")
    hint = ""
    if outcome.best.operation.method == "POST" and safety.is_login(outcome.best.operation.path):
        hint = " A login is tried only with made-up credentials."
    elif outcome.best.status == 401:
        hint = " Pass credentials with --header or --account."
    elif outcome.lacks:
        hint = f" No operation gave a value for {', '.join(outcome.lacks)}; pass one with --var."
    return f"answered {outcome.best.status}: {said}{hint}"


def remains(explorer: Explorer) -> list[str]:
    keys: dict[str, list[str]] = {}
    counts = Counter(str(resource.source) for resource, _ in explorer.remains)
    for resource, record in explorer.remains:
        paths = fields_for(record, resource.noun, "id", {})
        keys.setdefault(str(resource.source), []).extend(str(get(record, it)) for it in paths[:1])
    return [
        f"{plural(count, 'record')} made by {source} could not be deleted and "
        f"{'remains' if count == 1 else 'remain'}: {listed(keys[source])}. Each run of the tests adds more."
        for source, count in counts.items()
    ]
