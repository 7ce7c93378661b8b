"""Writing the values that a run noted into a test's source. All else stays as it is, byte for byte."""

import ast
import doctest
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from casewright.chains.formatting import formatted
from casewright.chains.unit.behaviours import result_in_words
from casewright.chains.unit.tables import is_constant
from casewright.explorer.syntax import elements_of
from casewright.sources.python import Function

Json = dict[str, Any]
_FIRST_SERVER_ERROR = 500


class CannotUpdate(Exception):
    """Its message follows the test's name."""


@dataclass(frozen=True)
class Replacement:
    start: tuple[int, int]  # a line, and a column in bytes
    end: tuple[int, int]
    text: str


def replacements(
    test: Function, notes: list[Json], is_stated: Callable[[set[str]], bool]
) -> list[Replacement]:
    """`is_stated` says whether the docs give a call with these names and constants."""
    values: dict[ast.expr, set[str | None]] = {}
    signs: dict[ast.expr, Replacement] = {}
    for note in notes:
        expected, claim = _expected_at(test, note["place"])
        row = _row(test, note["row"])
        cell = row.get(expected.id, expected) if isinstance(expected, ast.Name) else expected
        values.setdefault(cell, set()).add(note["source"])
        if note["source"] is None:
            continue
        _check(test, expected, cell, claim, note["source"])
        inputs = [it for it in row.values() if it is not cell]
        if is_stated(_tokens(*test.body, *inputs) | {f"gives {ast.unparse(cell)}"}):
            raise CannotUpdate(f"expects {ast.unparse(cell)}, which an example in a docstring still states.")
        if claim and isinstance(claim.ops[0], ast.Is) != note["is_identical"]:
            if cell is not expected and not note["is_identical"]:
                raise CannotUpdate("compares its rows with `is`, which no longer fits.")
            if cell is expected:
                sign = "is" if note["is_identical"] else "=="
                signs[cell] = Replacement(_start(claim), _end(claim), f"{_operand(claim.left)} {sign} ")
    found = []
    for cell, sources in values.items():
        if len(sources) > 1:
            raise CannotUpdate("has one expected value for results that now differ.")
        if (source := sources.pop()) is not None:
            whole = signs.get(cell, Replacement(_start(cell), _end(cell), ""))
            found.append(Replacement(whole.start, whole.end, whole.text + _laid_out(source)))
    return found


def _check(test: Function, expected: ast.expr, cell: ast.expr, claim: ast.Compare | None, new: str) -> None:
    nodes = [node for statement in test.body for node in ast.walk(statement) if isinstance(node, ast.Name)]
    is_also_input = cell is not expected and sum(it.id == ast.unparse(expected) for it in nodes) > 1
    if is_also_input or not _is_written_out(cell):
        raise CannotUpdate(f"compares with `{ast.unparse(expected)}`, which is no recorded value.")
    is_status = claim and ast.unparse(claim.left).endswith("status_code")
    if is_status and new.isdecimal() and int(new) >= _FIRST_SERVER_ERROR:
        raise CannotUpdate(f"now gets status {new}, and a crash is not recorded.")


def _is_written_out(value: ast.expr) -> bool:
    """A literal or a member of an enum. To compare with anything else is to state a relation."""
    return is_constant(value) or bool(re.fullmatch(r"[A-Z]\w*[a-z]\w*\.\w+", ast.unparse(value)))


def _expected_at(test: Function, place: list[int]) -> tuple[ast.expr, ast.Compare | None]:
    for node in ast.walk(test):
        if isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare):
            if list(_start(node.test.comparators[0])) == place:
                return node.test.comparators[0], node.test
        elif isinstance(node, ast.keyword) and list(_start(node.value)) == place:
            return node.value, None
    raise CannotUpdate("was changed while it ran.")


def _row(test: Function, number: int | None) -> dict[str, ast.expr]:
    """The cells of that row of its table, by column."""
    for mark in test.decorator_list if number is not None else ():
        match mark:
            case ast.Call(func=ast.Attribute(attr="parametrize"), args=[heading, ast.List(elts=rows)]):
                columns, row = re.findall(r"\w+", ast.unparse(heading)), rows[number or 0]
                if isinstance(row, ast.Call) and ast.unparse(row.func) == "pytest.param":
                    return dict(zip(columns, row.args, strict=False))
                is_bare = len(columns) == 1 and isinstance(heading, ast.Constant)
                return dict(zip(columns, [row] if is_bare else elements_of(row), strict=False))
    return {}


def _start(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end(node: ast.expr) -> tuple[int, int]:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def _operand(node: ast.expr) -> str:
    return _laid_out(ast.unparse(ast.Compare(node, [ast.Eq()], [ast.Name("_")]))).removesuffix(" == _")


def _laid_out(source: str) -> str:
    """With the file's kind of quotes, if it fits on a line."""
    text = formatted(f"[{source}]").strip()
    return source if "\n" in text else text[1:-1]


def applied(source: str, changes: list[Replacement]) -> str:
    lines = source.encode().split(b"\n")
    for change in sorted(changes, key=lambda it: it.start, reverse=True):
        (first, start), (last, end) = change.start, change.end
        lines[first - 1 : last] = [lines[first - 1][:start] + change.text.encode() + lines[last - 1][end:]]
    return b"\n".join(lines).decode()


def truthful_name(old: Function, new: Function, taken: set[str]) -> str:
    """A name that tells the old result must not outlive it."""
    claims = [[node.test for node in ast.walk(it) if isinstance(node, ast.Assert)] for it in (old, new)]
    for before, after in zip(*claims, strict=True):
        if isinstance(before, ast.Compare) and isinstance(after, ast.Compare):
            was, now = (result_in_words(it).lower().replace(" ", "_") for it in (before, after))
            told = rf"_returns_{was}(?![a-z])"
            if was and was != now and re.search(told, old.name):
                options = (re.sub(told, it, old.name) for it in (now and f"_returns_{now}", "", "_result"))
                return next((it for it in options if it not in taken), old.name)
    return old.name


def _tokens(*nodes: ast.AST) -> set[str]:
    """What is called, and the constants."""
    parts = [part for node in nodes for part in ast.walk(node)]
    called = {ast.unparse(it.func).rpartition(".")[2] for it in parts if isinstance(it, ast.Call)}
    return called | {repr(it.value) for it in parts if isinstance(it, ast.Constant)}


def examples_in(module: ast.Module) -> Iterator[set[str]]:
    """Each docstring example that states a result, as what a test must hold to be that example."""
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | Function):
            with suppress(ValueError):  # badly indented
                for example in doctest.DocTestParser().get_examples(ast.get_docstring(node) or ""):
                    with suppress(SyntaxError):
                        result = ast.unparse(ast.parse(example.want, mode="eval"))
                        yield _tokens(ast.parse(example.source)) | {f"gives {result}"}
