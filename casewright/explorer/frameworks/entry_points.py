"""The interface of all framework adapters. An entry point is a route, a command or a form of the module."""

from __future__ import annotations

import ast
import inspect
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import TYPE_CHECKING, Any

from ..extensions import Extension
from ..mutation.tracing import ARC_BASE
from ..obstacles import described
from . import project

if TYPE_CHECKING:
    from ..calls import CallTracer
    from ..execution import Runner
    from ..trial import Trial
    from .databases import Database

_MOST_RELATED, _MOST_GUESSED = 8, 3


@dataclass
class Field:
    """One input: a part of the path, a key of a form, an option."""

    name: str
    place: str
    values: list[str]  # as source, the plainest first
    usual: bool = True  # whether the plainest call gives it

    @property
    def is_varied_early(self) -> bool:
        """A folder in place of a file changes more than one word in place of another does."""
        return self.place.startswith("argument")


@dataclass(eq=False)
class EntryPoint:
    """A route with one method, or a command."""

    view: Any  # the function or class behind it
    verb: str  # "get" or "post", or the name of the program
    address: str  # a path with {names} in it, or the words of a subcommand
    pattern: str = ""  # finds its steps
    fields: list[Field] = field(default_factory=list)
    client: str = ""
    helpers: list[Any] = field(default_factory=list)  # what is called on the way, such as dependencies
    action: str = ""  # the method of a class that serves several routes

    @cached_property
    def functions(self) -> list[FunctionType]:
        return [function for it in (*self.helpers, self.view) for function in project.functions_behind(it)]

    @cached_property
    def reach(self) -> list[FunctionType]:
        return project.reach(self.functions)[0]

    @cached_property
    def uses(self) -> list[Any]:
        """The globals in its code, and the attributes of its class."""
        things = project.reach(self.functions)[1]
        bases = filter(project.is_own, self.view.__mro__) if isinstance(self.view, type) else ()
        return [*(it for base in bases for it in vars(base).values()), *things]

    @cached_property
    def constants(self) -> list[Any]:
        texts = [it for it in self.uses if type(it) is str]
        return list(dict.fromkeys([*project.constants_in(project.trees_of(self.reach)), *texts]))

    @property
    def name(self) -> str:
        if getattr(self.view, "__name__", "") == "Command":  # Django names a command after its module
            return str(self.view.__module__.rpartition(".")[2])
        behind = [] if isinstance(self.view, type) else project.functions_behind(self.view)
        innermost = (behind or [self.view])[-1]
        return str(getattr(innermost, "__name__", "view"))


