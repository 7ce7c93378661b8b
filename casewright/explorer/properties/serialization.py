"""The ways in which an object is written out and read back."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .claims import HOLDS
from .corpus import Corpus
from .functions import reads, undoes
from .guessed_inputs import package_functions

_FROM_TEXT = re.compile(r"parse|from_?(str|string|text)|loads")
_TO_TEXT = re.compile(r"(as|to)_?(text|str|string|json)|dumps|seriali[sz]e")


@dataclass(frozen=True)
class Form:
    method: str
    writer: str  # with {} for the object
    reader: str  # with {} for what was written


def forms_of(corpus: Corpus, kind: type) -> Iterator[Form]:
    title = corpus.subject.name_of(kind)
    members = {name: inspect.getattr_static(kind, name, None) for name in dir(kind)}
    makers = [name for name, it in members.items() if isinstance(it, (classmethod, staticmethod))]
    for method, function in members.items():
        if not (inspect.isfunction(function) and corpus.subject.owns(function)):
            continue
        if method == "__repr__":
            yield Form(method, "repr({})", "eval({})")
        is_text = method == "__str__" or bool(_TO_TEXT.fullmatch(method))
        writer = "str({})" if method == "__str__" else f"{{}}.{method}()"
        spelt = re.sub(r"^(as|to)_?", "to_", method)
        readers = [
            f"{title}.{name}"
            for name in makers
            if (is_text and _FROM_TEXT.fullmatch(name))
            or (
                method[0] != "_" and (undoes(re.sub(r"^from_?", "from_", name), spelt) or reads(name, method))
            )
            or name == f"from{method}"
        ]
        if is_text and not readers:
            readers = _found_by_trying(corpus, kind, writer) or [str(title)]
        yield from (Form(method, writer, f"{reader}({{}})") for reader in readers)


def _found_by_trying(corpus: Corpus, kind: type, writer: str) -> list[str]:
    """A function of the package that gives each of the plainest objects back from its text."""
    plainest = [history.called("it") for history in corpus.histories.get(kind, [])[:2]]

    def gives_back(reader: str, steps: tuple[str, ...]) -> bool:
        lines = [
            *steps,
            f"twin = {reader}({writer.format('it')})",
            "assert type(twin) is type(it) and twin == it",
        ]
        return corpus.prover.run(lines).verdict == HOLDS

    readers = [str(corpus.subject.name_of(kind)), *package_functions(corpus)] if plainest else []
    return next(([it] for it in readers if all(gives_back(it, steps) for steps in plainest)), [])
