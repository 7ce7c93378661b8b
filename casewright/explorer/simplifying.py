"""Ways to make a case plainer, and a measure of how odd it looks. Nothing is run here."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .samples import BY_NAME, FORMATS, WORDS
from .standins.placeholders import fixed_nodes
from .subject import Subject

_STAND_INS = ("hello", "world", "apple", "pear")
_PLUMBING = ("data.txt", "utf-8", "/", "nan", "inf", "from the block")
_PRINTERS = ("print", "pp", "pprint", "pprint.pprint")  # with which examples show a value
_EVERYDAY_NUMBERS = (1, 2, 3, 5, 10, 100)
_WORD = re.compile(r"[^\W\d_]+")
_COMMON_WORDS = {*_WORD.findall(" ".join([*WORDS, *FORMATS, *_STAND_INS, *_PLUMBING]).lower())}


@dataclass(frozen=True)
class Edit:
    label: tuple[Any, ...]  # stays the same while other parts of the case change
    steps: list[str]


def words_in(source: str) -> set[str]:
    """The words that a reader of this module will take for words."""
    return _COMMON_WORDS | {word.lower() for word in _WORD.findall(source)}


def oddness(steps: list[str], words: set[str]) -> float:
    return sum(_oddness_of(node.value, words) for step in steps for node in _constants(ast.parse(step)))


def _oddness_of(value: Any, words: set[str]) -> float:
    if isinstance(value, str):
        if value in (*_STAND_INS, *_PLUMBING):
            return 0
        if value == "Hello World":
            return 0.5
        unknown = sum(word.lower() not in words for word in _WORD.findall(value))
        marks = len(
            re.findall(r"[^\w\s]{2}|\s[:,.]|[^\x00-\x7f]| {2,}(?=\n|$)|^[ ,_-](?=[^\d])|[ ,_-]$", value)
        )
        return 1 + 15 * unknown + 5 * marks + min(len(value), 80) / 4 + (0 if value.strip() else 3)
    if isinstance(value, bytes):
        return 10 + _oddness_of(value.decode("latin-1"), words)
    if type(value) in (int, float):
        digits = re.sub(r"e.*|\D", "", repr(value)).strip("0")
        return 0 if repr(value) in map(repr, _EVERYDAY_NUMBERS) else 1 + len(digits) + len(repr(value)) / 4
    return 0


def _constants(tree: ast.AST) -> Iterator[ast.Constant]:
    fixed = fixed_nodes(tree)
    return (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in fixed)


def needed_by(steps: list[str], index: int) -> list[str]:
    """That step, after those that make its variables."""
    wanted, kept = _names(steps[index], ast.Load), [steps[index]]
    for step in reversed(steps[:index]):
        if made := _names(step, ast.Store) & wanted:
            wanted = wanted - made | _names(step, ast.Load)
            kept.insert(0, step)
    return kept


def _names(step: str, use: type) -> set[str]:
    return {it.id for it in ast.walk(ast.parse(step)) if isinstance(it, ast.Name) and isinstance(it.ctx, use)}


def shorter(steps: list[str]) -> Iterator[Edit]:
    """Fewer steps, and fewer calls in the last."""
    if len(steps) > 2 and (needed := needed_by(steps, len(steps) - 1)) != steps:
        yield Edit(("only", steps[-1]), needed)
    for index in reversed(range(len(steps) if len(steps) > 1 else 0)):
        yield Edit(("drop", steps[index]), steps[:index] + steps[index + 1 :])
    for index, step in enumerate(steps[:-1]):
        if derived := re.match(r"(\w+) = (\w+)[.\[]", step):  # go on with what it was made from
            later = [
                re.sub(rf"(?<![\w.'\"]){derived[1]}\b(?![='\"])", derived[2], it) for it in steps[index + 1 :]
            ]
            yield Edit(("bypass", step), [*steps[:index], *later])
    for index, step in enumerate(steps[:-1]):
        node = ast.parse(step).body[0]
        for start in _starts_of(node.value) if isinstance(node, ast.Assign) else ():
            changed = f"{step.partition(' = ')[0]} = {start}"
            yield Edit(("unchain", step, start), [*steps[:index], changed, *steps[index + 1 :]])
    last = getattr(ast.parse(steps[-1]).body[-1], "value", None)
    if isinstance(last, ast.Call) and ast.unparse(last.func) in _PRINTERS and len(last.args) == 1:
        yield Edit(("unwrap", steps[-1]), [*steps[:-1], ast.unparse(last.args[0])])
    if isinstance(last, ast.Tuple) and len(last.elts) == 1:
        yield Edit(("unwrap", steps[-1]), [*steps[:-1], ast.unparse(last.elts[0])])


def _starts_of(chain: ast.expr) -> list[str]:
    """`every()` and `every().day` for `every().day.at("10:30")`."""
    link = chain.func if isinstance(chain, ast.Call) else chain
    if not isinstance(link, ast.Attribute) or "(" not in ast.unparse(link.value):
        return []
    return [*_starts_of(link.value), ast.unparse(link.value)]


def with_usual_names(steps: list[str], subject: Subject) -> Iterator[Edit]:
    """One name for one thing throughout the file, though examples say `semver.Version` or use an alias."""
    for dotted in dict.fromkeys(re.findall(r"(?<![\w.])[A-Za-z]\w*(?:\.\w+)*(?=\()", "\n".join(steps))):
        first, *rest = dotted.split(".")
        thing, spelled = subject.values.get(first), first
        while inspect.ismodule(thing) and rest:
            thing, spelled = getattr(thing, rest[0], None), f"{spelled}.{rest.pop(0)}"
        if callable(thing) and subject.owns(thing) and (usual := subject.name_of(thing)):
            pattern = rf"(?<![\w.]){re.escape(spelled)}(?=[.(])"
            yield Edit(("name", spelled), [re.sub(pattern, usual, step) for step in steps])


def without_the_unreached(steps: list[str]) -> Iterator[Edit]:
    """For a last step that raises: what surrounds the call that does so is never run."""
    last = getattr(ast.parse(steps[-1]).body[-1], "value", None)
    inner = list(last.args) if isinstance(last, ast.Call) else []
    last = last.func if isinstance(last, ast.Call) else last
    for node in [last.value, *inner] if isinstance(last, ast.Attribute) else inner:
        if isinstance(node, (ast.Call, ast.Attribute)):
            yield Edit(("unwrap", ast.unparse(node)), [*steps[:-1], ast.unparse(node)])


def fewer_arguments(steps: list[str]) -> Iterator[Edit]:
    for index, step in enumerate(steps):
        tree = ast.parse(step)
        fixed = fixed_nodes(tree)
        for node in [it for it in ast.walk(tree) if it not in fixed]:
            before = dict(vars(node))
            for gone, fields in list(_removals(node, fixed)):
                vars(node).update(fields)
                changed = ast.unparse(tree)
                vars(node).update(before)
                yield Edit(
                    ("without", gone, len(steps) - index), [*steps[:index], changed, *steps[index + 1 :]]
                )


def _removals(node: ast.AST, fixed: set[ast.AST]) -> Iterator[tuple[str, dict[str, Any]]]:
    def without(items: list[Any], at: int) -> list[Any]:
        return items[:at] + items[at + 1 :]

    if isinstance(node, ast.Call):
        for at, keyword in enumerate(node.keywords):
            if keyword.value not in fixed:
                yield ast.unparse(keyword), {"keywords": without(node.keywords, at)}
        if node.args and node.args[-1] not in fixed:
            yield f"{ast.unparse(node.func)} {len(node.args)}", {"args": node.args[:-1]}
    elif isinstance(node, (ast.List, ast.Tuple, ast.Set)) and len(node.elts) > 1:
        for at, item in enumerate(node.elts):
            yield ast.unparse(item), {"elts": without(node.elts, at)}
    elif isinstance(node, ast.Dict) and len(node.keys) > 1:
        for at, key in enumerate(node.keys):
            fields = {"keys": without(node.keys, at), "values": without(node.values, at)}
            yield ast.unparse(key or node.values[at]), fields


def without_signs(steps: list[str]) -> Iterator[Edit]:
    for index, step in enumerate(steps):
        for sign in re.finditer(r"(?:(?<=[(\[=])|(?<=[,:=] ))-(?=-?\d)", step):
            changed = step[: sign.start()] + step[sign.end() :].lstrip("-")
            yield Edit(("sign", step, sign.start()), [*steps[:index], changed, *steps[index + 1 :]])


def plainer_kinds(steps: list[str], fixtures: set[str]) -> Iterator[Edit]:
    """Text for bytes, and an everyday value for one that was only there to be something."""
    for index, step in enumerate(steps):
        tree = ast.parse(step)
        fixed = fixed_nodes(tree)
        for node in [it for it in _given(tree) if it not in fixed and ast.unparse(it) not in fixtures]:
            value, other = getattr(node, "value", ...), None
            if isinstance(value, bytes):
                other = value.decode() if value.isascii() else None
            elif value is None or isinstance(node, (ast.Name, ast.List, ast.Dict, ast.Set, ast.Tuple)):
                other = "apple"
            if other is not None:
                kind, fields = type(node), dict(vars(node))
                node.__class__, node.__dict__ = ast.Constant, {"value": other, "kind": None}
                changed = ast.unparse(tree)
                node.__class__, node.__dict__ = kind, fields
                yield Edit(("kind", step, changed), [*steps[:index], changed, *steps[index + 1 :]])


def _given(tree: ast.AST) -> Iterator[ast.expr]:
    """Bytes anywhere, the values that are stored in an object, and defaults."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, bytes):
            yield node
        is_stored = isinstance(node, ast.Assign) and isinstance(
            node.targets[0], (ast.Attribute, ast.Subscript)
        )
        if isinstance(node, (ast.Assign, ast.keyword)) and (
            is_stored or getattr(node, "arg", "") == "default"
        ):
            yield node.value


