"""What a test can do: call a public function, build an object, or use one."""

from __future__ import annotations

import dataclasses
import enum
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

from .django_kinds import form_fields, model_fields
from .subject import Subject, is_proxy
from .type_hints import UNKNOWN, Hints

EMPTY = inspect.Parameter.empty
_OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "and": "&",
    "or": "|",
    "xor": "^",
    "matmul": "@",
    "lshift": "<<",
    "rshift": ">>",
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_PICKLED = "pickle.loads(pickle.dumps({it}))"
# How each special method is reached without naming it.
_FORMS = {
    **{name: f"{name}({{it}})" for name in ("len", "str", "repr", "bool", "int", "float", "abs", "bytes")},
    **{name: f"{name}({{it}})" for name in ("round", "next", "reversed")},
    **{name: f"{{it}} {sign} {{0}}" for name, sign in {**_OPERATORS, **_COMPARISONS}.items()},
    **{f"r{name}": f"{{0}} {sign} {{it}}" for name, sign in _OPERATORS.items()},
    **{f"i{name}": f"{{it}} {sign}= {{0}}" for name, sign in _OPERATORS.items()},
    "neg": "-{it}",
    "pos": "+{it}",
    "invert": "~{it}",
    "iter": "list({it})",
    "contains": "{0} in {it}",
    "getitem": "{it}[{0}]",
    "setitem": "{it}[{0}] = {1}",
    "delitem": "del {it}[{0}]",
    "missing": "{it}[{0}]",
    "hash": "len({{{it}, copy.copy({it})}})",
    "call": "{it}({args})",
    "format": "format({it}, {0})",
    "copy": "copy.copy({it})",
    "deepcopy": "copy.deepcopy({it})",
    "getattr": "{it}.name",
    **dict.fromkeys(("getstate", "setstate", "reduce", "reduce_ex"), _PICKLED),
    "enter": "with {it} as value:\n    pass",
    "exit": "with {it}:\n    raise RuntimeError('from the block')",
    "aenter": "asyncio.run(entered({it}))",
    "aiter": "asyncio.run(collect({it}))",
}


@dataclasses.dataclass(eq=False)
class Parameter:
    name: str
    hint: Any = UNKNOWN
    default: Any = dataclasses.field(default_factory=lambda: EMPTY)  # before 3.11, EMPTY means no default
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    function: Any = None


@dataclasses.dataclass(eq=False)
class Operation:
    name: str
    form: str  # source, with {it} for the object, and {args} or {0} and {1} for the arguments
    function: Any  # the Python function behind it, if there is one
    parameters: list[Parameter]
    returns: Any = UNKNOWN
    builds: Any = None

    @property
    def doc(self) -> str:
        own = inspect.getdoc(self.function) if self.function and self.function.__doc__ else ""
        return f"{own}\n{inspect.cleandoc(self.builds.__doc__ or '')}" if self.builds else own or ""


def _default_of(parameter: inspect.Parameter) -> Any:
    """Passed on as it is, a dataclass's mark for a default factory would set off the factory of `Parameter`."""
    return None if type(parameter.default).__module__ == "dataclasses" else parameter.default


def is_bare_record(operation: Operation | None) -> bool:
    """A constructor, such as a namedtuple's, that takes anything and says nothing of what it means."""
    untyped = operation and all(parameter.hint is UNKNOWN for parameter in operation.parameters)
    return bool(operation and operation.builds and not operation.function and untyped)


