"""Properties of objects: equality, hashing and order agree, and so do copies and serialised forms."""

from __future__ import annotations

import collections.abc as abc
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import product
from typing import Any

from ..errors import is_raised_on_purpose
from .claims import DIFFERS, HOLDS, Claim, Outcome, Property
from .corpus import Corpus, History
from .ranks import HIGH, LOW, MEDIUM
from .serialization import forms_of

_COUNT = 120
_MOST_COMPARED = 80
_MOST_ATTRIBUTES = 12
_KEEPS_SPELLING = re.compile(r"raw|orig|source|string|text|^_")
_PICKLING = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__")


def properties(corpus: Corpus) -> Iterator[Property]:
    for kind in list(corpus.histories):
        is_own = kind.__module__ == corpus.subject.module.__name__ and corpus.subject.name_of(kind)
        if is_own and corpus.histories[kind] and corpus.may_concern(kind.__qualname__):
            laws = _Laws(corpus, kind)
            yield from laws.comparisons()
            yield from laws.copies()
            yield from laws.serialised_forms()
            yield from laws.indexing()


class _Laws:
    def __init__(self, corpus: Corpus, kind: type) -> None:
        self.corpus, self.kind, self.subject = corpus, kind, corpus.subject
        self.title = str(self.subject.name_of(kind))
        self.name = corpus.name_for(kind)
        self.a, self.b, self.twin = map(corpus.free_name, ("a", "b", "twin"))

    def _defines(self, *names: str) -> str:
        """The first of these methods that the project wrote."""
        own = [base for base in self.kind.__mro__ if self.subject.owns(base)]
        return next((name for name in names for base in own if vars(base).get(name)), "")

    def _where(self, *names: str) -> str:
        method = self._defines(*names)
        return self.corpus.home_of(self.kind, method) if method else self.kind.__qualname__

    def _only_differences(self, rank: str) -> Any:
        """Two objects may refuse to be compared."""
        return lambda claim, outcome: rank if outcome.way == DIFFERS else None

    @cached_property
    def _histories(self) -> list[tuple[History, bool]]:
        return list(self.corpus.objects(self.kind, _COUNT))

    @cached_property
    def _pool(self) -> list[tuple[History, Any]]:
        """Objects with their histories. Many are near each other, since equal ones most often are."""
        pool = []
        for history in dict.fromkeys(it for it, _ in self._histories):
            outcome = self.corpus.prover.run(list(history.called(self.a)))
            if outcome.verdict == HOLDS and type(outcome.scope[self.a]) is self.kind:
                pool.append((history, outcome.scope[self.a]))
        return sorted(pool, key=lambda it: (not it[0].trusted, len("".join(it[0].steps))))

    def _pairs(self, condition: str, check: str) -> Iterator[Claim]:
        """Only those that seem to break the law, since there are too many to give each a run."""
        names, pool = {"a": self.a, "b": self.b}, self._pool
        condition, check = condition.format(**names), check.format(**names)
        breaks = eval(f"lambda {self.a}, {self.b}: ({condition or True}) and not ({check})")
        found: list[tuple[History, History]] = []

        def look() -> None:
            for (one, a), (other, b) in product(pool[:_MOST_COMPARED], repeat=2):
                with suppress(Exception):
                    if breaks(a, b):
                        found.append((one, other))

        self.corpus.prover.quietly(look)
        # Some classes build an expression with their operators, and NaN is not even equal to itself.
        premise = "assert ({a} == {a}) is True and ({b} == {b}) is True".format(**names)
        for one, other in [*found[:8], *((it, it) for it, _ in pool[:3])]:
            given = (*one.called(self.a), *other.called(self.b, "_2"))
            then = f"if {condition}:\n    assert {check}" if condition else f"assert {check}"
            yield Claim(given, (then,), (premise,), trusted=one.trusted and other.trusted)

    def comparisons(self) -> Iterator[Property]:
        def law(methods: tuple[str, ...], kind: str, promise: str, condition: str, check: str) -> Property:
            claims, weigh = self._pairs(condition, check), self._only_differences(HIGH)
            return Property(self._where(*methods), kind, promise, claims, support=0, weigh=weigh)

        if self._defines("__eq__", "__hash__") and self.kind.__hash__ is not None:
            promise = "equal objects have equal hashes"
            yield law(("__hash__", "__eq__"), "hash", promise, "{a} == {b}", "hash({a}) == hash({b})")
        if self._defines("__eq__"):
            yield law(("__eq__",), "equality", "== is symmetric", "", "({a} == {b}) == ({b} == {a})")
            promise = "!= is the opposite of =="
            yield law(("__ne__", "__eq__"), "equality", promise, "", "({a} != {b}) != ({a} == {b})")
            yield self._strangers()
        if self._defines("__lt__", "__gt__", "__le__", "__ge__"):
            methods = ("__lt__", "__gt__", "__le__", "__ge__")
            yield law(methods, "order", "a < b rules out b < a", "{a} < {b}", "not {b} < {a}")
            yield law(methods, "order", "a < b is the same as b > a", "", "({a} < {b}) == ({b} > {a})")
            yield law(methods, "order", "a <= b is the same as b >= a", "", "({a} <= {b}) == ({b} >= {a})")
            if self._defines("__eq__"):
                yield law(methods, "order", "a < b rules out a == b", "{a} < {b}", "{a} != {b}")
                yield law(methods, "order", "a == b implies a <= b", "{a} == {b}", "{a} <= {b}")

    def _strangers(self) -> Property:
        def weigh(claim: Claim, outcome: Outcome) -> str | None:
            crashed = isinstance(outcome.error, (AttributeError, TypeError))
            return (
                LOW
                if crashed and outcome.error and not is_raised_on_purpose(outcome.error, self.subject)
                else None
            )

        claims = (
            Claim(history.called(self.name), (f"assert {self.name} not in [None]",), trusted=history.trusted)
            for history in self.corpus.histories[self.kind][:2]
        )
        promise = "it can be compared with an object of another type"
        return Property(self._where("__eq__"), "equality", promise, claims, support=0, weigh=weigh)

    def _sameness(self) -> str:
        """How to tell that two of them hold the same, or nothing if there is no way."""
        if any("__eq__" in vars(base) for base in self.kind.__mro__[:-1]):
            return "{0} == {1}"
        if issubclass(self.kind, abc.Collection):
            return "list({0}) == list({1})"
        return "str({0}) == str({1})" if self._defines("__str__") else ""

    def _twins(self, making: str, *checks: str, writing: str = "") -> Iterator[Claim]:
        for history, ordinary in self._histories:
            given = (*history.called(self.name), *([writing] if writing else []))
            # An object that differs from one made in the same way, as with an id or a time, proves nothing.
            premise = (*history.called(self.twin, "_2"), *checks)
            yield Claim(given, (f"{self.twin} = {making}", *checks), premise, ordinary, history.trusted)

    def copies(self) -> Iterator[Property]:
        if not (same := self._sameness()):
            return
        check = f"assert {same.format(self.twin, self.name)}"
        ways = {
            f"{self.name}.copy()": ("copy",),
            f"copy.copy({self.name})": ("__copy__", *_PICKLING),
            f"copy.deepcopy({self.name})": ("__deepcopy__", *_PICKLING),
            f"pickle.loads(pickle.dumps({self.name}))": _PICKLING,
        }
        for making, methods in ways.items():
            written = self._defines(*methods)
            # Python's own way to copy is only at risk where it meets a built-in's hidden state.
            if not (
                written or (methods != ("copy",) and issubclass(self.kind, (dict, list, set, tuple, str)))
            ):
                continue

            def weigh(claim: Claim, outcome: Outcome, written: str = written) -> str | None:
                if outcome.way == DIFFERS:
                    return HIGH if written else MEDIUM
                if not outcome.error or re.search(r"pickle|lambda|local object", str(outcome.error), re.I):
                    return None
                if is_raised_on_purpose(outcome.error, self.subject) or "required" in str(outcome.error):
                    return None
                return MEDIUM

            kind = "pickle" if "pickle" in making else "copy"
            promise = f"{making} equals the original"
            yield Property(
                self._where(*methods),
                kind,
                promise,
                self._twins(making, check),
                support=0,
                weigh=weigh,
                owner=self.kind if issubclass(self.kind, abc.Collection) else None,
            )

    def serialised_forms(self) -> Iterator[Property]:
        written = self.corpus.free_name("written")
        owner = self.kind if issubclass(self.kind, abc.Collection) else None
        for form in forms_of(self.corpus, self.kind):
            writer, is_repr = form.writer.format(self.name), form.method == "__repr__"
            claims = self._read_back(f"{written} = {writer}", form.reader.format(written), is_repr)
            promise = f"{form.reader.format(writer)} gives the same object again"
            weigh = partial(self._weigh_form, form.reader)
            where = self._where(form.method)
            yield Property(where, "serialised", promise, claims, support=0.75, weigh=weigh, owner=owner)

    def indexing(self) -> Iterator[Property]:
        """For what can be indexed and iterated over, but does not call itself a sequence."""
        is_indexed = self._defines("__getitem__") and hasattr(self.kind, "__iter__")
        if not is_indexed or issubclass(self.kind, (abc.Mapping, abc.Sequence)):
            return
        # None may stand for a part that is absent. An empty object is no evidence that numbers index it.
        then = (
            f"items = dict(enumerate(itertools.islice({self.name}, 20)))",
            "present = {at: item for at, item in items.items() if item is not None}",
            f"assert {{at: {self.name}[at] for at in present}} == present",
        )
        claims = (
            Claim((*it.called(self.name), f"next(iter({self.name}))"), then, (), ordinary, it.trusted)
            for it, ordinary in self._histories
        )
        promise = "indexing agrees with iteration"
        yield Property(self._where("__getitem__"), "consistency", promise, claims, support=0.3)

    def _read_back(self, writing: str, making: str, is_repr: bool) -> Iterator[Claim]:
        checks = [f"assert {self._sameness().format(self.twin, self.name)}"] if self._sameness() else []
        # An attribute counts if it comes back for the plainest objects. Whether "" or None is no matter.
        plainest = [it.called(self.name) for it in self.corpus.histories[self.kind][:3]]
        for name in () if is_repr else self._attributes():
            ours, theirs = f"{self.twin}.{name}", f"{self.name}.{name}"
            check = f"if {ours} or {theirs}:\n    assert {ours} == {theirs}"
            runs = ([*steps, writing, f"{self.twin} = {making}", check] for steps in plainest)
            checks += [check] if all(self.corpus.prover.run(it).verdict == HOLDS for it in runs) else []
        if checks:
            yield from self._twins(making, *checks, writing=writing)

    def _weigh_form(self, reader: str, claim: Claim, outcome: Outcome) -> str | None:
        if reader.startswith(
            "eval("
        ):  # few promise that a repr can be evaluated, and none that its parts can
            return LOW if outcome.way == DIFFERS else None
        # What a constructor takes unchecked, and the reader then refuses, may simply be invalid.
        is_built = any(f"{self.title}(" in step for step in claim.given[:-1])
        was_read = reader.startswith(f"{self.title}(") and len(claim.given) == 2
        refused = outcome.error and is_raised_on_purpose(outcome.error, self.subject)
        return LOW if refused and is_built and not was_read else MEDIUM

    def _attributes(self) -> list[str]:
        """The public ones with plain values."""
        steps = self.corpus.histories[self.kind][0].called(self.name)
        made = self.corpus.prover.run(list(steps)).scope.get(self.name)
        found = []
        for name in dir(made):
            if not _KEEPS_SPELLING.search(name) and not callable(getattr(self.kind, name, None)):
                plain = f"assert isinstance({self.name}.{name}, (str, int, tuple, type(None)))"
                if self.corpus.prover.run([*steps, plain]).verdict == HOLDS:
                    found.append(name)
        return found[:_MOST_ATTRIBUTES]
