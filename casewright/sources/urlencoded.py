"""Reading a query or a form so that it can be sent again with the same bytes."""

import codecs
from contextlib import suppress
from email.message import Message
from itertools import groupby
from urllib.parse import unquote_to_bytes

from casewright.sources.kinds import Layout

Pairs = list[tuple[str, str]]


def declared_charset(content_type: str) -> str:
    header = Message()
    header["content-type"] = content_type
    with suppress(LookupError, ValueError):
        name = codecs.lookup(header.get_content_charset("utf-8")).name
        if "a=&".encode(name) == b"a=&":
            return "gbk" if name == "gb2312" else name  # as browsers take it
    return "utf-8"


def to_bytes(text: str, charset: str = "utf-8") -> bytes:
    """A byte that is no character stands in `text` as a surrogate."""
    try:
        return text.encode(charset, "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def charset_of(pieces: list[bytes], declared: str = "utf-8") -> str:
    """One that gives these bytes back. A wrong guess only makes them harder to read."""
    for charset in (declared, "utf-8", "gbk"):
        with suppress(UnicodeError):
            if all(piece.decode(charset).encode(charset) == piece for piece in pieces):
                return charset
    return "latin-1"


def parse(text: str, declared: str = "utf-8") -> tuple[Pairs, Layout]:
    fields = [field.partition(b"=") for field in to_bytes(text, declared).split(b"&") if field]
    raw = [[unquote_to_bytes(part.replace(b"+", b" ")) for part in field] for field in fields]
    charset = charset_of([part for field in raw for part in field], declared)
    pairs = [(name.decode(charset), value.decode(charset)) for name, _, value in raw]
    bare = tuple(name.decode(charset) for name, equals, _ in raw if not equals)
    return pairs, Layout(charset, order_of([name for name, _ in pairs]), bare)


def order_of(names: list[str]) -> tuple[str, ...]:
    """Nothing, unless putting the values of each name together would move one."""
    return tuple(names) if len(list(groupby(names))) > len(set(names)) else ()
