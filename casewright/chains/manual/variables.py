"""The variables of the environment that a file reads, when its tests come from more than one run."""

import ast
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from casewright.chains.formatting import REQUIRED_NAMES, formatted
from casewright.chains.merging import Merge, Part, needed_by
from casewright.options import GenerateOptions

_ADDRESSES = ("BASE_URL", "APPIUM_URL", "REQUESTS_CA_BUNDLE")
_LISTED = re.compile(r"(?<=^Set these variables before running: ).*(?=\.$)", re.M)


def secrets_in(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _ADDRESSES}


def from_the_cases(env: Mapping[str, str], options: GenerateOptions) -> dict[str, str]:
    """Those whose values no option gives, so that a later run must find them in the cases again."""
    texts = [*_texts(options.model_dump()), *os.environ.values()]
    given = {it for text in texts for it in (text, *re.split(r"[ :=]", text, maxsplit=1))}
    return {name: value for name, value in secrets_in(env).items() if value not in given}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    else:
        yield str(value)


def used_by(tests: Iterable[Part], parts: Sequence[Part]) -> set[str]:
    """It has other names too."""
    running = [it for it in tests if "mark.skip(" not in it.decorators]
    return needed_by([*running, *(it for it in parts if it.is_implicit)], parts)


def without_clashes(
    source: str, env: Mapping[str, str], taken: Mapping[str, str | None]
) -> tuple[str, dict[str, str]]:
    """New code and its variables, under names that do not stand for another value in the tests that stay."""
    renamed = {}
    for name, value in env.items():
        new = name
        if taken.get(name, value) != value:
            alike = [other for other, it in taken.items() if it == value and other not in env]
            numbered = (f"{name}_{n}" for n in range(2, len(taken) + 2 * len(env) + 3))
            new = next(
                it
                for it in (*alike, *numbered)
                if it not in renamed and (it in alike or it not in {*taken, *env})
            )
            read = r"""(environ\[\s*|environ\.get\(\s*|for name in \[[^\]]*?)(["'])"""
            source = re.sub(rf"{read}{re.escape(name)}\2", rf"\1\2{new}\2", source)
        renamed[new] = value
    return source, renamed


def required_in(parts: Iterable[Part]) -> list[str]:
    lists = (found[2] for part in parts for found in REQUIRED_NAMES.finditer(part.text))
    return [name for it in lists for name in re.findall(r"\w+", it)]


def require(merge: Merge, names: Collection[str]) -> None:
    """Name them in the file's docstring, and where its first fixture demands them."""
    for part in list(merge.parts):
        if (listed := required_in([part])) and listed != list(names):
            text = REQUIRED_NAMES.sub(lambda found: f"{found[1]}{list(names)!r}", part.text)
            text = text if merge.is_edited(part) else "\n\n" + formatted(text)
            merge.rewrite(part, Part(text))
    if isinstance((first := merge.parts[0]).node, ast.Expr):
        merge.parts[0] = Part(_LISTED.sub(", ".join(names), first.text))
