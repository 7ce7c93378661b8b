"""The calls and objects that the search has seen work, from which properties take their inputs."""

from __future__ import annotations

import ast
import builtins
import datetime as dt
import enum
import inspect
import io
import keyword
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Any

from ..calls import Call
from ..constants import Reader
from ..judge import Case
from ..literals import literal
from ..operations import EMPTY, Operation, Parameter
from ..origins import VARIED
from ..trial import Trial
from ..type_hints import is_vague
from .claims import HOLDS, Prover
from .edge_values import Values

_MOST_SAMPLES = 12
_MOST_HISTORIES = 40
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
# What a parameter with no annotation takes, to judge by its name.
NAMED_VALUES = {
    r"text|string|word|^s$|name|url|line|sentence": ["'hello world'"],
    r"iterable|seq|items|values|^lst$|^src$": ["[1, 2, 3]", "['pear', 'apple', 'fig']", "(1, 2)", "range(3)"],
    r"^(n|num|number|count|size|seconds)$": ["2"],
    r"file_?obj|^fp$|^fh$|stream|^file$": [
        "io.StringIO('1\\n22\\n333\\n')",
        "io.BytesIO(b'1\\n22\\n333\\n')",
    ],
    r"^(date|day)$|_date$": ["dt.date(2024, 3, 15)"],
    r"^(dt|datetime|moment)$": ["dt.datetime(2024, 3, 15, 10, 30)"],
}
# A stand-in or a file is only what the search made up, so no promise is about it.
_STAGED = re.compile(r"monkeypatch|tmp_path|[Mm]ock|patch\(|SimpleNamespace|clock\.")


@dataclass(frozen=True)
class Argument:
    parameter: Parameter
    source: str
    value: Any
    by_keyword: bool


@dataclass(frozen=True, eq=False)
class Sample:
    """A call that worked."""

    operation: Operation
    set_up: tuple[str, ...]
    target: str
    arguments: tuple[Argument, ...]
    result: Any
    natural: bool
    trusted: bool = True

    @property
    def is_lazy(self) -> bool:
        return isinstance(self.result, Iterator)

    def call(self, sources: dict[int, str] | None = None, target: str = "") -> str:
        """With other source for the arguments at these places."""
        parts = [
            (f"{it.parameter.name}=" if it.by_keyword else "") + (sources or {}).get(at, it.source)
            for at, it in enumerate(self.arguments)
        ]
        return f"{target or self.target}({', '.join(parts)})"

    def settled(self, sources: dict[int, str] | None = None) -> str:
        return f"list({self.call(sources)})" if self.is_lazy else self.call(sources)


@dataclass(frozen=True)
class History:
    """Steps that leave an object in `name`."""

    steps: tuple[str, ...]
    name: str
    natural: bool = True
    trusted: bool = True

    @lru_cache(maxsize=5_000)  # noqa: B019 - a job is a process of its own
    def called(self, name: str, suffix: str = "") -> tuple[str, ...]:
        """The steps with the object under another name, and `suffix` after their other variables."""
        trees = [ast.parse(step) for step in self.steps]
        nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)]
        new = {node.id: node.id + suffix for node in nodes if isinstance(node.ctx, ast.Store)}
        new.update({name: f"{name}_0", self.name: name} if name in new else {self.name: name})
        for node in nodes:
            node.id = new.get(node.id, node.id)
        return tuple(map(ast.unparse, trees))


