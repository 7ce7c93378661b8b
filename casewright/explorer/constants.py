"""What the code itself says about its inputs: constants, patterns, and how each parameter is used."""

from __future__ import annotations

import ast
import inspect
import keyword
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from types import FunctionType
from typing import Any

from .mutation.patching import nested_code
from .operations import Parameter
from .subject import Subject, is_proxy, members_of
from .syntax import last_name

_DEEPEST_CALL = 4
_LOOKS_LIKE_PATTERN = re.compile(r"\\[dwsb.]|\[.+\]|\(.*\|.*\)|[)\].][*+?]|^\^|\$$")
_STR_ONLY = set(dir(str)) - set(dir(list))
_BY_METHOD = {
    **dict.fromkeys(("items", "keys", "values", "get"), dict),
    **dict.fromkeys(("append", "sort", "extend"), list),
}
_IN_DOCS = {
    "str": str,
    "string": str,
    "int": int,
    "integer": int,
    "float": float,
    "bool": bool,
    "list": list,
    "dict": dict,
}


@dataclass
class Constants:
    strings: list[str] = field(default_factory=list)
    numbers: list[Any] = field(default_factory=list)
    patterns: list[tuple[str, int]] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    lines: set[int] = field(default_factory=set)  # of the module under test, in all that it may call

    def add(self, value: Any, depth: int = 0) -> None:
        if is_proxy(value):
            return
        if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
            self.patterns.append((value.pattern, value.flags))
        elif isinstance(value, str):
            if _LOOKS_LIKE_PATTERN.search(value):
                self.patterns.append((value, 0))
            elif len(value) < 60 and len(value.split()) < 4:  # longer ones are messages
                self.strings.append(str.__str__(value))
        elif type(value) in (int, float) and abs(value) < 1e300:
            self.numbers.append(value)
        elif isinstance(value, (tuple, list, set, frozenset, dict)) and depth < 3:
            items = value.items() if isinstance(value, dict) else value
            for item in islice(sorted(items, key=repr) if isinstance(value, (set, frozenset)) else items, 60):
                self.add(item, depth + 1)


class Reader:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.constants = cache(self._constants)
        self.usage = cache(self._usage)
        self.members_used = cache(self._members_used)
        self.is_ignored = cache(self._is_ignored)
        self._members: dict[str, list[Any]] = {}
        for kind in filter(inspect.isclass, members_of(subject.module).values()):
            for name, member in vars(kind).items() if subject.owns(kind) else ():
                self._members.setdefault(name, []).append(member)

    def _constants(self, start: FunctionType | None) -> Constants:
        found, seen = Constants(), set()
        pending: list[tuple[Any, int]] = [(start, 0)]
        for thing, depth in pending:
            if is_proxy(thing):
                continue
            thing = getattr(thing, "fget", None) or getattr(thing, "__func__", thing)
            thing = (
                inspect.unwrap(thing)
                if inspect.isroutine(thing) or hasattr(type(thing), "cache_info")
                else thing
            )
            if id(thing) in seen or depth > _DEEPEST_CALL:
                continue
            seen.add(id(thing))
            if isinstance(thing, FunctionType) and self.subject.owns(thing):
                pending += [(used, depth + 1) for used in self._read(thing, found)]
            elif inspect.isclass(thing) and self.subject.owns(thing):
                pending += [(getattr(thing, name, None), depth) for name in ("__init__", "__post_init__")]
            elif self.subject.owns(type(thing)):
                pending += [(value, depth) for value in getattr(thing, "__dict__", {}).values()]
            else:
                found.add(thing)
        return found

    def _read(self, function: FunctionType, found: Constants) -> list[Any]:
        used = [*(function.__defaults__ or ())]
        for code in nested_code(function.__code__):
            found.add([constant for constant in code.co_consts if constant != function.__doc__])
            found.names.update(code.co_names)
            for name in code.co_names:
                used += [function.__globals__.get(name), *self._members.get(name, ())]
        if function.__code__.co_filename == self.subject.filename:
            found.lines.update(getattr(self.subject.unit_at(function.__code__.co_firstlineno), "lines", ()))
        found.numbers += map(int, re.findall(r"(?<![\w.])\d{1,9}(?![\w.]\w)", function.__doc__ or "")[:20])
        return used

    def _usage(self, parameter: Parameter) -> tuple[list[Any], list[Any]]:
        """The types that the function and its docs treat a parameter as, and the values it is compared with."""
        function, name = parameter.function, parameter.name
        if not function or function.__code__.co_filename != self.subject.filename:
            return [], []
        unit = self.subject.unit_at(function.__code__.co_firstlineno)
        stated = re.search(rf"\b{name}(?: \(| ?: )(\w+)|:param (\w+) {name}:", function.__doc__ or "")
        types: list[Any] = [
            _IN_DOCS[word] for word in (stated.groups() if stated else ()) if word in _IN_DOCS
        ]
        compared: list[Any] = []
        for scope, alias in self._aliases(unit.node, name) if unit else ():
            for node in _uses_in(scope).get(alias, ()):
                with suppress(Exception):  # a name in it may be a local
                    _learn(node, alias, function.__globals__, types, compared)
        return types, compared

    @cached_property
    def nullable(self) -> set[str]:
        """The last word of all that the module compares with None, since no object can notice that happen."""
        tests = (it for it in ast.walk(self.subject.patcher.tree) if isinstance(it, ast.Compare))
        sides = (ast.unparse(it.left) for it in tests if ast.unparse(it.comparators[0]) == "None")
        return {word for side in sides for word in re.findall(r"\w+", side)[-1:]}

    def _is_ignored(self, parameter: Parameter) -> bool:
        """Whether it is optional, and the function never looks at it."""
        code = parameter.function.__code__ if parameter.function else None
        if (
            not code
            or parameter.default is inspect.Parameter.empty
            or code.co_filename != self.subject.filename
        ):
            return False
        unit = self.subject.unit_at(code.co_firstlineno)
        names = {*_uses_in(unit.node)} if unit else {"locals"}
        return parameter.name in code.co_varnames and not names & {parameter.name, "locals", "vars"}

    def _members_used(self, parameter: Parameter) -> set[str]:
        """The attributes that the module reads of a parameter, with "[]" for a look-up by name."""
        function, name = parameter.function, parameter.name
        is_own = function and function.__code__.co_filename == self.subject.filename
        unit = self.subject.unit_at(function.__code__.co_firstlineno) if is_own else None
        scopes: list[tuple[ast.AST, str]] = self._aliases(unit.node, name) if unit else []
        if not function or function.__name__ == "__init__":
            scopes += [(self.subject.patcher.tree, f"self.{prefix}{name}") for prefix in ("", "_")]
        nodes = [(node, alias) for scope, alias in scopes for node in _uses_in(scope).get(alias, ())]
        found = {node.attr for node, _ in nodes if isinstance(node, ast.Attribute)}
        keys = (
            it.slice for it, alias in nodes if isinstance(it, ast.Subscript) and _dotted(it.value) == alias
        )
        return found | {"[]" for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)}

    def _aliases(self, function: ast.AST, name: str) -> list[tuple[ast.AST, str]]:
        """Where a parameter is used: in its function and, once stored on the object, all over the class."""
        stored = [
            ast.unparse(node.targets[0])
            for node in ast.walk(function)
            if isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Attribute)
            and ast.unparse(node.value) == name
        ]
        classes = (node for node in ast.walk(self.subject.patcher.tree) if isinstance(node, ast.ClassDef))
        owner = next((node for node in classes if function in node.body), None) if stored else None
        return [(function, name), *((owner, alias) for alias in stored if owner)]


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


