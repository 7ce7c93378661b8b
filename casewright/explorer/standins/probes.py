"""A probe: a value that notes how the code uses it, and acts as that type. It is a string, which most C functions accept."""

from __future__ import annotations

import enum
import inspect
import operator
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from . import text_probes, use_sites
from .placeholders import BYTES, DICT, LIST, OBJECT, OPENER, TEXT, TUPLE
from .shapes import Shape

_OF_DICTS = {"get", "items", "keys", "values", "setdefault", "pop", "update", "copy"}
_OF_LISTS = {"append", "extend", "insert", "sort", "reverse"}
_SERVES = re.compile(
    r"client|session|conn|cache|repo|service|store|api|db$|database|queue|http|manager|objects"
)
TYPES = {TEXT: str, BYTES: bytes, DICT: dict, LIST: list, TUPLE: tuple}
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "and", "or", "pow")


def is_watching() -> bool:
    """Only the case's steps are traced. What looks at a probe afterwards must not shape it."""
    return sys.gettrace() is not None


def shape_of(probe: Any) -> Shape:
    shape: Shape = object.__getattribute__(probe, "__dict__")["shape"]
    return shape


def plain(value: Any) -> Any:
    if type(value) is not Probe:
        return value
    return shape_of(value).exact if shape_of(value).source else str.__str__(value)


class Probe(str):
    def __new__(cls, shape: Shape) -> Probe:
        probe = super().__new__(cls, shape.text)
        object.__getattribute__(probe, "__dict__")["shape"] = shape
        return probe

    def __getattribute__(self, name: str) -> Any:
        if name == "__dataclass_fields__" and is_watching() and not shape_of(self).kind:
            shape_of(self).start_again_as([shape_of(self).run.arguments.objects.some_class()])
        if name.startswith("__") or not is_watching():
            return str.__getattribute__(self, name)
        shape = shape_of(self)
        if not (shape.source or shape.kind) and use_sites.is_in_path_code():
            shape.settle(shape.text)
        return getattr(shape.exact, name) if shape.source else _attribute(shape, name)

    def __setattr__(self, name: str, value: Any) -> None:
        shape = shape_of(self)
        if shape.kind not in ("", OBJECT) or shape.is_data:
            raise AttributeError(name)
        shape.kind, shape.is_changed, shape.written[name] = OBJECT, True, value

    def __hash__(self) -> int:
        shape_of(self).is_hashed |= is_watching()
        return hash(plain(self))

    def __deepcopy__(self, _: Any = None) -> Probe:
        return self

    __copy__ = __deepcopy__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        shape = shape_of(self)
        if shape.kind == OPENER:
            shape.decoded = shape.decoded or Shape(shape.run, f"{shape.path}()", "text", TEXT, is_data=True)
            return text_probes.File(shape.decoded)
        if shape.kind not in ("", OBJECT) or shape.is_data or shape.source:
            raise TypeError("it is not callable")
        shape.is_async |= use_sites.is_awaited() or inspect.iscoroutinefunction(shape.spec)
        result = shape.result()
        return _later(result) if shape.is_async else _given(result)

    def __enter__(self) -> Any:
        return _special(shape_of(self), "__enter__")

    def __exit__(self, *_: Any) -> None:
        pass

    async def __aenter__(self) -> Any:
        return _special(shape_of(self), "__aenter__")

    async def __aexit__(self, *_: Any) -> None:
        pass


def _given(result: Shape | None) -> Any:
    if result and result.is_raised:
        raise result.exact
    return result.value() if result else None


async def _later(result: Shape | None) -> Any:
    return _given(result)


def _special(shape: Shape, name: str, kind: str = "") -> Any:
    if shape.kind not in ("", OBJECT) or shape.is_data:
        raise TypeError(f"it has no {name}")
    return _given(shape.attribute(name).result(kind))


