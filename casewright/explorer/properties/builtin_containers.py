"""What dict, list and set can do, as source that a container which imitates one can be given too."""

from __future__ import annotations

import collections.abc as abc
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any


@dataclass(frozen=True)
class Use:
    method: str
    source: str
    changes: bool = False
    answers: bool = False  # whether a change also has a result to compare
    error: str = ""  # what the built-in raises for an argument that it has no answer for
    by_hand: str = ""  # the same change, made with the most basic methods
    support: float = 0.5  # a method that differs more often than this is meant to


@dataclass(frozen=True)
class Imitation:
    builtin: str
    protocol: Any
    snapshot: str
    contents: tuple[str, ...]
    filling: str  # the method that adds contents
    arguments: Callable[[Random], dict[str, str]]
    uses: list[Use]
    laws: list[tuple[str, str, str]]  # a promise, its check, and its premise


def _for_dict(random: Random) -> dict[str, str]:
    def value() -> Any:
        return random.choice([random.randint(1, 9)] * 5 + [0, None])

    other = {key: value() for key in random.sample("abcde", random.randint(0, 3))}
    return {"key": repr(random.choice("abcd")), "value": repr(value()), "other": repr(other)}


def _for_list(random: Random) -> dict[str, str]:
    def end() -> str:
        return repr(random.choice([None, random.randint(-6, 6), random.randint(-2, 3)]))

    return {
        "index": str(random.randint(-7, 6)),
        "start": end(),
        "stop": end(),
        "step": str(random.choice([1, 2, -1, -2, 3])),
        "item": str(random.randint(0, 6)),
        "other": repr(random.sample(range(9), random.randint(0, 3))),
    }


def _for_set(random: Random) -> dict[str, str]:
    def some() -> str:
        return repr(set(random.sample(range(7), random.choice([0, 1, 2, 3, 3, 5, 7]))))

    return {"item": str(random.randint(0, 6)), "other": some(), "third": some()}


def _change(method: str, source: str, **more: Any) -> Use:
    return Use(method, source, changes=True, **more)


