"""A screen as a tree, in which a model can tell one element from its like by what stands around it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from casewright.sources.screens import FIELDS, Element, Screen

TABLES = frozenset({"table", "grid", "treegrid"})
ROWS = frozenset({"row", "listitem"})
_STATES = ("checked", "disabled", "expanded", "pressed", "selected")


@dataclass(eq=False)
class Node:
    role: str  # as ARIA names them, and "text" for text that has no element of its own
    name: str = ""
    text: str = ""  # never a field's value, which may be a password
    states: tuple[str, ...] = ()
    element: Element | None = None  # by which a driver finds it
    parent: "Node | None" = field(default=None, repr=False)
    children: list["Node"] = field(default_factory=list)

    def adopt(self, child: "Node") -> "Node":
        child.parent = self
        self.children.append(child)
        return child

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    @property
    def ref(self) -> str:
        return self.element.ref if self.element else ""

    @property
    def texts(self) -> list[str]:
        return [text for node in self.walk() for text in (node.name, node.text) if text]

    @property
    def label(self) -> str:
        """What a tester would call it."""
        aliases = self.element.aliases if self.element else ()
        return self.name or self.text or " ".join([*aliases, *self.texts[:3]])

    @property
    def columns(self) -> list[str]:
        return [it.label for it in self.walk() if it.role == "columnheader" and it.label]


def page_tree(captured: list[Any], screen: Screen) -> Node:
    """`captured` is the ARIA snapshot from which `screen` was read, which has bounded its depth."""
    known = {it.ref: it for it in (*screen.elements, *screen.lists) if it.ref}
    root = Node("page", screen.title)

    def read(parent: Node, entries: list[Any], frames: tuple[str, ...]) -> None:
        for entry in entries:
            if isinstance(entry, str):
                parent.adopt(Node("text", text=entry))
                continue
            role, name, ref = entry["role"], str(entry.get("name", "")), entry.get("ref", "")
            states = [state for state in _STATES if entry.get(state)]
            if entry.get("cursor") == "pointer" and role not in ("link", "button"):
                states.append("clickable")
            element = known.get(ref) or Element(role, name, ref=ref, frames=frames)
            text = "" if role in FIELDS else str(entry.get("text", ""))
            node = parent.adopt(Node(role, name, text, tuple(states), element))
            children = entry.get("children", [])
            if role in FIELDS:
                children = [it for it in children if isinstance(it, dict) and role == "combobox"]
            read(node, children, (*frames, ref) if role == "iframe" else frames)

    read(root, captured, ())
    return root


def app_tree(screen: Screen) -> Node:
    """An app's layout views say nothing, so only its lists and rows are kept as levels."""
    root = Node("screen")
    unplaced = list(screen.lists)
    holder, row, texts = root, root, tuple[str, ...]()
    for element in screen.elements:
        if element.row and element.row != texts:
            own = next((it for it in unplaced if element.row[0] in it.options), None)
            if own and not (holder.element and texts and element.row[0] in holder.element.options):
                unplaced.remove(own)
                holder = root.adopt(Node("list", own.name, element=own))
            row = holder.adopt(Node("listitem"))
        texts = element.row
        node = Node(element.role, element.name, element=element)
        if element.role == "text":
            node = Node("generic", text=element.name, element=element)
        (row if element.row else root).adopt(node)
    for empty in unplaced:
        root.adopt(Node("list", empty.name, element=empty))
    return root
