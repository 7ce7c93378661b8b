"""A container agrees with itself, and with the built-in that it imitates, whatever was done to it before."""

from __future__ import annotations

import collections.abc as abc
import enum
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..errors import is_raised_on_purpose
from .builtin_containers import GENERAL_LAWS, IMITATIONS, Imitation, Use
from .claims import DIFFERS, HANGS, HOLDS, Claim, Outcome, Property
from .corpus import Corpus, History
from .ranks import HIGH, LOW, MEDIUM

_COUNT = 60
_STATES = 80
_ERRORS = ("KeyError", "IndexError", "ValueError")


def properties(corpus: Corpus) -> Iterator[Property]:
    for kind in dict.fromkeys(filter(inspect.isclass, corpus.subject.public().values())):
        is_container = issubclass(kind, abc.Collection) and not issubclass(
            kind, (str, bytes, tuple, enum.Enum)
        )
        if is_container and corpus.may_concern(kind.__qualname__):
            container = _Container(corpus, kind)
            if container.states:
                yield from container.invariants()
                for imitation in container.imitated:
                    yield from container.agreements(imitation)


class _Container:
    def __init__(self, corpus: Corpus, kind: type) -> None:
        self.corpus, self.random, self.kind = corpus, corpus.random, kind
        self.imitated = [it for it in IMITATIONS if issubclass(kind, it.protocol)]
        self.title, self.name = corpus.subject.name_of(kind), corpus.name_for(kind)
        self.starts = self._starts()
        self.laws = [*GENERAL_LAWS, *(law for imitation in self.imitated for law in imitation.laws)]
        # What is broken already would break every other property too, so it is kept apart.
        self.states: list[History] = []
        self.broken: list[History] = []
        self._make_states()
        corpus.histories[kind] = self.states  # the laws of objects get these too

    def _works(self, steps: tuple[str, ...]) -> bool:
        return self.corpus.prover.run(list(steps)).verdict == HOLDS

    def _starts(self) -> list[History]:
        """Objects from plain contents, and from the examples."""
        starts: list[tuple[str, ...]] = []
        for imitation in self.imitated[:1]:
            empty = [f"{self.name} = {self.title}({size})" for size in ("", "10")]
            empty = [step for step in empty if self._works((step, f"assert len({self.name}) == 0"))][:1]
            starts += [(step,) for step in empty]
            for contents in imitation.contents:
                ways: list[tuple[str, ...]] = [(f"{self.name} = {self.title}({contents})",)]
                ways += [(step, f"{self.name}.{imitation.filling}({contents})") for step in empty]
                proof = f"assert len({self.name}) == len({contents})"
                starts += [steps for steps in ways if self._works((*steps, proof))][:1]
        found = [it for it in self.corpus.histories.get(self.kind, []) if it.trusted]
        examples = [replace(it, steps=it.called(self.name), name=self.name) for it in found[:15]]
        return [*(History(steps, self.name) for steps in starts), *examples]

    def _make_states(self) -> None:
        # A law that even the plainest object breaks is not meant.
        checks = [check.format(it=self.name) for _, check, _ in self.laws]
        checks = [it for it in checks if all(self._works((*start.steps, it)) for start in self.starts[:2])]

        def admit(state: History) -> bool:
            outcome = self.corpus.prover.run([*state.steps, f"assert len({self.name}) < 200", *checks])
            if outcome.verdict == HOLDS:
                self.states.append(state)
            elif outcome.at > len(state.steps):
                self.broken.append(state)
            return outcome.verdict == HOLDS

        self.starts = list(filter(admit, self.starts))
        changes = [(it, use) for it in self.imitated for use in it.uses if use.changes and self._offers(use)]
        in_focus = {unit.name.rpartition(".")[2] for unit in self.corpus.subject.units}
        if len(in_focus) < 3:
            changes += [(it, use) for it, use in changes if use.method in in_focus] * 10
        for _ in range(_STATES if self.starts else 0):
            state = self.random.choice([*self.starts, *self.states[-10:]])
            if not changes:
                admit(self.corpus.neighbour(state, awkward=self.random.random() < 0.7))
            for _ in range(self.random.choice([1, 2, 3]) if changes and len(state.steps) < 6 else 0):
                imitation, use = self.random.choice(changes)
                step = use.source.format(it=self.name, **imitation.arguments(self.random))
                if admit(changed := replace(state, steps=(*state.steps, step))):
                    state = changed

    def _offers(self, use: Use) -> bool:
        return callable(getattr(self.kind, use.method, None))

    def _weigh(self, rank: str, method: str) -> Callable[[Claim, Outcome], str | None]:
        doc = getattr(getattr(self.kind, method, None), "__doc__", None) or ""

        def weigh(claim: Claim, outcome: Outcome) -> str | None:
            error = outcome.error
            if outcome.way == HANGS:
                return MEDIUM
            if re.search(r"unlike|differs? from|instead of|不同于", doc, re.IGNORECASE):
                return LOW
            if outcome.way == DIFFERS or not error:
                return rank
            refused = (
                is_raised_on_purpose(error, self.corpus.subject) and type(error).__name__ not in _ERRORS[:2]
            )
            refused |= is_raised_on_purpose(error, self.corpus.subject) and "raises(" in claim.then[0]
            # It may take fewer arguments than the built-in does, or only items that can be sorted.
            narrower = isinstance(error, TypeError) and re.search(
                r"argument|supported|unsupported", str(error)
            )
            return None if refused or narrower else rank

        return weigh

    def invariants(self) -> Iterator[Property]:
        def claims(check: str, premise: str) -> Iterator[Claim]:
            for state in self.broken:
                yield Claim(state.steps, (check.format(it=self.name),), (premise.format(it=self.name),))

        weigh = self._weigh(HIGH if self.imitated else LOW, "")
        for promise, check, premise in self.laws:
            if all(self._works((*start.steps, check.format(it=self.name))) for start in self.starts[:2]):
                where = self.kind.__qualname__
                yield Property(
                    where,
                    "consistency",
                    promise,
                    claims(check, premise),
                    support=0,
                    weigh=weigh,
                    owner=self.kind,
                )

    def agreements(self, imitation: Imitation) -> Iterator[Property]:
        for use in filter(self._offers, imitation.uses):
            where = self.corpus.home_of(self.kind, use.method)
            weigh = self._weigh(MEDIUM, use.method)
            promise = f"it acts as a {imitation.builtin} with the same contents does"
            claims = self._comparisons(imitation, use)
            yield Property(
                where, "container", promise, claims, support=use.support, weigh=weigh, owner=self.kind
            )
            if use.error:
                promise = f"it raises {use.error} where a {imitation.builtin} does"
                yield Property(
                    where, "container", promise, self._refusals(imitation, use), support=0.3, weigh=weigh
                )
        if self._offers(Use("copy", "")) and self._offers(Use("clear", "")):
            twin, before = self.corpus.free_name("twin"), self.corpus.free_name("before")
            contents = imitation.snapshot.format(it=self.name)
            claims = (
                Claim(
                    (
                        *state.steps,
                        f"{before} = {contents}",
                        f"{twin} = {self.name}.copy()",
                        f"{twin}.clear()",
                    ),
                    (f"assert {contents} == {before}",),
                )
                for state in self.states[:10]
            )
            promise = "a change to a copy leaves the original alone"
            yield Property(self.corpus.home_of(self.kind, "copy"), "copy", promise, claims, HIGH, support=0)

    def _situations(
        self, imitation: Imitation, use: Use
    ) -> Iterator[tuple[tuple[str, ...], dict[str, str], str]]:
        """The lines that make an object, its built-in double and the arguments; the arguments' names; the double's."""
        plain = self.corpus.free_name("plain")
        for _ in range(_COUNT):
            drawn = {k: v for k, v in imitation.arguments(self.random).items() if f"{{{k}}}" in use.source}
            names = {key: self.corpus.free_name(key) for key in drawn}
            given = (
                *self.random.choice(self.random.choice([self.starts, self.states])).steps,
                *(f"{names[key]} = {source}" for key, source in drawn.items()),
                f"{plain} = {imitation.snapshot.format(it=self.name)}",
            )
            yield given, names, plain

    def _comparisons(self, imitation: Imitation, use: Use) -> Iterator[Claim]:
        for given, names, plain in self._situations(imitation, use):
            ours, theirs = (use.source.format(it=it, **names) for it in (self.name, plain))
            same = f"assert {imitation.snapshot.format(it=self.name)} == {plain}"
            if not use.changes:
                # The built-in must have an answer, or there is nothing to agree with.
                yield Claim(given, (f"assert ({ours}) == ({theirs})",), (theirs,))
                continue
            then = (f"assert {ours} == {theirs}", same) if use.answers else (ours, theirs, same)
            # A cache evicts, a sorted list sorts. That shows as well when the change is made item by item.
            by_hand = (use.by_hand.format(it=self.name, **names), same) if use.by_hand else ()
            yield Claim(given, then, (theirs, *by_hand))

    def _refusals(self, imitation: Imitation, use: Use) -> Iterator[Claim]:
        for given, names, plain in self._situations(imitation, use):
            ours, theirs = (
                f"with pytest.raises({use.error}):\n    {use.source.format(it=it, **names)}"
                for it in (self.name, plain)
            )
            if self._works((*given, theirs)):
                yield Claim(given[:-1], (ours,), (given[-1], theirs))
