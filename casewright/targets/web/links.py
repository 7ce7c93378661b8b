"""Finding a link again by where it leads, since its count and its place in a feed change with the data."""

import json
import re

from playwright.sync_api import ElementHandle, Locator

from casewright.sources.screens import Element
from casewright.targets.screen.patterns import without_numbers

PASSING_LINK = re.compile(r"[\d?]|^#?$|^javascript:")  # of one record or one visit, or of nothing

_ARE_INTERCHANGEABLE = """all => {
    const leadsAway = it => it.matches("a[href]") && it.protocol.startsWith("http")
        && it.pathname != location.pathname && it.checkVisibility();
    // An empty data attribute names no record. Vue adds one for its scoped styles.
    const data = it => Object.entries(it.dataset).filter(([name, value]) => value);
    const traits = it => JSON.stringify([it.href, it.innerText.trim(), it.target, it.getAttribute("onclick"), data(it)]);
    return all.every(leadsAway) && new Set(all.map(traits)).size == 1;
}"""


def counted_link_locators(element: Element, node: ElementHandle, scope: str) -> list[str]:
    """For a link such as "Inbox 3". A number that names a record, as in "Order 17", shows in the address too."""
    shape, address = without_numbers(element.name), node.get_attribute("href") or ""
    if shape == element.name or PASSING_LINK.search(address):
        return []
    selector = f"a[href={json.dumps(address, ensure_ascii=False)}]"
    by_address = f"{scope}.locator({selector!r})"
    return [by_address, f"{by_address}.and_({scope}.get_by_role('link', name=like({shape!r})))"]


def are_interchangeable(links: Locator) -> bool:
    return bool(links.evaluate_all(_ARE_INTERCHANGEABLE))
