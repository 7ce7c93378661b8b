"""Steps and checks: what every instruction and every API, web or app case is read as."""

import ast
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reference:
    """A thing as the words describe it: a file, a path, a field, or an element of a screen."""

    name: str = ""
    hints: str = ""  # the words that say what kind of thing it is
    row: str = ""  # a text in its row
    position: int | None = None  # among those that match; -1 is the last
    area: str = ""  # such as "top right"
    quoted: bool = False
    refers_back: bool = False  # to what the case itself made
    element: str = ""  # the reference by which a model was shown it
    role: str = ""
    column: str = ""

    def __str__(self) -> str:
        return f'"{self.name}" beside "{self.row}"' if self.row else f'"{self.name}"'


@dataclass(frozen=True)
class Value:
    value: Any
    name: str = ""
    place: str = ""  # such as "header" or "body"; without one, the operation decides
    words: str = ""


@dataclass(frozen=True)
class Step:
    words: str
    operation: str
    object: Reference = Reference()
    values: tuple[Value, ...] = ()
    actor: str = ""
    manner: frozenset[str] = frozenset()  # such as "background" or "again"

    def value(self, name: str = "") -> Any:
        return next((it.value for it in self.values if it.name == name), None)


@dataclass(frozen=True)
class Observation:
    """A plain value that code extracts. A predicate calls it by its variable or, with none, by its kind."""

    kind: str
    of: Reference = Reference()
    variable: str = ""
    step: int | None = None  # the step after which it is taken; without one, the latest


@dataclass(frozen=True)
class Check:
    words: str
    predicate: str  # a Python expression
    observations: tuple[Observation, ...]
    # The words may be a description rather than a quotation, so a mismatch contradicts nothing.
    tentative: bool = False
    assumes: str = ""  # words that this check is taken to vouch for

    @property
    def observation(self) -> Observation:
        return self.observations[0]

    @property
    def negated(self) -> bool:
        return self.predicate.startswith("not ")

    @property
    def stated(self) -> Any:
        """The first constant in the predicate."""
        nodes = ast.walk(ast.parse(self.predicate))
        return next((node.value for node in nodes if isinstance(node, ast.Constant)), None)


@dataclass(frozen=True)
class Unread:
    """A clause that became neither a step nor a check. Whatever holds one cannot pass."""

    words: str


Reading = list[Step | Check | Unread]
