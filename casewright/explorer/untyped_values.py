"""For a parameter whose annotation says too little: a value or a type, guessed from its name and its use."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import samples
from .calls import CALLABLE_NAME
from .operations import EMPTY, Parameter
from .standins.placeholders import OBJECT, TEXT, Placeholder
from .type_hints import is_vague, options
from .typed_values import ANY_TYPE, Context

if TYPE_CHECKING:
    from .arguments import Arguments

_BY_NAME: list[tuple[str, list[Any]]] = [
    (CALLABLE_NAME, [callable]),
    (r"path$|file(name)?$|folder|dir(ectory)?$", [samples.EXPRESSIONS["Path"]]),
    (r"^(n|i|j|num|x|y|a|b|year|month|ttl|id)$|_id$|size|count|index|len|limit|width|height|number|seconds|amount|price|qty|max|min|interval", [int, int, int, float]),
    (r"text|str|name|word|line|message|prefix|suffix|pattern|format|title|^s$", [str]),
    (r"^(key|k|tag)$", [str, str, str, int]),
    (r"^(is|has|use|allow)_|flag|strict|reverse", [bool]),
    (r"map|dict|config|options|params|data", [dict, dict, list]),
    (r"seq|list|iter|^args$|[^s]s$", [list, list, dict, str]),
]  # fmt: skip
_OF_PLAIN_VALUES = {*dir(str), *dir(list), *dir(set), *dir(int), *dir(bytes)}
_OF_DICTS = {*dir(dict), "[]"}
_NAMES_A_FILE = re.compile(r"(path|file|file_?name)s?$")
_NAMES_A_FOLDER = re.compile(r"(^|_)(folder|dir|directory|cwd)$")
_NAMES_A_CLASS = re.compile(r"(^|_)(cls|klass|class_?)$")
_TEMPORARY_FILES = ["str(tmp_path / 'data.txt')", "str(tmp_path / 'data.txt')", "str(tmp_path)"]


def value_by_use(arguments: Arguments, parameter: Parameter, context: Context, depth: int) -> str:
    """Empty if the parameter is to get an ordinary value of its type, or of a guessed one."""
    used = arguments.reader.members_used(parameter)
    if path := _temporary_path(arguments, parameter):
        return path
    if parameter.hint is str and used & {"split", "splitlines"} and arguments.chance(0.15):
        return arguments.placeholders.source(Placeholder(parameter.name, TEXT))
    if not is_vague(parameter.hint) or type(parameter.default) in (bool, int, float, str):
        return ""
    return _object(arguments, parameter, used, context, depth)


def _temporary_path(arguments: Arguments, parameter: Parameter) -> str:
    may_be_text = is_vague(parameter.hint) or parameter.hint is str
    is_path = Path in options(parameter.hint)
    if (may_be_text or is_path) and _NAMES_A_FOLDER.search(parameter.name) and arguments.chance(0.7):
        return "tmp_path" if is_path else "str(tmp_path)"
    if may_be_text and _NAMES_A_FILE.search(parameter.name.lower()) and arguments.chance(0.4):
        return arguments.random.choice(_TEMPORARY_FILES)
    return ""


def _object(arguments: Arguments, parameter: Parameter, used: set[str], context: Context, depth: int) -> str:
    """`used` has the members that the code asks of it."""
    name, chance, choice = parameter.name, arguments.chance, arguments.random.choice
    frames, of_type, placeholders = arguments.frames, arguments.typed.of_type, arguments.placeholders
    if _NAMES_A_CLASS.search(name) and chance(0.7):
        return arguments.objects.some_class()
    if used & {"execute", "cursor"} and (connection := arguments.databases.connection(name)):
        return placeholders.source(connection)
    if (kind := frames.kind_named(name)) and chance(0.9):
        return of_type(kind, name, context, depth)
    if frames.kinds and parameter.default is EMPTY and chance(0.15):
        return of_type(choice(frames.kinds), name, context, depth)
    is_object = bool(used - _OF_PLAIN_VALUES)
    if is_object and (kinds := arguments.objects.resembling(name, frozenset(used))) and chance(0.5):
        return of_type(choice(kinds), name, context, depth)
    if used - _OF_PLAIN_VALUES - _OF_DICTS and not (arguments.reader.usage(parameter)[0] or frames.kinds):
        return placeholders.source(Placeholder(name, OBJECT))  # no plain value would do
    is_probed = chance(0.85 if context.is_probing or is_object else 0.12)
    return placeholders.source(Placeholder(name)) if is_probed else ""


def guessed_type(arguments: Arguments, parameter: Parameter, types: list[Any], context: Context) -> Any:
    """A hint for `of_type`. `types` are those that the code's use of the parameter suggests."""
    default, choice = parameter.default, arguments.random.choice
    if "clock" in arguments.subject.values and parameter.name in ("timer", "clock", "time_func", "now_func"):
        return ["clock.time"]
    if context.variables and arguments.chance(0.5 if parameter.name in ("other", "o", "rhs") else 0.08):
        return type(context.variables.get(context.receiver, choice([*context.variables.values()])))
    known = list(types)
    if default is not EMPTY and default is not None and type(default) is not object:
        known.append(callable if callable(default) else type(default))
    named = next((kinds for pattern, kinds in _BY_NAME if re.search(pattern, parameter.name.lower())), [])
    for kinds in (known, named):
        if kinds and arguments.chance(0.85):
            return choice(kinds)
    return choice(ANY_TYPE)
