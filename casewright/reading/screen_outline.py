"""A screen as a model is shown it: whole for a step, and without its values for a check."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator

from casewright.models.budget import estimate_tokens
from casewright.prose import NotUnderstood
from casewright.reading.screen_grounds import says
from casewright.reading.vocabulary import meanings
from casewright.sources.screens import CONTROLS, FIELDS, SWITCHES
from casewright.targets.screen.patterns import without_numbers
from casewright.targets.screen.tree import ROWS, TABLES, Node

_LONGEST_TEXT = 160
_MOST_SIBLINGS = (200, 50, 16, 8, 4)
_MESSAGES = ("status", "alert", "log")
# What differs at each visit. Left in, it would keep a kept reply from ever being used again.
_PASSING = [
    (re.compile(r"(?i)\b(?:\d+|an?|a few|less than a) (?:second|minute|hour)s? ago\b|\bjust now\b|(?:^|(?<=ed ))now\b|\d+ ?(?:秒|分钟|小时)前|刚刚"), "(a while ago)"),
    (re.compile(r"\b\d+(?:\.\d+)? ?ms\b"), "(a duration)"),
    (re.compile(r"\b(?:(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{10,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b"), "(a hash)"),
    (re.compile(r"(?<=localhost):\d+|(?<=127\.0\.0\.1):\d+"), ""),
]  # fmt: skip
_KINDS_OF_ELEMENT = ("clickable", "rich-text field")


class Outline:
    """Gives references to the elements of screens. One that stays in its place keeps its reference."""

    def __init__(self, hide: Callable[[str], str], *, with_values: bool) -> None:
        self._without_secrets, self._with_values = hide, with_values
        self._words = ""
        self._references: dict[tuple[object, ...], str] = {}

    def of(self, tree: Node, words: str, tokens: int) -> tuple[str, dict[str, Node]]:
        """The text, and its nodes by reference. Of too many siblings, those that `words` speak of are kept."""
        self._words = words
        wanted, earlier = meanings(words), dict(self._references)
        for most in _MOST_SIBLINGS:
            self._references = dict(earlier)
            nodes: dict[str, Node] = {}
            text = "\n".join(self._lines(tree, "", nodes, lambda it, most=most: _few(it, wanted, most)))  # type: ignore[misc]
            if estimate_tokens(text) <= tokens:
                return text or "(nothing)", nodes
        raise NotUnderstood("the screen does not fit the model's context; raise LLM_CONTEXT_SIZE")

    def _hide(self, text: str) -> str:
        """Words that note a value, or that have such a value in them, need to see it."""
        text = self._without_secrets(text)
        if not (self._with_values and says("noting", self._words)):
            for pattern, name in _PASSING:
                text = text if pattern.search(self._words) else pattern.sub(name, text)
        return text

    def _lines(
        self, parent: Node, path: str, nodes: dict[str, Node], few: Callable[[list[Node]], list[Node]]
    ) -> Iterator[str]:
        is_closed = not self._with_values and _holds_data(parent)
        if is_closed:
            yield from self._shape_of_data(parent)
        children = _own_controls(parent) if is_closed else _without_wrappers(parent.children)
        kept = few(children)
        seen: Counter[tuple[str, str]] = Counter()
        for node in kept:
            line = self._described(node)
            if node.element is None:
                reference = f"{path}/{seen.total()}"
                seen[node.role, ""] += 1
            else:
                kind = node.role, "" if node.role in _MESSAGES else line
                seen[kind] += 1
                key = (path, *kind, seen[kind])
                reference = self._references.setdefault(key, f"e{len(self._references) + 1}")
                nodes[reference] = node
                line = f"[{reference}] {line}"
            yield line
            yield from (f"  {inner}" for inner in self._lines(node, reference, nodes, few))
        if len(kept) < len(children):
            yield f"(and {len(children) - len(kept)} more, left out)" if self._with_values else "(and more)"

    def _described(self, node: Node) -> str:
        name, text, states = node.name, node.text, node.states
        if node.role in CONTROLS and not (name or text or node.children):
            name = node.label
        if not self._with_values:
            name, text = without_numbers(self._hide(name)), without_numbers(self._hide(text))
            states = tuple(it for it in states if it in _KINDS_OF_ELEMENT)
            if "#" not in text and any(it.role in _MESSAGES for it in (node, *node.ancestors())):
                text = ""
        parts = [node.role, self._quoted(name), *(f"({it})" for it in states)]
        return " ".join(filter(None, parts)) + (f": {self._quoted(text)}" if text else "")

    def _quoted(self, text: str) -> str:
        """On one line, so that a page cannot pose as more of the outline or of the prompt."""
        return json.dumps(self._hide(text)[:_LONGEST_TEXT], ensure_ascii=False) if text else ""

    def _shape_of_data(self, node: Node) -> Iterator[str]:
        if node.columns:
            yield f"columns: {', '.join(map(self._quoted, node.columns))}"
        if headers := [it.label for it in node.walk() if it.role == "rowheader" and not node.columns]:
            yield f"rows are headed: {', '.join(self._quoted(without_numbers(it)) for it in headers[:20])}"
        rows = [it for it in node.walk() if it.role in ROWS and not it.columns]
        if rows:
            parts = rows[0].children or [rows[0]]
            yield f"the form of a row: {' | '.join(_form(' '.join(map(self._hide, it.texts))) or it.role for it in parts[:20])}"
        if roles := sorted({it.role for row in rows for it in row.walk() if it.role in CONTROLS}):
            yield f"rows hold: {', '.join(roles)}"


def values_in(outline: str) -> Iterator[str]:
    """The texts that an outline shows, apart from labels: those of controls, columns and numbers."""
    for role, rest in re.findall(r"(?m)^ *(?:\[e\d+\] )?(\w+)(.*)", outline):
        if role not in (*CONTROLS, "columns", "rows", "term"):
            texts = map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', rest))
            yield from (re.split("[:：]", text)[-1] for text in texts if "#" not in text)


def _holds_data(node: Node) -> bool:
    if node.role in ("combobox", "listbox"):
        return True
    return node.role in (*TABLES, "list") and all(it.role != "navigation" for it in node.ancestors())


def _own_controls(holder: Node) -> list[Node]:
    """A table may lay out a form, and its footer may hold a total."""
    fields = [it for it in holder.walk() if it.role in FIELDS and it is not holder and it.name]
    names = Counter(it.name for it in fields)
    groups = [it for it in holder.children if it.role == "rowgroup"]
    footer = groups[-1].children if len(groups) > 2 else []
    return [*(it for it in fields if names[it.name] == 1), *footer[:3]]


def _form(text: str) -> str:
    """What kind of value it is, such as "$#" or "a #-#-#"."""
    return re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", without_numbers(" ".join(text.replace('"', "'").split())))[
        :40
    ]


def _without_wrappers(nodes: list[Node]) -> list[Node]:
    kept = []
    for node in nodes:
        is_bare = node.role in ("generic", "rowgroup") and not (node.name or node.text or node.states)
        is_wrapper = is_bare and (node.role == "rowgroup" or len(node.children) == 1)
        kept += _without_wrappers(node.children) if is_wrapper else [node]
    return kept


def _few(siblings: list[Node], wanted: frozenset[str], most: int) -> list[Node]:
    if len(siblings) <= most:
        return siblings

    def rank(at: int) -> tuple[bool, int, bool]:
        node = siblings[at]
        shared = len(meanings(" ".join(node.texts)) & wanted)
        return at not in (0, len(siblings) - 1), -shared, node.role not in FIELDS | SWITCHES

    return [siblings[at] for at in sorted(sorted(range(len(siblings)), key=rank)[:most])]
