"""Splitting pasted commands into words, as bash or cmd would. Nothing is run or expanded."""

import re
from collections.abc import Iterator

_START = re.compile(r"(?:^|(?<=[;&]))[ \t]*(?:[$>] +)?curl(?:\.exe)?(?=\s)", re.MULTILINE)
_BASH = re.compile(
    r"""(?P<gap>[ \t]+|\\[ \t]*\n)|(?P<end>[\n;|]|&&|&(?=\s|$)|(?<=\s)\#|(?<=\s)\d?>|\Z)
    |\$'(?P<ansi>(?:[^'\\]|\\.)*+)'|'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*+)"
    |\\(?P<escaped>.)|(?P<bare>(?!\$')[^'"])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|.)", re.DOTALL)
_LETTERS = dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_CMD_SIGN = re.compile(r"""[^\n']*?(\^"|\^[ \t]*\n)""")
_CMD = re.compile(r'(?:\^[ \t]*\n\n?|\^.|"[^"\n]*"|[^\n&|])*+')
_CMD_ESCAPE = re.compile(r'"[^"\n]*"|\^[ \t]*\n(\n?)|\^(.)')


def curl_commands(text: str) -> Iterator[tuple[int, list[str] | None]]:
    """The line of each command, and its arguments: None if a quote is left open."""
    text = re.sub(r"\r\n?", "\n", text)
    position, line, counted = 0, 1, 0
    while start := _START.search(text, position):
        line, counted = line + text.count("\n", counted, start.end()), start.end()
        line_start = text.rfind("\n", 0, start.end()) + 1
        if text[line_start : line_start + 80].lstrip().startswith("#"):
            position = start.end()
            continue
        words, position = (_cmd if _CMD_SIGN.match(text, start.end()) else _bash)(text, start.end())
        yield line, words


def _bash(text: str, start: int) -> tuple[list[str] | None, int]:
    words: list[list[str]] = [[]]
    position = start
    while match := _BASH.match(text, position):
        kind, position = match.lastgroup or "", match.end()
        piece = match[kind]
        if kind == "end":
            return ["".join(word) for word in words if word], position
        if kind == "gap":
            words.append([])
        elif kind == "ansi":
            words[-1].append(_ansi(piece))
        elif kind == "double":
            words[-1].append(re.sub(r'\\(?:\n|([$`"\\]))', r"\1", piece))
        elif "\ncurl " in piece and piece.endswith("curl "):
            break  # a quote that was left open, closed by the next command's
        else:
            words[-1].append(piece)
    return None, start


def _ansi(quoted: str) -> str:
    """The text of $'...'. A byte that is no part of a UTF-8 character is left as a surrogate."""
    # Firefox escapes a character outside the basic plane as two surrogates.
    halves = _ESCAPE.sub(_unescape, quoted).encode("utf-16", "surrogatepass")
    text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", halves.decode("utf-16", "surrogatepass"))
    return text.encode(errors="surrogateescape").decode(errors="surrogateescape")


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "uU" and len(code) > 1:
        return chr(min(int(code[1:], 16), 0x10FFFF))
    if code[0] in "01234567" or (code[0] == "x" and len(code) > 1):
        byte = int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256
        return bytes([byte]).decode("ascii", "surrogateescape")
    return _LETTERS.get(code, match[0])


def _cmd(text: str, start: int) -> tuple[list[str] | None, int]:
    """cmd takes out the carets, and then the program splits what is left."""
    command = _CMD.match(text, start)
    assert command  # it matches the empty string
    line = _CMD_ESCAPE.sub(lambda m: m[0] if m[0][0] == '"' else m[1] or m[2] or "", command[0])
    words: list[list[str]] = [[]]
    quoted = False
    for token in re.findall(r'\\*"|\\+|\s+|[^\\"\s]+', line):
        if token.endswith('"'):
            pairs, escaped = divmod(len(token) - 1, 2)
            words[-1].append("\\" * pairs + ('"' if escaped else ""))
            quoted ^= not escaped
        elif token.isspace() and not quoted:
            words.append([])
        else:  # browsers double every backslash, not only those before a quote
            words[-1].append(token.replace("\\\\", "\\") if '^"' in command[0] else token)
    return None if quoted else ["".join(word) for word in words if word], command.end()