def _attribute(shape: Shape, name: str) -> Any:
    if not shape.kind:
        if name in text_probes.UNMISTAKABLE:
            shape.kind = BYTES if name == "decode" else TEXT
        elif not shape.is_data and (kind := shape.run.arguments.frames.kind_with(name)):
            shape.start_again_as(kind)
        elif name in _OF_DICTS | _OF_LISTS and (
            shape.is_data or shape.whether("is a container", not _SERVES.search(shape.name.lower()), 0.1)
        ):
            shape.kind = DICT if name in _OF_DICTS else LIST
    if shape.kind in (TEXT, BYTES):
        return text_probes.method(shape, name)
    if shape.kind == DICT and name in _OF_DICTS:
        return partial(_dict_method, shape, name)
    if shape.kind in (LIST, TUPLE):
        shape.is_changed |= name in _OF_LISTS
        return getattr(_items(shape), name)
    if shape.kind not in ("", OBJECT) or shape.is_data or not _can_have(shape, name):
        raise AttributeError(name)
    return shape.written[name] if name in shape.written else shape.attribute(name).value()


def _can_have(shape: Shape, name: str) -> bool:
    is_absent = shape.run.plan.answers.get(f"{shape.path} has {name}") is False and name not in shape.written
    return not is_absent and name.isidentifier() and not name.startswith(("assert", "mock_"))


def _dict_method(shape: Shape, name: str, *arguments: Any, **keywords: Any) -> Any:
    shape.is_changed |= name in ("setdefault", "pop", "update")
    if name in ("get", "pop", "setdefault"):
        key, *default = arguments
        return _item(shape, key) if _contains(shape, key) else next(iter(default), keywords.get("default"))
    if name == "update":
        return shape.written.update(*arguments, **keywords)
    if name == "copy":
        return shape.value()
    return getattr({key: _item(shape, key) for key in shape.all_keys()} | shape.written, name)()


def _items(shape: Shape, count: int | None = None) -> list[Any]:
    return [item.value() for item in shape.listed(count)]


def _key(shape: Shape, key: Any) -> Any:
    if type(key) is not Probe:
        return key
    text = str.__str__(key)
    shape.keys.setdefault(text, shape_of(key))
    return text


def _item(shape: Shape, key: Any) -> Any:
    if shape.kind == OBJECT:
        return _special(shape, "__getitem__")
    if shape.kind in (TEXT, BYTES):
        return shape.text[key]
    if shape.kind != DICT and isinstance(key, (int, slice)):
        items = shape.listed()
        while isinstance(key, int) and len(items) <= max(key, -key - 1) < 12 and not shape.is_empty:
            items.append(shape.part(f"[{len(items)}]", shape.name))
        return _items(shape)[key]
    if shape.kind not in ("", DICT):
        raise TypeError("indices must be integers")
    key = _key(shape, key)
    is_caught = any("KeyError" in error for error in shape.run.handlers.ready_for())
    if shape.is_empty or (
        (is_caught or f"{shape.path} has {key!r}" in shape.run.plan.asked) and not shape.has(key)
    ):
        raise KeyError(key)
    shape.kind = DICT
    return shape.written[key] if key in shape.written else shape.entry(key).value()


def _set_item(shape: Shape, key: Any, value: Any = None) -> None:
    if shape.kind == OBJECT:
        shape.attribute("__setitem__").results.append(None)
    else:
        shape.kind, shape.is_changed, shape.written[plain(key)] = shape.kind or DICT, True, value


def _contains(shape: Shape, item: Any) -> bool:
    if not shape.kind:
        shape.kind = shape.one_of(
            "holds things as", [DICT, TEXT, LIST] if isinstance(item, str) else [LIST, DICT]
        )
    if shape.kind in (TEXT, BYTES):
        return text_probes.contains(shape, plain(item))
    if shape.kind == OBJECT:
        return bool(_special(shape, "__contains__"))
    return shape.has(_key(shape, item)) if shape.kind == DICT else item in _items(shape)


def _iterate(shape: Shape) -> Any:
    if shape.kind == OBJECT:
        return iter(_special(shape, "__iter__", LIST))
    if shape.kind in (TEXT, BYTES):
        return iter(shape.text)
    return iter(shape.all_keys() if shape.kind == DICT else _items(shape, use_sites.unpacked()))


def _length(shape: Shape) -> int:
    if shape.kind == OBJECT:
        raise TypeError("it has no len()")
    return sum(1 for _ in _iterate(shape)) if _truth(shape) else 0


def _truth(shape: Shape) -> bool:
    if shape.items is not None:
        return bool(shape.items)
    if shape.kind == OBJECT or shape.entries or shape.start or shape.middle:
        return True
    shape.is_empty = not shape.whether("is true", True, 0.2)
    return not shape.is_empty


