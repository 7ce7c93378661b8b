"""The source that takes an observation from a page."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from casewright.prose import NotUnderstood
from casewright.sources.screens import CONTROLS, FIELDS, SWITCHES
from casewright.targets.screen.driver import Query
from casewright.targets.screen.patterns import like, without_numbers
from casewright.targets.screen.tree import TABLES, Node

if TYPE_CHECKING:
    from casewright.targets.web.driver import WebDriver

_OF_THE_PAGE = {"url": "address_of(page)", "title": "page.title()", "dialogs": "list(dialogs)"}
KINDS = frozenset({
    *_OF_THE_PAGE, "text", "beside", "items", "column", "cell", "value", "values", "state", "states", "names",
    "style", "attribute",
})  # fmt: skip
_MEMBERS = {"listbox": "option", "menu": "menuitem", "tablist": "tab", "tree": "treeitem", "radiogroup": "radio"}  # fmt: skip
# The name of these is what they say, and may be the very thing that a check is about.
_SELF_NAMED = CONTROLS - FIELDS - SWITCHES - {"listbox"} | {"heading", "cell", "gridcell", "row", "tooltip"}
_NO_ROLE = ("generic", "text")


def observation(driver: "WebDriver", query: Query) -> str:
    kind, node = query.kind, query.node
    if kind in _OF_THE_PAGE:
        return _OF_THE_PAGE[kind]
    place = _place(driver, node, query) if node else "page.locator('body')"
    if kind in ("column", "cell"):
        if kind == "column":
            return f"texts_of(column_of(only({place}), {query.column!r}))"
        return f"text_of(column_of(only({place}), {query.column!r}, row={query.row}))"
    if node and kind == "items" and node.role == "combobox":
        return f"only({place}).locator('option').all_text_contents()"
    if node and kind == "items":
        return f"texts_of({_members(node, place)})"
    if node and query.row:
        place = f"the_row({_members(node, place)}, {query.row})"
    elif query.role:
        place = f"only({place})" if node else "page"
    found = f"{place}.get_by_role({query.role!r})"
    return {
        "text": f"text_of({place})",
        "beside": f"text_beside({place})",
        "value": f"value_of({place})",
        "names": f"names_of({found})",
        "values": f"values_of({found})",
        "state": f"state_of({place}, {query.name!r})",
        "states": f"states_of({found}, {query.name!r})",
        "style": f"style_of({place}, {query.name!r})",
        "attribute": f"only({place}).get_attribute({query.name!r}) or ''",
    }[kind]


def _members(node: Node, place: str) -> str:
    if node.role in TABLES:
        return f"rows(only({place}))"
    if node.role in _MEMBERS:
        return f"only({place}).get_by_role({_MEMBERS[node.role]!r})"
    return f"only({place}).locator('xpath=*')"


def _place(driver: "WebDriver", node: Node, query: Query) -> str:
    """A locator that still finds the element when its value is another."""
    assert node.element
    if query.is_present and driver.still_has(node.element):
        scope = driver.frame(node.element.frames)
        by_role = [] if node.role in _NO_ROLE else [f"{scope}.get_by_role({node.role!r})"]
        by_label = [scope + it for it, _ in _by_label(node, query)]
        # That a paragraph is the only one says little about it.
        if node.role == "paragraph":
            return driver.proven(node.element, by_label, by_role)
        return driver.proven(node.element, [*by_label, *by_role])
    # It is gone, or it takes up no room, so only the tree can tell it from others.
    if not node.element.frames:
        for locator, count in _by_label(node, query):
            if count == 1:
                return f"page{locator}"
        if node.role not in _NO_ROLE:
            alike = [it for it in _on_its_page(node) if it.role == node.role]
            position = f".nth({alike.index(node)})" if len(alike) > 1 else ""
            return f"page.get_by_role({node.role!r}){position}"
    raise NotUnderstood("that element cannot be found again; observe one around it, or the whole screen")


def _by_label(node: Node, query: Query) -> Iterator[tuple[str, int]]:
    """Each with the number of nodes that it fits."""
    others = _on_its_page(node)
    reads_the_name = query.kind == "text" and node.role in _SELF_NAMED
    if node.name and node.role not in _NO_ROLE:
        shape = without_numbers(node.name)
        count = sum(it.role == node.role and bool(like(shape).search(it.name)) for it in others)
        if shape != node.name and count == 1:
            yield f".get_by_role({node.role!r}, name=like({shape!r}))", count
        elif not reads_the_name:
            count = sum((it.role, it.name) == (node.role, node.name) for it in others)
            yield f".get_by_role({node.role!r}, name={node.name!r}, exact=True)", count
    elif node.name:
        yield f".get_by_label({node.name!r}, exact=True)", sum(it.name == node.name for it in others)
    shape = re.sub(r"^(\D+?[:：]\s*)\S.*", r"\1…", node.text)
    shape = without_numbers(shape.replace(query.noted, "…") if query.noted else shape)
    if shape != node.text and re.search(r"[^#…\s]", shape) and len(shape) < 100:
        yield (
            f".get_by_text(like({shape!r}))",
            sum(bool(like(shape).search(it.text or it.name)) for it in others),
        )


def _on_its_page(node: Node) -> list[Node]:
    root = [node, *node.ancestors()][-1]
    return [it for it in root.walk() if not (it.element and it.element.frames)]
