"""The forms that a secret takes on its way out, and an index that finds them all in one pass."""

import base64
import html
import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote, unquote_plus

# Hiding a shorter value would blank out ordinary words and numbers all over a report.
SHORTEST_SECRET = 6
_SHORTEST_ENCODED = 8
_SHORTEST_LINE = 16
_LONGEST_REMNANT = 240
_MOST_ALIKE = 20
_FEW = 200


class Span(NamedTuple):
    start: int
    end: int
    secret: str  # whole, even if the span holds only one end of it


def readings(written: str) -> set[str]:
    """What a value may stand for that was found escaped, in a URL, or as the login of Basic authentication."""
    values = {written, unquote(written), html.unescape(written)}
    if "%" in written:
        values.add(unquote_plus(written))
    plain = written.replace("\\'", "'")
    with suppress(ValueError):
        values.add(plain)
        while "\\" in plain:
            values.add(plain := json.loads(f'"{plain}"'))
            if len(values) > 9:
                break
    with suppress(ValueError):
        user, _, password = base64.b64decode(written, validate=True).decode().partition(":")
        if (user + password).isprintable():
            values.add(password)
    return values


def forms(secret: str) -> set[str]:
    data = secret.encode("utf-8", "backslashreplace")
    escaped = {secret, repr(data)[2:-1]}
    for _ in range(2):  # as in the repr of a JSON body
        escaped |= {form for text in escaped for form in _escapes(text)}
    return {
        *escaped,
        *(quote(data, safe) for safe in ("", "/", "!*'()", "!#$%&'()*+,/:;=?@[]")),
        quote_plus(data),
        json.dumps(secret)[1:-1].replace("/", "\\/"),
        html.escape(secret),
        html.escape(secret, quote=False),
        secret.replace("'", "'\"'\"'"),  # as shlex quotes it
        *(form for form in _in_base64(data) if len(form) >= _SHORTEST_ENCODED),
        *(line.strip() for line in secret.splitlines() if len(line.strip()) >= _SHORTEST_LINE),
    }


def _escapes(text: str) -> list[str]:
    between_single_quotes = repr(f'"{text}')[2:-1]
    as_json = [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    return [repr(text)[1:-1], between_single_quotes, *as_json]


def _in_base64(data: bytes) -> Iterator[str]:
    """The letters that the secret alone decides, for each place it can have in a group of three bytes."""
    for offset, skipped in enumerate((0, 2, 3)):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        yield encoded[skipped:]
        yield encoded[skipped : (offset + len(data)) * 4 // 3]


class Index:
    """Texts by their two ends, so that the time to search does not grow with their number.

    It only grows, so one thread can search while another adds.
    """

    def __init__(self) -> None:
        self._leads: dict[str, int] = {}
        self._lengths: dict[str, tuple[int, ...]] = {}
        self._by_head: dict[str, list[str]] = {}
        self._by_tail: dict[str, list[str]] = {}

    def add(self, secret: str, lead: str = "") -> None:
        """With a `lead`, the secret is found only after those words."""
        text = lead + secret
        if len(text) < SHORTEST_SECRET or text in self._leads:
            return
        head, tail = text[:SHORTEST_SECRET], text[-SHORTEST_SECRET:]
        self._leads[text] = len(lead)
        self._by_head.setdefault(head, [])
        self._by_tail.setdefault(tail, [])
        if not lead and not _is_word(secret):
            self._by_head[head].append(text)
            self._by_tail[tail].append(text)
        self._lengths[head] = tuple(sorted({*self._lengths.get(head, ()), len(text)}, reverse=True))

    def find(self, text: str) -> Iterator[Span]:
        for start in _places(text, self._lengths):
            if span := self._whole(text, start) or self._beginning(text, start):
                yield span
        if "..." in text:
            for start in _places(text, self._by_tail):
                if span := self._ending(text, start + SHORTEST_SECRET):
                    yield span

    def _whole(self, text: str, start: int) -> Span | None:
        for length in self._lengths[text[start : start + SHORTEST_SECRET]]:
            end = start + length
            if end > len(text) or text[end - SHORTEST_SECRET : end] not in self._by_tail:
                continue
            if (lead := self._leads.get(text[start:end])) is None:
                continue
            secret = text[start + lead : end]
            if not (lead or _is_word(secret)) or _stands_alone(text, start, end):
                return Span(start + lead, end, secret)
        return None

    def _beginning(self, text: str, start: int) -> Span | None:
        """What is left before the "..." with which pytest shortens a value."""
        end = text.find("...", start + SHORTEST_SECRET, start + _LONGEST_REMNANT)
        alike = self._by_head[text[start : start + SHORTEST_SECRET]][:_MOST_ALIKE] if end > 0 else []
        return next((Span(start, end, it) for it in alike if it.startswith(text[start:end])), None)

    def _ending(self, text: str, end: int) -> Span | None:
        dots = text.rfind("...", max(0, end - _LONGEST_REMNANT), end - SHORTEST_SECRET)
        alike = self._by_tail[text[end - SHORTEST_SECRET : end]][:_MOST_ALIKE] if dots >= 0 else []
        return next((Span(dots + 3, end, it) for it in alike if it.endswith(text[dots + 3 : end])), None)


def _places(text: str, ends: Collection[str]) -> Iterator[int]:
    """Where one of `ends` stands. Searching for each is far quicker than walking the text, while they are few."""
    if len(ends) > _FEW:
        yield from (start for start in range(len(text)) if text[start : start + SHORTEST_SECRET] in ends)
        return
    for end in tuple(ends):
        start = -1
        while (start := text.find(end, start + 1)) >= 0:
            yield start


def _is_word(secret: str) -> bool:
    """Such a password may also be part of a longer word or number, which is then not the password."""
    return len(secret) < _SHORTEST_LINE and (secret.isdigit() or (secret.isalpha() and secret[1:].islower()))


def _stands_alone(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 3) : start], text[end : end + 1]
    follows_an_escape = before[-2:-1] == "\\" or before[:1] == "%"
    begins = not _is_in_word(before[-1:]) or not _is_in_word(text[start]) or follows_an_escape
    return begins and not _is_in_word(after)


def _is_in_word(letter: str) -> bool:
    return letter.isascii() and (letter.isalnum() or letter == "_")
