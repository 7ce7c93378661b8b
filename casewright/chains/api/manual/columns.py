"""A case whose request stands in columns: method, URL, headers, query and body."""

import re
from collections.abc import Mapping
from typing import Any

from casewright.chains.api.manual.intent import Intent, grouped
from casewright.prose import NotUnderstood, Prose

_EMPTY = {"", "-", "/", "无", "none", "null", "n/a"}


def intent_of_row(row: Mapping[str, str]) -> Intent:
    cells = {
        role: "" if role != "url" and cell.strip().lower() in _EMPTY else cell.strip()
        for role, cell in row.items()
    }
    method, _, url = (
        cells["url"].rpartition(" ") if re.match(r"[A-Za-z]+ \S+$", cells["url"]) else ("", "", cells["url"])
    )
    url, _, query = re.sub(r"^(?:\{\{\w+\}\}|\$\{\w+\})(?=/)", "", url).partition("?")
    intent = Intent(method=(cells.get("method") or method).upper(), url=url, query=grouped(query))
    if not re.fullmatch(r"[A-Z]*", intent.method):
        raise NotUnderstood(f'the method "{intent.method}"')
    if headers := cells.get("headers"):
        intent.headers = {name: str(value) for name, value in _fields(headers, "headers").items()}
    if (query := cells.get("query", "")) and "{}" in url:
        for value in re.split(r"\s*[,，]\s*", query):
            intent.url = intent.url.replace("{}", value, 1)
    elif query:
        intent.query |= _fields(query, "query")
    if body := cells.get("body"):
        prose = Prose(body)
        intent.body = prose.value(prose.text) if prose.is_literal(prose.text) else body
        if re.fullmatch(r"[\w.\[\]-]+=[^&\n]*(?:&[\w.\[\]-]+=[^&\n]*)*", body):
            intent.body = grouped(body)
            intent.flags.add("form")
    return intent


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
