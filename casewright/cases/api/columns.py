"""A case whose request stands in columns: method, URL, headers, query and body."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from casewright.prose import NotUnderstood, Prose
from casewright.reading.api_steps import addressed
from casewright.reading.steps import Reference, Step, Value
from casewright.sources.messages import grouped

_EMPTY = {"", "-", "/", "无", "none", "null", "n/a"}


def step_of_row(row: Mapping[str, str]) -> Step:
    cells = {
        role: "" if role != "url" and cell.strip().lower() in _EMPTY else cell.strip()
        for role, cell in row.items()
    }
    method, _, url = (
        cells["url"].rpartition(" ") if re.match(r"[A-Za-z]+ \S+$", cells["url"]) else ("", "", cells["url"])
    )
    method = (cells.get("method") or method).upper()
    if not re.fullmatch(r"[A-Z]*", method):
        raise NotUnderstood(f'the method "{method}"')
    url, values = addressed(re.sub(r"^(?:\{\{\w+\}\}|\$\{\w+\})(?=/)", "", url))
    if headers := cells.get("headers"):
        values += [Value(str(value), name, "header") for name, value in _fields(headers, "headers").items()]
    if (query := cells.get("query", "")) and "{}" in url:
        for value in re.split(r"\s*[,，]\s*", query):
            url = url.replace("{}", value, 1)
    elif query:
        values += [Value(value, name, "query") for name, value in _fields(query, "query").items()]
    body = cells.get("body", "")
    is_form = re.fullmatch(r"[\w.\[\]-]+=[^&\n]*(?:&[\w.\[\]-]+=[^&\n]*)*", body)
    if is_form:
        values.append(Value(grouped(parse_qsl(body, keep_blank_values=True)), place="body"))
    elif body:
        prose = Prose(body)
        values.append(Value(prose.value(prose.text) if prose.is_literal(prose.text) else body, place="body"))
    manner = frozenset(["form"] if is_form else [])
    return Step(f"{method} {url}".strip(), method or "send", Reference(url), tuple(values), manner=manner)


def _fields(cell: str, role: str) -> dict[str, Any]:
    prose = Prose(cell)
    if prose.is_literal(prose.text) and isinstance(value := prose.value(prose.text), dict):
        return value
    pieces = filter(str.strip, re.split(r"\n" if role == "headers" else r"[\n&]", cell))
    pairs = [re.fullmatch(r"\s*([^\s:：=]+)\s*[:：=]\s*(.*?)\s*", piece) for piece in pieces]
    if not all(pairs):
        raise NotUnderstood(f"the {role} cell. Write JSON, or one name=value on each line")
    return {pair[1]: pair[2] for pair in pairs if pair}


def extractions(cell: str) -> dict[str, str]:
    """Each variable with its dotted path, from `id=data,2`, `token=$.data.token` or JSON."""
    pairs = re.findall(r"""(\w+)["']?\s*[=:：]\s*["']?(?:\$\.)?((?:(?!\w+\s*[=:：])[\w.,\[\]-])+)""", cell)
    return {name: ".".join(re.findall(r"[\w-]+", path)) for name, path in pairs}
