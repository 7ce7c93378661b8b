"""The examples in docstrings: cases to start from, and promises to check."""

from __future__ import annotations

import ast
import doctest
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from .execution import Runner
from .judge import Case
from .literals import literal
from .mutation.patching import FUNCTIONS
from .observations import equality
from .oracle import Suspicion, shown
from .origins import DOCUMENTED
from .syntax import last_name
from .trial import Trial

_ARROW = re.compile(r"`*([\w.]+\(.*\))`*\s*(?:->|=>|→|==|returns|gives|返回|得到)\s*`*(.+?)`*[.。]?$")
_CALL = re.compile(r"`+([\w.]+\([^`]*\))`+|^\s{4,}((?:\w+ = )?[\w.]+\(.*\))\s*$", re.MULTILINE)


def as_steps(source: str) -> list[str]:
    """Statements that use only public names. An assertion or a print gives just the call inside it."""
    steps = []
    with suppress(SyntaxError, ValueError, RecursionError):
        for statement in ast.parse(source).body:
            node: Any = (
                statement.test if isinstance(statement, ast.Assert) else getattr(statement, "value", None)
            )
            if isinstance(statement, (ast.Assert, ast.Expr)):
                node = (
                    node.left if isinstance(node, ast.Compare) and isinstance(statement, ast.Assert) else node
                )
                printed = (
                    isinstance(node, ast.Call) and ast.unparse(node.func) == "print" and len(node.args) == 1
                )
                statement = ast.Expr(node.args[0] if printed else node)
            names = map(last_name, ast.walk(statement))
            if not any(
                name.startswith("_") and name != "_" for name in names
            ) and "import *" not in ast.unparse(statement):
                steps.append(ast.unparse(statement))
    return steps


@dataclass
class Examples:
    runner: Runner
    cases: list[Case] = field(default_factory=list)
    suspicions: list[Suspicion] = field(default_factory=list)
    _in_step: bool = True  # false once an example could not be followed, since later ones may build on it
    _sound_arcs: set[int] = field(default_factory=set)

    def read(self) -> None:
        for node in ast.walk(self.runner.subject.patcher.tree):
            if isinstance(node, (ast.Module, ast.ClassDef, *FUNCTIONS)) and (doc := ast.get_docstring(node)):
                earlier: list[str] = []
                self._in_step = True
                for source, want in _examples_in(doc):
                    earlier = self._follow(earlier, source, want)
        for suspicion in self.suspicions:  # what passing examples also ran is not to blame
            suspicion.arcs = sorted(set(suspicion.arcs) - self._sound_arcs) or suspicion.arcs

    def _follow(self, earlier: list[str], source: str, want: str) -> list[str]:
        """Run one example after the earlier ones that it needs, and return those that the next may need."""
        if not (own := as_steps(source)):
            self._in_step = False
            return earlier
        steps = [*_needed(earlier, own), *own]
        trial = self.runner.trial(steps)
        if trial.stopped or len(trial.steps) < len(steps) or (trial.error and not trial.arcs):
            self._in_step = self._in_step and bool(want)
            return earlier
        printed = source.lstrip().startswith("print(")
        problem = (
            self._contradiction(trial, want, printed) if want and trial.calls and self._in_step else None
        )
        if problem and self._repeats(steps, [*earlier, *own], want, printed, problem):
            function = trial.calls[-1].operation.function
            expected, test = f"{want.splitlines()[-1][:200]}, as in the docstring", [*steps[:-1], problem[1]]
            if function.__code__.co_firstlineno in self.runner.subject.lines:
                self.suspicions.append(
                    Suspicion(
                        function.__qualname__, "example", expected, problem[0], test, 0, sorted(trial.arcs)
                    )
                )
        elif trial.arcs:
            self.cases.append(Case(steps, DOCUMENTED))
            self._sound_arcs |= trial.arcs if want else set()
        return earlier if trial.error else [*earlier, *own]

    def _repeats(
        self, steps: list[str], whole: list[str], want: str, printed: bool, problem: tuple[str, str]
    ) -> bool:
        """An example of something random, or that depends on the day or on module state, proves nothing."""
        reads = self.runner.clock.reads
        again = [self.runner.trial(run, seed=seed) for seed in range(1, 6) for run in (steps, whole)]
        return reads == self.runner.clock.reads and all(
            self._contradiction(it, want, printed) == problem for it in again
        )

    def _contradiction(self, trial: Trial, want: str, printed: bool) -> tuple[str, str] | None:
        """What happened instead, and the assertion of what was promised. None unless they clearly differ."""
        step, error = re.sub(r"^\w+ = ", "", trial.steps[-1]), trial.error
        actual = f"{type(error).__name__}: {str(error)[:150]}" if error else shown(trial.value, self.runner)
        if isinstance(error, (ImportError, OSError)) or "capsys" in "".join(trial.lines[-1:]):
            return None
        if want.startswith("Traceback"):
            name = next(
                iter(re.findall(r"(?m)^(?:[\w.]+\.)?(\w+(?:Error|Exception|Iteration|Exit))\b", want)[-1:]),
                "",
            )
            known = name in self.runner.subject.values or name in self.runner.subject.values["__builtins__"]
            return (
                (actual, f"with pytest.raises({name}):\n    {step}")
                if known and name not in [k.__name__ for k in type(error).__mro__]
                else None
            )
        if printed:
            differs = error or not doctest.OutputChecker().check_output(
                want.strip() + "\n",
                f"{trial.value}".strip() + "\n",
                doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE,
            )
            plain = (
                error or isinstance(trial.value, (str, int)) or self.runner.subject.owns(type(trial.value))
            )
            return (
                (actual, f"assert str({step}) == {want.strip()!r}")
                if differs and plain and "0x" not in want
                else None
            )
        expected: Any = doctest
        if "..." not in want:
            with suppress(Exception):
                expected = (
                    eval(compile(want.strip(), "<docstring>", "eval"), dict(self.runner.subject.values))
                    if _is_value(want)
                    else doctest
                )
        source = literal(expected, self.runner.subject)
        if source is None or (not error and _agree(trial.value, expected, want, self.runner)):
            return None
        return actual, equality(step, expected, source)


