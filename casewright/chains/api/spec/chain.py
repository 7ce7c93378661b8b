"""A spec as a test file: explore the server, write what worked and what broke, and keep what repeats."""

import re
from collections.abc import Iterator
from itertools import takewhile

from casewright import events
from casewright.chains.api.spec.conformance import breach
from casewright.chains.api.spec.corrections import complaint
from casewright.chains.api.spec.explorer import Attempt, Explorer
from casewright.chains.api.spec.probes import probe_all
from casewright.chains.api.spec.resources import Recipe, route
from casewright.chains.api.spec.scenarios import (
    Scenario,
    after_delete,
    main_scenario,
    sending,
    with_optional_inputs,
    without_credentials,
)
from casewright.chains.api.suite import Suite, xfail
from casewright.models.model import Model
from casewright.naming import docstring, function, identifier, singular
from casewright.results import Finding
from casewright.sources.kinds import Operation, Spec
from casewright.sources.openapi.validation import Unchecked
from casewright.targets.api.curl import Curl
from casewright.targets.api.server import Server
from casewright.targets.api.values import source
from casewright.text import clip, plural

Findings = dict[str, Finding]  # by the name of the test that shows each


def spec_suite(spec: Spec, server: Server, model: Model) -> tuple[Suite, Findings]:
    suite = Suite(server, f"Tests for {spec.name}. Expected statuses were recorded from a running server.")
    explorer = Explorer(spec, server, model, suite.names)
    findings: Findings = {}
    scenarios: dict[str, list[Scenario]] = {}
    with explorer.shared:
        for done, operation in enumerate(explorer.operations, 1):
            scenarios[str(operation)] = list(_scenarios(explorer, operation, suite))
            events.emit(events.Progress("Trying operations", done, len(explorer.operations)))
        before, crashes = server.sent, probe_all(explorer) if server.options.probe else {}
        if server.options.probe:
            cut_short = " The budget ran out; raise --budget." if server.out_of_time else ""
            suite.report.notes.append(
                f"Probing sent {plural(server.sent - before, 'request')}; only one that meets a 5xx becomes a test.{cut_short}"
            )
    for resource in explorer.resources.all:
        if resource.recipe:
            suite.fixtures[resource.name] = _fixture(resource.name, resource.recipe)
    by_path: dict[str, Scenario] = {}
    prefix = _prefix_length(spec)
    for operation in explorer.operations:
        crash = explorer.outcomes[str(operation)].crash or crashes.get(str(operation))
        for scenario in [
            *scenarios[str(operation)],
            *([_crash(explorer, operation, crash)] if crash else []),
        ]:
            if not scenario.whole_path:
                name = _add(suite, operation.method, operation.path, prefix, scenario)
                findings |= {name: _finding(explorer, operation, scenario)} if scenario.expected else {}
            elif (joined := by_path.setdefault(operation.path, scenario)) is not scenario:
                joined.lines += scenario.lines
                joined.fixtures += scenario.fixtures
    for path, scenario in by_path.items():
        _add(suite, "", path, prefix, scenario)
    _account(explorer, suite)
    return suite, findings


def _scenarios(explorer: Explorer, operation: Operation, suite: Suite) -> Iterator[Scenario]:
    if not (attempt := explorer.explore(operation).accepted):
        return
    resource = explorer.resources.created_by(operation)
    if resource and (delete := explorer.resources.item_operation("DELETE", resource)):
        explorer.explore(delete)  # which shows how these tests are to clean up
    deletion = list(after_delete(explorer, operation, attempt))
    if not deletion or deletion[0].expected:
        yield main_scenario(explorer, operation, attempt)
    yield from with_optional_inputs(explorer, operation, attempt)
    yield from deletion
    yield from without_credentials(explorer, operation, attempt)
    try:
        found = breach(operation, attempt.response, explorer.spec)
    except Unchecked as reason:
        suite.warn(f"The reply to {operation} was not checked against its schema, as {reason}.")
        return
    if found:
        lines = [*sending(explorer, operation, attempt), found.assertion]
        yield Scenario(
            "follows_its_schema", attempt.call, lines, attempt.call.uses, found.expected, found.actual
        )


