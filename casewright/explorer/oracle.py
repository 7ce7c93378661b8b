"""Noticing results that contradict the code's own annotations and docs, and crashes on valid input."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sized
from dataclasses import dataclass, field
from typing import Any

from .calls import Call
from .constants import Reader
from .docstring_promises import promises, welcomes
from .errors import is_raised_on_purpose, origin
from .execution import Runner
from .judge import Case
from .literals import literal
from .mutation.tracing import lines_of
from .operations import EMPTY
from .origins import DOCUMENTED
from .standins.mocks import has_stand_ins
from .trial import Trial
from .type_hints import conforms

_SLIPS = (
    TypeError,
    AttributeError,
    IndexError,
    ZeroDivisionError,
    KeyError,
    RecursionError,
    StopIteration,
    AssertionError,
)
_LARGEST_SMALL_NUMBER = 20


@dataclass
class Suspicion:
    function: str
    kind: str
    expected: str
    actual: str
    test: list[str]  # fails today, and passes once the code keeps its word
    cost: float
    arcs: list[int] = field(default_factory=list)  # results that went the same way are not to be recorded
    unless: str = ""  # a fact that clears it, if any case shows that fact
    sightings: int = 1
    needed: int = 1


def shown(value: Any, runner: Runner) -> str:
    return (literal(value, runner.subject, False) or f"a {type(value).__name__}")[:200]


class Oracle:
    def __init__(self, runner: Runner, reader: Reader) -> None:
        self.runner, self.reader, self.subject = runner, reader, runner.subject
        self.suspicions: dict[str, Suspicion] = {}
        self.facts: set[str] = set()

    def examine(self, trial: Trial, case: Case) -> bool:
        """Whether the trial's result is in doubt, and so must not be recorded as right."""
        if not trial.error and not trial.stopped:
            self.facts.update(f"line {line} can finish" for line in lines_of(trial.arcs))
        if not trial.calls or case.odd or any(call.ill_typed for call in trial.calls):
            return False
        found = [it for it in self._suspicions(trial, case) if it.unless not in self.facts]
        if has_stand_ins(trial.steps):  # a made-up answer may be to blame, so it is neither a bug nor right
            return bool(found)
        for suspicion in found:
            key = f"{suspicion.function} {suspicion.kind} {suspicion.unless}"
            old = self.suspicions.setdefault(key, suspicion)
            if old is not suspicion:
                self.suspicions[key] = best = min(old, suspicion, key=lambda it: it.cost)
                best.sightings = old.sightings + 1
        return bool(found)

    def _suspicions(self, trial: Trial, case: Case) -> Iterator[Suspicion]:
        def suspect(
            call: Call, kind: str, expected: str, actual: str, last: list[str], **more: Any
        ) -> Suspicion:
            test = [*trial.steps[: call.step], *last]
            return Suspicion(
                call.operation.function.__qualname__, kind, expected, actual, test, case.cost, **more
            )

        call = trial.calls[-1]
        step = re.sub(r"^\w+ = ", "", trial.steps[call.step])
        if call.operation.function.__code__.co_firstlineno not in self.subject.lines:
            return
        ends_here = call.step == len(trial.steps) - 1 and call.returned is EMPTY
        error, certain = trial.error if ends_here else None, all(made.annotated for made in trial.calls)
        returns = call.operation.returns
        if (
            certain
            and call.returned is not EMPTY
            and call.returned is not NotImplemented
            and not trial.stopped
            and not conforms(call.returned, returns)
            and not self._is_stub(call)
        ):
            wanted = (
                returns.__name__
                if isinstance(returns, type) and "[" not in str(returns)
                else str(returns).replace("typing.", "")
            )
            check = [f"result = {step}", self._type_check(call.returned)]
            yield suspect(call, "return", f"{wanted}, as annotated", shown(call.returned, self.runner), check)
        if not trial.stopped and (error or not trial.error):
            for expected, actual, name, unless in self._broken_promises(trial, call, error, certain):
                last = [f"with pytest.raises({name}):\n    {step}"]
                yield suspect(call, "exception", expected, actual, last, unless=unless)
        if (
            error
            and (doubt := self._crash(trial, call, error, certain or case.origin == DOCUMENTED)) is not None
        ):
            actual = f"{type(error).__name__}: {str(error)[:150]}"
            yield suspect(
                call,
                "crash",
                "no crash on valid input",
                actual,
                [step],
                unless=doubt,
                needed=8 if doubt else 1,
            )
        if trial.stopped == "time" and certain and self._hangs(trial, call):
            yield suspect(call, "hang", "an answer", "no end after millions of steps", [step])

    def _is_stub(self, call: Call) -> bool:
        """A method that is only there to be overridden."""
        unit = self.subject.unit_at(call.operation.function.__code__.co_firstlineno)
        body = unit.node.body if unit else []
        return all(
            isinstance(it, ast.Pass) or (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))
            for it in body
        )

    def _type_check(self, wrong: Any) -> str:
        if wrong is None:
            return "assert result is not None"
        if isinstance(wrong, (list, tuple, dict, set)) and (source := literal(wrong, self.subject, False)):
            return f"assert repr(result) != {source!r}"
        return f"assert not isinstance(result, {self.subject.name_of(type(wrong)) or 'object'})"

    def _broken_promises(
        self, trial: Trial, call: Call, error: BaseException | None, certain: bool
    ) -> Iterator[tuple[str, str, str, str]]:
        made, raised = promises(call.operation), {kind.__name__ for kind in type(error).__mro__}
        function = call.operation.function
        self.facts.update(
            f"{function.__qualname__} raises {promise.error}" for promise in made if promise.error in raised
        )
        if any(promise.error in raised for promise in made) or (
            error and not certain and not is_raised_on_purpose(error, self.subject)
        ):
            return
        actual = (
            f"{type(error).__name__}: {str(error)[:150]}"
            if error
            else f"it returns {shown(trial.value if call.step == len(trial.steps) - 1 else call.returned, self.runner)}"
        )
        for promise in made:
            if (
                promise.error not in self.subject.values
                and promise.error not in self.subject.values["__builtins__"]
            ):
                continue
            kept = f"{function.__qualname__} raises {promise.error}"
            expected = f"{promise.error}, as documented ({promise.wording[:100]})"
            if promise.applies(call, _is_on_new_object(trial, call)):
                yield expected, actual, promise.error, kept if error else ""
            elif (
                error
                and not isinstance(error, TypeError)
                and promise.error not in self.reader.constants(function).names
                and not promise.conditions
            ):
                own = origin(error)[0] == self.subject.filename
                if own and (
                    is_raised_on_purpose(error, self.subject)
                    or isinstance(error, (LookupError, ArithmeticError))
                ):
                    yield expected, actual, promise.error, kept

    def _crash(self, trial: Trial, call: Call, error: BaseException, certain: bool) -> str | None:
        """None if the input may be to blame; "" if it cannot be; else the fact that would clear the code."""
        filename, line, _ = origin(error)
        doc = call.operation.doc
        if is_raised_on_purpose(error, self.subject) or any(
            kind.__name__ in doc for kind in type(error).__mro__[:-3]
        ):
            return None
        if filename == self.subject.filename and (
            type(error) is NameError or (certain and type(error) is UnboundLocalError)
        ):
            return ""
        if not certain or not isinstance(error, (*_SLIPS, ValueError)) or any(map(callable, call.values)):
            return None
        edges = _edges(call.values) | (
            {"empty"} if _is_on_new_object(trial, call) and not call.values else set()
        )
        simple = len(trial.calls) == 1 or _is_on_new_object(trial, call)
        about_edge = not isinstance(error, (TypeError, AttributeError, KeyError)) and (
            type(error) is not ValueError or "empty" in str(error)
        )
        if isinstance(error, IndexError) and edges != {"empty"}:  # a number may simply be out of range
            about_edge = not any(type(value) in (list, tuple) for value in call.values)
        if simple and len(edges) == 1 and about_edge and welcomes(doc, *edges):
            return ""
        if filename != self.subject.filename or isinstance(error, (ValueError, AssertionError)):
            return None
        if re.search(r"(keyword|required \w+) argument", str(error)) and any(
            isinstance(it, dict) for it in call.values
        ):
            return None  # an annotation says nothing of which keys a dict must have
        plain = "self" not in call.arguments
        if (
            simple
            and plain
            and "NoneType" in str(error)
            and any(value is None for value in call.arguments.values())
        ):
            return ""  # the annotation allows None
        slipped = isinstance(error, (ZeroDivisionError, RecursionError)) or (
            str(error).startswith("string index") and _only_text(call.values)
        )
        if slipped and not edges and len(trial.calls) == 1 and _is_small(call.values):
            return ""
        # An object that lacks an attribute has as a rule not been set up the way that its framework would.
        if isinstance(error, AttributeError) and not re.match(
            r"'(str|int|float|list|dict|set|tuple)' ", str(error)
        ):
            return None
        return (
            None
            if isinstance(error, KeyError) or edges or "NoneType" in str(error)
            else f"line {line} can finish"
        )

    def _hangs(self, trial: Trial, call: Call) -> bool:
        doc, function = call.operation.doc, call.operation.function
        if (
            not _is_small(call.values)
            or any(
                type(it).__module__ != "builtins" or callable(it)
                for made in trial.calls
                for it in made.values
            )
            or re.search(r"forever|infinite|block|无限|阻塞", doc + function.__name__)
        ):
            return False
        if (
            not all(welcomes(doc, edge) for edge in _edges(call.values))
            or "sleep" in self.reader.constants(function).names
        ):
            return False
        key = f"{function.__qualname__} was given more time"
        if key in self.facts or not call.values:
            return False
        self.facts.add(key)
        longer = self.runner.trial(trial.steps, most_lines=3_000_000, seconds=3)
        return longer.stopped == "time"


