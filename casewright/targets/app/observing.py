"""The source that takes an observation from an app."""

import re

from casewright.prose import NotUnderstood
from casewright.sources.screens import Element, xpath_literal
from casewright.targets.screen.driver import Query
from casewright.targets.screen.locators import app_locator
from casewright.targets.screen.patterns import without_numbers

KINDS = frozenset({"text", "items", "value", "state"})


def observation(query: Query) -> str:
    element = query.node.element if query.node else None
    if query.row:
        raise NotUnderstood("in an app, take a row from items()")
    if element is None:
        return "'\\n'.join(texts_in(app))"
    if query.kind == "items":
        if later := re.fullmatch(r"\((.*)\)\[(\d+)\]", element.ref):
            return f"items_of(app, {'.' + later[1]!r}, {int(later[2]) - 1})"
        return f"items_of(app, {'.' + element.ref!r})"
    if query.kind == "value":
        return f"find(app, {app_locator(element)}).text"
    if query.kind == "text":
        return f"find(app, {_whatever_it_says(element)}).text"
    if query.name == "checked":
        return f"is_checked(find(app, {app_locator(element)}))"
    if query.name in ("enabled", "selected"):
        return f"find(app, {app_locator(element)}).is_{query.name}()"
    raise NotUnderstood("an app tells only whether an element is checked, enabled or selected")


def _whatever_it_says(element: Element) -> str:
    if element.resource_id:
        return f"AppiumBy.ID, {element.resource_id!r}"
    if element.accessibility_id not in ("", element.name):
        return app_locator(element)
    label, number, _ = without_numbers(element.name).partition("#")
    if not (label.strip() and number):
        raise NotUnderstood("that element is known only by what it says; observe the whole screen")
    tests = (f"starts-with(@{place}, {xpath_literal(label)})" for place in ("text", "label", "value"))
    path = f"//*[{' or '.join(tests)}]"
    return f"AppiumBy.XPATH, {path!r}"