def plainer_values(steps: list[str], parameters: dict[str, str], words: set[str]) -> Iterator[Edit]:
    """A value changes wherever it stands, since its uses belong together. `parameters` names those of strings."""
    values = [node.value for step in steps for node in _constants(ast.parse(step))]
    for value in sorted({repr(it): it for it in values}.values(), key=lambda it: -_oddness_of(it, words)):
        if isinstance(value, str):
            fitting = _fitting(parameters.get(value, ""))
            if value in fitting or value in _PLUMBING:
                continue
            unused = [word for word in _STAND_INS if word not in values][:1]
            others: list[Any] = [*unused, "Hello World", *_plainer_strings(value, words)]
        else:
            fitting, others = [], sorted(_plainer_numbers(value), key=lambda it: it in values)
        plainer = (it for it in others if _oddness_of(it, words) < _oddness_of(value, words))
        for other in {repr(it): it for it in [*fitting, *plainer]}.values():
            yield Edit(("value", repr(value), repr(other)), [_replaced(step, value, other) for step in steps])


def _fitting(parameter: str) -> list[str]:
    """The everyday values for a parameter of that name."""
    found = (values for name, values in BY_NAME.items() if re.search(f"(^|_|e)({name})s?($|_)", parameter))
    return next(found, [])


def _replaced(step: str, old: Any, new: Any) -> str:
    tree = ast.parse(step)
    for node in _constants(tree):
        if type(node.value) is type(old) and node.value == old:
            node.value = new
    return ast.unparse(tree)


