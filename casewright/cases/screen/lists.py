"""Which table or list, and which of its columns, a check speaks of."""

from casewright.prose import NotUnderstood
from casewright.reading.vocabulary import is_table, meanings
from casewright.sources.screens import Element, Screen


def list_named(screen: Screen, name: str, row: str = "") -> Element | None:
    """The one that is labelled so, or else the only one. None if the screen has none."""
    found, wanted = screen.lists, meanings(name) - {"search"}
    if wanted and found:
        labelled = [it for it in found if wanted <= meanings(" ".join([it.name, *it.aliases]))]
        if not (labelled or wanted <= meanings(screen.heading)):
            raise NotUnderstood(f'no table or list is labelled "{name}"')
        found = labelled or found
    if row:
        found = [it for it in found if row.casefold() in map(str.casefold, it.options)] or found
    if tables := [it for it in found if it.role != "list"]:
        # Above a table, a list with no label of its own holds such things as messages.
        above = found[: found.index(tables[0])]
        asides = [it for it in above if not it.name and it.aliases in (("",), tables[0].aliases)]
        found = tables if is_table(name) else [it for it in found if it not in asides]
    if len(found) > 1:
        raise NotUnderstood(
            f'the screen has {len(found)} tables or lists; name one, as in "the orders table"'
        )
    return found[0] if found else None


def column_named(screen: Screen, name: str) -> str:
    """The text of its header, or nothing if there is no one such column."""
    wanted = meanings(name)
    headers = {it.name for it in screen.elements if it.role == "columnheader"}
    same = [it for it in headers if meanings(it) == wanted]
    fitting = same or [it for it in headers if wanted <= meanings(it)]
    return fitting[0] if wanted and len(fitting) == 1 else ""
