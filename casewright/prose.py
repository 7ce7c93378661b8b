"""A sentence with its quoted text and JSON set aside, so that patterns see only the wording."""

import ast
import json
import re
from contextlib import suppress
from itertools import accumulate
from typing import Any

LITERAL = "[\ue000-\uf8ff]"  # each stands for one thing that was set aside
MAX_CHARACTERS = 100_000
MAX_DEPTH = 100
_FIRST, _MOST = 0xE000, 6_000
_OTHER_QUOTES = re.compile(
    r"(?<![A-Za-z])'([^'\n]*)'(?![A-Za-z])|‘([^‘’\n]*)’|「([^「」\n]*)」|『([^『』\n]*)』"
)
_PLACEHOLDER = re.compile(r"\{+\s*[\w.$-]*\s*\}+")
_FENCED = re.compile(r"(?ms)^[ \t]*(```|~~~)[^`\n]*\n.*?^[ \t]*\1")
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*"|`[^`\n]*`|“[^“”\n]*”')
_CODE = re.compile(r"```\w*\n(.*?)```|`([^`\n]*)`", re.S)


class NotUnderstood(Exception):
    """Wording from which no request or check can be made with confidence."""


def masked(text: str) -> str:
    """The text at its own length, with what is quoted, fenced or in braces blanked out."""
    for pattern in (_FENCED, _QUOTED):
        text = pattern.sub(lambda found: "\0" * len(found[0]), text)
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    for found in re.finditer(r"[{}\[\]]", text):
        if found[0] in "{[":
            opened.append(found.start())
        elif opened:  # A bracket that is never closed hides nothing.
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, found.end()))
    pieces, at = [], 0
    for start, end in spans:
        pieces += [text[at:start], "\0" * (end - start)]
        at = end
    return "".join(pieces) + text[at:]


class Prose:
    def __init__(self, text: str, *, verbatim: bool = False) -> None:
        """With `verbatim`, all that is in quotes or code marks is text, with its backslashes as typed."""
        if len(text) > MAX_CHARACTERS:
            raise NotUnderstood(f"a text of over {MAX_CHARACTERS:,} characters")
        self._typed: list[str] = []
        self._values: list[Any] = []
        text = re.sub(LITERAL, " ", text)
        text = _CODE.sub(
            lambda it: self._aside(it[0], it[1] or it[2] or "") if verbatim else _without_ticks(it), text
        )
        pieces, position = [], 0
        for run in re.finditer("\0+", masked(text)):
            typed = text[run.start() : run.end()]
            subscript = typed[0] == "[" and re.fullmatch(r"\w", text[run.start() - 1 : run.start()], re.A)
            in_path = text[run.start() - 1 : run.start()] == "/"
            if not (subscript or (_PLACEHOLDER.fullmatch(typed) and (typed != "{}" or in_path))):
                pieces += [
                    text[position : run.start()],
                    self._aside(
                        typed, self.restore(typed[1:-1]) if verbatim and typed[0] in '"“' else _value(typed)
                    ),
                ]
                position = run.end()
        self.text = _OTHER_QUOTES.sub(
            lambda found: self._aside(found[0], self.restore(found[0][1:-1])),
            "".join(pieces) + text[position:],
        )

    def _aside(self, typed: str, value: Any) -> str:
        if len(self._values) >= _MOST:
            raise NotUnderstood(f"over {_MOST:,} quoted values")
        self._typed.append(self.restore(typed))
        self._values.append(value)
        return chr(_FIRST + len(self._values) - 1)

    @property
    def quoted(self) -> list[Any]:
        return list(self._values)

    def restore(self, piece: str) -> str:
        return re.sub(LITERAL, lambda found: self._typed[ord(found[0]) - _FIRST], piece)

    def is_literal(self, piece: str) -> bool:
        return bool(re.fullmatch(LITERAL, piece))

    def string(self, piece: str) -> str:
        """The piece as text, without its quotes."""
        value = self.value(piece)
        return value if isinstance(value, str) else self.restore(piece)

    def value(self, piece: str) -> Any:
        """What a piece stands for: quoted text is text, and a bare 3 or true is what JSON makes of it."""
        if self.is_literal(piece):
            return self._values[ord(piece) - _FIRST]
        if re.fullmatch(r"true|false|null|-?(0|[1-9]\d{0,17})(\.\d+)?", piece, re.I | re.A):
            return json.loads(piece.lower())
        return self.restore(piece)


def _without_ticks(found: re.Match[str]) -> str:
    """Code marks around a request, a name or JSON are only layout. Around a phrase they are quotes."""
    code = (found[1] or found[2] or "").strip()
    layout = found[1] or re.fullmatch(
        r"""[\w./?=&{}<>$:%@\[\]-]+|[A-Z]+ \S+|[\w-]+: .*|["'{\[].*""", code, re.S
    )
    return code if layout else f"“{code}”"


def _value(typed: str) -> Any:
    if typed[0] in "“`":
        return typed[1:-1]
    brackets = re.findall(r"[{}\[\]]", _QUOTED.sub("", typed))
    if max(accumulate(1 if bracket in "{[" else -1 for bracket in brackets), default=0) > MAX_DEPTH:
        raise NotUnderstood(f"JSON that is nested over {MAX_DEPTH} levels deep")
    # People leave placeholders unquoted, and type JSON with Python's or Chinese punctuation.
    quoted = re.sub(r"(?<=[:\[,])\s*(\{\{[\w.$ -]+\}\}|\$\{\w+\}|<\w+>)(?=\s*[,\]}])", r'"\1"', typed)
    for variant in (typed, quoted, quoted.translate(str.maketrans("“”，：", '"",:'))):
        with suppress(ValueError, RecursionError):
            return json.loads(variant)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(quoted))) if typed[0] != '"' else typed[1:-1]
    return typed