class Operations:
    def __init__(self, subject: Subject) -> None:
        self.subject, self._hints = subject, Hints(subject)
        self.by_name: dict[str, list[Operation]] = {}
        self.by_place: dict[
            tuple[int, str], Operation
        ] = {}  # by first line and name, which swapped code keeps
        self._for_type: dict[Any, list[Operation]] = {}
        self._constructors: dict[type, Operation | None] = {}
        self.roots: list[Operation] = []  # those that need no object
        self.supplied: Callable[[Parameter], list[str]] = lambda _: []  # arguments that the extensions have
        for name, value in subject.public().items():
            if inspect.isclass(value):
                # A class with no code of its own is only ever an argument.
                has_code = any(use.function for use in self.members(value))
                constructors = [it for it in [self.constructor(value)] if it and (it.function or has_code)]
                self.roots += [*constructors, *self._class_level(name, value)]
            elif inspect.isroutine(value) or hasattr(value, "__wrapped__"):
                self.roots.append(self._operation(name, f"{name}({{args}})", value))

    def leave_to_framework(self, views: list[Any]) -> None:
        """Called directly, a view or command would get none of what its framework gives it."""
        ids = set(map(id, views))
        self.roots = [it for it in self.roots if id(it.builds or it.function) not in ids]

    def constructor(self, kind: type) -> Operation | None:
        if kind not in self._constructors:
            name, initial = self.subject.name_of(kind), kind.__init__  # type: ignore[misc]
            plain_error = issubclass(kind, BaseException) and not inspect.isfunction(initial)
            self._constructors[kind] = None
            if name and not (plain_error or inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)):
                operation = self._operation(name, f"{name}({{args}})", kind, initial)
                operation.builds, self._constructors[kind] = kind, operation
                if issubclass(kind, enum.Enum):
                    operation.form, operation.parameters = "{0}", [Parameter("member", kind)]
                elif fields := model_fields(kind) or form_fields(kind):
                    operation.form = f"{name}(dict({{args}}))" if form_fields(kind) else operation.form
                    operation.parameters = [
                        Parameter(field, hint, EMPTY if required else None, inspect.Parameter.KEYWORD_ONLY)
                        for field, hint, required in fields
                    ]
        return self._constructors[kind]

    def on(self, value: Any) -> list[Operation]:
        if isinstance(value, partial):
            shape = (getattr(value.func, "__code__", type(value.func)), len(value.args), *value.keywords)
            if shape not in self._for_type:
                self._for_type[shape] = [self._operation("partial", "{it}({args})", value, unwrap=False)]
            return self._for_type[shape]
        if not isinstance(value, FunctionType):
            return self.members(type(value)) if self.subject.owns(type(value)) else []
        if value.__code__ not in self._for_type:  # such as what a decorator returns
            extras = {
                name: it for name, it in vars(value).items() if callable(it) and not name.startswith("_")
            }
            self._for_type[value.__code__] = [
                self._operation(value.__name__, "{it}({args})", value, unwrap=False),
                *(self._operation(name, f"{{it}}.{name}({{args}})", it) for name, it in extras.items()),
            ]
        return self._for_type[value.__code__]

    def _own_members(self, kind: type) -> Iterator[tuple[str, Any]]:
        members: dict[str, Any] = {}
        for base in reversed(kind.__mro__):
            if self.subject.owns(base) or base.__module__ in ("collections.abc", "builtins"):
                inherited = not self.subject.owns(base)
                members.update(
                    {
                        n: m
                        for n, m in vars(base).items()
                        if not inherited or n in ("__setitem__", "append", "add", "update", "items")
                    }
                )
        return ((name, member) for name, member in members.items() if not is_proxy(member))

    def _class_level(self, name: str, kind: type) -> Iterator[Operation]:
        for member, value in self._own_members(kind):
            if isinstance(value, (classmethod, staticmethod)) and not member.startswith("_"):
                yield self._operation(member, f"{name}.{member}({{args}})", getattr(kind, member))

    def members(self, kind: type) -> list[Operation]:
        if kind not in self._for_type:
            self._for_type[kind] = [
                op for name, member in self._own_members(kind) for op in self._uses(name, member)
            ]
            if form_fields(kind):  # its clean_ methods are for Django to call
                self._for_type[kind] = [op for op in self._for_type[kind] if not op.name.startswith("clean")]
                self._for_type[kind] += self._uses("is_valid", kind.is_valid)  # type: ignore[attr-defined]
        return self._for_type[kind]

    def _uses(self, name: str, member: Any) -> Iterator[Operation]:
        getter = getattr(member, "fget", None) or (
            member.func if "cached_property" in type(member).__name__ else None
        )
        if name.startswith("_"):
            if name.startswith("__") and name[2:-2] in _FORMS and inspect.isroutine(member):
                yield self._operation(name, _FORMS[name[2:-2]], member, bound=True)
        elif getter:
            yield self._operation(name, f"{{it}}.{name}", getter, bound=True)
            if getattr(member, "fset", None):
                yield self._operation(name, f"{{it}}.{name} = {{0}}", member.fset, bound=True)
        elif inspect.isroutine(member) and not isinstance(member, (classmethod, staticmethod)):
            yield self._operation(name, f"{{it}}.{name}({{args}})", member, bound=True)

    def _operation(
        self, name: str, form: str, target: Any, body: Any = None, *, bound: bool = False, unwrap: bool = True
    ) -> Operation:
        function = getattr(body or target, "__func__", body or target)
        function = inspect.unwrap(function) if unwrap else function
        function = function if isinstance(function, FunctionType) else None
        operation = Operation(
            name, form, function, [Parameter("args", kind=inspect.Parameter.VAR_POSITIONAL)]
        )
        with suppress(TypeError, ValueError):
            signature = inspect.signature(target, follow_wrapped=unwrap)
            operation.parameters = [
                Parameter(p.name, self._hint(p.annotation, function), _default_of(p), p.kind, function)
                for p in list(signature.parameters.values())[bound:]
            ]
            operation.returns = UNKNOWN if body else self._hint(signature.return_annotation, function)
        self.by_name.setdefault(name, []).append(operation)
        if function and function.__code__.co_filename == self.subject.filename:
            self.by_place.setdefault((function.__code__.co_firstlineno, function.__code__.co_name), operation)
        return operation

    def _hint(self, annotation: Any, function: Any) -> Any:
        return UNKNOWN if annotation is EMPTY else self._hints.resolve(annotation, function)
