"""Properties of functions: round trips of pairs, idempotence, and any iterable in place of a list."""

from __future__ import annotations

import ast
import collections.abc as abc
import inspect
import re
import typing
from collections.abc import Iterator
from itertools import product
from typing import Any

from ..errors import is_raised_on_purpose
from ..operations import Operation
from ..type_hints import options
from .claims import DIFFERS, Claim, Outcome, Property
from .corpus import Corpus, Sample
from .ranks import HIGH, LOW, MEDIUM

_COUNT = 250
# The first of each pair loses nothing, so the second must give back exactly what went in.
_CODECS = [
    *(("encode", "decode"), ("dumps", "loads"), ("serialize", "deserialize"), ("serialise", "deserialise")),
    *(("compress", "decompress"), ("encrypt", "decrypt"), ("deflate", "inflate"), ("to", "from")),
    *((verb, f"un{verb}") for verb in ("escape", "quote", "pack", "marshal", "hexlify", "flatten", "serialize")),
]  # fmt: skip
_WRITERS = (
    "format",
    "isoformat",
    "unparse",
    "compose",
    "build",
    "render",
    "dump",
    "dumps",
    "stringify",
    "join",
)
_READERS = ("parse", "split")
_SETTLES = re.compile(
    r"normali[sz]|canonical|slugify|saniti[sz]|(^|_)(clean|strip|trim|dedupe?|unique|simplify|collapse|clamp)(_|$)"
)
_LOSES = re.compile(r"lossy|not (be )?(reversible|invertible|round)|approximat|有损|不可逆", re.IGNORECASE)


def properties(corpus: Corpus) -> Iterator[Property]:
    subject = corpus.subject
    functions = {
        name: it for name, it in subject.values.items() if inspect.isroutine(it) and subject.owns(it)
    }
    yield from _patches(corpus, functions)
    for operation in list(corpus.samples):
        samples = [it for it in corpus.best(operation) if it.arguments]
        if not samples or operation.builds:
            continue
        yield from _iterables(corpus, operation, samples)
        yield from _method_pairs(corpus, operation, samples)
        if operation.name not in functions or not operation.form.startswith(f"{operation.name}("):
            continue
        yield from _idempotence(corpus, operation, samples)
        for name, other in functions.items():
            if not _LOSES.search(f"{operation.doc} {other.__doc__}"):
                yield from _round_trips(corpus, operation, samples, name, other)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)]


def undoes(second: str, first: str) -> bool:
    """Whether the names say that `second` gives back what went into `first`."""
    if any(there in first and first.replace(there, back, 1) == second for there, back in _CODECS[:6]):
        return True
    words = _words(first)
    if any(
        [back if word == there else word for word in words] == _words(second) != words
        for there, back in _CODECS
    ):
        return True
    return any(
        "_".join(_words(second)) == "_".join([*words[at + 1 :], word, *words[:at]]) != "_".join(words)
        for at, word in enumerate(words)
        if word in ("to", "2") and 0 < at < len(words) - 1
    )


def reads(reader: str, writer: str) -> bool:
    """Whether the names are those of a parser and of the function that writes its format."""
    read, written = _words(reader), _words(writer)
    topic = [word for word in read if word not in _READERS]
    return topic != read and topic != written and topic == [word for word in written if word not in _WRITERS]


def _shared_options(sample: Sample, other: Any) -> str | None:
    """The sample's further arguments, for the other function. None if it has no place for one of them."""
    names = inspect.signature(other).parameters
    rest = sample.arguments[1:]
    if any(argument.parameter.name not in names for argument in rest):
        return None
    return "".join(f", {argument.parameter.name}={argument.source}" for argument in rest)


