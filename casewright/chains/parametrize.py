"""The tests of a case's data rows as one parametrized test, where they differ only in their values."""

import io
import re
import tokenize
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from casewright.naming import Names, identifier

_NAME_BEFORE = re.compile(r"""["']?(\w+)["']?(?:\)|, exact=True\)\.fill\()? ?(?::|==?|\() ?$""")


class Parametrized(NamedTuple):
    decorator: str
    parameters: list[str]
    body: list[str]


def parametrized(bodies: Sequence[Sequence[str]], taken: Iterable[str] = ()) -> Parametrized | None:
    """None if the rows take different code. `taken` are names that a parameter must not hide."""
    texts = ["\n".join(body) + "\n" for body in bodies]
    streams = [list(tokenize.generate_tokens(io.StringIO(text).readline)) for text in texts]
    if len({len(it) for it in streams}) > 1:
        return None
    names = Names("request", *taken, *(it.string for it in streams[0] if it.type == tokenize.NAME))
    columns: dict[tuple[str, ...], str] = {}
    lines = io.StringIO(texts[0]).readlines()
    edits = []
    for tokens in zip(*streams, strict=True):
        first, spelt = tokens[0], tuple(it.string for it in tokens)
        if len(set(spelt)) == 1:
            continue
        if all(it.type == tokenize.COMMENT for it in tokens):
            words = zip(*(it.split() for it in spelt), strict=False)
            shared = [it[0] for it in takewhile(lambda it: len(set(it)) == 1, words)]
            edits.append((first, " ".join([*shared, "..."])))
        elif all(map(_is_literal, tokens)):
            if spelt not in columns:
                columns[spelt] = names.claim(_name(first))
            edits.append((first, columns[spelt]))
        else:
            return None
    if not columns:
        return None
    for token, text in reversed(edits):
        line = lines[token.start[0] - 1]
        lines[token.start[0] - 1] = line[: token.start[1]] + text + line[token.end[1] :]
    rows = [
        f"pytest.param({', '.join(values)}, id='row{number}')"
        for number, values in enumerate(zip(*columns, strict=True), 1)
    ]
    decorator = f"@pytest.mark.parametrize({', '.join(columns.values())!r}, [{', '.join(rows)}])"
    return Parametrized(decorator, list(columns.values()), ["".join(lines).rstrip("\n")])


def _is_literal(token: tokenize.TokenInfo) -> bool:
    if token.type == tokenize.STRING:
        return token.string[0] in "'\"" and token.start[0] == token.end[0]
    return token.type == tokenize.NUMBER or token.string in ("True", "False")


def _name(token: tokenize.TokenInfo) -> str:
    before = token.line[: token.start[1]]
    if token.string[1:2] == "/":
        return "path"
    if before.endswith("environ["):
        return "variable"
    found = _NAME_BEFORE.search(before)
    if found and found[1] == "status_code":
        return "status"
    is_call = before.endswith("(") and not before.endswith(".fill(")
    return f"{identifier(found[1])}_value" if found and not is_call else "value"
