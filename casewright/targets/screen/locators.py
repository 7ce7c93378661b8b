"""The source of locators for an element, the sturdiest first."""

from collections.abc import Iterator

from casewright.sources.screens import CONTROLS, Element


def web_locators(element: Element, scope: str = "page") -> Iterator[str]:
    """Each may still match several elements; only a live page can tell."""
    role, name = element.role, element.name
    own = []
    if name and role != "text":
        own.append(f".get_by_role({role!r}, name={name!r}, exact=True)")
    if name and role in CONTROLS:
        own.append(f".get_by_label({name!r}, exact=True)")
    if name:
        own.append(f".get_by_text({name!r}, exact=True)")
    own += [f".get_by_placeholder({alias!r}, exact=True)" for alias in element.aliases[:1]]
    bare = [] if role == "text" else [f".get_by_role({role!r})"]
    scopes = [scope, f"{scope}.get_by_role({element.area!r})"] if element.area else [scope]
    # In a row, the row's own text is what tells an element from its neighbours, whoever they will be.
    rows = [
        f"{outer}.get_by_role({element.row_role!r}).filter(has=page.get_by_text({text!r}, exact=True))"
        for text in [text for text in element.row if text != name][:3]
        for outer in scopes
    ]
    yield from (outer + inner for outer in [*scopes, *rows] for inner in own)
    yield from (outer + inner for outer in (rows or scopes) for inner in bare)


def app_locator(element: Element) -> str:
    if element.accessibility_id:
        return f"AppiumBy.ACCESSIBILITY_ID, {element.accessibility_id!r}"
    if element.resource_id:
        return f"AppiumBy.ID, {element.resource_id!r}"
    return f"AppiumBy.XPATH, {element.ref!r}"