def _round_trips(
    corpus: Corpus, operation: Operation, samples: list[Sample], name: str, other: Any, receiver: str = ""
) -> Iterator[Property]:
    own, function = operation.name, operation.function.__qualname__
    value, written = corpus.free_name("value"), corpus.free_name("written")

    def claims(given: list[str], then: str) -> Iterator[Claim]:
        fitting = [it for it in samples if _shared_options(it, other) is not None and not it.is_lazy]
        for sample, source, ordinary in corpus.inputs(fitting, _COUNT):
            parts = {
                "source": source,
                "of_source": sample.call({0: source}),
                "of_value": sample.call({0: value}),
                "of_written": sample.call({0: written}),
                "options": _shared_options(sample, other),
            }
            lines = (*sample.set_up, *(line.format(**parts) for line in given))
            yield Claim(lines, (then.format(**parts),), ordinary=ordinary, trusted=sample.trusted)

    def weigh(claim: Claim, outcome: Outcome) -> str | None:
        if outcome.way != DIFFERS and isinstance(outcome.error, (TypeError, NotImplementedError)):
            return None
        is_codec = any(there in own.lower() for there, _ in _CODECS if there != "to")
        if (
            undoes(name, own)
            and not is_codec
            and isinstance(outcome.scope[value], str)
            and not claim.ordinary
        ):
            return None  # `a_to_b` need not take every text for an a
        return MEDIUM if reads(own, name) or undoes(own, name) or not outcome.scope[value] else HIGH

    if undoes(name, own):
        given = [f"{value} = {{source}}", f"{written} = {{of_value}}"]
        check = f"assert {receiver}{name}({written}{{options}}) == {value}"
        yield Property(function, "round-trip", f"{name} undoes {own}", claims(given, check), weigh=weigh)
    elif reads(name, own):
        given = [f"{value} = {{source}}", f"{written} = {{of_value}}"]
        check = f"assert {receiver}{name}({written}{{options}}) == {value}"
        promise = f"{name} reads back what {own} writes"
        # A format may round, sort or drop, so this is only held against it if other values all come back.
        yield Property(
            function, "round-trip", promise, claims(given, check), support=1, weigh=_unless_rounded(value)
        )
    elif reads(own, name) or undoes(own, name):
        given = [f"{value} = {{of_source}}", f"{written} = {receiver}{name}({value}{{options}})"]
        check = f"assert {{of_written}} == {value}"
        promise = f"{own} reads back what {name} writes of its own result"
        yield Property(function, "round-trip", promise, claims(given, check), weigh=weigh)


def _method_pairs(corpus: Corpus, operation: Operation, samples: list[Sample]) -> Iterator[Property]:
    """As for functions, with both called on the same object."""
    receiver, _, own = samples[0].target.rpartition(".")
    if not receiver.isidentifier() or _LOSES.search(operation.doc):
        return
    samples = [it for it in samples if it.target == samples[0].target]
    made = corpus.prover.run([*samples[0].set_up, f"__receiver__ = {receiver}"]).scope.get("__receiver__")
    for name in dir(made):
        other = getattr(made, name) if undoes(name, own) or undoes(own, name) or reads(own, name) else None
        if callable(other) and not inspect.ismodule(made):
            yield from _round_trips(corpus, operation, samples, name, other, f"{receiver}.")


def _patches(corpus: Corpus, functions: dict[str, Any]) -> Iterator[Property]:
    """A difference, applied to the first of two documents, gives the second."""

    def document(depth: int = 0) -> Any:
        kind = corpus.random.choice(
            [dict] if not depth else [dict, list, int, int, int] if depth < 3 else [int]
        )
        if kind is int:
            return corpus.random.choice([0, 1, 2, True, False, None, "", "a"])
        keys = corpus.random.sample(["a", "b", "a/b", "0"], corpus.random.randint(0, 3))
        return (
            {key: document(depth + 1) for key in keys}
            if kind is dict
            else [document(depth + 1) for _ in keys]
        )

    def claims(differ: str, applying: str) -> Iterator[Claim]:
        # In Python 1 equals True, and in a document it does not.
        then = (
            f"result = {applying}",
            "assert json.dumps(result, sort_keys=True) == json.dumps(new, sort_keys=True)",
        )
        for number in range(2 * _COUNT):
            old = {"a": number, "b": "x"} if number < 5 else document()
            new = (
                {"a": -1} if number < 5 else ast.literal_eval(corpus.values.changed(repr(old), awkward=True))
            )
            new = document() if number % 2 and number >= 5 else new
            given = (
                f"old = {old!r}",
                f"new = {new!r}",
                f"change = {differ}(copy.deepcopy(old), copy.deepcopy(new))",
            )
            yield Claim(given, then, ordinary=number < 5)

    for differ, applier in product(functions, repeat=2):
        if re.fullmatch(r"(make|create|get)_(patch|diff|delta)|diff", differ) and re.fullmatch(
            r"patch|apply(_\w+)?", applier
        ):
            for arguments in ("old, change", "change, old"):
                promise = f"{applier} turns the old into the new, given the result of {differ}"
                yield Property(
                    functions[differ].__qualname__,
                    "round-trip",
                    promise,
                    claims(differ, f"{applier}({arguments})"),
                )


