"""The branches that a test takes, in words for its name."""

import ast
import re
from collections.abc import Iterator

from casewright.explorer.mutation.tracing import ARC_BASE
from casewright.explorer.syntax import names_in
from casewright.naming import words

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_RELATIONS: dict[type, tuple[str, str]] = {
    **dict.fromkeys((ast.Eq, ast.Is), ("is", "is not")),
    **dict.fromkeys((ast.NotEq, ast.IsNot), ("is not", "is")),
    ast.Lt: ("is below", "is at least"),
    ast.LtE: ("is at most", "is above"),
    ast.Gt: ("is above", "is at most"),
    ast.GtE: ("is at least", "is below"),
    ast.In: ("is in", "is not in"),
    ast.NotIn: ("is not in", "is in"),
}
_IDIOMS = {
    "is below zero": "is negative",
    "is above zero": "is positive",
    "is at least zero": "is not negative",
    "is at most zero": "is not positive",
    "is not none": "is given",
    "is not empty": "is given",
}
_MARKS = dict(
    zip(
        " \n\t,.:;-_/\\#@%+*=?",
        (
            *("space", "newline", "tab", "comma", "dot", "colon", "semicolon", "dash", "underscore", "slash"),
            *("backslash", "hash", "at sign", "percent", "plus", "star", "equals sign", "question mark"),
        ),
        strict=True,
    )
)
_VERBS = {"startswith": "start with", "endswith": "end with"}
_MOST_WORDS = 7


def spoken(value: object) -> str:
    """A constant in a word or two, or an empty string."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return _NUMBERS[value] if 0 <= value < len(_NUMBERS) else "minus one" if value == -1 else ""
    if isinstance(value, str):
        plain = re.fullmatch(r"-*([A-Za-z]{2,16}([ _-][A-Za-z]{2,12})?)", value)
        return "empty" if not value else plain[1] if plain else _MARKS.get(value, "")
    return ""


def branches_taken(
    definition: ast.AST, arcs: set[int], own: set[int], known: set[str], *, entered: bool = False
) -> Iterator[str]:
    """Those of the `own` arcs, the last first. One that the test takes both ways says nothing about it."""
    steps = [(arc // ARC_BASE, arc % ARC_BASE, arc in own) for arc in arcs]
    found = []
    for node in ast.walk(definition):
        if isinstance(node, ast.ExceptHandler) and any(
            end == node.body[0].lineno and new for _, end, new in steps
        ):
            found.append(
                (True, node.lineno, f"on {noun(node.type)}" if isinstance(node.type, ast.Name) else "")
            )
        if isinstance(node, ast.If) and node.body[0].lineno > node.lineno:
            head = range(node.lineno, node.body[0].lineno)
            body = range(head.stop, (node.body[-1].end_lineno or 0) + 1)
            ways = {(end in body, new) for start, end, new in steps if start in head and end not in head}
            if ways in ({(True, True)}, {(False, True)}):
                holds = ways.pop()[0]
                passes_a_guard = not holds and isinstance(node.body[-1], ast.Raise)
                if not passes_a_guard and is_about(node.test, definition, known):
                    found.append((holds, node.lineno, condition(node.test, holds)))
    # A branch that was entered says more than one that was passed by.
    texts = (text for holds, _, text in sorted(found, reverse=True) if holds or not entered)
    return (
        text for text in texts if text and len(words(text)) <= _MOST_WORDS and not text.endswith(" unknown")
    )


def is_about(test: ast.expr, definition: ast.AST, known: set[str]) -> bool:
    """Whether a caller could follow it: of the function's variables it uses only the `known`, and nothing private."""
    nodes = list(ast.walk(definition))
    variables = {it.arg for it in nodes if isinstance(it, ast.arg)}
    variables |= {it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
    used = names_in(test)
    named = {it.id for it in ast.walk(test) if isinstance(it, ast.Name)}
    return named & variables <= {*known, "self", "cls"} and not any(it.startswith("_") for it in used)


def condition(test: ast.expr, holds: bool) -> str:
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return condition(operand, not holds)
        case ast.BoolOp(op=op, values=values):  # only one way tells which parts held
            known = isinstance(op, ast.And) == holds
            return next(filter(None, (condition(it, holds) for it in reversed(values))), "") if known else ""
        case ast.Compare(left=left, ops=[sign], comparators=[right]):
            if_true, if_false = _RELATIONS[type(sign)]
            return _comparison(left, if_true if holds else if_false, right)
        case ast.Call(func=ast.Name(id="isinstance"), args=[value, ast.Name() | ast.Attribute() as kind]):
            return _clause(noun(value), "is" if holds else "is not", noun(kind))
        case ast.Call(func=ast.Attribute(value=value, attr=name), args=[part]) if name in _VERBS:
            verb = _VERBS[name].replace(" ", "s ") if holds else f"does not {_VERBS[name]}"
            return _clause(noun(value), verb, noun(part))
        case (
            ast.Call(func=ast.Name(id=name), args=[value])
            | ast.Call(func=ast.Attribute(value=value, attr=name))
        ):
            quality = re.fullmatch(r"_*is_?([a-z_]{3,})|(callable)", name)
            thing = noun(test.args[0] if test.args else value) or (
                "it" if ast.unparse(value) == "self" else ""
            )
            return _clause(thing, "is" if holds else "is not", quality[1] or quality[2]) if quality else ""
        case ast.Name() | ast.Attribute() if name := noun(test):
            if name.startswith("is_"):
                return f"when {'' if holds else 'not '}{name[3:]}"
            return f"{'with' if holds else 'without'} {name}"
    return ""


def _comparison(left: ast.expr, relation: str, right: ast.expr) -> str:
    if relation.endswith(" in") and isinstance(left, ast.Constant):
        return _clause(noun(right), "lacks" if "not" in relation else "has", noun(left))
    if relation.endswith(" in") and (not noun(right) or noun(right).isupper()):
        return _clause(noun(left), "is", "unknown") if "not" in relation else ""
    if isinstance(right, ast.Constant) and type(right.value) is int and not spoken(right.value):
        extreme = {"is above": "too large", "is at least": "large", "is below": "small"}.get(relation, "")
        return _clause(noun(left), "is", extreme)
    return _clause(noun(left), relation, noun(right))


def _clause(thing: str, relation: str, other: str) -> str:
    claim = f"{relation} {other}"
    return f"when {thing} {_IDIOMS.get(claim, claim)}" if thing and other and thing != other else ""


def noun(node: ast.expr | None) -> str:
    """Empty for what a reader of the test would not know, such as `m` or a sum."""
    match node:
        case ast.Constant(value=value):
            return spoken(value)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.strip("_") if len(name.strip("_")) > 2 and name not in ("self", "cls") else ""
        case ast.Call(func=ast.Name(id="len"), args=[value]):
            return f"{noun(value)} length" if noun(value) else ""
        case ast.Subscript(slice=ast.Constant(value=str(key))):
            return spoken(key)
        case ast.Call(func=ast.Attribute(attr="get"), args=[ast.Constant(value=str(key)), *_]):
            return spoken(key)
    return ""
