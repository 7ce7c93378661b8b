"""Comparing a test file before and after an edit: nothing may be lost, and what is new goes to `additions.py`."""

import ast
import re
import unittest
from collections.abc import Callable
from dataclasses import dataclass, field

from casewright.agent.repair_guard import weakening
from casewright.assistant.guard.additions import faults_in, is_definition
from casewright.assistant.guard.names import Names, is_inert
from casewright.assistant.guard.refactoring import Refactoring
from casewright.assistant.project import Project, bound_in
from casewright.code import parse
from casewright.explorer.syntax import decorators_of, defined_name, last_name
from casewright.results import TestResult
from casewright.runner.assertions import Function, hidden_tests, is_fixture, tests_without_assertions

Scope = ast.Module | ast.ClassDef
_APPLIES_TO_ALL = re.compile(
    r"pytestmark|set_?up\w*|tear_?down\w*|async(SetUp|TearDown)|__\w+__", re.IGNORECASE
)


@dataclass
class Judgement:
    objections: list[str] = field(default_factory=list)
    adds: bool = False


def judge_edit(before: str, after: str, project: Project, failures: Callable[[], str]) -> Judgement:
    """`after` must be valid Python. `failures` gives the errors with which `before` really fails."""
    old, new = parse(before), ast.parse(after.removeprefix("\ufeff"))
    if old is None:
        objection = weakening(before, after, TestResult(id="", outcome="error"))
        return Judgement([objection] if objection else [])
    edit = _Edit(Refactoring(Names(old), Names(new), project, failures))
    edit.compare_imports()
    edit.compare(old, new)
    edit.objections += faults_in(edit.added, edit.names.new)
    idle = set(tests_without_assertions(after)) - set(tests_without_assertions(before))
    hidden = set(hidden_tests(after)) - set(hidden_tests(before))
    edit.objections += [f"{name} asserts nothing." for name in sorted(idle)]
    edit.objections += [f"{name} is defined twice, which hides the first." for name in sorted(hidden)]
    return Judgement(list(dict.fromkeys(edit.objections)), adds=bool(edit.added) or edit.adds_rows)


