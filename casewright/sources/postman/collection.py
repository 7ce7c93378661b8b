"""Walking a collection's folders, with what each hands down to its requests."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from casewright.errors import InputError
from casewright.sources import messages
from casewright.sources.documents import MAX_DEPTH, skipping
from casewright.sources.kinds import Assignment, Exchange, Request, Traffic
from casewright.sources.postman.request import read_request
from casewright.sources.postman.scripts import apply_script, variables_set
from casewright.sources.postman.variables import VARIABLE, Variables, as_text, enabled, values_of

Node = dict[str, Any]


@dataclass
class _Scope:
    names: tuple[str, ...] = ()
    auth: Node | None = None
    values: dict[str, str] = field(default_factory=dict)
    scripts: list[tuple[str, str]] = field(default_factory=list)  # when it runs, and its source

    def inside(self, node: Node, *name: str) -> "_Scope":
        request = node.get("request")
        auth = (request.get("auth") if isinstance(request, dict) else None) or node.get("auth")
        return _Scope(
            (*self.names, *name),
            auth if auth and auth.get("type") != "inherit" else self.auth,
            self.values | values_of(node.get("variable") or node.get("variables")),
            self.scripts
            + [(e.get("listen", ""), _source(e.get("script"))) for e in enabled(node.get("event"))],
        )


def _source(script: Any) -> str:
    lines = script.get("exec") if isinstance(script, dict) else script
    return "\n".join(map(str, lines)) if isinstance(lines, list) else str(lines or "")


def is_environment(document: Node) -> bool:
    return isinstance(document.get("values"), list) and "item" not in document


def read_environment(document: Node) -> dict[str, str]:
    return values_of(document["values"])


def read_collection(document: Node, name: str, variables: Mapping[str, str]) -> Traffic:
    """`variables` win over the collection's own, as an environment does."""
    if not isinstance(document.get("item"), list):
        raise InputError(f"{name} has no list of items.", "Export it again as Collection v2.1.")
    traffic = Traffic(name, [], kind="postman")
    items: list[tuple[Node, _Scope]] = []
    with skipping(name, traffic.warnings):
        items += _walk(document, _Scope().inside(document), traffic)
    sources = dict.fromkeys(source for _, scope in items for _, source in scope.scripts)
    scripted = {variable for source in sources for variable in variables_set(source)}
    constants = _constants(sources)
    undefined: dict[str, None] = {}
    unclear = []
    for item, scope in items:
        with skipping(where := _where(name, *scope.names), traffic.warnings):
            known = Variables(scope.values | constants | dict(variables), scripted)
            exchange = _exchange(item, scope, where, known, traffic.warnings)
            if not all([_apply(when, source, exchange) for when, source in scope.scripts]):  # noqa: C419
                unclear.append(exchange.name)
            traffic.variables |= _first_values(exchange, known)
            traffic.exchanges.append(exchange)
            undefined |= known.undefined
    if unclear:
        traffic.warnings.append(
            f"Some script lines were not understood, and are left out, in: {'; '.join(unclear)}."
        )
    if undefined:
        traffic.warnings.append(
            f"Nothing defines {', '.join(undefined)}. Give a Postman environment file too."
        )
    return traffic


def _constants(sources: Iterable[str]) -> dict[str, str]:
    """The first constant that scripts give each variable. It may name the server, which is needed early."""
    sets: list[Assignment] = []
    for source in sources:
        apply_script(source, Exchange("", "", Request("GET", "/")), sets)
    return {it.name: as_text(it.value) for it in reversed(sets) if not it.computed}


def _first_values(exchange: Exchange, known: Variables) -> dict[str, str]:
    """Of the variables that scripts set or read."""
    sets = [*exchange.sets_before, *exchange.sets_after]
    read = {name for it in sets if isinstance(it.value, str) for name in VARIABLE.findall(it.value)}
    return {
        key: known.fill(value)
        for key, value in known.values.items()
        if value and (key in known.scripted or key in read)
    }


def _where(file: str, *names: str) -> str:
    return f"{file}, {' / '.join(names)}"


def _walk(folder: Node, scope: _Scope, traffic: Traffic) -> Iterator[tuple[Node, _Scope]]:
    if len(scope.names) > MAX_DEPTH:
        raise ValueError(f"it is over {MAX_DEPTH} folders deep")
    for number, item in enumerate(folder["item"] or (), 1):
        name = str((item.get("name") if isinstance(item, dict) else "") or f"item {number}")
        with skipping(_where(traffic.name, *scope.names, name), traffic.warnings):
            inner = scope.inside(item, name)
            yield from _walk(item, inner, traffic) if "item" in item else [(item, inner)]


def _exchange(item: Node, scope: _Scope, where: str, variables: Variables, warnings: list[str]) -> Exchange:
    node = {"url": item["request"]} if isinstance(item["request"], str) else item["request"]
    notes: list[str] = []
    request = read_request(node, scope.auth, variables, notes)
    warnings += [f"{where}: {note}." for note in notes]
    return Exchange(str(item.get("name") or messages.label(request)), where, request)


def _apply(when: str, source: str, exchange: Exchange) -> bool:
    if when == "test":
        return apply_script(source, exchange, exchange.sets_after)
    # Before the request there is no reply to save from or to expect anything of.
    return apply_script(source, Exchange("", "", exchange.request), exchange.sets_before)
