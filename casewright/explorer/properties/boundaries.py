"""Calls that work, with one argument moved to an edge: they may be refused, but must not crash or hang."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sized
from itertools import permutations
from typing import Any

from ..errors import is_raised_on_purpose, origin
from ..execution import CASE_FILE
from ..operations import Operation
from .claims import DIFFERS, HANGS, HOLDS, Claim, Outcome, Property
from .material import Argument, Material, Sample
from .ranks import HIGH, LOW, MEDIUM
from .values import EMPTY, EQUAL_ENDS, NEGATIVE, ONE, ROUNDING, ZERO, edges_of

_ENDLESS = 5_000
_VARIED = "varied"
_ENDS = re.compile(r"(start|begin|min|low|lo|first|from)\w* \w*(stop|end|max|high|hi|upper|last|to)")
_LOOKS_UP = re.compile(r"index|idx|pos|key|^[ijkn]$|offset|place")
_NEVER_ENDS = re.compile(r"forever|infinite|indefinite|endless|block|wait|sleep|无限|阻塞", re.IGNORECASE)
_FORBIDS = {
    EMPTY: r"(non-?|not (be )?|never )empty|at least (one|two|\d)|非空|不能为空",
    ONE: r"at least (two|[2-9])|(greater|more) than (one|1)",
    ZERO: r"positive|non-?zero|not (be )?(zero|0)|(greater|more) than (zero|0)|> ?0|>= ?1|at least|正[整数]|大于 ?0",
    NEGATIVE: r"positive|non-?negative|not (be )?negative|greater than|>=? ?[01]|at least|正[整数]|非负",
}
# What Python says when it is the code, and not the caller, that overlooked a case.
_OVERSIGHT = re.compile(
    r"math domain|expected a (positive|nonneg)|empty (sequence|iterable)|is empty|to unpack|NoneType"
)
_UNITS = (1000, 1024, 60)


def properties(material: Material) -> Iterator[Property]:
    for operation in list(material.samples):
        samples = [it for it in material.best(operation) if it.arguments]
        if not samples or not operation.function:
            continue
        edges = _Edges(material, operation, samples)
        function = operation.function.__qualname__
        promise = "a result or a deliberate error at the edge of its input"
        yield Property(function, "boundary", promise, edges.claims(), support=0, weigh=edges.weigh)
        numeric = [
            it for it in samples if type(it.arguments[0].value) in (int, float) and type(it.result) is str
        ]
        if numeric:
            promise = "a number that rounds up to the next unit is shown in that unit"
            yield Property(function, "rounding", promise, _carries(material, numeric), support=0)


class _Edges:
    def __init__(self, material: Material, operation: Operation, samples: list[Sample]) -> None:
        self.material, self.operation, self.samples = material, operation, samples
        self._made: dict[str, tuple[Sample, int, str]] = {}  # by the claim's note
        self._has_hung = False

    def claims(self) -> Iterator[Claim]:
        shapes: dict[Any, Sample] = {}
        for sample in self.samples:
            shape = [(it.parameter.name, type(it.value), it.value is True) for it in sample.arguments]
            shapes.setdefault(tuple(shape), sample)
        samples = [it for it in self._with_options([*shapes.values()]) if self._passes(it, {})]
        for rounding in (False, True):
            for sample in samples:
                for at, edge, source in self._moves(sample):
                    if (edge == ROUNDING) == rounding and not (rounding and (at or self._has_hung)):
                        yield self._claim(sample, at, edge, source)
        textual = [it for it in self.samples if type(it.arguments[0].value) in (str, list)]
        for sample, source, _ in self.material.inputs(textual, 80):
            yield self._claim(sample, 0, _VARIED, source)

    def _with_options(self, samples: list[Sample]) -> Iterator[Sample]:
        """Also the first one with each flag turned over, and with each numeric default spelt out."""
        yield from samples
        first = samples[0]
        for parameter in self.operation.parameters:
            default = parameter.default
            if type(default) in (bool, int, float) and all(
                it.parameter is not parameter for it in first.arguments
            ):
                value = not default if type(default) is bool else default
                arguments = (*first.arguments, Argument(parameter, repr(value), value, True))
                yield Sample(
                    self.operation, first.set_up, first.target, arguments, first.result, False, first.trusted
                )

    def _moves(self, sample: Sample) -> Iterator[tuple[int, str, str]]:
        for at, argument in enumerate(sample.arguments):
            for edge, source in edges_of(argument.value):
                if edge != ROUNDING or type(sample.result) is str:  # elsewhere a large number is only slow
                    yield at, edge, source
        for (_, one), (at, other) in permutations(enumerate(sample.arguments), 2):
            if type(one.value) is type(other.value) and _ENDS.search(
                f"{one.parameter.name} {other.parameter.name}"
            ):
                yield at, EQUAL_ENDS, one.source

    def _line(self, sample: Sample, sources: dict[int, str]) -> str:
        if sample.is_lazy:
            return f"assert len(list(itertools.islice({sample.call(sources)}, {_ENDLESS}))) < {_ENDLESS}"
        return sample.call(sources)

    def _passes(self, sample: Sample, sources: dict[int, str]) -> bool:
        return self.material.prover.run([*sample.set_up, self._line(sample, sources)]).verdict == HOLDS

    def _claim(self, sample: Sample, at: int, edge: str, source: str) -> Claim:
        # The other arguments get names, so that they are shrunk. An edge stays as it is.
        names = {n: f"argument_{n}" for n in range(len(sample.arguments)) if n != at or edge == _VARIED}
        if edge == EQUAL_ENDS:
            names = {}
        sources = {n: source if n == at else it.source for n, it in enumerate(sample.arguments)}
        names = {n: name for n, name in names.items() if re.match(r"[-\d'\"\[({]", sources[n])}
        given = (*sample.set_up, *(f"{name} = {sources[n]}" for n, name in names.items()))
        note = f"{id(sample)} {at} {edge}"
        self._made[note] = sample, at, edge
        premise = self._line(sample, {n: name for n, name in names.items() if n != at})
        return Claim(
            given, (self._line(sample, sources | names),), (premise,), trusted=sample.trusted, note=note
        )

    def weigh(self, claim: Claim, outcome: Outcome) -> str | None:
        sample, at, edge = self._made[claim.note]
        doc, error = self.operation.doc, outcome.error
        if edge in _FORBIDS and re.search(_FORBIDS[edge], doc, re.IGNORECASE):
            return None
        if outcome.way in (HANGS, DIFFERS):
            self._has_hung = True
            if edge in (ROUNDING, _VARIED) or _NEVER_ENDS.search(f"{doc} {self.operation.name}"):
                return None
            return LOW if edge == NEGATIVE and outcome.way == DIFFERS else MEDIUM
        assert error
        escaped = "raised StopIteration" in str(error)  # from a generator, whose frame is gone by then
        if not escaped and (
            is_raised_on_purpose(error, self.material.subject) or origin(error)[0] == CASE_FILE
        ):
            return None
        if any(kind.__name__ in doc for kind in type(error).__mro__[:-3]):
            return None
        if isinstance(error, NameError) or escaped:
            return LOW if edge in (NEGATIVE, _VARIED) and isinstance(error, UnboundLocalError) else HIGH
        slipped = isinstance(error, (IndexError, ZeroDivisionError, RecursionError, StopIteration))
        if slipped or (
            isinstance(error, (ValueError, TypeError, AttributeError)) and _OVERSIGHT.search(str(error))
        ):
            return self._rank_of_slip(sample, at, edge, error)
        return None

    def _rank_of_slip(self, sample: Sample, at: int, edge: str, error: BaseException) -> str | None:
        argument, result = sample.arguments[at], sample.result
        is_method = sample.target != self.operation.name
        looks_up = any(_LOOKS_UP.search(it.parameter.name) for it in sample.arguments)
        if isinstance(error, IndexError) and (looks_up or (is_method and edge != ROUNDING)):
            return None  # that is how Python refuses an index
        if edge in (ROUNDING, EQUAL_ENDS):
            return MEDIUM if edge == EQUAL_ENDS or self._passes(sample, {at: repr(10**40)}) else LOW
        if at or edge == NEGATIVE:
            return None
        if edge == ZERO:
            # Only a gap counts: where negative numbers fail too, zero is simply outside the domain.
            has_gap = self._passes(sample, {at: repr(type(argument.value)(-1))})
            return MEDIUM if has_gap and type(result) is str else None
        if type(result) is bool and type(argument.value) is str:
            return MEDIUM  # a test of text is there to be given any text
        if edge == _VARIED:
            return None
        # What turns text into text, or items into items, has an obvious answer for none. A mean has not.
        transforms = sample.is_lazy or (isinstance(result, Sized) and type(result) is type(argument.value))
        picks = not sample.is_lazy and isinstance(result, str) and len(result) == 1  # as `first` does
        return (
            MEDIUM
            if transforms and edge == EMPTY and not (picks or isinstance(error, StopIteration))
            else LOW
        )


def _carries(material: Material, samples: list[Sample]) -> Iterator[Claim]:
    """Just under each power of a unit, a text such as "1000.0 kB" or "0:60" shows a carry that was lost."""

    def shows(sample: Sample, number: float, unit: int) -> bool | None:
        outcome = material.prover.run([*sample.set_up, f"text = {sample.call({0: repr(number)})}"])
        if outcome.verdict != HOLDS or not isinstance(text := outcome.scope["text"], str):
            return None
        return any(float(it) == unit for it in re.findall(r"\d+(?:\.\d+)?", text.replace(",", "")))

    shapes = {(type(it.arguments[0].value), it.call({0: ""})): it for it in samples}
    for sample in sorted(shapes.values(), key=lambda it: len(it.call({0: ""})))[:5]:
        is_whole = type(sample.arguments[0].value) is int
        for unit in _UNITS:
            for power in (1, 2, 3):
                whole = unit**power if is_whole else float(unit**power)
                under = whole - 1 if is_whole else round(whole * (1 - 1e-6), 6)
                elsewhere = (whole, whole * 3 // 4)
                if shows(sample, under, unit) and all(shows(sample, it, unit) is False for it in elsewhere):
                    check = f"assert {sample.call({0: repr(under)})} == {sample.call({0: repr(whole)})}"
                    yield Claim(sample.set_up, (check,), trusted=sample.trusted)