class _Edit:
    def __init__(self, names: Refactoring) -> None:
        self.names = names
        self.objections: list[str] = []
        self.added: list[ast.stmt] = []
        self.adds_rows = False

    def compare_imports(self) -> None:
        """Uses of an import are compared where they stand. A fixture or a test class works by being imported."""
        old, new = self.names.old, self.names.new
        for name, origins in old.origins.items():
            now = new.origins.get(name, set())
            for origin in origins - now if name not in old.read else ():
                is_active = name in (*old.arguments, "*") or name.lower().startswith("test") or now
                if any(self.names.moved(origin, it) for it in now):
                    continue
                if is_active or (
                    origin.startswith((".", "test", "conftest")) and not self.names.is_gone(origin)
                ):
                    self.objections.append(f"It drops or changes the import of {origin}.")
        for name, origins in new.origins.items():
            had = old.origins.get(name, set())
            is_second = origins - had and len(origins) > max(len(had), 1)
            is_taken = not had and name in (*bound_in(old.tree), "*", "pytestmark")
            is_from_tests = any(it.startswith((".", "test", "conftest")) for it in origins - had)
            if old.tree.body and (is_second or is_taken or (is_from_tests and name in old.arguments)):
                self.objections.append(f"Importing {name} may change what the existing tests mean.")

    def compare(self, old: Scope, new: Scope) -> None:
        rest = [it for it in new.body if not is_inert(it)]
        extra: list[ast.stmt] = []
        for statement in (it for it in old.body if not is_inert(it)):
            at = next((at for at, it in enumerate(rest) if self._corresponds(statement, it)), None)
            if at is None:
                verb = "removes, renames or moves" if hasattr(statement, "name") else "changes or removes"
                self.objections.append(f"It {verb} {_shown(statement)}.")
                continue
            extra, match, rest = [*extra, *rest[:at]], rest[at], rest[at + 1 :]
            if isinstance(statement, ast.ClassDef) and isinstance(match, ast.ClassDef):
                self._compare_classes(statement, match)
            elif isinstance(statement, Function) and isinstance(match, Function):
                self._compare_functions(statement, match)
        for statement in [*extra, *rest]:
            self.added.append(statement)
            if objection := self._intrusion(statement, old):
                self.objections.append(objection)

    def _corresponds(self, old: ast.stmt, new: ast.stmt) -> bool:
        if isinstance(old, Function | ast.ClassDef):
            return type(old) is type(new) and old.name == defined_name(new)
        return self.names.same(old, new)

    def _compare_classes(self, old: ast.ClassDef, new: ast.ClassDef) -> None:
        heads = ([*it.decorator_list, *it.bases, *it.keywords] for it in (old, new))
        if not self.names.same(*heads):
            self.objections.append(f"It changes the marks or bases of {old.name}.")
        self.compare(old, new)

    def _compare_functions(self, old: Function, new: Function) -> None:
        marks = old.decorator_list, new.decorator_list
        if len(marks[0]) != len(marks[1]) or not all(map(self._same_mark, *marks)):
            self.objections.append(f"It changes the marks or the parametrize rows of {old.name}.")
        nodes = list(ast.walk(old))
        self.names.local = {it.arg for it in nodes if isinstance(it, ast.arg)}
        self.names.local |= {
            it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)
        }
        if not self.names.same(old.args, new.args):
            self.objections.append(f"It changes the parameters of {old.name}.")
        before, after = ([it for it in side.body if not is_inert(it)] for side in (old, new))
        for at, statement in enumerate(before):
            if at >= len(after) or not self.names.same(statement, after[at]):
                self.objections.append(f"In {old.name}, it changes {_shown(statement)} or what leads to it.")
                break
        else:
            appended = after[len(before) :]
            self.added += appended
            yields = any(
                isinstance(it, ast.Yield | ast.YieldFrom) for line in appended for it in ast.walk(line)
            )
            if appended and (yields or not old.name.startswith("test")):
                self.objections.append(f"It adds to {old.name}, on which existing tests depend.")
        self.names.local = set()

    def _same_mark(self, old: ast.expr, new: ast.expr) -> bool:
        if self.names.same(old, new):
            return True
        match old, new:
            case (
                ast.Call(args=[columns, ast.List(elts=rows) | ast.Tuple(elts=rows)]),
                ast.Call(args=[same_columns, ast.List(elts=more) | ast.Tuple(elts=more)]),
            ) if last_name(old.func) == "parametrize":
                heads = [old.func, columns, *old.keywords], [new.func, same_columns, *new.keywords]
                fresh = [it for it in more if not any(self.names.same(row, it) for row in rows)]
                self.objections += faults_in([ast.Expr(it, lineno=it.lineno) for it in fresh], self.names.new)
                self.adds_rows = True
                return self.names.same(*heads) and all(any(self.names.same(a, b) for b in more) for a in rows)
        return False

    def _intrusion(self, statement: ast.stmt, old: Scope) -> str:
        """How a new statement would bear on the tests that were there."""
        is_new_file = not self.names.old.tree.body
        if not is_definition(statement):
            is_path = ast.unparse(statement).startswith(("sys.path.insert(", "sys.path.append("))
            is_main = isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)
            return "" if is_new_file and (is_path or is_main) else f"{_shown(statement)} would run on import."
        if is_new_file:
            return ""
        was = self.names.old
        taken = {*bound_in(old), *was.free}
        if isinstance(old, ast.ClassDef):
            taken |= {*dir(unittest.TestCase), *(last_name(it) for it in ast.walk(was.tree))}
        if isinstance(statement, Function) and is_fixture(statement):
            taken |= was.arguments
        decorators = " ".join(map(ast.unparse, decorators_of(statement)))
        for name in bound_in(ast.Module([statement], [])):
            if name in taken or _APPLIES_TO_ALL.fullmatch(name) or re.search(r"autouse|\bname=", decorators):
                return f"The new {name} would apply to existing tests, or replace what they use."
        return ""


def _shown(statement: ast.stmt) -> str:
    return defined_name(statement) or f"`{ast.unparse(statement).splitlines()[0][:100]}`"
