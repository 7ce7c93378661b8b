"""Keeping JSON's true and false apart from 1 and 0, which Python holds to be equal."""

import ast
from collections.abc import Iterator, Set

_EQUAL, _UNEQUAL = (ast.Eq, ast.In), (ast.NotEq, ast.NotIn)
_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_CALCULATING = ("abs", "float", "int", "max", "min", "round", "sum")
_GIVE_TEXT = (
    *("keys", "lines", "lower", "lstrip", "partition", "replace", "rstrip", "split", "splitlines", "str"),
    *("strip", "upper", "words"),
)
_GIVE_NUMBERS = ("abs", "count", "float", "index", "int", "len", "number_after", "numbers", "round", "sum")


def keep_booleans_apart(tree: ast.Expression, json_names: Set[str]) -> None:
    """Puts strict() around the sides of each comparison in which a JSON boolean could meet a number.

    What is ordered or calculated with goes through as_amount(), which refuses a boolean.
    """
    denials = list(_denials_of_literals(tree.body, is_negated=False))
    for node in list(ast.walk(tree)):
        match node:
            case ast.Compare() if _is_mixed_chain(node):
                node.left, *node.comparators = _as_amounts([node.left, *node.comparators], json_names)
            case ast.Compare() if _is_about_equality(node) and node not in denials:
                node.left, *node.comparators = _made_strict([node.left, *node.comparators], json_names)
            case ast.Compare() if all(isinstance(sign, _ORDER) for sign in node.ops):
                node.left, *node.comparators = _as_amounts([node.left, *node.comparators], json_names)
            case ast.BinOp() if _is_set(node.left):
                node.left, node.right = _made_strict([node.left, node.right], json_names)
            case ast.BinOp():
                node.left, node.right = _as_amounts([node.left, node.right], json_names)
            case ast.UnaryOp(op=ast.USub()):
                [node.operand] = _as_amounts([node.operand], json_names)
            case ast.Call():
                _guard_arguments(node, json_names)


def _guard_arguments(call: ast.Call, json_names: Set[str]) -> None:
    match call:
        case ast.Call(func=ast.Attribute(attr="count" | "index") as method, args=[item]):
            method.value, *call.args = _made_strict([method.value, item], json_names)
        case ast.Call(func=ast.Name(id="len"), args=[members]) if _is_set(members):
            call.args = [_strict(members) if _names(members) & json_names else members]
        case ast.Call(func=ast.Name(id="isinstance"), args=[value, kinds]) if _names(value) & json_names:
            if "int" in _names(kinds) and "bool" not in _names(kinds):
                call.args = [_strict(value), kinds]
        case ast.Call(func=ast.Name(id=name)) if name in _CALCULATING:
            call.args = _as_amounts(call.args, json_names)


def _as_amounts(operands: list[ast.expr], json_names: Set[str]) -> list[ast.expr]:
    return [
        ast.Call(ast.Name("as_amount"), [it], []) if _is_json(it) and _names(it) & json_names else it
        for it in operands
    ]


def _is_json(node: ast.expr) -> bool:
    """Whether it gives values as the reply has them. A comparison's own true may be counted."""
    match node:
        case ast.GeneratorExp() | ast.ListComp() | ast.SetComp():
            return _is_json(node.elt)
        case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.BoolOp(values=parts):
            return all(_is_json(it) for it in parts if not _is_literal(it))
        case ast.Call(func=ast.Name(id="one" | "list" | "nonempty" | "set" | "sorted"), args=[inner, *_]):
            return _is_json(inner)
        case ast.IfExp():
            return _is_json(node.body) or _is_json(node.orelse)
    return isinstance(node, ast.Name | ast.Subscript) or _called(node) == "values"


def _is_about_equality(node: ast.Compare) -> bool:
    is_subset = _called(node.left) == "items" or _is_set(node.left)
    return is_subset or any(isinstance(sign, _EQUAL + _UNEQUAL) for sign in node.ops)


def _is_mixed_chain(node: ast.Compare) -> bool:
    """As `0 < count == total` is, whose sides are all amounts."""
    orders = [isinstance(sign, _ORDER) for sign in node.ops]
    return any(orders) and not all(orders)


def _is_set(node: ast.expr) -> bool:
    return isinstance(node, ast.Set | ast.SetComp) or _called(node) == "set"


def _denials_of_literals(node: ast.expr, *, is_negated: bool) -> Iterator[ast.Compare]:
    """Such as `admin != True`. They stay as they are, since a 1 must not get past them."""
    match node:
        case ast.UnaryOp(op=ast.Not()):
            yield from _denials_of_literals(node.operand, is_negated=not is_negated)
        case ast.BoolOp(values=parts) | ast.Call(func=ast.Name(id="all" | "any" | "nonempty"), args=parts):
            for part in parts:
                yield from _denials_of_literals(part, is_negated=is_negated)
        case ast.GeneratorExp() | ast.ListComp():
            yield from _denials_of_literals(node.elt, is_negated=is_negated)
        case ast.Compare(ops=[sign]) if isinstance(sign, _EQUAL if is_negated else _UNEQUAL):
            if _is_literal(node.left) or _is_literal(node.comparators[0]):
                yield node


def _made_strict(sides: list[ast.expr], json_names: Set[str]) -> list[ast.expr]:
    has_json = any(_may_hold_a_boolean(it) and _names(it) & json_names for it in sides)
    if not has_json or sum(map(_may_equal_a_boolean, sides)) < 2:
        return sides
    return [_strict(it) if _may_hold_a_boolean(it) else it for it in sides]


def _strict(node: ast.expr) -> ast.expr:
    """Members are made strict first, since a set merges true with 1 and sorting puts it among the numbers."""
    match node:
        case ast.Call(func=ast.Name(id="set" | "sorted"), args=[members]) if not _has_key(node):
            node.args = [_strict(members)]
            return node
        case ast.SetComp():
            node.elt = _strict(node.elt)
            return node
    return ast.Call(ast.Name("strict"), [node], [])


def _has_key(call: ast.Call) -> bool:
    return any(it.arg == "key" for it in call.keywords)


def _may_equal_a_boolean(node: ast.expr) -> bool:
    if _is_literal(node):
        return any(value in (0, 1) for value in _constants(node))
    return _called(node) not in _GIVE_TEXT


def _may_hold_a_boolean(node: ast.expr) -> bool:
    if _is_literal(node):
        return any(isinstance(value, bool) for value in _constants(node))
    return _called(node) not in _GIVE_TEXT + _GIVE_NUMBERS


def _called(node: ast.expr) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(it, ast.Name | ast.BinOp | ast.Compare | ast.Not) for it in ast.walk(node))


def _names(node: ast.expr) -> set[str]:
    return {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}


def _constants(node: ast.expr) -> list[object]:
    return [it.value for it in ast.walk(node) if isinstance(it, ast.Constant)]