def _is_on_new_object(trial: Trial, call: Call) -> bool:
    built = trial.steps[0]
    return (
        call.step == 1
        and "self" in call.arguments
        and bool(re.fullmatch(r"\w+ = [A-Z]\w*\((\w+=)?[1-9]?\d*\)", built))
    )


def _flattened(values: Any, depth: int = 0) -> Iterator[Any]:
    for value in values:
        yield value
        if type(value) in (list, tuple, set, dict) and depth < 3:
            yield from _flattened(value.values() if isinstance(value, dict) else value, depth + 1)


def _edges(values: list[Any]) -> set[str]:
    found = set()
    for value in _flattened(values):
        if type(value) in (int, float) and not value > 0:
            found.add("negative" if value else "zero")
        elif (
            type(value).__module__ in ("builtins", "decimal", "datetime")
            and type(value) is not bool
            and value is not None
            and not (value.strip() if isinstance(value, str) else value)
        ):
            found.add("empty" if isinstance(value, Sized) else "zero")
    return found


def _is_small(values: list[Any]) -> bool:
    numbers = (value for value in _flattened(values) if type(value) in (int, float))
    return all(value == 0 or 0.1 <= abs(value) <= _LARGEST_SMALL_NUMBER for value in numbers)


def _only_text(values: list[Any]) -> bool:
    return all(isinstance(value, str) and len(value) > 3 for value in values)
