"""JSON and YAML documents, parsed within limits."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import yaml

from casewright.errors import InputError
from casewright.text import MEGABYTE

MAX_FILE_BYTES = 256 * MEGABYTE
MAX_SPEC_BYTES = 32 * MEGABYTE  # also of any YAML, and of anything fetched
MAX_DEPTH = 100
MAX_YAML_VALUES = 2_000_000  # with aliases written out

if TYPE_CHECKING:
    _SafeLoader = yaml.SafeLoader
else:
    _SafeLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):
    """Gives JSON values only. In YAML 1.1, 2024-01-02 is a date, NO is false and 12:30 is 750."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        return {self.construct_scalar(key): self.construct_object(value, deep) for key, value in node.value}


for _tag, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)|0x[0-9a-fA-F]+",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?|[0-9]+[eE][-+]?[0-9]{1,2})",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)
for _tag in ("timestamp", "binary", "set"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.yaml_constructors["tag:yaml.org,2002:str"])


class _Float(float):
    text: str


class _Int(int):
    text: str


def _number(loader: _Loader, node: yaml.ScalarNode) -> float:
    """One that is not written as Python would write it keeps its text, in case it is meant as a string."""
    is_whole = node.tag.endswith("int")
    number: float = loader.construct_yaml_int(node) if is_whole else loader.construct_yaml_float(node)
    if repr(number) == node.value:
        return number
    spelt = _Int(number) if is_whole else _Float(number)
    spelt.text = node.value
    return spelt


for _tag in ("int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _number)


def as_written(scalar: Any) -> str:
    """Such as "1.10" or "+8613800138000", for a number that a schema declares to be a string."""
    return scalar.text if isinstance(scalar, _Float | _Int) else json.dumps(scalar)


def plain(value: Any) -> Any:
    """A number without the text that it was written as."""
    if isinstance(value, _Float):
        return float(value)
    return int(value) if isinstance(value, _Int) else value


def parse(text: str, name: object) -> Any:
    is_json = looks_like_json(text) or str(name).lower().endswith((".json", ".har"))
    return parse_json(text, name) if is_json else parse_yaml(text, name)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r"\s*[{\[]", text))


def parse_json(text: str, name: object) -> Any:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.", "Correct it, or export it again.") from None


def parse_yaml(text: str, name: object) -> Any:
    if len(text) > MAX_SPEC_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_SPEC_BYTES // MEGABYTE} MB.", "Split it up.")
    try:
        _check_expansion(text, name)
        return yaml.load(text, _Loader)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, KeyError, TypeError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{name} is not valid YAML: {problem}.", "Correct it first.") from None


def _check_expansion(text: str, name: object) -> None:
    """Works on events, because building a deeply nested document overflows libyaml's stack."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MAX_YAML_VALUES  # an alias inside its own anchor has no end
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if len(opened) > MAX_DEPTH:
            raise _too_deep(name)
        if total > MAX_YAML_VALUES:
            raise InputError(
                f"{name} expands to over {MAX_YAML_VALUES:,} values.", "Use $ref in place of YAML aliases."
            )


def _too_deep(name: object) -> InputError:
    return InputError(f"{name} is nested over {MAX_DEPTH} levels deep.", "Flatten it.")


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        children = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        if not (level := [child for group in children for child in group]):
            return False
    return True


@contextmanager
def skipping(where: str, warnings: list[str]) -> Iterator[None]:
    """An entry can have the wrong shape at any point, and that must cost only the entry."""
    try:
        yield
    except KeyError as error:
        warnings.append(f"{where} was skipped: it has no {error}.")
    except ValueError as error:
        warnings.append(f"{where} was skipped: {str(error).rstrip('.')}.")
    except (TypeError, AttributeError, LookupError, ArithmeticError, RecursionError):
        warnings.append(f"{where} was skipped: a part of it does not have the form that the format requires.")
