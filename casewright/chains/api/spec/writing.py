"""Scenarios as a test file. Tests share module-scoped fixtures, and make for themselves what they change."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

from casewright.chains.api.spec.resources import Recipe, Resource, Resources
from casewright.chains.api.spec.routes import route
from casewright.chains.api.spec.scenarios import Scenario
from casewright.chains.api.spec.senders import Senders
from casewright.chains.api.suite import Suite, xfail
from casewright.naming import Names, docstring, function, identifier, singular
from casewright.sources.kinds import Spec
from casewright.targets.api.server import Server
from casewright.targets.api.values import source


def name_all(scenarios: Sequence[Scenario], spec: Spec) -> None:
    names, prefix = Names(), _prefix_length(spec)
    for scenario in scenarios:
        operation = scenario.attempt.operation
        path = route(operation.path)[prefix:]
        # /buckets/{id}/groups reads as bucket_groups.
        named = [
            singular(it) if after == "{}" else it for it, after in zip(path, (*path[1:], ""), strict=False)
        ]
        method = "" if scenario.whole_path else operation.method
        stem = identifier(" ".join([method, *(named or ["root"])]))
        scenario.name = names.claim("_".join(filter(None, ["test", stem, scenario.suffix])))


def _prefix_length(spec: Spec) -> int:
    """How many segments, such as /api/v2, start every path and so tell no test from another."""
    columns = zip(*(route(operation.path) for operation in spec.operations), strict=False)
    shared = (parts[0] if len(set(parts)) == 1 else "" for parts in columns)
    return len(list(takewhile(re.compile(r"api|rest|v?\d[\d.]*").fullmatch, shared)))


def write(
    scenarios: Sequence[Scenario], summary: str, server: Server, resources: Resources, senders: Senders
) -> Suite:
    suite = Suite(server, summary, shared_session=True)
    makers: dict[str, str] = {}
    for scenario in scenarios:
        with own_recipes(scenario, resources):
            suite.tests[scenario.name] = _test(scenario, resources, makers, server)
    senders.equip(suite, {scenario.sender for scenario in scenarios})
    for resource in resources.with_ancestors(name for it in scenarios for name in it.uses):
        if resource.recipe and resource.origin != "step":
            parameters = ["api", "request", *resource.recipe.uses]
            has_maker = _maker(resource) in makers
            call = f"return {_maker(resource)}({', '.join(parameters)})"
            lines = [call] if has_maker else [*_making(resource, resource.recipe), f"return {resource.name}"]
            parameters = [it for it in parameters if it != "request" or "request" in "".join(lines)]
            decorators = ["@pytest.fixture(scope='module')"]
            suite.fixtures[resource.name] = function(resource.name, parameters, lines, decorators)
    suite.constants += makers.values()
    return suite


@contextmanager
def own_recipes(scenario: Scenario, resources: Resources) -> Iterator[None]:
    usual = {name: resources.by_name[name].recipe for name in scenario.recipes}
    for name, recipe in scenario.recipes.items():
        resources.by_name[name].recipe = recipe
    try:
        yield
    finally:
        for name, earlier in usual.items():
            resources.by_name[name].recipe = earlier


def _test(scenario: Scenario, resources: Resources, makers: dict[str, str], server: Server) -> str:
    operation = scenario.attempt.operation
    own = resources.unshared(scenario.uses, scenario.attempt.changed)
    lines, needed = [], list(scenario.uses)
    for resource in own:
        recipe = resource.recipe
        assert recipe
        needed += recipe.uses
        if resource.origin == "step":
            is_read = any(f"{resource.name}[" in it for it in _later_lines(scenario, own))
            lines += _making(resource, recipe) if is_read else [f"{recipe.call.source}.raise_for_status()"]
            continue
        steps = {it.name for it in own if it.origin == "step"}
        parents = [it for it in recipe.uses if it not in steps or f"{it}[" in recipe.call.source]
        maker, parameters = _maker(resource, resource.name in scenario.recipes), ["api", "request", *parents]
        makers[maker] = function(maker, parameters, [*_making(resource, recipe), f"return {resource.name}"])
        lines.append(f"{resource.name} = {maker}({', '.join(parameters)})")
    lines += scenario.lines
    shared = [name for name in needed if resources.by_name[name] not in own]
    text = "\n".join(lines)
    sessions = [
        it for it in ("api", scenario.sender, "request") if re.search(rf"(?<![\w.'\"/]){it}[.,)]", text)
    ]
    title = operation.path if scenario.whole_path else str(operation)
    marks = []
    if fault := scenario.fault:
        marks.append(xfail(server.credentials.hide(f"expected {fault.expected}; {fault.actual}")))
    return function(
        scenario.name, list(dict.fromkeys([*sessions, *shared])), [docstring(title), *lines], marks
    )


def _later_lines(scenario: Scenario, own: list[Resource]) -> list[str]:
    return [*scenario.lines, *(it.recipe.call.source for it in own if it.recipe)]


def _maker(resource: Resource, is_private: bool = False) -> str:
    verb = "find" if resource.origin == "found" else "create_private" if is_private else "create"
    return f"{verb}_{resource.name}"


def _making(resource: Resource, recipe: Recipe) -> list[str]:
    name = resource.name
    lines = [f"{name} = {source(recipe.seed)}"] if recipe.seed is not None else []
    # Not an assert: a broken fixture must not count as the failure that an xfail expects.
    lines += [f"response = {recipe.call.source}", "response.raise_for_status()"]
    if recipe.value and resource.origin == "found" and recipe.envelope[-1:] == (0,):
        lines += [
            f"if not {recipe.value.source.removesuffix('[0]')}:",
            f"    pytest.skip('the server has no {name}')",
        ]
    lines += [f"{name} = {recipe.value.source}"] if recipe.value else []
    lines += [f"request.addfinalizer(lambda: {recipe.cleanup.source})"] if recipe.cleanup else []
    return lines