def _unless_rounded(variable: str) -> Any:
    def weigh(claim: Claim, outcome: Outcome) -> str:
        loses = isinstance(outcome.scope[variable], (float, list, tuple, dict, str))
        return LOW if outcome.way == DIFFERS and loses else MEDIUM

    return weigh


def _idempotence(corpus: Corpus, operation: Operation, samples: list[Sample]) -> Iterator[Property]:
    stated = re.search(r"(?<!not )idempotent|(?<!不)幂等", operation.doc)
    alike = [
        it for it in samples if type(it.result) is type(it.arguments[0].value) and len(it.arguments) == 1
    ]
    if not alike or not (stated or _SETTLES.search(operation.name)):
        return
    value, once = corpus.free_name("value"), corpus.free_name("once")

    def claims() -> Iterator[Claim]:
        for sample, source, ordinary in corpus.inputs(alike, _COUNT):
            given = (*sample.set_up, f"{value} = {source}", f"{once} = {sample.call({0: value})}")
            then = (f"assert {sample.call({0: once})} == {once}",)
            yield Claim(given, then, ordinary=ordinary, trusted=sample.trusted)

    def weigh(claim: Claim, outcome: Outcome) -> str | None:
        if outcome.error and outcome.way != DIFFERS and not outcome.scope[once]:
            return None  # it may refuse an empty input
        if stated:
            return HIGH
        return MEDIUM if re.search("normali|canonical|slug", operation.name) else LOW

    promise = f"a second {operation.name} changes nothing more"
    yield Property(operation.function.__qualname__, "idempotence", promise, claims(), weigh=weigh)


def _iterables(corpus: Corpus, operation: Operation, samples: list[Sample]) -> Iterator[Property]:
    def is_iterable(sample: Sample) -> bool:
        first = sample.arguments[0]
        hinted = any((typing.get_origin(it) or it) is abc.Iterable for it in options(first.parameter.hint))
        return type(first.value) in (list, range) and (hinted or first.parameter.name == "iterable")

    def claims(fitting: list[Sample]) -> Iterator[Claim]:
        items, expected = corpus.free_name("items"), corpus.free_name("expected")
        for sample, source, _ in corpus.inputs(fitting, 40):
            given = (
                *sample.set_up,
                f"{items} = {source}",
                f"{expected} = {sample.settled({0: f'list({items})'})}",
            )
            then = (f"assert {sample.settled({0: f'iter({items})'})} == {expected}",)
            premise = (f"assert {sample.settled({0: f'tuple({items})'})} == {expected}",)
            yield Claim(given, then, premise, trusted=sample.trusted)

    def weigh(claim: Claim, outcome: Outcome) -> str | None:
        if outcome.way == DIFFERS:
            return MEDIUM
        return None if outcome.error and is_raised_on_purpose(outcome.error, corpus.subject) else LOW

    fitting = [it for it in samples if is_iterable(it) and it.target == operation.name and not it.set_up]
    if fitting and not re.search(r"iterator|generator|random|迭代器|生成器", operation.doc, re.IGNORECASE):
        promise = "it takes any iterable, so an iterator gives what a list gives"
        function = operation.function.__qualname__
        yield Property(function, "iterable", promise, claims(fitting), support=0, weigh=weigh)
