"""Just enough JavaScript to find the statements of a Postman script. Nothing is run."""

import json
import re
from collections.abc import Iterator
from typing import Any

MAX_STATEMENT = 2_000
_LEXEME = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)
    |(?<=[=(,!])[ ]?/(?![/*])(?:[^/\\\n]|\\.)++/""",
    re.VERBOSE | re.DOTALL,
)
STRING = r"§\d+§"
_OPENS_BLOCK = re.compile(r"(\)|=>|\belse|\btry|\bfinally|\bdo)$")
_UNFINISHED = re.compile(r"^(else|(else )?(if|for|while) ?\(.*\))$|[=&|+,.?:]$")
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_BRACES = {"{": 1, "}": -1}
_CONTINUES = re.compile(r"\s*[.{&|?:]")


class Script:
    """Strings are swapped for §n§, so that patterns need not mind what is in them."""

    def __init__(self, source: str) -> None:
        self.strings: list[str] = []
        self.code = _LEXEME.sub(self._mask, source)

    def _mask(self, match: re.Match[str]) -> str:
        text = match["string"]
        if not text or (text[0] == "`" and "${" in text):
            return " " if match["comment"] else " UNKNOWN"
        return self.mask(re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescape, text[1:-1], flags=re.DOTALL))

    def mask(self, text: str) -> str:
        self.strings.append(text)
        return f"§{len(self.strings) - 1}§"

    def literal(self, code: str) -> Any:
        """Raises ValueError for anything but a constant."""
        code = re.sub(r"([{,]\s*)([A-Za-z_]\w*)\s*:", r'\1"\2":', code)
        return json.loads(re.sub(STRING, lambda match: json.dumps(self.string(match[0])), code))

    def string(self, mask: str) -> str:
        return self.strings[int(mask.strip("§"))]

    def statements(self) -> Iterator[tuple[str, str]]:
        """Each with what ends it: ";", or "{" after the head of a block, or "}"."""
        text, brackets, braces = "", 0, 0
        for match in re.finditer(r"[^;\n{}()\[\]]+|.", self.code, re.DOTALL):
            token, sofar = match[0], text.strip()
            complete = token == "\n" and brackets <= 0 and not braces and not _UNFINISHED.search(sofar)
            if (
                (token == "{" and not braces and _OPENS_BLOCK.search(sofar))
                or (token == "}" and not braces)
                or (token == ";" and brackets <= 0)
                or (complete and not _CONTINUES.match(self.code, match.end()))
            ):
                yield _tidy(sofar), token.replace("\n", ";")
                text, brackets, braces = "", 0, 0
            else:
                text = text + token if len(text) < MAX_STATEMENT else "UNKNOWN "
                brackets += _BRACKETS.get(token, 0)
                braces += _BRACES.get(token, 0)
        yield _tidy(text), ";"


def _tidy(code: str) -> str:
    """A space is left only between two words."""
    return re.sub(r"(?<!\w) | (?!\w)", "", " ".join(code.split())).replace("?.", ".")


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) == 5 else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)
