"""The closed subset of Python in which a model may write a predicate."""

import ast
import inspect
import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from casewright.cases.vetting import functions
from casewright.cases.vetting.booleans import keep_booleans_apart
from casewright.errors import UnusableReply
from casewright.naming import Names, identifier
from casewright.reading.offer import Observable
from casewright.reading.steps import Check, Observation, Reference

BUILT_INS = (
    *("abs", "all", "any", "bool", "dict", "enumerate", "float", "int", "isinstance", "len", "list"),
    *("max", "min", "round", "set", "sorted", "str", "sum", "zip"),
)
OWN_FUNCTIONS = ("one", "lines", "words", "numbers", "number_after", "matches")
GUARDS = ("nonempty", "strict", "as_amount")  # that code puts into a predicate
METHODS = (
    *("count", "endswith", "index", "isdigit", "items", "keys", "lower", "lstrip", "partition", "replace"),
    *("rstrip", "split", "splitlines", "startswith", "strip", "upper", "values"),
)
_SYNTAX = (
    *(ast.Expression, ast.Constant, ast.Name, ast.Call, ast.keyword, ast.Attribute, ast.Subscript, ast.Slice),
    *(ast.List, ast.Tuple, ast.Set, ast.Dict, ast.comprehension),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
    *(ast.BoolOp, ast.boolop, ast.Compare, ast.cmpop, ast.IfExp, ast.UnaryOp, ast.Not, ast.USub, ast.BinOp),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.expr_context),
)
# Over nothing, these hold whatever is asked of the members.
_VACUOUS = ("all", "sorted", "set")
# An observation of any other type may hold JSON.
_PLAIN_TYPE = re.compile(r"(?:list\[|list of lists of )?(?:str|int|float|bool)\b")
_TYPES = {field.name: str for field in fields(Reference)} | {"step": int, "position": int}


def described() -> str:
    """What a predicate may call, as the model is told."""
    own = [getattr(functions, name) for name in OWN_FUNCTIONS]
    listed = [f"- {it.__name__}{inspect.signature(it)}: {it.__doc__}".replace("'", "") for it in own]
    return "\n".join([*listed, f"- {', '.join(BUILT_INS)}", f"- the methods {', '.join(METHODS)}"])


def function_sources(predicates: Sequence[str]) -> list[str]:
    """The source of the functions that a file with these predicates must hold."""
    defined = {
        name: inspect.getsource(getattr(functions, name)) for name in ("Unclear", *GUARDS, *OWN_FUNCTIONS)
    }
    needed: set[str] = set()
    pending = list(predicates)
    while pending:
        for name in (_names(ast.parse(pending.pop())) & defined.keys()) - needed:
            needed.add(name)
            pending.append(defined[name])
    return [source for name, source in defined.items() if name in needed]


