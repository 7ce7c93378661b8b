"""Calls that work, with one argument moved to an edge: they may be refused, but must not crash or hang."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator, Sized
from dataclasses import replace
from functools import cached_property
from itertools import permutations, product
from typing import Any

from ..errors import is_raised_on_purpose, origin
from ..operations import Operation
from ..trial import CASE_FILE
from .claims import DIFFERS, HANGS, HOLDS, Claim, Outcome, Property
from .corpus import Corpus, Sample
from .edge_values import EMPTY, EQUAL_ENDS, NEGATIVE, ONE, ROUNDING, TINY_TEXTS, ZERO, edges_of
from .guessed_inputs import with_each_option
from .ranks import HIGH, LOW, MEDIUM

_ENDLESS = 5_000
_VARIED, _OPTION = "varied", "option"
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


def properties(corpus: Corpus) -> Iterator[Property]:
    for operation in list(corpus.samples):
        samples = [it for it in corpus.best(operation) if it.arguments]
        if not samples or not operation.function:
            continue
        edges = _Edges(corpus, operation, samples)
        function = operation.function.__qualname__
        promise = "a result or a deliberate error at the edge of its input"
        yield Property(function, "boundary", promise, edges.claims(), support=0, weigh=edges.weigh)
        promise = "it takes nearly any text or date, so this one too"
        yield Property(function, "boundary", promise, edges.oddities(), weigh=edges.weigh_oddity)


class _Edges:
    def __init__(self, corpus: Corpus, operation: Operation, samples: list[Sample]) -> None:
        self.corpus, self.operation, self.samples = corpus, operation, samples
        self._made: dict[str, tuple[Sample, int, str]] = {}  # by the claim's note
        self._has_hung = False

    @cached_property
    def _variants(self) -> list[tuple[Sample, bool]]:
        """One sample of each shape, and the first few with each option; and whether each works."""
        shapes: dict[Any, Sample] = {}
        for sample in self.samples:
            shape = [(it.parameter.name, type(it.value), it.value is True) for it in sample.arguments]
            shapes.setdefault(tuple(shape), sample)
        plain = [it for it in shapes.values() if self._passes(it, {})]
        # Items of text go other ways than numbers do.
        plain += [it for it in self.samples if _is_text(it.arguments[0].value) and it not in plain][:1]
        firsts = [*plain[:2], *[it for it in plain[2:] if _is_text(it.arguments[0].value)][:1]]
        optioned = [it for sample in firsts for it in with_each_option(self.corpus, sample)]
        return [*((it, True) for it in plain), *((it, self._passes(it, {})) for it in optioned)]

    def claims(self) -> Iterator[Claim]:
        for sample, works in self._variants:
            if not works and type(sample.arguments[-1].value) not in (int, float):
                yield self._claim(sample, len(sample.arguments) - 1, _OPTION, sample.arguments[-1].source)
        for rounding in (False, True):
            for sample in (it for it, works in self._variants if works):
                for at, edge, source in self._moves(sample):
                    if (edge == ROUNDING) == rounding and not (rounding and (at or self._has_hung)):
                        yield self._claim(sample, at, edge, source)

    def oddities(self) -> Iterator[Claim]:
        """Unusual values of the first argument. A function that refuses many has a narrower domain."""
        samples = [it for it, works in self._variants if works]
        texts = [it for it in samples if _is_text(it.arguments[0].value)]
        dates = [it for it in samples if isinstance(it.arguments[0].value, (dt.date, dt.time, dt.timedelta))]
        for sample, source, ordinary in self.corpus.inputs([*texts, *dates], 100):
            yield replace(self._claim(sample, 0, _VARIED, source), ordinary=not ordinary)
        for text, sample in product(TINY_TEXTS, texts):
            value = sample.arguments[0].value
            source = repr(text if isinstance(value, str) else [*value[:2], text])
            yield replace(self._claim(sample, 0, _VARIED, source), ordinary=False)

    def weigh_oddity(self, claim: Claim, outcome: Outcome) -> str | None:
        error, value = outcome.error, outcome.scope.get("argument_0", "not empty")
        if not value or outcome.way == DIFFERS or (error and self._is_refusal(error)):
            return None
        if outcome.way == HANGS:
            is_small = len(str(value)) < 60 and not re.search(r"\d{4}", str(value))
            return (
                MEDIUM
                if is_small and not _NEVER_ENDS.search(self.operation.doc + self.operation.name)
                else None
            )
        if isinstance(error, (UnicodeError, OverflowError, RecursionError, re.error, OSError)):
            return None
        if isinstance(error, LookupError) and any(
            _LOOKS_UP.search(it.name) for it in self.operation.parameters[1:]
        ):
            return None  # another argument points into it
        # A ValueError from a conversion is a refusal in all but name.
        is_text = _is_text(value)
        return (
            LOW if is_text and isinstance(error, ValueError) and not _OVERSIGHT.search(str(error)) else MEDIUM
        )

    def _is_refusal(self, error: BaseException) -> bool:
        if "raised StopIteration" in str(error):  # it escaped from a generator, whose frame is gone by now
            return False
        documented = any(kind.__name__ in self.operation.doc for kind in type(error).__mro__[:-3])
        is_own = self.corpus.subject.owns(type(error)) or is_raised_on_purpose(error, self.corpus.subject)
        return documented or is_own or origin(error)[0] == CASE_FILE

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
        return self.corpus.prover.run([*sample.set_up, self._line(sample, sources)]).verdict == HOLDS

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
        before = replace(sample, arguments=sample.arguments[:-1]) if edge == _OPTION else sample
        premise = self._line(before, {n: name for n, name in names.items() if n != at})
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
            may_not_end = edge != EQUAL_ENDS and _NEVER_ENDS.search(f"{doc} {self.operation.name}")
            if edge in (ROUNDING, _OPTION) or may_not_end:
                return None
            return LOW if edge == NEGATIVE and outcome.way == DIFFERS else MEDIUM
        assert error
        if self._is_refusal(error):
            return None
        if isinstance(error, NameError) or "raised StopIteration" in str(error):
            return LOW if edge == NEGATIVE and isinstance(error, UnboundLocalError) else HIGH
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
        if edge == _OPTION:  # some options need another one beside them
            return LOW if "NoneType" in str(error) else MEDIUM
        if edge in (ROUNDING, EQUAL_ENDS):
            return MEDIUM if edge == EQUAL_ENDS or self._passes(sample, {at: repr(10**40)}) else LOW
        if at or edge == NEGATIVE:
            return None
        if edge == ZERO:
            # Only a gap counts: where negative numbers fail too, zero is simply outside the domain.
            has_gap = self._passes(sample, {at: repr(type(argument.value)(-1))})
            return (
                MEDIUM
                if has_gap and (type(result) is str or not isinstance(error, ZeroDivisionError))
                else None
            )
        if type(result) is bool and type(argument.value) is str:
            return MEDIUM  # a test of text is there to be given any text
        # What turns text into text, or items into items, has an obvious answer for none. A mean has not.
        transforms = sample.is_lazy or (isinstance(result, Sized) and type(result) is type(argument.value))
        picks = not sample.is_lazy and isinstance(result, str) and len(result) == 1  # as `first` does
        return (
            MEDIUM
            if transforms and edge == EMPTY and not (picks or isinstance(error, StopIteration))
            else LOW
        )


def _is_text(value: Any) -> bool:
    return type(value) is str or (type(value) in (list, tuple) and {type(it) for it in value} == {str})