class Corpus:
    def __init__(self, prover: Prover, random: Random) -> None:
        self.prover, self.random = prover, random
        self.runner, self.subject = prover.runner, prover.subject
        self.reader = Reader(self.subject)
        self.samples: dict[Operation, list[Sample]] = {}
        self.histories: dict[type, list[History]] = {}
        self._natural_types: dict[tuple[Operation, str], set[type]] = {}
        constants = (
            node.value for node in ast.walk(self.subject.patcher.tree) if isinstance(node, ast.Constant)
        )
        self.values = Values(
            random, sorted({it for it in constants if isinstance(it, str) and 0 < len(it) < 8})
        )

    def gather(self, cases: list[Case], is_late: Callable[[], bool]) -> None:
        sound = [case for case in cases if case.origin < VARIED or not (case.odd or case.quirks)]
        for case in sorted(sound, key=lambda case: (case.origin, case.cost)):
            if is_late():
                break
            with suppress(Exception):  # one broken object must not end the search
                self.add(case.steps, natural=case.origin < VARIED)

    def add(self, steps: list[str], *, natural: bool) -> None:
        if _STAGED.search("\n".join(steps)) or self.runner.fixtures.named_in(steps):
            return
        if not self.prover.may_run(steps):
            return
        trial = self.runner.trial(steps)
        if trial.stopped or trial.error or trial.unfit or any(call.ill_typed for call in trial.calls):
            return
        doubted = [call for call in trial.calls if not self._is_trusted(call, natural)]
        trusted = not doubted
        for call in trial.calls:
            known = self.samples.setdefault(call.operation, [])
            sample = self._sample(trial, call, natural) if len(known) < _MOST_SAMPLES else None
            if sample and all((sample.set_up, sample.call()) != (it.set_up, it.call()) for it in known):
                known.append(replace(sample, trusted=trusted))
        for name, value in trial.variables.items():
            if self.subject.owns(type(value)) and not isinstance(value, (enum.Enum, BaseException)):
                histories = self.histories.setdefault(type(value), [])
                history = History(
                    self._needed(trial.steps), name, natural, trusted and bool(natural or trial.calls)
                )
                if len(histories) < _MOST_HISTORIES and history not in histories:
                    histories.append(history)

    def _needed(self, steps: list[str]) -> tuple[str, ...]:
        """Without the imports that a test has anyway."""
        return tuple(step for step in steps if step not in self.subject.imports.values())

    def _is_trusted(self, call: Call, natural: bool) -> bool:
        """Whether each argument has a type that an annotation, an example, the docs or the name asks for."""
        trusted = True
        for parameter in call.operation.parameters:
            value = call.arguments.get(parameter.name, parameter.default)
            seen = self._natural_types.setdefault((call.operation, parameter.name), set())
            if natural:
                seen.add(type(value))
            elif value is not parameter.default and is_vague(parameter.hint):
                if parameter.kind in _VARIADIC:
                    trusted &= not value
                    continue
                named = (it for name, it in NAMED_VALUES.items() if re.search(name, parameter.name))
                suggested = [type(eval(it, {"io": io, "dt": dt})) for it in next(named, ())]
                expected = [*seen] or [*self.reader.usage(parameter)[0], *suggested]
                if parameter.default is not EMPTY and parameter.default is not None:
                    expected.append(type(parameter.default))
                trusted &= type(value) in expected
        return trusted

    def _sample(self, trial: Trial, call: Call, natural: bool) -> Sample | None:
        operation = call.operation
        nodes = [
            node
            for node in ast.walk(ast.parse(trial.steps[call.step]))
            if isinstance(node, ast.Call) and re.search(rf"\b{operation.name}$", ast.unparse(node.func))
        ]
        if not nodes or any(isinstance(it, ast.Starred) for it in nodes[0].args):
            return None
        node, set_up = nodes[0], self._needed(trial.steps[: call.step])
        by_name = {parameter.name: parameter for parameter in operation.parameters}
        positional = [it for it in operation.parameters if it.kind <= inspect.Parameter.VAR_POSITIONAL]
        given = [(positional[min(at, len(positional) - 1)], it, False) for at, it in enumerate(node.args)]
        given += [
            (by_name.get(it.arg) or Parameter(it.arg), it.value, True) for it in node.keywords if it.arg
        ]
        target = ast.unparse(node.func)
        if operation.form == f"{operation.name}({{args}})":
            target = operation.name
        sources = "".join(f"{ast.unparse(part)}, " for _, part, _ in given)
        before = self.prover.run([*set_up, f"__values__ = ({sources})"])
        if before.verdict != HOLDS:
            return None
        arguments = []
        for (parameter, part, by_keyword), value in zip(given, before.scope["__values__"]):
            is_plain = isinstance(part, ast.Name) and type(value) in (
                str,
                bytes,
                int,
                float,
                list,
                tuple,
                dict,
            )
            source = (is_plain and literal(value, self.subject, False)) or ast.unparse(part)
            arguments.append(Argument(parameter, source, value, by_keyword))
        sample = Sample(operation, set_up, target, tuple(arguments), None, natural)
        after = self.prover.run([*set_up, f"__result__ = {sample.call()}"])
        result = after.scope.get("__result__")
        if inspect.iscoroutine(result):
            result.close()
            return None
        return replace(sample, result=result) if after.verdict == HOLDS else None

    def best(self, operation: Operation) -> list[Sample]:
        """The trusted ones, if there are any."""
        found = self.samples.get(operation, [])
        return [sample for sample in found if sample.trusted] or found

    def inputs(self, samples: list[Sample], count: int) -> Iterator[tuple[Sample, str, bool]]:
        """A sample, source for its first argument, and whether that is an everyday one."""
        for sample in samples:
            yield sample, sample.arguments[0].source, sample.natural
        natural = [sample for sample in samples if sample.natural] or samples[:4]
        for number in range(count if samples else 0):
            ordinary = number < 20
            sample = self.random.choice(natural if ordinary else samples)
            source, value = sample.arguments[0].source, sample.arguments[0].value
            for _ in range(self.random.choice([1, 1, 2])):
                source = self.values.like(source, value, awkward=not ordinary)
            yield sample, source, ordinary

    def objects(self, kind: type, count: int) -> Iterator[tuple[History, bool]]:
        """Ways to make an object, and whether each is an everyday one."""
        found = self.histories.get(kind, [])
        found = [history for history in found if history.trusted] or found
        natural = [history for history in found if history.natural] or found[:4]
        yield from ((history, history in natural) for history in found)
        for number in range(count if found else 0):
            ordinary = number < 15
            history = self.random.choice(natural if ordinary else found)
            yield self.neighbour(history, awkward=not ordinary), ordinary

    def neighbour(self, history: History, *, awkward: bool) -> History:
        steps = list(history.steps)
        at = self.random.choice([at for at, step in enumerate(steps) if re.search(r"['\d]", step)] or [0])
        steps[at] = self.values.changed(steps[at], awkward=awkward)
        return replace(history, steps=tuple(steps))

    def may_concern(self, function: str) -> bool:
        """Whether it is in focus, or is of a class that is, or may call something that is."""
        owner = function.partition(".")[0]
        if any(unit.name.partition(".")[0] == owner for unit in self.subject.units):
            return True
        thing = self.subject.values.get(owner)
        bases = [base.__qualname__ for base in getattr(thing, "__mro__", ())]
        inherits = any(unit.name.partition(".")[0] in bases for unit in self.subject.units)
        return inherits or not self.reader.constants(thing).lines.isdisjoint(self.subject.lines)

    def home_of(self, kind: type, method: str) -> str:
        """The module's class that defines the method or, if none does, the first that should have."""
        own = [base for base in kind.__mro__ if base.__module__ == kind.__module__]
        home = next((base for base in own if method in vars(base)), None)
        imitates = [base for base in own if hasattr(base, method) and not base.__name__.startswith("_")]
        return f"{(home or (imitates or [kind])[-1]).__qualname__}.{method}"

    def name_for(self, kind: type) -> str:
        words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", kind.__name__)]
        name = "_".join(words[-3:])
        return self.free_name(name if name.isidentifier() else "it")

    def free_name(self, name: str) -> str:
        """A variable's name that hides nothing which the test may need."""
        is_taken = name in self.subject.values or name in self.runner.fixtures.names
        return f"the_{name}" if is_taken or hasattr(builtins, name) or keyword.iskeyword(name) else name