def _crash(explorer: Explorer, operation: Operation, attempt: Attempt) -> Scenario:
    lines = [*sending(explorer, operation, attempt), "assert response.status_code < 500, response.text"]
    actual = f"status {attempt.response.status_code}"
    return Scenario("has_no_server_error", attempt.call, lines, attempt.call.uses, "no server error", actual)


def _prefix_length(spec: Spec) -> int:
    """How many segments, such as /api/v2, start every path and so tell no test from another."""
    columns = zip(*(route(operation.path) for operation in spec.operations), strict=False)
    shared = (parts[0] if len(set(parts)) == 1 else "" for parts in columns)
    return len(list(takewhile(re.compile(r"api|rest|v?\d[\d.]*").fullmatch, shared)))


def _add(suite: Suite, method: str, template: str, prefix: int, scenario: Scenario) -> str:
    path = route(template)[prefix:]
    # /buckets/{id}/groups reads as bucket_groups.
    named = [
        singular(part) if after == "{}" else part for part, after in zip(path, (*path[1:], ""), strict=False)
    ]
    name = identifier(" ".join([method, *(named or ["root"])]))
    cleans_up = any("request.addfinalizer" in line for line in scenario.lines)
    fixtures = ["api", "request", *scenario.fixtures] if cleans_up else ["api", *scenario.fixtures]
    reason = suite.server.credentials.hide(f"expected {scenario.expected}; {scenario.actual}")
    return suite.add_test(
        "_".join(filter(None, [name, scenario.suffix])),
        list(dict.fromkeys(fixtures)),
        [docstring(f"{method} {template}"), *scenario.lines],
        [xfail(reason)] if scenario.expected else [],
    )


def _finding(explorer: Explorer, operation: Operation, scenario: Scenario) -> Finding:
    recipes = {resource.name: resource.recipe for resource in explorer.resources.all if resource.recipe}
    curl = Curl(
        explorer.server,
        {name: recipe.call for name, recipe in recipes.items()},
        seeds={name: recipe.seed for name, recipe in recipes.items() if recipe.seed is not None},
        envelopes={name: recipe.envelope for name, recipe in recipes.items()},
    )
    hide = explorer.server.credentials.hide
    evidence = curl.line(scenario.call, *filter(None, [scenario.then]))
    return Finding(
        where=str(operation), expected=scenario.expected, actual=hide(scenario.actual), evidence=evidence
    )


def _fixture(name: str, recipe: Recipe) -> str:
    lines = [f"{name} = {source(recipe.seed)}"] if recipe.seed is not None else []
    # Not an assert: a broken fixture must not count as the failure that an xfail expects.
    lines += [f"response = {recipe.call.source}", "response.raise_for_status()"]
    if recipe.value and recipe.call.method == "GET" and recipe.envelope[-1:] == (0,):
        lines += [
            f"if not {recipe.value.source.removesuffix('[0]')}:",
            f"    pytest.skip('the server has no {name}')",
        ]
    lines += [f"{name} = {recipe.value.source}"] if recipe.value else []
    lines += [f"yield {name}", recipe.cleanup.source] if recipe.cleanup else [f"return {name}"]
    needed = [*recipe.uses, *(recipe.cleanup.uses if recipe.cleanup else ())]
    return function(
        name,
        ["api", *(other for other in dict.fromkeys(needed) if other != name)],
        lines,
        ["@pytest.fixture"],
    )


def _account(explorer: Explorer, suite: Suite) -> None:
    """Name every operation that has no passing test, with the reason."""
    successes = 0
    for warning in dict.fromkeys(explorer.warnings):
        suite.warn(warning)
    for operation in explorer.operations:
        outcome = explorer.outcomes[str(operation)]
        if outcome.accepted:
            successes += outcome.accepted.response.status_code < 300
        elif outcome.skipped:
            suite.warn(f"{operation} {outcome.skipped}.")
        elif outcome.best and not outcome.crash:
            response = outcome.best.response
            hint = " Pass credentials with --header." if response.status_code == 401 else ""
            suite.warn(
                f"{operation} answered {response.status_code}: {clip(' '.join(complaint(response).split()), 160)}{hint}".replace(
                    "\n", " "
                )
            )
    suite.report.notes.append(f"{successes} of {plural(len(explorer.operations), 'operation')} answered 2xx.")
