"""What a model's check may observe on a screen."""

from casewright.reading.offer import Observable
from casewright.sources.screens import CONTROLS

STATES = ("checked", "selected", "enabled", "editable", "expanded", "focused", "invalid")
ATTRIBUTES = ("href", "src", "alt", "title", "placeholder", "type", "class", "aria-label", "aria-sort")
STYLES = ("color", "background-color", "border-color", "font-weight", "font-style", "text-decoration-line")
ROLES = (
    *sorted(CONTROLS), "alert", "alertdialog", "article", "columnheader", "dialog", "heading", "img", "listitem",
    "menu", "progressbar", "row", "status", "table", "tooltip",
)  # fmt: skip
_STEP = ("step",)
OBSERVABLES = (
    Observable(
        "text",
        "str, the visible text, in lines, of the element, of one row or card of it, or of the whole screen",
        optional=("element", "row", "step"),
    ),
    Observable(
        "items",
        "list[str], in order, the text of each item, card, option or data row of the element; tabs part a row's cells",
        ("element",),
        _STEP,
    ),
    Observable("column", "list[str], in order, the cells of a table's column", ("element", "column"), _STEP),
    Observable("cell", "str, one cell of a table", ("element", "row", "column"), _STEP),
    Observable("value", "str, what is typed or chosen in a field, dropdown or slider", ("element",), _STEP),
    Observable("beside", "str, the text around a field: its label and its own message", ("element",), _STEP),
    Observable(
        "state",
        f"bool, whether the element is so; name is one of {', '.join(STATES)}",
        ("element", "name"),
        _STEP,
    ),
    Observable(
        "states",
        "list[bool], that state of each element with the role, in the element, a row of it, or the screen",
        ("role", "name"),
        ("element", "row", "step"),
    ),
    Observable(
        "names",
        "list[str], the label or text of each visible element with the ARIA role, such as button, dialog or "
        "alert, in the element, a row of it, or the screen",
        ("role",),
        ("element", "row", "step"),
    ),
    Observable(
        "values",
        "list[str], the value of each field with the role, in the order of names()",
        ("role",),
        ("element", "row", "step"),
    ),
    Observable(
        "attribute",
        f"str, or '' without it; name is one of {', '.join(ATTRIBUTES)}",
        ("element", "name"),
        ("row", "step"),
    ),
    Observable(
        "style",
        f"str, as computed, such as 'rgb(0, 0, 0)'; name is one of {', '.join(STYLES)}",
        ("element", "name"),
        ("row", "step"),
    ),
    Observable("url", "str, the address from its path on, as in '/a?b=1'", optional=_STEP),
    Observable("title", "str, the page's title", optional=_STEP),
    Observable(
        "dialogs", "list[str], what the browser's own dialogs said in the action before", optional=_STEP
    ),
    Observable("noted", "str, a value that a step noted; name is such as 'noted_1'", ("name",)),
)
NAMES = {"state": STATES, "states": STATES, "attribute": ATTRIBUTES, "style": STYLES}
