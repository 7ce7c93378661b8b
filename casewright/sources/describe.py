"""What was read from the sources, as JSON with no secret in it."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from casewright.redaction import Redactor
from casewright.sources.kinds import Case, Cases, Exchange, Operation, Spec, Traffic, Upload
from casewright.sources.manual.data import data_in_context, with_data
from casewright.sources.manual.steps import join
from casewright.sources.masking import MASK, Masker, is_secret
from casewright.sources.python import Function, Module
from casewright.text import plural

_LONGEST_LOGIN_REPLY = 8_000
Item = dict[str, Any]


def describe(sources: Sequence[Module | Spec | Traffic | Cases]) -> dict[str, Any]:
    """One item for each function, operation, request or case."""
    masker = Masker()
    kinds, items, warnings = set(), [], []
    for source in sources:
        kind, found = _items(source, masker)
        kinds.add(kind)
        items += [{"kind": kind, "source": source.name, **item} for item in found]
        if not isinstance(source, Module):
            warnings += [w if source.name in w else f"{source.name}: {w}" for w in source.warnings]
    hidden = masker.hide({"items": items, "warnings": warnings})
    for item, plain in zip(hidden["items"], items, strict=True):
        item["kind"] = plain["kind"]  # even if someone's password is "postman"
    return {"kind": kinds.pop() if len(kinds) == 1 else "mixed", **hidden}


def _items(source: Module | Spec | Traffic | Cases, masker: Masker) -> tuple[str, list[Item]]:
    if isinstance(source, Module):
        return "python", [_function(node) | {"name": name} for name, node in source.functions.items()]
    if isinstance(source, Spec):
        return "openapi", [_operation(operation) for operation in source.operations]
    if isinstance(source, Traffic):
        return source.kind, [_exchange(exchange, masker) for exchange in source.exchanges]
    return "cases", [_case(case, masker) for case in source.cases]


def _function(node: Function) -> Item:
    signature = f"{node.name}({ast.unparse(node.args)})"
    signature += f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return {
        "name": node.name,
        "line": node.lineno,
        "signature": Redactor(signature).hide(signature),
        "summary": (ast.get_docstring(node) or "").partition("\n")[0],
    }


def _operation(operation: Operation) -> Item:
    return {
        "name": str(operation),
        "method": operation.method,
        "path": operation.path,
        "operation_id": operation.operation_id,
        "summary": operation.summary,
        "parameters": [
            {"name": p.name, "in": p.location, "required": p.required} for p in operation.parameters
        ],
        "media_type": operation.media_type,
        "responses": sorted(operation.responses),
        "secured": operation.secured,
    }


def _exchange(exchange: Exchange, masker: Masker) -> Item:
    request, response = exchange.request, exchange.response
    if request.basic_auth:
        masker.remember(request.basic_auth[1])
    if response and not exchange.noise:  # a token from a reply can come back under any name, or in a path
        masker.mask({name: value for name, value in response.cookies.items() if is_secret(name)})
        if len(response.text) < _LONGEST_LOGIN_REPLY and is_secret(response.text):
            with suppress(ValueError, RecursionError):
                masker.mask(json.loads(response.text))
    raw = request.encoding == "raw"  # no names in it tell what is secret
    return {
        "name": masker.mask(exchange.name),
        "where": masker.mask(exchange.where),
        "method": request.method,
        "url": "data:" if request.url.startswith("data:") else masker.mask(request.url),
        "query": [[name, masker.mask(value, is_secret(name))] for name, value in request.query],
        "headers": masker.mask(request.headers),
        "basic_auth": MASK if request.basic_auth else None,
        "encoding": request.encoding,
        "body": _size(request.body) if raw else masker.mask(_without_uploads(request.body)),
        "status": response.status if response else None,
        "noise": exchange.noise,
        "saves": {name: list(path) for name, path in exchange.saves.items()},
        "expected_statuses": list(exchange.expected_statuses),
        "expected_keys": [list(path) for path in exchange.expected_keys],
        "expected_values": [
            {"path": list(path), "value": masker.mask(value, any(is_secret(str(step)) for step in path))}
            for path, value in exchange.expected_values.items()
        ],
    }


def _size(content: str | bytes) -> str:
    return f"({plural(len(content), 'byte' if isinstance(content, bytes) else 'character')})"


def _without_uploads(body: Any) -> Any:
    def shown(value: Any) -> Any:
        return f"{value.filename} {_size(value.content)}" if isinstance(value, Upload) else value

    if not isinstance(body, dict):
        return body
    return {name: list(map(shown, v)) if isinstance(v, list) else shown(v) for name, v in body.items()}


def _case(case: Case, masker: Masker) -> Item:
    data = join(case.data, *(step.data for step in case.steps))
    masker.remember_words(data_in_context(case))
    case = with_data(case)
    steps = [{"action": step.action, "expected": step.expected} for step in case.steps]
    item: Item = asdict(case) | {"name": case.title, "data": data, "steps": steps}
    masker.remember_words(item)
    return dict(masker.mask(item))
