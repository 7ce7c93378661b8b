"""Properties of functions that write a number as text, or read one from it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..errors import is_raised_on_purpose
from .claims import DIFFERS, HOLDS, Claim, Outcome, Property
from .corpus import Corpus, Sample
from .ranks import MEDIUM

_UNITS = (1000, 1024, 60)
_MAGNITUDES = (2, 7, 45, 100, 1500, 2_500_000, 0.25, 0.5, 2.25, 61.5, 1234.5)
_LAST_BEFORE_A_CARRY = ("59", "23", "9")


def properties(corpus: Corpus) -> Iterator[Property]:
    for operation in list(corpus.samples):
        samples = [it for it in corpus.best(operation) if it.arguments and operation.function]
        function = operation.function.__qualname__ if samples else ""
        writers = [
            it for it in samples if type(it.arguments[0].value) in (int, float) and type(it.result) is str
        ]
        shapes = {(type(it.arguments[0].value), it.call({0: ""})): it for it in writers}
        if writers := sorted(shapes.values(), key=lambda it: len(it.call({0: ""})))[:5]:
            promise = "a number that rounds up to the next unit is shown in that unit"
            yield Property(function, "rounding", promise, _carries(corpus, writers), support=0)
            promise = "a negative number is written as its opposite is, after a minus"
            yield Property(function, "sign", promise, _signs(corpus, writers), support=0.2)
        readers = [it for it in samples if type(it.arguments[0].value) is str and type(it.result) is not str]
        if readers:
            yield _long_fractions(corpus, function, readers)


def _text(corpus: Corpus, sample: Sample, number: Any) -> str | None:
    outcome = corpus.prover.run([*sample.set_up, f"text = {sample.call({0: repr(number)})}"])
    return (
        outcome.scope["text"] if outcome.verdict == HOLDS and isinstance(outcome.scope["text"], str) else None
    )


def _carries(corpus: Corpus, samples: list[Sample]) -> Iterator[Claim]:
    """Just under each power of a unit, a text such as "1000.0 kB" or "0:60" shows a carry that was lost."""

    def shows(sample: Sample, number: float, unit: int) -> bool | None:
        if (text := _text(corpus, sample, number)) is None:
            return None
        return any(float(it) == unit for it in re.findall(r"\d+(?:\.\d+)?", text.replace(",", "")))

    for sample in samples:
        is_whole = type(sample.arguments[0].value) is int
        for unit in _UNITS:
            for power in (1, 2, 3):
                whole = unit**power if is_whole else float(unit**power)
                under = whole - 1 if is_whole else round(whole * (1 - 1e-6), 6)
                elsewhere = (whole, whole * 3 // 4)
                if shows(sample, under, unit) and all(shows(sample, it, unit) is False for it in elsewhere):
                    check = f"assert {sample.call({0: repr(under)})} == {sample.call({0: repr(whole)})}"
                    yield Claim(sample.set_up, (check,), trusted=sample.trusted)


def _signs(corpus: Corpus, samples: list[Sample]) -> Iterator[Claim]:
    takes_floats = any(type(it.arguments[0].value) is float for it in samples)
    for sample in samples[:2]:
        for number in (it for it in _MAGNITUDES if takes_floats or type(it) is int):
            positive, negative = (_text(corpus, sample, it) or "" for it in (number, -number))
            # Words, brackets and padding have their own ways to show a sign.
            if re.match(r"[1-9]|0[^\d]", positive) and re.match(r"-\d", negative):
                check = f"assert {sample.call({0: repr(-number)})} == '-' + {sample.call({0: repr(number)})}"
                yield Claim(sample.set_up, (check,), trusted=sample.trusted)


def _long_fractions(corpus: Corpus, function: str, samples: list[Sample]) -> Property:
    def claims() -> Iterator[Claim]:
        for sample in samples:
            text = sample.arguments[0].value
            for number in list(re.finditer(r"\d+(\.\d+)?", text))[-3:]:
                for whole in _LAST_BEFORE_A_CARRY:
                    short, long = (
                        sample.call(
                            {0: repr(f"{text[: number.start()]}{whole}.{nines}{text[number.end() :]}")}
                        )
                        for nines in ("999", "9" * 9)
                    )
                    yield Claim(sample.set_up, (long,), (short,), trusted=sample.trusted)

    def weigh(claim: Claim, outcome: Outcome) -> str | None:
        error = outcome.error
        if not error or outcome.way == DIFFERS or is_raised_on_purpose(error, corpus.subject):
            return None
        return MEDIUM if re.search(r"must be in|out of range", str(error)) else None

    promise = "a fraction that is read with three nines is also read with nine"
    return Property(function, "rounding", promise, claims(), support=0, weigh=weigh)