class Checks:
    """Makes the checks of one case, in which the same observation is always the same variable."""

    def __init__(self, observables: Sequence[Observable]) -> None:
        self._observables = {observable.kind: observable for observable in observables}
        self._reserved = {*BUILT_INS, *OWN_FUNCTIONS, "nonempty", *self._observables}
        self._names = Names()
        self._variables: dict[Observation, str] = {}

    def make(self, words: str, expression: str) -> Check:
        try:
            tree = ast.parse(expression.strip(), mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise UnusableReply(f"{expression!r} is not one Python expression.") from None
        self._vet(tree, frozenset())
        rewriter = _Rewriter(self)
        rewriter.visit(tree)
        if not rewriter.observations:
            raise UnusableReply(f"{expression!r} observes nothing.")
        if rewriter.bound & {it.variable for it in rewriter.observations}:
            raise UnusableReply(f"{expression!r} needs other names for its loop variables.")
        of_json = {
            it.variable
            for it in rewriter.observations
            if not _PLAIN_TYPE.match(self._observables[it.kind].gives)
        }
        if of_json:
            keep_booleans_apart(tree, of_json | rewriter.bound)
        return Check(words, ast.unparse(tree), tuple(dict.fromkeys(rewriter.observations)))

    def _vet(self, node: ast.AST, bound: frozenset[str]) -> None:
        if not isinstance(node, _SYNTAX):
            raise UnusableReply(f"A check may not use {type(node).__name__}.")
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for loop in node.generators:
                    self._vet(loop.iter, bound)
                    bound |= self._loop_variables(loop)
                    for condition in loop.ifs:
                        self._vet(condition, bound)
                children = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            case ast.Call(func=ast.Attribute(attr=method) as attribute) if method in METHODS:
                children = [attribute.value, *node.args, *node.keywords]
            case ast.Call(func=ast.Name(id=name)) if name in self._reserved:
                children = [*node.args, *node.keywords]
            case ast.Call() | ast.Attribute():
                called = node.func if isinstance(node, ast.Call) else node
                raise UnusableReply(f"A check may not use {ast.unparse(called)}.")
            case ast.Name(id=name) if name not in bound and name not in BUILT_INS:
                raise UnusableReply(f"{name} is not defined. Observations are called, with brackets.")
            case ast.Constant(value=value) if not isinstance(value, str | int | float | None):
                raise UnusableReply(f"A check may not use {value!r}.")
            case ast.keyword(arg=None):
                raise UnusableReply("A check may not use **.")
        for child in children:
            self._vet(child, bound)

    def _loop_variables(self, loop: ast.comprehension) -> set[str]:
        names = _names(loop.target)
        is_plain = all(isinstance(it, ast.Name | ast.Tuple | ast.Store) for it in ast.walk(loop.target))
        if loop.is_async or not is_plain or any(name.startswith("__") for name in names):
            raise UnusableReply(f"A check may not loop with {ast.unparse(loop.target)}.")
        if hidden := names & {*BUILT_INS, *OWN_FUNCTIONS, *GUARDS}:
            raise UnusableReply(f"The loop variable {min(hidden)} hides a function.")
        return names

    def observation(self, call: ast.Call) -> Observation | None:
        observable = self._observables.get(call.func.id) if isinstance(call.func, ast.Name) else None
        if observable is None:
            return None
        arguments = _arguments(observable, call)
        step = arguments.pop("step", None)
        unnamed = Observation(observable.kind, Reference(**arguments), step=step)
        if unnamed not in self._variables:
            # The prefix keeps it from hiding a fixture, a helper or a variable of the test.
            about = " ".join(str(value) for value in arguments.values() if str(value).isascii())[:30]
            name = identifier(f"seen {about.strip() or observable.kind} {'' if step is None else step}")
            self._variables[unnamed] = self._names.claim(name)
        return Observation(unnamed.kind, unnamed.of, self._variables[unnamed], step)


def _arguments(observable: Observable, call: ast.Call) -> dict[str, Any]:
    parameters = (*observable.required, *observable.optional)
    misuse = UnusableReply(f"{ast.unparse(call)} does not fit {observable}.", "Its arguments are constants.")
    nodes = dict(zip(parameters, call.args, strict=False)) | {it.arg or "": it.value for it in call.keywords}
    try:
        given = {name: ast.literal_eval(node) for name, node in nodes.items()}
    except (ValueError, TypeError):
        raise misuse from None
    if len(given) != len(call.args) + len(call.keywords) or not given.keys() <= set(parameters):
        raise misuse
    given = {name: value for name, value in given.items() if value is not None}
    if not given.keys() >= set(observable.required) or any(
        type(given[name]) is not _TYPES[name] for name in given
    ):
        raise misuse
    return given


class _Rewriter(ast.NodeTransformer):
    """Puts a variable in place of each observation, and guards what would hold over nothing."""

    def __init__(self, checks: Checks) -> None:
        self._checks = checks
        self.observations: list[Observation] = []
        self.bound: set[str] = set()

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.bound |= _names(node.target)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if observation := self._checks.observation(node):
            self.observations.append(observation)
            return ast.Name(observation.variable)
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in _VACUOUS and node.args:
            node.args[0] = ast.Call(ast.Name("nonempty"), [node.args[0]], [])
        return node


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
