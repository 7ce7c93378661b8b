"""Making a new case: afresh, or by one change to a case that got somewhere."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from . import samples
from .arguments import Arguments
from .operations import EMPTY, Operation, is_bare_record
from .standins.placeholders import fixed_nodes, has_placeholders
from .step_values import variable_name
from .syntax import last_name, replace_in_place
from .trial import Trial
from .typed_values import Context

_MOST_STEPS = 10
_SLEEPS = [1, 2, 5, 10, 60, 3600, 86400, 604800]


def _expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


class Variation:
    def __init__(self, arguments: Arguments) -> None:
        self.arguments, self.random, self.operations = arguments, arguments.random, arguments.operations
        self.open_lines: set[int] = set()  # not run yet, or with a mutant that lives
        self.is_odd = False  # whether the last case was given a value of any type, on purpose
        self._weights: dict[Operation, float] = {}

    def aim_at(self, lines: set[int]) -> None:
        self.open_lines = lines
        self._weights.clear()

    def _pick(self, operations: list[Operation]) -> Operation:
        for operation in operations:
            if operation not in self._weights:
                reach = self.arguments.reader.constants(operation.function).lines
                writes = operation.name in ("__setitem__", "add", "append", "put", "push", "set")
                self._weights[operation] = (
                    (1 if reach or operation.builds else 0.2)
                    + (2 if writes else 0)
                    + 2 * min(len(reach & self.open_lines), 9) ** 0.5
                )
        return self.random.choices(operations, [self._weights[operation] for operation in operations])[0]

    def _context(
        self, operation: Operation | None, variables: dict[str, Any], trees: list[ast.Module]
    ) -> Context:
        literals = [node.value for tree in trees for node in _inputs(tree) if isinstance(node, ast.Constant)]
        return Context(self.arguments.reader.constants(operation and operation.function), variables, literals)

    def fresh(self) -> list[str]:
        operation = self._pick(self.operations.roots)
        steps = self.calling(operation)
        if (
            operation.builds
            and has_placeholders(steps)
            and (uses := self.operations.members(operation.builds))
        ):
            # What a constructor is given shows its shape only when the object is used.
            return self.calling(operation, self._pick(uses))
        return self._with_file(steps, operation)

    def calling(self, operation: Operation, use: Operation | None = None, probing: bool = False) -> list[str]:
        """One call or, with `use`, an object and then that use of it."""
        self.is_odd = False
        name = variable_name(operation.builds, self.arguments.subject.values) if use else ""
        steps = []
        for called in filter(None, (operation, use)):
            context = replace(self._context(called, {}, []), receiver=name, is_probing=probing)
            steps.append(ast.unparse(ast.parse(self.arguments.call(called, context))))
        return [f"{name} = {steps[0]}", steps[1]] if use else steps

    def openings(self) -> Iterator[list[str]]:
        """Each use of a new object that needs no argument. Docs often speak of this state, as "empty"."""
        for maker in self.operations.roots:
            if maker.builds and all(parameter.default is not EMPTY for parameter in maker.parameters):
                name = variable_name(maker.builds, self.arguments.subject.values)
                for use in self.operations.members(maker.builds):
                    if not use.parameters and "{0}" not in use.form:
                        yield [f"{name} = {maker.form.format(args='')}", use.form.format(it=name, args="")]

    def _with_file(self, steps: list[str], operation: Operation | None) -> list[str]:
        if "tmp_path / 'data.txt'" in steps[-1] and self.arguments.chance(0.6):
            content = self.arguments.typed.token(self._context(operation, {}, []))
            return [f"(tmp_path / 'data.txt').write_text({content!r}, encoding='utf-8')", *steps]
        return steps

    def vary(self, parent: Trial, compared: list[tuple[int, Any, Any]], other: Trial) -> list[str]:
        self.is_odd = False
        trees = [ast.parse(step) for step in parent.steps]
        stateful = any(map(self.operations.on, parent.variables.values()))
        for _ in range(self.random.choice([1, 1, 1, 2, 2, 3, 4])):
            way = self.random.random()
            # Most changes go to the last step, since the others got the case this far.
            tree = trees[-1] if self.arguments.chance(0.5) else self.random.choice(trees)
            if stateful and way < 0.45 and len(trees) < _MOST_STEPS:
                self._add_step(trees, parent, other)
            elif way < 0.5 and len(trees) > 1:
                trees.remove(self.random.choice(trees[1:]))
            elif (way := self.random.random()) < 0.15:
                self._follow_comparison(trees, compared)
            elif way < 0.5:
                self._change_argument(tree, trees, parent)
            elif way < 0.53 and parent.value is None:
                self._name_argument(trees)
            else:
                self._change_literal(tree, trees, parent)
        return [ast.unparse(tree) for tree in trees]

    def _add_step(self, trees: list[ast.Module], parent: Trial, other: Trial) -> None:
        name = self.random.choice(
            [name for name, value in parent.variables.items() if self.operations.on(value)]
        )
        end = len(trees) - bool(parent.error)
        at = end if self.arguments.chance(0.6) else self.random.randint(min(parent.born[name] + 1, end), end)
        way = self.random.random()
        if way < 0.1 and "clock" in self.arguments.subject.values:
            numbers = [
                it
                for it in self._context(None, {}, trees).literals
                if type(it) in (int, float) and 0 < it < 1e6
            ]
            steps = [f"clock.sleep({self.random.choice([*numbers, *numbers, *_SLEEPS])})"]
        elif way < 0.22:
            steps = [step for step in self.random.choice([other, parent]).steps[1:] if name in step][-3:]
        else:
            operation = self._pick(
                self.operations.roots if way < 0.3 else self.operations.on(parent.variables[name])
            )
            context = self._context(
                operation, {n: v for n, v in parent.variables.items() if parent.born[n] < at}, trees
            )
            context.receiver = name
            steps = [
                self.arguments.call(operation, context) for _ in range(self.random.choice([1, 1, 1, 2, 3]))
            ]
        trees[at:at] = map(ast.parse, steps)

    def _operation_of(self, call: ast.Call, parent: Trial) -> Operation | None:
        name = last_name(call.func)
        if name in parent.variables:
            return next(
                (op for op in self.operations.on(parent.variables[name]) if op.form == "{it}({args})"), None
            )
        called = [made.operation for made in parent.calls if made.operation.name == name]
        return self.random.choice(found) if (found := called or self.operations.by_name.get(name)) else None

    def _change_argument(self, tree: ast.Module, trees: list[ast.Module], parent: Trial) -> None:
        calls = [
            (node, op)
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and (op := self._operation_of(node, parent))
        ]
        if not (calls := [(node, op) for node, op in calls if op.parameters and not is_bare_record(op)]):
            return self._change_literal(tree, trees, parent)
        call, operation = self.random.choice(calls)
        earlier = {
            name: value for name, value in parent.variables.items() if parent.born[name] < trees.index(tree)
        }
        context = self._context(operation, earlier, trees)
        index = self.random.randrange(len(operation.parameters))
        parameter = operation.parameters[index]
        if self.arguments.reader.is_ignored(parameter):
            return None
        odd = self.arguments.chance(0.08)
        self.is_odd |= odd
        value = _expression(
            self.arguments.typed.odd_value(context) if odd else self.arguments.value(parameter, context)
        )
        given = next((keyword for keyword in call.keywords if keyword.arg == parameter.name), None)
        if given and parameter.default is not EMPTY and self.arguments.chance(0.3):
            call.keywords.remove(given)
        elif given:
            given.value = value
        elif parameter.kind is inspect.Parameter.VAR_KEYWORD:
            name = self.arguments.keyword(parameter, context).partition("=")[0]
            call.keywords = [*(it for it in call.keywords if it.arg != name), ast.keyword(name, value)]
        elif parameter.kind is inspect.Parameter.VAR_POSITIONAL and self.arguments.chance(0.5):
            call.args.append(value)
        elif index < len(call.args) and parameter.kind is not inspect.Parameter.KEYWORD_ONLY:
            call.args[index] = value
        elif parameter.kind in (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY):
            call.keywords.append(ast.keyword(parameter.name, value))
        return None

    def _change_literal(self, tree: ast.Module, trees: list[ast.Module], parent: Trial) -> None:
        nodes = [node for node in _inputs(tree) if isinstance(node, (ast.Constant, ast.List, ast.Dict))]
        if not nodes:
            return
        # Flags and options are the other changes' business; text has more room to change.
        weights = [4 if isinstance(it, ast.Constant) and len(str(it.value)) > 5 else 1 for it in nodes]
        node = self.random.choices(nodes, weights)[0]
        operation = self.random.choice(parent.calls).operation if parent.calls else None
        context = self._context(operation, {}, trees)
        if isinstance(node, ast.Constant):
            replace_in_place(node, repr(self._changed(node.value, context)))
            return
        rows: list[list[Any]] = [node.elts] if isinstance(node, ast.List) else [node.keys, node.values]
        at, grow = self.random.randrange(len(rows[0]) or 1), self.arguments.chance(0.6)
        for row in rows:
            if grow or not row:
                source = (
                    ast.unparse(row[at]) if row and row[at] else repr(self.arguments.typed.token(context))
                )
                row.append(copied := _expression(source))
                for part in [
                    part
                    for part in ast.walk(copied)
                    if isinstance(part, ast.Constant) and self.arguments.chance(0.7)
                ]:
                    replace_in_place(part, repr(self.arguments.typed.scalar(type(part.value), "", context)))
            else:
                del row[at]

    def _changed(self, value: Any, context: Context) -> Any:
        if isinstance(value, bool):
            return not value
        if self.arguments.chance(0.2) or not isinstance(value, (str, int, float)):
            return self.arguments.typed.scalar(type(value), "", context)
        if isinstance(value, str):
            return samples.changed_string(value, self.random, lambda: self.arguments.typed.token(context))
        return samples.changed_number(value, self.random, context.constants.numbers)

    def _follow_comparison(self, trees: list[ast.Module], compared: list[tuple[int, Any, Any]]) -> None:
        """Where an input met a value in a comparison, give it that value, or move it by the difference."""
        constants = [node for tree in trees for node in _inputs(tree) if isinstance(node, ast.Constant)]
        if not (compared and constants):
            return
        _, have, want = self.random.choice(compared)
        if (
            isinstance(want, (list, tuple, set, frozenset, dict))
            and want
            and type(want).__module__ == "builtins"
        ):
            want = self.random.choice(sorted(want, key=repr))
        elif self.arguments.chance(0.3):
            have, want = want, have
        if type(have) is str and type(want) is str:
            holders = [
                node
                for node in constants
                if isinstance(node.value, str) and have.lower() in node.value.lower()
            ]
            node = self.random.choice(holders or constants)
            if isinstance(text := node.value, str):
                at = max(text.lower().find(have.lower()), 0)
                node.value = self.random.choice([text[:at] + want + text[at + len(have) :], text + have])[
                    :400
                ]
        elif type(have) in (int, float) and type(want) in (int, float) and abs(have) < 1e120 > abs(want):
            want += self.random.choice([0, 0, 0, 1, -1])
            exact = [
                node
                for node in constants
                if have in (node.value, len(node.value) if isinstance(node.value, str) else None)
            ]
            node = self.random.choice(exact if exact and self.arguments.chance(0.7) else constants)
            replace_in_place(node, repr(self._moved(node.value, have, want)))

    def _moved(self, value: Any, have: Any, want: Any) -> Any:
        if isinstance(value, str) and str(have) in value and self.arguments.chance(0.7):
            return value.replace(str(have), str(want), 1)
        if isinstance(value, str) and isinstance(have - want, int) and abs(have - want) < 400:
            length, at = max(len(value) + want - have, 0), self.random.randint(0, len(value))
            return (value[:at] + (value[at : at + 1] or "a") * (length - len(value)) + value[at:])[:length]
        if type(value) in (int, float):
            moved = self.random.choice(
                [value + want - have, value + want - have, value - want + have, value * want / (have or 1)]
            )
            return int(moved) if isinstance(value, int) and abs(moved) < 1e120 else float(f"{moved:.10g}")
        return value

    def _name_argument(self, trees: list[ast.Module]) -> None:
        """Give a list or dict a name, so that a change made to it in place is seen."""
        calls = (node for node in ast.walk(trees[-1]) if isinstance(node, ast.Call))
        if given := next(
            (it for call in calls for it in call.args if isinstance(it, (ast.List, ast.Dict))), None
        ):
            trees.insert(-1, ast.parse(f"items = {ast.unparse(given)}"))
            replace_in_place(given, "items")


def _inputs(tree: ast.AST) -> list[ast.AST]:
    fixed = fixed_nodes(tree)
    return [node for node in ast.walk(tree) if node not in fixed and not _is_plumbing(node)]


def _is_plumbing(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value in (
        "data.txt",
        "utf-8",
        "from the block",
        "nan",
        "inf",
    )