_SET_EACH = "for each in {other}:\n    {it}[each] = {other}[each]"
_SET_ONE = "{it}[{key}] = {value}"
_DICT_USES = [
    Use("__getitem__", "{it}[{key}]", error="KeyError"),
    Use("__contains__", "{key} in {it}"),
    Use("get", "{it}.get({key})"),
    Use("get", "{it}.get({key}, {value})"),
    Use("__len__", "bool({it})"),
    Use("__eq__", "{it} == dict({it}.items())", support=0.8),
    Use("__eq__", "{it} == dict.fromkeys({it}, {value})"),
    Use("__eq__", "{it} == {other}"),
    Use("__ne__", "{it} != dict.fromkeys({it}, {value})"),
    Use("__or__", "dict(({it} | {other}).items())", support=0.9),
    Use("__ror__", "dict(({other} | {it}).items())", support=0.9),
    _change("__setitem__", _SET_ONE, by_hand=_SET_ONE),
    _change("__delitem__", "del {it}[{key}]", error="KeyError"),
    _change("pop", "{it}.pop({key})", answers=True, error="KeyError"),
    _change("pop", "{it}.pop({key}, {value})", answers=True),
    _change("popitem", "{it}.popitem()", error="KeyError", by_hand="assert False"),  # any item will do
    _change("setdefault", "{it}.setdefault({key}, {value})", answers=True, by_hand=f"if {{key}} not in {{it}}:\n    {_SET_ONE}"),
    _change("update", "{it}.update({other})", by_hand=_SET_EACH, support=0.7),
    _change("update", "{it}.update(list({other}.items()))", by_hand=_SET_EACH, support=0.7),
    _change("update", "{it}.update(iter({other}.items()))", by_hand=_SET_EACH, support=0.1),
    _change("update", "{it}.update({{}}, **{other})", by_hand=_SET_EACH, support=0.1),
    _change("update", "{it}.update(**{other})", by_hand=_SET_EACH, support=0.1),
    _change("__ior__", "{it} |= {other}", by_hand=_SET_EACH, support=0.1),
    _change("clear", "{it}.clear()", support=0),
]  # fmt: skip
_APPEND_EACH = "for each in {other}:\n    {it}.append(each)"
_LIST_USES = [
    Use("__getitem__", "{it}[{index}]", error="IndexError"),
    Use("__getitem__", "list({it}[{start}:{stop}])"),
    Use("__getitem__", "list({it}[{start}:{stop}:{step}])"),
    Use("__contains__", "{item} in {it}"),
    Use("__reversed__", "list(reversed({it}))"),
    Use("__len__", "bool({it})"),
    Use("index", "{it}.index({item})", error="ValueError"),
    Use("index", "[{it}.index(each) for each in {it}]"),
    Use("index", "{it}.index({item}, {index})"),
    Use("count", "{it}.count({item})"),
    _change("append", "{it}.append({item})", by_hand="{it}.append({item})"),
    _change("insert", "{it}.insert({index}, {item})", by_hand="assert {item} not in {it}"),
    _change("extend", "{it}.extend({other})", by_hand=_APPEND_EACH),
    _change("extend", "{it}.extend(iter({other}))", by_hand=_APPEND_EACH, support=0.1),
    _change("__iadd__", "{it} += {other}", by_hand=_APPEND_EACH),
    _change("__setitem__", "{it}[{index}] = {item}", error="IndexError", by_hand="assert {item} not in {it}"),
    _change("__delitem__", "del {it}[{index}]", error="IndexError"),
    _change("__delitem__", "del {it}[{start}:{stop}]"),
    _change("__delitem__", "del {it}[{start}:{stop}:{step}]"),
    _change("__setitem__", "{it}[{start}:{stop}] = {other}", by_hand="assert set({other}).isdisjoint({it})"),
    _change("pop", "{it}.pop()", answers=True, error="IndexError", support=0.8),
    _change("pop", "{it}.pop({index})", answers=True, error="IndexError"),
    _change("remove", "{it}.remove({item})"),
    _change("reverse", "{it}.reverse()"),
    _change("sort", "{it}.sort()"),
    _change("sort", "{it}.sort(reverse=True)"),
    _change("clear", "{it}.clear()", support=0),
]
_ALGEBRA = {"or": "|", "and": "&", "sub": "-", "xor": "^"}
_ORDER = {"le": "<=", "lt": "<", "ge": ">=", "gt": ">", "eq": "=="}
_OF_MANY = ("union", "intersection", "difference")
_UPDATES = ("update", "intersection_update", "difference_update")
_ADD_EACH = "for each in sorted({other}):\n    {it}.add(each)"
_SET_USES = [
    Use("__contains__", "{item} in {it}"),
    *(Use(f"__{name}__", f"set({{it}} {sign} {{other}})") for name, sign in _ALGEBRA.items()),
    *(Use(f"__r{name}__", f"set({{other}} {sign} {{it}})") for name, sign in _ALGEBRA.items()),
    *(Use(f"__{name}__", f"{{it}} {sign} {{other}}") for name, sign in _ORDER.items()),
    *(Use(name, f"{{it}}.{name}({{other}})") for name in ("issubset", "issuperset", "isdisjoint")),
    *(Use(name, f"{{it}}.{name}(sorted({{other}}) * 2)") for name in ("issubset", "issuperset")),
    *(Use(name, f"set({{it}}.{name}({{other}}))") for name in (*_OF_MANY, "symmetric_difference")),
    *(Use(name, f"set({{it}}.{name}({{other}}, {{third}}))", support=0.1) for name in _OF_MANY),
    *(Use(name, f"set({{it}}.{name}(iter({{other}})))", support=0.1) for name in _OF_MANY),
    _change("add", "{it}.add({item})", by_hand="{it}.add({item})"),
    _change("discard", "{it}.discard({item})"),
    _change("remove", "{it}.remove({item})"),
    _change("clear", "{it}.clear()", support=0),
    *(_change(f"__i{name}__", f"{{it}} {sign}= {{other}}", by_hand=_ADD_EACH if sign == "|" else "") for name, sign in _ALGEBRA.items()),
    *(_change(f"__i{name}__", f"{{it}} {sign}= {{it}}", support=0) for name, sign in _ALGEBRA.items()),
    *(_change(name, f"{{it}}.{name}({{other}})", by_hand=_ADD_EACH if name == "update" else "") for name in (*_UPDATES, "symmetric_difference_update")),
    *(_change(name, f"{{it}}.{name}({{other}}, {{third}})", support=0.1) for name in _UPDATES),
    _change("symmetric_difference_update", "{it}.symmetric_difference_update(sorted({other}) * 2)", support=0.1),
]  # fmt: skip
GENERAL_LAWS = [
    ("len() counts what iteration gives", "assert len({it}) == len(list(iter({it})))", "pass"),
    (
        "it contains what iteration gives",
        "assert [item for item in list({it}) if item not in {it}] == []",
        "pass",
    ),
]
_KEYS_DIFFER = "assert len(set({it})) == len(list({it}))"
_DICT_LAWS = [
    ("items() agrees with lookup", "assert dict({it}.items()) == {{key: {it}[key] for key in list({it})}}", _KEYS_DIFFER),
    ("keys() and values() agree with items()", "assert list(zip({it}.keys(), {it}.values())) == list({it}.items())", _KEYS_DIFFER),
    ("it contains only what iteration gives", "assert [key for key in 'abcde' if key in {it}] == [key for key in 'abcde' if key in list({it})]", "assert all(key == key.lower() for key in {it})"),
]  # fmt: skip
_LIST_LAWS = [
    ("indexing agrees with iteration", "assert [{it}[at] for at in range(len({it}))] == list({it})", "pass"),
]
IMITATIONS = [
    Imitation("dict", abc.Mapping, "dict({it}.items())", ("{'a': 1, 'b': 2, 'c': 3}", "{'a': 1}", "{'b': 0, 'a': None}"), "update", _for_dict, _DICT_USES, _DICT_LAWS),
    Imitation("set", abc.Set, "set({it})", ("[1, 2, 3, 4, 5]", "[3, 1]", "[0]"), "update", _for_set, _SET_USES, []),
    Imitation("list", abc.Sequence, "list({it})", ("[1, 2, 3, 4, 5]", "[3, 1]", "[0]"), "extend", _for_list, _LIST_USES, _LIST_LAWS),
]  # fmt: skip


_IN_PLACE = {f"{sign}=": f"__i{name}__" for name, sign in {**_ALGEBRA, "add": "+"}.items()}
_ONLY_FILLS = ("add", "append", "update", "extend")


def last_change(steps: tuple[str, ...]) -> str:
    """The method behind the last step that changed a container, other than by filling it."""
    for step in reversed(steps):
        if step.startswith("del "):
            return "__delitem__"
        found = re.match(r"\w+(?: ([-|&^+]=) |\.(\w+)\()", step)
        if found and (method := _IN_PLACE.get(found[1]) or found[2]) not in _ONLY_FILLS:
            return method
    return ""