@cache
def _uses_in(scope: ast.AST) -> dict[str, list[ast.AST]]:
    """For each name, dotted or not, the nodes that it is a direct part of."""
    found: dict[str, list[ast.AST]] = {}
    for node in ast.walk(scope):
        named = (it for it in ast.iter_child_nodes(node) if isinstance(it, (ast.Name, ast.Attribute)))
        for name in dict.fromkeys(map(_dotted, named)):
            found.setdefault(name, []).append(node)
    return found


def _functions_for(call: ast.Call) -> Any:
    """Source for functions that take what this call passes."""
    names = [last_name(it).strip("_") for it in call.args]
    if (
        call.keywords
        or not all(name.isidentifier() and not keyword.iskeyword(name) for name in names)
        or len({*names}) < len(names)
    ):
        return callable
    bodies = [*names, *(f"{name} + {step}" for name in names for step in (1, 5)), "1", "True", "False"]
    return [f"lambda {', '.join(names)}: {body}" for body in bodies]


def _learn(node: ast.AST, name: str, names: dict[str, Any], types: list[Any], compared: list[Any]) -> None:
    def evaluated(expression: ast.expr) -> list[Any]:
        if any(isinstance(part, ast.Call) for part in ast.walk(expression)):
            return []
        value = eval(ast.unparse(expression), dict(names))
        return (
            sorted(value, key=repr)[:30]
            if isinstance(value, (tuple, list, set, frozenset, dict))
            else [value]
        )

    if isinstance(node, ast.Attribute):
        types += [str] if node.attr in _STR_ONLY else [_BY_METHOD[node.attr]]
    elif isinstance(node, ast.Call) and ast.unparse(node.func) == name:
        types += [callable, _functions_for(node)]
    elif isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance":
        types += evaluated(node.args[1])
    elif isinstance(node, (ast.For, ast.comprehension)) or ast.unparse(node).startswith(
        ("len(", "sum(", "sorted(")
    ):
        types.append(list)
    elif isinstance(node, ast.Subscript) and ast.unparse(node.slice) == name:
        compared += evaluated(node.value)
    elif isinstance(node, (ast.Compare, ast.BinOp)):
        others = [
            part
            for part in ast.iter_child_nodes(node)
            if isinstance(part, ast.expr) and ast.unparse(part) != name
        ]
        values = [value for part in others for value in evaluated(part) if type(value) in (str, int, float)]
        types += map(type, values)
        compared += values if isinstance(node, ast.Compare) else []
