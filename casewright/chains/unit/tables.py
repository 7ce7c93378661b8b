"""Recorded tests as named functions, with calls of the same shape in one parametrized table."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from casewright.chains.naming import Names, function, identifier, words
from casewright.sources.python import Module

FIXTURES = ("clock", "tmp_path", "capsys")
_CONSTANT_NAMES = {
    "dt",
    "Decimal",
    "Fraction",
    "UUID",
    "Path",
    "float",
    "set",
    "frozenset",
    "pytest",
    "complex",
    "range",
}
_OPERATIONS = {
    "init": "",
    "getitem": "lookup",
    "setitem": "assignment",
    "delitem": "deletion",
    "iter": "iteration",
}


@dataclass
class Recorded:
    lines: list[str]
    calls: list[str] = field(default_factory=list)  # qualified names, in order
    documented: bool = False
    clock: bool = False
    changes: list[str] = field(default_factory=list)


@dataclass
class _Row:
    call: ast.Call
    check: str  # "==", "is", or the exception
    expected: str


def fixtures_of(lines: list[str], clock: bool) -> list[str]:
    names = {node.id for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)}
    return [name for name in FIXTURES if name in names or (clock and name == "clock")]


def functions(tests: list[Recorded], module: Module, names: Names) -> Iterator[str]:
    groups: dict[object, list[tuple[Recorded, _Row | None]]] = {}
    for test in tests:
        row = _row(test)
        shape = row and (ast.unparse(row.call.func), len(row.call.args), *(k.arg for k in row.call.keywords))
        groups.setdefault(
            (shape, row.check, bool(row.expected), test.documented) if row else id(test), []
        ).append((test, row))
    for group in groups.values():
        first, rows = group[0][0], [row for _, row in group if row]
        name = names.claim(identifier(f"test {_title(first, rows)}"))
        fixtures = fixtures_of(first.lines, any(test.clock for test, _ in group))
        yield (
            _table(name, rows, fixtures, _parameters(first, module))
            if len(group) > 1
            else function(name, fixtures, first.lines)
        )


def _row(test: Recorded) -> _Row | None:
    """The test as a table row, if it is one call with constant arguments."""
    match ast.parse("\n".join(test.lines)).body:
        case [ast.Assert(test=ast.Compare(left=ast.Call() as call, ops=[sign], comparators=[expected]))]:
            row, values = (
                _Row(call, "is" if isinstance(sign, ast.Is) else "==", ast.unparse(expected)),
                [expected],
            )
        case [
            ast.With(
                items=[ast.withitem(context_expr=ast.Call() as raises)], body=[ast.Expr(ast.Call() as call)]
            )
        ] if ast.unparse(raises.func) == "pytest.raises":
            row, values = (
                _Row(
                    call, ast.unparse(raises.args[0]), "".join(ast.unparse(k.value) for k in raises.keywords)
                ),
                [],
            )
        case _:
            return None
    values += [*call.args, *(keyword.value for keyword in call.keywords)]
    parts = [part for value in values for part in ast.walk(value)]
    constant = all(part.id in _CONSTANT_NAMES for part in parts if isinstance(part, ast.Name))
    plain = not any(isinstance(part, ast.Lambda | ast.Starred) for part in parts) and all(
        k.arg for k in call.keywords
    )
    return (
        row
        if constant
        and plain
        and (call.args or call.keywords)
        and re.fullmatch(r"[\w.]+", ast.unparse(call.func))
        else None
    )


def _parameters(test: Recorded, module: Module) -> list[str]:
    name = test.calls[-1] if test.calls else ""
    definition = module.functions.get(name) or module.functions.get(f"{name}.__init__")
    found = [*definition.args.posonlyargs, *definition.args.args] if definition else []
    return [parameter.arg for parameter in found if parameter.arg not in ("self", "cls")]


def _table(name: str, rows: list[_Row], fixtures: list[str], parameters: list[str]) -> str:
    call, check, target = rows[0].call, rows[0].check, ast.unparse(rows[0].call.func)
    taken = Names(target.partition(".")[0], "pytest", "request", "expected", "message", *FIXTURES, check)
    columns = [taken.claim((parameters[index:] or ["value"])[0]) for index in range(len(call.args))]
    keywords = {keyword.arg: taken.claim(str(keyword.arg)) for keyword in call.keywords}
    invocation = (
        f"{target}({', '.join([*columns, *(f'{key}={column}' for key, column in keywords.items())])})"
    )
    if check in ("==", "is"):
        last, body = ["expected"], f"assert {invocation} {check} expected"
    else:
        last = ["message"] * bool(rows[0].expected)
        body = f"with pytest.raises({check}{', match=message' * bool(last)}):\n    {invocation}"
    columns += [*keywords.values(), *last]
    cells = (
        [
            *map(ast.unparse, [*row.call.args, *(k.value for k in row.call.keywords)]),
            *[row.expected] * bool(last),
        ]
        for row in rows
    )
    table = ", ".join(f"({', '.join(row)})" for row in cells)
    heading = tuple(columns) if len(columns) > 1 else columns[0]
    return function(
        name, [*columns, *fixtures], [body], [f"@pytest.mark.parametrize({heading!r}, [{table}])"]
    )


def _title(test: Recorded, rows: list[_Row]) -> str:
    def spoken(call: str) -> str:
        owner, _, member = (
            call.rpartition(".<locals>.")[0].rpartition(".") if "<locals>" in call else call.rpartition(".")
        )
        return f"{owner} {_OPERATIONS.get(member.strip('_'), member)}"

    last, text = test.calls[-1] if test.calls else "result", "\n".join(test.lines)
    title = spoken(last)
    if raised := re.search(r"pytest\.raises\((\w+)(?:, match=.(.*).\))?", test.lines[-1]):
        one_message = len({row.expected for row in rows}) <= 1
        return f"{title} raises {' '.join(words(raised[2])[:6]) if raised[2] and one_message else raised[1]}"
    earlier = [
        call.rpartition(".")[2]
        for call in test.calls[:-1]
        if call != last and "." in call and "<" not in call
    ]
    keywords = [
        k.arg
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call)
        for k in node.keywords
        if k.arg
    ]
    if keywords and not earlier:
        title += " with " + " and ".join(
            list(dict.fromkeys(k for k in keywords if k not in ("abs", "nan_ok", "encoding")))[:3]
        )
    elif earlier:
        title += f" after {spoken('.' + earlier[-1])}"
    elif len(rows) <= 1 and (answer := re.search(r" is (True|False|None)$", test.lines[-1])):
        title += f" gives {answer[1]}"
    return title.removesuffix(" with ") + " as documented" * test.documented
