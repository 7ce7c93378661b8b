"""A model's reply as expectations: each a few statements, and the words of the docs that they rest on."""

import ast
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from casewright.code import parse
from casewright.errors import UnusableReply

_MOST = 60
_SHORTEST_QUOTE = 6
# An expectation only computes. Once the bug is mended its test runs to the end, further than it could be watched.
_HARMLESS = {
    *("pytest", "math", "cmath", "copy", "pickle", "itertools", "functools", "operator", "collections", "re", "json"),
    *("datetime", "decimal", "fractions", "string", "io", "asyncio", "statistics", "unicodedata", "base64", "uuid"),
    *("calendar", "contextlib", "dataclasses", "enum", "typing", "textwrap", "heapq", "bisect", "ipaddress"),
    *("struct", "zoneinfo", "html", "shlex", "urllib.parse", "warnings", "ast", "csv", "binascii"),
}  # fmt: skip
_FORBIDDEN = {"open", "exec", "compile", "__import__", "globals", "input", "breakpoint"}


@dataclass
class Expectation:
    name: str
    function: str
    quote: str
    topic: str  # the same for any quote from one sentence
    lines: list[str]


def _plain(text: str) -> str:
    """Without the marks, escapes and line breaks that a quote may or may not keep."""
    return " ".join(re.sub(r"[`*\\'\"“”‘’]", "", text).split()).casefold()


def expectations_in(
    source: str, docs: str, functions: list[str], imports: dict[str, str], package: str
) -> list[Expectation]:
    """Those that quote the docs truly, name one of the functions, and do nothing but compute."""
    tree = parse(source)
    tests = [
        it
        for it in (tree.body if tree else ())
        if isinstance(it, ast.FunctionDef) and it.name.startswith("test")
    ]
    if not tree or not tests:
        raise UnusableReply(
            "The reply held no test function.", "Give plain `def test_...` functions in one code block."
        )
    shared = [it for node in tree.body if node not in tests for it in _one_name_each(node)]
    found = []
    for test in tests[:_MOST]:
        function, _, quote = (ast.get_docstring(test) or "").partition(":")
        function, quote = function.strip(), " ".join(quote.split()).strip('"“” ')
        body = [it for node in test.body[1:] for it in (_one_name_each(node) or [node])]
        body = [*_needed(shared, body), *body]
        known = function in functions or any(
            name.startswith(f"{function.partition('.')[0]}.") for name in functions
        )
        topic = _topic(quote, docs)
        if known and topic and not (test.args.args or test.decorator_list) and _is_harmless(body, package):
            lines = [line for line in map(ast.unparse, body) if not _is_imported(line, imports)]
            found.append(Expectation(test.name, function, quote, topic, lines))
    return found


def _is_imported(line: str, imports: dict[str, str]) -> bool:
    return imports.get(line.rpartition(" ")[2]) == line


def _topic(quote: str, docs: str) -> str:
    """A short hash of the sentence in which the quote begins. Empty if the docs do not hold the quote."""
    wanted, text = _plain(quote).rstrip(".。"), _plain(docs)
    at = text.find(wanted)
    if at < 0 or len(wanted.encode()) < _SHORTEST_QUOTE:
        return ""
    start = max(
        text.rfind(end, 0, at + 1) + len(end) if end in text[: at + 1] else 0 for end in (". ", "。", ": ")
    )
    return f"{zlib.crc32(text[start : start + 24].encode()):08x}"[:4]


def _one_name_each(node: ast.stmt) -> list[ast.stmt]:
    if isinstance(node, ast.Import):
        return [ast.Import([alias]) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
    return [node] if isinstance(node, ast.Assign | ast.FunctionDef | ast.ClassDef) else []


def _bound_by(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield (node.names[0].asname or node.names[0].name).partition(".")[0]
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    else:
        yield from (
            it.id for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)
        )


def _needed(shared: list[ast.stmt], body: list[ast.stmt]) -> list[ast.stmt]:
    wanted = {part.id for node in body for part in ast.walk(node) if isinstance(part, ast.Name)}
    kept: list[ast.stmt] = []
    for node in reversed(shared):
        if wanted.intersection(_bound_by(node)):
            kept.insert(0, node)
            wanted |= {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return kept


def _is_harmless(body: list[ast.stmt], package: str) -> bool:
    for part in (part for node in body for part in ast.walk(node)):
        if isinstance(part, ast.Import | ast.ImportFrom):
            modules = (
                [part.module or ""] if isinstance(part, ast.ImportFrom) else [it.name for it in part.names]
            )
            if any(
                it not in _HARMLESS and it.partition(".")[0] not in (*_HARMLESS, package) for it in modules
            ):
                return False
        name = part.attr if isinstance(part, ast.Attribute) else part.id if isinstance(part, ast.Name) else ""
        if name in _FORBIDDEN or (isinstance(part, ast.Attribute) and re.fullmatch(r"_(?!_).*", name)):
            return False
    return bool(body)