class Framework(Extension):
    """An adapter. The last step of a case that goes through an entry point is the only one that is checked."""

    result = "response"  # what a test calls the value of that step
    finishes = "pass"  # runs what that value has left for later
    entry_points_per_helper = 8

    def __init__(self, runner: Runner, database: Database | None) -> None:
        super().__init__(runner)
        self.database = database
        self.entry_points: list[EntryPoint] = []  # into the module
        self.others: list[EntryPoint] = []  # into the rest of the project, which may prepare for them
        self.lines: dict[EntryPoint, int] = {}  # where each of the module's begins

    def add(self, entry_point: EntryPoint) -> None:
        line = next(filter(None, map(self.line_of, (entry_point.view, *entry_point.helpers))), 0)
        if not self.line_of(entry_point.view):  # a helper that many views share needs only a few of them
            helpers = [it for it in entry_point.helpers if self.line_of(it)]
            if all(
                sum(it in other.helpers for other in self.entry_points) >= self.entry_points_per_helper
                for it in helpers
            ):
                line = 0
        if line:
            self.lines[entry_point] = line
            self.subject.lines.add(line)
            # A view's class may still be made, for the methods that no request reaches.
            entrance = getattr(getattr(entry_point.view, "as_view", None), "__func__", entry_point.view)
            self.runner.operations.leave_to_framework(
                [entrance, *entry_point.functions, *entry_point.helpers]
            )
            outer = (
                getattr(it.__code__, "co_qualname", "").partition(".<locals>") for it in entry_point.functions
            )
            decorators = [self.subject.values.get(name) for name, is_nested, _ in outer if is_nested]
            decorators = [it for it in decorators if inspect.isfunction(it)]
            self.runner.operations.leave_to_framework(
                [*decorators, *filter(_is_hard_to_call, entry_point.reach)]
            )
        (self.entry_points if line else self.others).append(entry_point)

    def line_of(self, view: Any) -> int:
        """Zero unless it is the module's, and in focus."""
        subject = self.subject
        codes = (it.__code__ for it in project.functions_behind(view))
        lines = [it.co_firstlineno for it in codes if it.co_filename == subject.filename]
        if (
            isinstance(view, type)
            and view.__module__ == subject.module.__name__
            and subject.covers(view.__name__)
        ):
            classes = (it for it in subject.patcher.tree.body if isinstance(it, ast.ClassDef))
            lines += [it.lineno for it in classes if it.name == view.__name__]
            return lines[-1] if lines else 0
        return next((line for line in reversed(lines) if line in subject.lines), 0)

    def entry_point_of(self, step: str) -> EntryPoint | None:
        found = [
            entry_point
            for entry_point in (*self.entry_points, *self.others)
            if re.match(entry_point.pattern, step)
        ]
        return max(
            found, key=lambda entry_point: len(re.sub(r"\{\w+\}", "", entry_point.address)), default=None
        )

    def outcome_arcs(self, test: list[str]) -> set[int]:
        """An arc for the way that an entry point answers. A view may owe all of it to a decorator or a base class."""
        start = f"{self.result} = "
        entry_point = next(
            (self.entry_point_of(it[len(start) :]) for it in test if it.startswith(start)), None
        )
        answer = [it for it in test if re.match(rf"assert (not )?{self.result}\.", it)][:1]
        if entry_point is None or entry_point not in self.lines or not answer:
            return set()
        # A redirect to the login is another answer than one to the result, and so is a list with something in it.
        steps = "".join(it for it in test if not it.startswith("assert "))
        shown = (re.match(r"assert ('.+') in response", it) for it in test)
        answer += [
            str(any(re.search(mark, it) for it in test))
            for mark in (r"Location.*login", r"== \[\]|'count': 0")
        ]
        answer.append(str(any(found[1] in steps for found in shown if found) and entry_point.verb == "get"))
        answer.append(str("earlier_" in steps))
        number = zlib.crc32(repr([entry_point.verb, entry_point.address, answer]).encode()) % (ARC_BASE // 2)
        return {(ARC_BASE // 2 + number) * ARC_BASE + self.lines[entry_point]}

    def invoke(self, trial: Trial, scope: dict[str, Any], tracer: CallTracer) -> None:
        """Run the trial's steps. All but the last only prepare for it."""
        started, runner, (*before, last) = time.perf_counter(), self.runner, trial.steps
        try:
            for index, line in enumerate([*before, f"{self.result} = {last}"]):
                tracer.step = index
                for extension in runner.extensions if index == len(before) else ():
                    extension.before_last_step(trial, scope)
                trial.lines.append(line)
                runner.execute(line, scope, tracer)
            runner.execute(self.finishes, scope, tracer)
            trial.value, trial.seconds = scope[self.result], time.perf_counter() - started
            trial.effects += self.checks(trial, scope)
        except Exception as error:
            trial.error, trial.unfit = error, f"it raises {described(error)}"
        for extension in runner.extensions:
            trial.effects += extension.effects(trial, scope)
        if not trial.unfit:
            trial.title = self.title(trial)

    def step(self, entry_point: EntryPoint, given: dict[str, str]) -> str:
        """`given` has the source of each field's value."""
        raise NotImplementedError

    def succeeded(self, trial: Trial) -> bool:
        raise NotImplementedError

    def checks(self, trial: Trial, scope: dict[str, Any]) -> Iterable[str]:
        """Assertions on `trial.value`, the outcome first. Those that a test can do without go into `trial.final_checks`."""
        raise NotImplementedError

    def title(self, trial: Trial) -> str:
        raise NotImplementedError

    def rows_of(self, entry_point: EntryPoint) -> list[str]:
        """The names of a row for each model that its code uses."""
        return self.database.rows_for(entry_point.uses) if self.database else []

    def preparations(self, entry_point: EntryPoint) -> list[list[str]]:
        """The steps that may come before the entry point. One that reads shows more with rows, so those come first."""
        if not (rows := self.rows_of(entry_point)):
            return [[]]
        return [[], rows] if entry_point.verb == "post" else [rows, []]

    def alternatives(self, entry_point: EntryPoint, before: list[str]) -> Iterator[list[str]]:
        """Each way to change one thing in those steps. Here: one more of the entry point's rows, or of their children."""
        rows, made = self.rows_of(entry_point), {step.partition(" = ")[0] for step in before}
        recipes = self.runner.recipes.by_name.values()
        children = (
            it.name for it in recipes if any(re.search(rf"={row}\b", "".join(it.steps)) for row in rows)
        )
        for name in [it for it in dict.fromkeys([*rows, *children]) if it not in made][:_MOST_RELATED]:
            yield [*before, name]


def _is_hard_to_call(function: FunctionType) -> bool:
    """Guesses for many arguments with no annotation would make a test that says nothing."""
    needed = function.__code__.co_argcount - len(function.__defaults__ or ())
    return needed > _MOST_GUESSED and not function.__annotations__


def messages_in(text: str, entry_point: EntryPoint) -> list[str]:
    """The sentences in the entry point's code that it has shown."""
    wordy = (
        it.strip().strip("'\" ") for it in entry_point.constants if isinstance(it, str) and " " in it.strip()
    )
    return [it for it in dict.fromkeys(wordy) if len(it) > 7 and it in text and "\n" not in it]


def gist(message: str) -> str:
    words = [it for it in re.findall(r"[^\W\d_]+", message.lower()) if it not in ("a", "an", "the")]
    return " ".join(words[:5])
