"""Reaching a page that a step names in words."""

import re

from casewright.cases.screen.recorder import Recorder
from casewright.prose import NotUnderstood
from casewright.reading.choosing import Fit, matched
from casewright.reading.steps import Reference
from casewright.reading.vocabulary import HOME, meanings

_LINKS = frozenset({"link", "tab", "menuitem"})
_MOST_HOPS = 3
_PATH = re.compile(r"/[A-Za-z]")


def open_page(recorder: Recorder, target: Reference) -> None:
    screen = recorder.driver.screen()
    wanted, start = meanings(target.name), len(recorder.lines)
    if recorder.has_reader and _PATH.search(target.name) and not matched(screen, target):
        raise NotUnderstood(f"nothing fits {target}")  # links would be followed by chance words of the path
    if wanted - HOME == {"login"} and recorder.has_password_field():
        return
    if wanted and wanted <= HOME and not matched(screen, target, _LINKS, Fit.SAME_WORDS):
        if recorder.driver.fixture == "page" and recorder.lines[-1:] != ["page.goto(BASE_URL)"]:
            recorder.do("visit")
        return
    if _follow_links(recorder, target) or (
        wanted and wanted - HOME <= meanings(recorder.driver.screen().heading)
    ):
        return
    # A model does better than further guesses, each of which would stay in the test.
    if recorder.has_reader and len(recorder.lines) > start:
        raise NotUnderstood(f"nothing fits {target}")
    recorder.driver.do("wait")
    if _follow_links(recorder, target):
        return
    if (
        recorder.driver.fixture == "page"
        and not recorder.has_reader  # going home would lose the page that "open the menu" is about
        and not recorder.match(target.name)
        and recorder.match("home", _LINKS)
    ):
        recorder.do("visit")
        if _follow_links(recorder, target):
            return
    recorder.do("click", recorder.find(target))


def _follow_links(recorder: Recorder, target: Reference) -> bool:
    """Reach "the page of the user bob" by way of Users and then bob."""
    left = meanings(target.name) - HOME
    for hop in range(_MOST_HOPS):
        screen = recorder.driver.screen()
        if link := matched(screen, target, least=Fit.WITH_CONTEXT):
            if link.clickable:
                recorder.do("click", link)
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
        recorder.do("click", way)
        left -= meanings(way.name) | {"change", "detail", "view"}
        if not left:
            return True
    return False