def _plainer_numbers(value: Any) -> list[Any]:
    if type(value) not in (int, float):
        return []
    if isinstance(value, int):
        return (
            [*_EVERYDAY_NUMBERS, int(float(f"{value:.1g}")), int(float(f"{value:.2g}"))]
            if value < 1e22
            else []
        )
    return [*([int(value)] if value.is_integer() and value < 1000 else []), 1.5, 0.5, float(f"{value:.1g}")]


def _plainer_strings(text: str, words: set[str]) -> Iterator[str]:
    """Whole lines and words go first. Cutting into a word would leave less, but nothing easier to read."""
    if text in FORMATS and text.isascii():
        return
    for pattern in (r"[^\n]*\n?", r"\s*\S+", r"[^\W_]+|\s+|[\W_]"):
        pieces = [it for it in re.findall(pattern, text) if it]
        for size in dict.fromkeys((len(pieces) // 2, len(pieces) // 4, 1)):
            for at in range(0, len(pieces), size) if 0 < size < len(pieces) else ():
                yield "".join(pieces[:at] + pieces[at + size :])
    for word in _WORD.finditer(text):
        if word[0].lower() not in words:
            parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", word[0])[:3]
            for other in ("name", "Hello", "ABC", *parts, "café", "a" * len(word[0])):
                yield text[: word.start()] + other + text[word.end() :]
    for number in re.finditer(r"\d{2,}", text):
        yield text[: number.start()] + "1" + text[number.end() :]


def split_call(step: str) -> tuple[str, list[str], list[str]]:
    """The function, the positional arguments and the named ones. All are empty unless it is a call of a plain name."""
    call = getattr(ast.parse(step).body[0], "value", None)
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        return "", [], []
    return call.func.id, list(map(ast.unparse, call.args)), list(map(ast.unparse, call.keywords))