def _is_value(want: str) -> bool:
    calls = (
        ast.unparse(node.func) for node in ast.walk(ast.parse(want.strip())) if isinstance(node, ast.Call)
    )
    return all(
        re.fullmatch(r"set|frozenset|Decimal|Fraction|datetime\.\w+|date|timedelta", name) for name in calls
    )


def _agree(actual: Any, expected: Any, want: str, runner: Runner) -> bool:
    """Lenient, since docs round their numbers, drop quotes and outlive the difference between list and tuple."""
    if literal(actual, runner.subject) is None or str(actual) == want.strip():
        return True
    if isinstance(expected, float) and isinstance(actual, (int, float)):
        places = len(repr(expected).partition(".")[2])
        return abs(actual - expected) <= (0.5 * 10**-places if places > 1 else 0) + 1e-9 * abs(expected)
    if isinstance(expected, (list, tuple)) and isinstance(actual, (list, tuple)):
        return len(actual) == len(expected) and all(
            _agree(a, e, repr(e), runner) for a, e in zip(actual, expected)
        )
    if isinstance(expected, bytes) != isinstance(actual, bytes):
        return repr(actual).lstrip("b") == repr(expected).lstrip("b")
    return bool(actual == expected)


def _examples_in(doc: str) -> Iterator[tuple[str, str]]:
    with suppress(ValueError):
        for example in doctest.DocTestParser().get_examples(doc):
            skipped = example.options.get(doctest.SKIP)
            yield example.source, "" if skipped else re.sub(r"(?m)^```.*", "", example.want).strip()
    for line in doc.splitlines():
        if ">>>" not in line and (arrow := _ARROW.search(line.strip())):
            yield arrow[1], arrow[2] if _has_only_literals(arrow[1]) else ""
    yield from (("".join(groups), "") for groups in _CALL.findall(doc))


def _has_only_literals(call: str) -> bool:
    with suppress(SyntaxError, ValueError):
        return sum(isinstance(node, ast.Name) for node in ast.walk(ast.parse(call))) == 1
    return False


def _needed(earlier: list[str], steps: list[str]) -> list[str]:
    """The earlier steps that bind or use a variable which `steps` depend on."""

    def names(step: str, bound: bool) -> set[str]:
        nodes = list(ast.walk(ast.parse(step)))
        found = {
            node.id
            for node in nodes
            if isinstance(node, ast.Name) and (isinstance(node.ctx, ast.Store) or not bound)
        }
        found |= {
            (node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)
        }
        return found | {node.name for node in nodes if isinstance(node, (ast.ClassDef, *FUNCTIONS))}

    variables = {
        name for step in earlier if not step.startswith(("import ", "from ")) for name in names(step, True)
    }
    wanted = {name for step in steps for name in names(step, False)}
    kept: list[str] = []
    for step in reversed(earlier):
        if wanted & (names(step, True) | (names(step, False) & variables)):
            kept.insert(0, step)
            wanted |= names(step, False)
    return kept