def _equals(shape: Shape, other: Any) -> bool:
    if type(other) is Probe and not shape_of(other).source:
        return shape_of(other) is shape
    other = plain(other)
    if shape.kind in (TEXT, BYTES) and isinstance(other, (str, bytes)):
        source = repr(text_probes.like(shape, other))
    elif not shape.kind and type(other) in (str, int, float, bool, *(() if shape.is_data else (bytes,))):
        source = repr(other)
    elif not (shape.kind or shape.is_data) and isinstance(other, enum.Enum):
        source = f"{shape.run.arguments.subject.name_of(type(other))}.{other.name}"
    else:
        return False
    if shape.items is None and not shape.is_empty and shape.whether(f"== {source}", False, 0.35):
        shape.become(source)
        return True
    if type(other) in (int, float):  # it is then likely to be one of several numbers
        shape.name = "number"
    elif type(other) in (str, bytes) and not shape.kind:
        shape.kind = TEXT if type(other) is str else BYTES
    return False


def _settled(shape: Shape, beside: Any = None) -> Any:
    """The value that it is from now on: a number, or like the one beside it."""
    beside, run = plain(beside), shape.run
    if shape.source:
        return shape.exact
    if shape.kind in (LIST, TUPLE) or (not shape.kind and type(beside) in (list, tuple)):
        return TYPES.get(shape.kind, type(beside))(_items(shape))
    if shape.kind in (TEXT, BYTES) or (not shape.kind and isinstance(beside, (str, bytes))):
        shape.kind = shape.kind or (BYTES if isinstance(beside, bytes) else TEXT)
        return text_probes.like(shape, shape.text)
    if shape.kind:
        raise TypeError("it is no number")
    if shape.is_empty:
        shape.settle(0)
    elif type(beside) in (int, float):
        shape.settle(shape.one_of("number", [2, beside, beside + 1, beside - 1, 0, 10], 0.5))
    elif beside is None or shape.is_data:
        shape.settle(shape.one_of("number", [2, 1, 0, 10, -1, 100]))
    else:
        other = partial(run.arguments.typed.of_type, type(beside), shape.name, run.context, 2)
        shape.become(run.plan.answer(f"{shape.path} like", None, other, 1) or other())
    return shape.exact


def _binary(function: Callable[[Any, Any], Any], is_reflected: bool, shape: Shape, other: Any) -> Any:
    if type(other) is Probe:
        other = _settled(shape_of(other), shape.text if shape.kind == TEXT else None)
    own = _settled(shape, other)
    return function(other, own) if is_reflected else function(own, other)


def _converted(function: Callable[..., Any], shape: Shape, *more: Any) -> Any:
    if shape.kind in (TEXT, BYTES):
        shape.settle(text_probes.like(shape, shape.one_of("digits", ["1", "0", "2", "100"])))
    return function(_settled(shape), *more)


def _formatted(shape: Shape, form: str) -> str:
    return format(_settled(shape) if re.search(r"[dfegxXo%,]$", form) else shape.text, form)


def _define(name: str, real: Callable[..., Any], use: Callable[..., Any]) -> None:
    def method(probe: Probe, *arguments: Any) -> Any:
        shape = shape_of(probe)
        if shape.source or not is_watching():
            return real(plain(probe), *arguments)
        return use(shape, *arguments)

    setattr(Probe, f"__{name}__", method)


def _define_operators() -> None:
    _define("getitem", operator.getitem, _item)
    _define("setitem", operator.setitem, _set_item)
    _define("delitem", operator.delitem, _set_item)
    _define("contains", operator.contains, _contains)
    _define("iter", iter, _iterate)
    _define("len", len, _length)
    _define("bool", bool, _truth)
    _define("format", format, _formatted)
    _define("eq", operator.eq, _equals)
    _define("ne", operator.ne, lambda shape, other: not _equals(shape, other))
    for name in (*_ARITHMETIC, "lt", "le", "gt", "ge"):
        function = getattr(operator, f"__{name}__")
        _define(name, function, partial(_binary, function, False))
        if name in _ARITHMETIC:
            _define(
                f"r{name}",
                partial(lambda f, own, other: f(other, own), function),
                partial(_binary, function, True),
            )
    conversions: list[Callable[..., Any]] = [int, float, round, abs, operator.neg, operator.index]
    for function in conversions:
        _define(function.__name__, function, partial(_converted, function))


_define_operators()
