"""A model's reply as single tests, each with the imports and helpers that it needs. Nothing is run here."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from casewright.code import parse
from casewright.errors import UnusableReply
from casewright.explorer.syntax import defined_name, first_line, names_in, variables_in
from casewright.runner.assertions import Function, called_name, is_fixture

_COURTESIES = {
    **{name: f"from unittest.mock import {name}" for name in ("patch", "Mock", "MagicMock", "mock_open")},
    "mock": "from unittest import mock",
}
# The names that the file's other tests may need for themselves.
_OF_THE_FILE = ("clock", "Clock", "collect", "entered", "restored", "module_state", "as_recorded")
_PLAIN_IMPORTS = {name: f"import {name}" for name in ("contextlib", "random", "sys", "time", "types")}
_SAYS_LITTLE = re.compile(r"(isinstance|callable|hasattr)\(.*\)|.* is not None")
_MOST_TESTS = 80


@dataclass(eq=False)
class ModelTest:
    """A test function with the imports, constants and fixtures that it needs."""

    name: str
    imports: list[str]
    definitions: list[str]  # the test itself comes last
    killed: set[int] = field(default_factory=set)
    arcs: set[int] = field(default_factory=set)
    problem: str = ""  # why it is not kept, in words that follow its name

    @property
    def source(self) -> str:
        return "\n".join([*self.imports, *self.definitions])


class ReplyReader:
    """All replies about a module end in one file, so a name must mean one thing in all of them."""

    def __init__(self, imports: dict[str, str], own: Iterable[str], fixtures: Iterable[str] = ()) -> None:
        """`own` are the names that the module defines, and `fixtures` those of the project."""
        self._imports = _PLAIN_IMPORTS | _COURTESIES | imports
        self._own, self._reserved = set(own), {*_OF_THE_FILE, *fixtures}
        self._helpers: dict[str, str] = {}

    def tests_in(self, source: str) -> list[ModelTest]:
        source = self._without_clashes(_without_autouse(source.replace("\r\n", "\n")))
        tree, lines = _tree(source), source.split("\n")
        self._imports = dict(_imports_in(tree)) | self._imports
        marks, tests = [], []
        for node in tree.body:
            text, name = _text_of(node, lines), _defined_by(node)
            if name == "pytestmark" and isinstance(node, ast.Assign):
                given = node.value.elts if isinstance(node.value, ast.List | ast.Tuple) else [node.value]
                marks += [f"@{ast.unparse(it)}" for it in given]
            elif _is_test(node):
                tests.append((node, text))
            elif name and not self._is_copy(node):
                self._helpers[name] = text
        return [self._test(node, "\n".join([*marks, text])) for node, text in tests[:_MOST_TESTS]]

    def _is_copy(self, node: ast.stmt) -> bool:
        """A copy of the code under test is left out, so that the real one is what runs."""
        return _defined_by(node) in self._own and not (isinstance(node, Function) and is_fixture(node))

    def _test(self, node: ast.stmt, text: str) -> ModelTest:
        used, needed = variables_in(ast.parse(text)), set[str]()
        while new := used & self._helpers.keys() - needed:
            needed |= new
            used = used.union(*(variables_in(ast.parse(self._helpers[name])) for name in new))
        definitions = [*(helper for name, helper in self._helpers.items() if name in needed), text]
        imports = [self._imports[name] for name in sorted(used - needed) if name in self._imports]
        test = ModelTest(_defined_by(node), "\n".join(imports).splitlines(), definitions)
        test.problem = _fault_in(node, ast.parse(test.source))
        return test

    def _without_clashes(self, source: str) -> str:
        tree, lines, renamed = _tree(source), source.split("\n"), {}
        taken = {*self._imports, *self._helpers, *self._reserved, *variables_in(tree), *dir(builtins)}
        for name, statement in _imports_in(tree):
            known = self._imports.get(name, "")
            if statement.startswith("import ") and known.startswith("import ") and " as " not in known:
                self._imports[name] = "\n".join(dict.fromkeys(f"{known}\n{statement}".split("\n")))
            elif (known or name in self._helpers) and not _are_alike(known, statement):
                renamed[name] = self._other_way_to(name, statement, taken)
        for node in tree.body:
            name = _defined_by(node)
            if not name or self._is_copy(node) or _is_test(node):
                continue
            earlier = self._helpers.get(name)
            differs = earlier is not None and ast.dump(ast.parse(earlier).body[0]) != ast.dump(node)
            if differs or name in {*self._imports, *self._reserved, *self._own}:
                renamed[name] = _unlike(name, taken)
        return _with_names(lines, tree, renamed)

    def _other_way_to(self, name: str, statement: str, taken: set[str]) -> str:
        """`datetime.datetime`, where `datetime` is the module for the other tests."""
        _, origin, *rest = statement.split()
        plain = f"import {origin}"
        if (
            rest[:1] == ["import"]
            and origin.isidentifier()
            and self._imports.setdefault(origin, plain) == plain
        ):
            return f"{origin}.{rest[1]}"
        alias = _unlike(name, taken)
        self._imports[alias] = f"{statement.partition(' as ')[0]} as {alias}"
        return alias


def _tree(source: str) -> ast.Module:
    if (tree := parse(source)) is None:
        raise UnusableReply("The reply was not valid Python.")
    return tree


def _is_test(node: ast.stmt) -> bool:
    if isinstance(node, Function):
        return node.name.startswith("test") and not is_fixture(node)
    return isinstance(node, ast.ClassDef) and any(map(_is_test, node.body))


def _defined_by(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return defined_name(node)


def _text_of(node: ast.stmt, lines: list[str]) -> str:
    """As it was written, with its comments and layout."""
    first = first_line(node)
    text = "\n".join(lines[first - 1 : node.end_lineno])
    alone = parse(text)
    return text if alone and len(alone.body) == 1 else ast.unparse(node)


def _imports_in(tree: ast.Module) -> Iterator[tuple[str, str]]:
    found: dict[str, list[str]] = {}
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom) and getattr(node, "module", "") != "__future__":
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                name = (alias.asname or alias.name).partition(".")[0]
                found.setdefault(name, []).append(f"{start}import {ast.unparse(alias)}")
    return ((name, "\n".join(statements)) for name, statements in found.items())


def _are_alike(one: str, other: str) -> bool:
    """A package often offers the same thing in two places."""
    pattern = r"from (\w+)\S* import (.*)"
    return one == other or re.findall(pattern, one) == re.findall(pattern, other) != []


def _unlike(name: str, taken: set[str]) -> str:
    def named(word: str) -> str:
        if name.isupper():
            return f"{word.upper()}_{name}"
        return f"{word.title()}{name}" if name[0].isupper() else f"{word}_{name.lstrip('_')}"

    found = next((it for it in map(named, ("sample", "other", "third")) if it not in taken), "")
    found = found or _unlike(named("other"), taken)
    taken.add(found)
    return found


def _with_names(lines: list[str], tree: ast.Module, renamed: dict[str, str]) -> str:
    encoded, places = [line.encode() for line in lines], []  # columns count bytes
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.arg):
            places.append((node.lineno, node.col_offset, node.id if isinstance(node, ast.Name) else node.arg))
        elif isinstance(node, Function | ast.ClassDef) and node in tree.body:
            start = re.match(rb"(async\s+)?(def|class)\s+", encoded[node.lineno - 1])
            places.append((node.lineno, start.end() if start else 0, node.name))
    for number, column, name in sorted(places, reverse=True):
        line, old = encoded[number - 1], name.encode()
        if name in renamed and line.startswith(old, column):
            encoded[number - 1] = line[:column] + renamed[name].encode() + line[column + len(old) :]
    return b"\n".join(encoded).decode()


def _without_autouse(source: str) -> str:
    """Such a fixture would also act on the file's other tests, so this reply's tests ask for it by name."""
    tree = _tree(source)
    functions = [node for node in tree.body if isinstance(node, Function)]
    automatic = []
    for node in functions:
        for call in (it for it in node.decorator_list if isinstance(it, ast.Call)):
            if any(keyword.arg == "autouse" for keyword in call.keywords):
                call.keywords = [keyword for keyword in call.keywords if keyword.arg != "autouse"]
                automatic.append(node.name)
    for test in filter(_is_test, functions):
        given = [parameter.arg for parameter in test.args.args]
        test.args.args[:0] = [ast.arg(name) for name in automatic if name not in given]
    return ast.unparse(tree) if automatic else source


def _fault_in(test: ast.stmt, tree: ast.Module) -> str:
    if isinstance(test, ast.ClassDef):
        return "is a class. Write plain functions."
    nodes = list(ast.walk(tree))
    if not any(map(_checks_a_result, nodes)):
        return "asserts nothing about the result. Compare it with an exact value."
    names = names_in(tree)
    if found := sorted(names & {"reload", "getsource", "__code__", "skipif", "xfail", "importorskip"}):
        return f"uses {found[0]}, which these tests may not."
    if "<secret-" in ast.unparse(tree):
        return "holds a placeholder for a hidden value. Choose a value of your own."
    return ""


def _checks_a_result(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        name = called_name(node)
        catches_all = name == "raises" and re.fullmatch(r".*\((Base)?Exception\)", ast.unparse(node))
        return name.startswith(("raises", "warns", "assert_")) and not catches_all
    return isinstance(node, ast.Assert) and _can_be_false(node.test)


def _can_be_false(claim: ast.expr) -> bool:
    match claim:
        case ast.BoolOp(op=ast.Or(), values=values):
            return all(map(_can_be_false, values))
        case ast.BoolOp(values=values):
            return any(map(_can_be_false, values))
        case ast.Compare(left=ast.Name(id=one), comparators=[ast.Name(id=other)]) if one == other:
            return False
    return bool(variables_in(claim)) and not _SAYS_LITTLE.fullmatch(ast.unparse(claim))
