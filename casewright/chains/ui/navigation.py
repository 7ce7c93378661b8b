"""Reaching a page that a step names in words."""

from contextlib import suppress

from casewright.agent.screen.choosing import Fit, Target, matched
from casewright.agent.screen.vocabulary import meanings
from casewright.chains.ui.hands import Hands
from casewright.prose import NotUnderstood

_LINKS = frozenset({"link", "tab", "menuitem"})
_START = frozenset(
    {"home", "admin", "site", "website", "app", "application", "main", "django", "root", "url", "base"}
)
_MOST_HOPS = 3


def look_at(hands: Hands, target: Target) -> None:
    name = target.name
    if ("list" in name or "列表" in name) and not meanings(name) <= meanings(hands.driver.screen().heading):
        with suppress(NotUnderstood):
            _follow_links(hands, target)


def open_page(hands: Hands, target: Target) -> None:
    screen = hands.driver.screen()
    wanted = meanings(target.name)
    if wanted - _START == {"login"} and hands.has_password_field():
        return
    if wanted and wanted <= _START and not matched(screen, target, _LINKS, Fit.SAME_WORDS):
        if hands.driver.fixture == "page" and hands.lines[-1:] != ["page.goto(BASE_URL)"]:
            hands.do("visit")
        return
    if _follow_links(hands, target) or (
        wanted and wanted - _START <= meanings(hands.driver.screen().heading)
    ):
        return
    hands.driver.do("wait")
    if _follow_links(hands, target):
        return
    if hands.driver.fixture == "page" and not hands.match(target.name) and hands.match("home", _LINKS):
        hands.do("visit")
        if _follow_links(hands, target):
            return
    hands.do("click", hands.find(target))


def _follow_links(hands: Hands, target: Target) -> bool:
    """Reach "the page of the user bob" by way of Users and then bob."""
    left = meanings(target.name) - _START
    for hop in range(_MOST_HOPS):
        screen = hands.driver.screen()
        if link := matched(screen, target, least=Fit.WITH_CONTEXT):
            if link.clickable:
                hands.do("click", link)
            return True
        here = meanings(screen.heading)
        if hop and left <= here:
            return True
        links = [
            it for it in screen.elements if it.role in _LINKS and (own := meanings(it.name)) and own <= left
        ]
        ways = [it for it in links if not meanings(it.name) & {"change", "add", "delete", "view"}]
        if not ways or (meanings(ways[0].name) <= here and len(ways) == 1 and hop):
            return False
        way = min(ways, key=lambda it: meanings(it.name) <= here)
        hands.do("click", way)
        left -= meanings(way.name) | {"change", "detail", "view"}
        if not left:
            return True
    return False
