"""What is on a screen, from a browser's accessibility tree or an app's page source."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from casewright.errors import InputError
from casewright.sources.manual.files import parse_xml

MAX_DEPTH = 300
FIELDS = frozenset({"textbox", "searchbox", "spinbutton", "combobox"})
LISTS = frozenset({"combobox", "listbox"})
SWITCHES = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})
CONTROLS = FIELDS | LISTS | SWITCHES | {"button", "link", "tab", "menuitem", "option", "treeitem"}
_AREAS = {"dialog": "dialog", "alertdialog": "dialog", "navigation": "navigation", "main": "main"}
_CONTAINERS = ("table", "grid", "list")
_LONGEST_NAME = 200
_ROW_TEXTS = 20
# The first that matches a widget's class gives its role.
_WIDGETS = {
    "textbox": r"EditText|AutoComplete|TextField|SearchField|InputField|XCUIElementTypeTextView",
    "checkbox": r"CheckBox|Checked|Switch|Toggle",
    "radio": r"Radio",
    "combobox": r"Spinner|PickerWheel",
    "button": r"Button|Link",
    "row": r"Cell$|ListItem",
    "list": r"ListView|RecyclerView|GridView|Table$|CollectionView|List$",
}


@dataclass(frozen=True)
class Element:
    role: str  # as ARIA names them, and "text" for plain text
    name: str
    aliases: tuple[str, ...] = ()  # a placeholder, an id, or the text beside a control with no name
    row: tuple[str, ...] = ()  # the texts of the table row or list item that holds it
    row_role: str = ""
    area: str = ""  # dialog, navigation or main
    clickable: bool = False
    options: tuple[str, ...] = ()  # of a dropdown; of a table or list, its texts
    url: str = ""
    ref: str = ""  # in a browser, Playwright's reference; in an app, an XPath
    frames: tuple[str, ...] = ()  # the references of the frames around it
    accessibility_id: str = ""  # like the next, only where no other widget has it
    resource_id: str = ""

    def __str__(self) -> str:
        name = self.name or next(iter(self.aliases), "")
        return f'{self.role} "{name[:60].rstrip(":：")}"'


@dataclass
class Screen:
    elements: list[Element]
    title: str = ""
    lists: list[Element] = field(
        default_factory=list
    )  # tables and lists of content; the heading above is an alias

    @property
    def text(self) -> str:
        return "\n".join(element.name for element in self.elements)

    @property
    def first_heading(self) -> str:
        return next((it.name for it in self.elements if it.role == "heading"), "")

    @property
    def heading(self) -> str:
        return f"{self.title} {self.first_heading}".strip()

    def __str__(self) -> str:
        ordered = sorted(self.elements, key=lambda it: (it.role not in CONTROLS, it.area != "main"))
        shown = list(dict.fromkeys(str(it) for it in ordered if it.name or it.aliases))
        text = ", ".join(shown[:15]) or "nothing"
        if len(shown) > 15:
            text += f" and {len(shown) - 15} more"
        return f'"{self.title}": {text}' if self.title else text


def read_screen(captured: Any, title: str = "") -> Screen:
    """`captured` is an app's XML, or Playwright's `aria_snapshot_json(mode="ai")`."""
    if isinstance(captured, str):
        return _App(parse_xml(captured, Path("The page source"))).screen
    screen = Screen([], title)
    heading = ""
    for element in _page_elements(captured, Element("", ""), 0):
        if element.role in _CONTAINERS:
            screen.lists.append(replace(element, aliases=(heading,)))
        else:
            screen.elements.append(element)
            heading = element.name if element.role == "heading" else heading
    return screen


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"The screen is nested over {MAX_DEPTH} deep.", "Leave its cases out.")


def _texts(nodes: list[Any], depth: int = 0) -> Iterator[str]:
    for node in nodes if depth < 12 else ():
        if isinstance(node, str):
            yield node
        elif node["role"] not in FIELDS | SWITCHES:  # a field's text is its value, perhaps a password
            own = node.get("name") or node.get("text")
            yield from [str(own)] if own else _texts(node.get("children", []), depth + 1)


def _leaves(nodes: list[Any], depth: int = 0) -> Iterator[str]:
    """Unlike `_texts`, this looks into a row or a cell that has a name."""
    for node in nodes if depth < 12 else ():
        if isinstance(node, dict) and node.get("children") and node["role"] not in FIELDS:
            yield from _leaves(node["children"], depth + 1)
        else:
            yield from _texts([node])


def _first(texts: Iterator[str]) -> tuple[str, ...]:
    return tuple(text[:_LONGEST_NAME] for text, _ in zip(texts, range(_ROW_TEXTS), strict=False))


def _page_elements(
    nodes: list[Any], around: Element, depth: int, before: tuple[str, ...] = ()
) -> Iterator[Element]:
    _check_depth(depth)
    for at, node in enumerate(nodes):
        if isinstance(node, str):
            yield replace(around, role="text", name=node)
            continue
        role, children = node["role"], node.get("children", [])
        clickable = role in CONTROLS or node.get("cursor") == "pointer"
        name = str(node.get("name") or ("" if role in FIELDS | SWITCHES else node.get("text", "")))
        if not name and role not in FIELDS | LISTS and (clickable or role == "heading"):
            name = " ".join(_first(_texts(children)))
        previous = _first(_texts(nodes[at - 1 : at]))[-1:] if at else before
        beside = _first(_texts(nodes[at + 1 : at + 2]))[:1] if role in SWITCHES else previous
        element = replace(
            around,
            role="text" if role in ("generic", "paragraph") else role,
            name=name,
            aliases=_aliases(node, name, beside),
            clickable=clickable,
            options=tuple(_options(children)) if role in LISTS else (),
            url=str(node.get("url", "")),
            ref=node.get("ref", ""),
        )
        if role in _CONTAINERS:
            if around.area != "navigation" and _is_content(node):
                yield replace(element, options=tuple(_leaves(children)))
        elif name or clickable:
            yield element
        inner = replace(
            around, area=around.area if around.area == "dialog" else _AREAS.get(role, around.area)
        )
        if role in ("row", "listitem"):
            inner = replace(inner, row=_first(_texts(children)), row_role=role)
        if role == "iframe":
            inner = replace(inner, frames=(*around.frames, element.ref))
        if not (element.options and role == "combobox") and role not in ("link", "button", "heading"):
            yield from _page_elements(children, inner, depth + 1, previous)


def _aliases(node: dict[str, Any], name: str, beside: tuple[str, ...]) -> tuple[str, ...]:
    if node["role"] not in CONTROLS:
        return ()
    placeholder = (node["placeholder"],) if node.get("placeholder") else ()
    return (*placeholder, *beside) if node["role"] in FIELDS or not name else placeholder


def _options(nodes: list[Any]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, dict):
            yield from _texts([node]) if node["role"] == "option" else _options(node.get("children", []))


def _is_content(node: dict[str, Any]) -> bool:
    """A list of nothing but links is a menu."""
    items = [item.get("children", [item]) for item in node.get("children", []) if isinstance(item, dict)]
    return not items or any(
        isinstance(part, str) or part["role"] != "link" for item in items for part in item
    )


def xpath_literal(text: str) -> str:
    """XPath 1.0 has no escapes."""
    if '"' not in text:
        return f'"{text}"'
    return "concat(" + ", '\"', ".join(f'"{piece}"' for piece in text.split('"')) + ")"


class _App:
    """Android (Appium's source and a raw uiautomator dump) and iOS."""

    def __init__(self, root: ElementTree.Element) -> None:
        self.screen = Screen([])
        self._uses = Counter(key for node in root.iter() for key in self._keys(node))
        self._seen: Counter[str] = Counter()
        self._read(root, Element("", ""), 0)

    @staticmethod
    def _keys(node: ElementTree.Element) -> tuple[str, str]:
        described = node.get("content-desc") or node.get("name") or ""
        return f"a:{described}", f"r:{node.get('resource-id') or node.get('id') or ''}"

    def _read(self, node: ElementTree.Element, around: Element, depth: int) -> None:
        _check_depth(depth)
        kind = node.get("class") or node.tag
        role = next((role for role, pattern in _WIDGETS.items() if re.search(pattern, kind)), "text")
        # React Native and Flutter draw a button as a plain view, and only its id tells.
        if role == "text" and any(re.search(r"(?i)btn|button", key) for key in self._keys(node)):
            role = "button"
        path = self._path(node, role)
        hidden = "false" in (node.get("displayed"), node.get("visible"))
        if around.role == "list" or role == "row":
            texts = (self._label(child) for child in node.iter())
            around = replace(around, row=_first(filter(None, texts)), row_role="row")
        described, resource = (key[2:] for key in self._keys(node))
        # A field's text is what was typed into it.
        if role == "textbox":
            name = node.get("hint") or node.get("placeholderValue") or node.get("label")
        else:
            name = self._label(node)
        element = replace(
            around,
            role=role,
            name=name or described,
            aliases=tuple(filter(None, [described, resource.rpartition("/")[2]])),
            clickable=role in CONTROLS or node.get("clickable") == "true",
            ref=path,
            accessibility_id=described if self._uses[f"a:{described}"] == 1 else "",
            resource_id=resource if self._uses[f"r:{resource}"] == 1 else "",
        )
        # iOS gives a container the labels of all that it holds.
        wrapper = kind.endswith(("TypeOther", "TypeApplication")) and len(node)
        if role == "list" and not hidden:
            labels = filter(None, map(self._label, node.iter()))
            self.screen.lists.append(replace(element, options=tuple(labels)))
        elif not (hidden or wrapper) and (
            element.name or (element.clickable and element.aliases) or role == "textbox"
        ):
            self.screen.elements.append(element)
        for child in node:
            self._read(child, replace(around, role=role), depth + 1)

    @staticmethod
    def _label(node: ElementTree.Element) -> str:
        return (node.get("text") or node.get("label") or node.get("value") or node.text or "").strip()

    def _path(self, node: ElementTree.Element, role: str) -> str:
        names = ["content-desc", "name", "resource-id", "id", "hint"]
        if role != "textbox":
            names += ["text", "label", "value"]
        paths = [
            f"//{node.tag}[@{name}={xpath_literal(node.attrib[name])}]" for name in names if node.get(name)
        ]
        paths.append(f"//{node.tag}")
        self._seen.update(paths)
        # Of the rows of a list, all have one id and each its own text.
        best = min(paths[:-1] or paths, key=lambda path: (self._seen[path], "id=" in path[: path.find('"')]))
        return best if self._seen[best] == 1 else f"({best})[{self._seen[best]}]"
