"""Making a counter-example as small as it can be while it still fails in the same way."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from .claims import Claim, is_literal

_MOST_TRIES = 400
_LONGEST_INLINED = 24


def shrunk(claim: Claim, still_fails: Callable[[Claim], bool]) -> Claim:
    tried: set[tuple[str, ...]] = set()
    while True:
        for given in _simpler(claim.given):
            if len(tried) >= _MOST_TRIES:
                return claim
            is_shorter = len(given) < len(claim.given)
            if given not in tried and not (is_shorter and loses_a_name(claim.lines, [*given, *claim.then])):
                tried.add(given)
                if still_fails(smaller := replace(claim, given=given)):
                    claim = smaller
                    break
        else:
            return claim


def loses_a_name(before: list[str], after: list[str]) -> bool:
    """Whether the lines use what they no longer define. A crash before the use hides that until it is mended."""
    (bound_before, _), (bound, used) = _names(before), _names(after)
    return not used.isdisjoint(bound_before - bound)


def _names(lines: list[str]) -> tuple[set[str], set[str]]:
    nodes = list(ast.walk(ast.parse("\n".join(lines))))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    bound |= {node.name for node in nodes if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
    return bound, {node.id for node in names if isinstance(node.ctx, ast.Load)}


def _simpler(lines: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for at in reversed(range(len(lines))):
        yield (*lines[:at], *lines[at + 1 :])
    for at, line in enumerate(lines):
        tree = ast.parse(line)
        for node in ast.walk(tree):
            for changes in _reductions(node):
                before = {name: getattr(node, name) for name in changes}
                vars(node).update(changes)
                changed = ast.unparse(tree)
                vars(node).update(before)
                yield (*lines[:at], changed, *lines[at + 1 :])


def _reductions(node: ast.AST) -> Iterator[Mapping[str, object]]:
    """None of them gives zero or leaves a value empty: that would be another bug, and a more doubtful one."""

    def without(items: list[object], at: int) -> list[object]:
        return items[:at] + items[at + 1 :]

    parts = vars(node)
    if isinstance(node, ast.Call):
        yield from ({"keywords": without(parts["keywords"], at)} for at in range(len(node.keywords)))
    elif isinstance(node, (ast.List, ast.Tuple, ast.Set)) and len(node.elts) > 1:
        yield from ({"elts": without(parts["elts"], at)} for at in reversed(range(len(node.elts))))
    elif isinstance(node, ast.Dict) and len(node.keys) > 1:
        for at in reversed(range(len(node.keys))):
            yield {"keys": without(parts["keys"], at), "values": without(parts["values"], at)}
    elif isinstance(node, ast.Constant):
        yield from ({"value": value} for value in _smaller(node.value))


def _smaller(value: object) -> Iterator[object]:
    if isinstance(value, (str, bytes)):
        for size in dict.fromkeys((len(value) // 2, len(value) // 4, 2, 1)):
            for at in range(0, len(value), size) if 0 < size < len(value) else ():
                if (rest := value[:at] + value[at + size :]).strip():  # type: ignore[operator]
                    yield rest
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and value:
        rounder = (
            type(value)(number) for number in (1, 2, 3, 10, float(f"{value:.1g}"), float(f"{value:.3g}"))
        )
        yield from (number for number in rounder if _digits(number) < _digits(value))


def _digits(number: float) -> tuple[int, float]:
    return len(re.sub(r"\D", "", repr(number)).strip("0")), abs(number)


def without_unused(lines: list[str]) -> list[str]:
    """Without the values that only a premise needed. A method's call stays, since it may change its object."""
    kept = lines[-1:]
    for line in reversed(lines[:-1]):
        made = re.match(r"(\w+) = (?!.*\.\w+\()", line)
        if not made or re.search(rf"\b{made[1]}\b", "\n".join(kept)) or re.search(r"\([a-z_]\w*[,)]", line):
            kept.insert(0, line)
    return kept


def inlined(lines: list[str]) -> list[str]:
    """Write each literal where it is used, instead of naming it first."""
    trees = [ast.parse(line) for line in lines]
    names = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)]
    stores = Counter(node.id for node in names if not isinstance(node.ctx, ast.Load))
    values: dict[str, ast.expr] = {}

    class Inliner(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return values.get(node.id, node)

    kept = []
    for tree in trees:
        node = tree.body[0]
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            source = ast.unparse(node.value)
            uses = sum(it.id == target.id for it in names) - 1
            is_short = isinstance(node.value, (ast.Constant, ast.UnaryOp)) and len(source) <= _LONGEST_INLINED
            if stores[target.id] == 1 == len(node.targets) and is_literal(source) and (uses <= 1 or is_short):
                values[target.id] = node.value
                continue
        kept.append(ast.unparse(Inliner().visit(tree)))
    return kept
