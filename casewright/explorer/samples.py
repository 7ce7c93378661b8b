"""Sample arguments by type and by name (texts, numbers, dates, paths), and small changes to strings and numbers."""

from __future__ import annotations

import re
from collections.abc import Callable
from random import Random
from typing import Any

WORDS = ["apple", "pear", "a", "b", "c", "hello", "Hello World", "the quick brown fox", "name", "x"]
FORMATS = [
    *("", " ", "0", "1", "42", "-7", "3.14", "1,000", "1e3", "abc123", "ABC", "snake_case_name", "CamelCaseName"),
    *("kebab-case-name", "  padded  ", "two  spaces", "line one\nline two", "Title\n\n    indented: text\n    more"),
    *("Summary.\n\nname:\n    key: value\n    other: more text", "name (kind)", "[section]\nkey = value", "- one\n- two"),
    *("café crème", "你好", "naïve ☺", "e\u0301", "a,b,c", "key=value", "key: value", "it's", "racecar", "true"),
    *("user@example.com", "https://example.com/path?q=1", "192.168.1.1", "2001:db8:0:0:0:0:0:1", "1.2.3", "1.2.3-rc.1+build.5"),
    *("2024-02-29", "2024-03-15T10:30:00", "10:30", "10:30:15", '{"a": 1}', "[1, 2]", "<b>bold</b>", "a &amp; b", "dir/file.txt"),
    *("123e4567-e89b-42d3-a456-426614174000", "9780306406157", "0306406152", "4111111111111111", "#ff8800", "%Y-%m-%d", "%.2f"),
]  # fmt: skip
BY_NAME = {
    "mail": ["user@example.com"],
    "url|uri|link": ["https://example.com/path?q=1"],
    "date|day": ["2024-02-29"],
    "time|at": ["10:30", "10:30:15", ":30"],
    "sep|separator|delimiter": ["-", ",", "_", " ", "--"],
    "tz|timezone": ["UTC", "Europe/Berlin"],
    "encoding": ["utf-8"],
    "version": ["1.2.3"],
}
INTEGERS = [0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 10, 12, 60, 100, 1000, 12345, 1_500_000, -1, -5]
FLOATS = [0.0, 0.5, 1.0, 1.5, 2.5, 0.25, 9.99, 100.0, 1234.5, 0.001, -1.5]
CALLABLES = [
    "lambda x: x",
    "lambda *args, **kwargs: 1",
    "lambda *args: len(args)",
    "len",
    "str",
    "lambda x: x * 2",
]
CALLABLES += [
    "lambda key, value, now: now + 5",
    "lambda *args: None",
    "lambda *args: -1",
    "lambda a, b: a + b",
]
EXPRESSIONS = {
    "datetime": ["dt.datetime(2024, 3, 15, 10, 30)", "dt.datetime(2030, 1, 15, 12, 0)", "dt.datetime(2035, 12, 31, 23, 59, 59)",
                 "dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)"],
    "date": ["dt.date(2024, 2, 29)", "dt.date(2030, 1, 15)", "dt.date(1990, 6, 1)"],
    "time": ["dt.time(10, 30)", "dt.time(23, 59, 59)"],
    "timedelta": ["dt.timedelta(days=2)", "dt.timedelta(hours=1, minutes=30)", "dt.timedelta(seconds=-5)", "dt.timedelta(0)"],
    "tzinfo": ["dt.timezone.utc", "dt.timezone(dt.timedelta(hours=8))"],
    "Decimal": ["Decimal('19.99')", "Decimal('0')", "Decimal('100')", "Decimal('-1.5')"],
    "Fraction": ["Fraction(1, 3)"],
    "UUID": ["UUID(int=1)"],
    "complex": ["complex(1, 2)"],
    "slice": ["slice(1, 3)", "slice(None, 2)", "slice(0, None)"],
    "Element": ["ElementTree.fromstring('<div><p class=\"a\">Hello <b>World</b></p>tail</div>')", "ElementTree.fromstring('<p>hello</p>')"],
    "Match": ["re.match('(.)(.*)', 'hello')"],
    "Pattern": ["re.compile('[a-z]+')"],
    "range": ["range(3)"],
    "type": ["int", "str", "ValueError"],
    "Exception": ["ValueError('bad')"],
    **{name: ["io.StringIO('line one\\nline two\\n')", "io.StringIO()"] for name in ("IO", "TextIO", "StringIO")},
    **{name: ["io.BytesIO(b'data')"] for name in ("BinaryIO", "BytesIO")},
    **{name: ["tmp_path / 'data.txt'", "tmp_path"] for name in ("Path", "PathLike", "PurePath")},
}  # fmt: skip
_GLUE = ["", "", " ", " ", "\n", "\n    ", "\n\n", "-", "_", ".", ",", ":", ": ", "/"]
_LONGEST = 400


def changed_number(number: Any, random: Random, constants: list[Any]) -> Any:
    anchor = random.choice(constants or [10])
    options = [
        number + 1,
        number - 1,
        number + 1,
        number - 1,
        -number,
        number * 2,
        number * 10,
        number // 2,
        0,
    ]
    options += [
        number + anchor,
        anchor,
        anchor - 1,
        anchor + 1,
        number * 1000,
        random.randint(0, 130),
        10 ** random.randint(1, 35),
    ]
    if isinstance(number, float):
        options += [number / 10, number + 0.5, number - 0.01, number / 1000]
    changed = random.choice(options)
    if abs(changed) > 1e120:
        return number
    return float(f"{changed:.10g}") if isinstance(number, float) else int(changed)


def changed_string(text: str, random: Random, token: Callable[[], str]) -> str:
    edges = [match.start() for match in re.finditer(r"\b|$|^", text)]
    start = random.choice(edges) if random.random() < 0.6 else random.randint(0, len(text))
    end = random.choice([edge for edge in edges if edge >= start][:3])
    head, tail, glue = text[:start], text[start:], random.choice(_GLUE)
    numbers = list(re.finditer(r"\d+", text))
    way = random.randrange(13)
    if way >= 10 and numbers:
        found = random.choice(numbers)
        number = str(abs(changed_number(int(found[0][:30]), random, [9, 24, 60, 256])))[:8]
        return (
            text[: found.start()]
            + random.choice([number, number.zfill(len(found[0])), "0" * len(found[0])])
            + text[found.end() :]
        )
    edits = [
        lambda: text + glue + token(),
        lambda: token() + glue + text,
        lambda: head + token() + tail,
        lambda: head + token() + text[end:],
        lambda: head + text[end:],
        lambda: head + tail[1:],
        lambda: head + random.choice([glue, *"aZ09!?()'\"@#&;*+="]) + tail[random.randrange(2) :],
        lambda: random.choice([head, tail]),
        lambda: random.choice([text.upper(), text.lower(), text.title(), text[::-1]]),
        lambda: head + text[start:end] * random.choice([2, 2, 3, 10]) + text[end:],
    ]
    return edits[way % 10]()[:_LONGEST]
