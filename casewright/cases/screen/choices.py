"""Ticking a box, and choosing from a list of whichever kind."""

from casewright.cases.screen.recorder import Recorder
from casewright.prose import NotUnderstood
from casewright.reading.choosing import matched
from casewright.reading.steps import Reference
from casewright.reading.vocabulary import meanings, plain
from casewright.sources.screens import LISTS, SWITCHES, Element, Screen


def tick(recorder: Recorder, verb: str, target: Reference) -> None:
    """`verb` is "check" or "uncheck"."""
    screen = recorder.driver.screen()
    found = matched(screen, target, SWITCHES)
    if not (found or target.row):  # "tick bob" means the box in his row
        found = matched(screen, Reference("", row=target.name), SWITCHES)
    recorder.do(verb, found or recorder.find(target, SWITCHES))


def select(recorder: Recorder, target: Reference, value: str) -> None:
    screen, choice = recorder.driver.screen(), Reference(value)
    has_name = bool(meanings(target.name))
    named = matched(screen, target, LISTS) if has_name else None
    if native := _native_option(screen, named, value):
        box, option = native
        recorder.do("select", box, repr(option))
    elif not named and (link := _link_under(screen, target, value)):
        recorder.do("click", link)
    elif named or (has_name and not matched(screen, choice)):  # a list that a script draws
        recorder.do("unfold", named or recorder.find(target))
        recorder.do("click", recorder.find(choice))
    elif switch := matched(screen, choice, SWITCHES) or matched(screen, Reference("", row=value), SWITCHES):
        recorder.do("check", switch)
    else:
        recorder.do("click", recorder.find(choice))


def _native_option(screen: Screen, named: Element | None, value: str) -> tuple[Element, str] | None:
    """The browser's own list that has the value, and its text there."""
    has_drawn_options = any(it.role == "option" and it.ref for it in screen.elements)
    for box in [named] if named else [it for it in screen.elements if it.role in LISTS]:
        options = [it for it in box.options if plain(it) == plain(value)]
        if not options and meanings(value):
            options = [it for it in box.options if meanings(value) <= meanings(it)]
        if len(options) == 1 and (box.role == "combobox" or not has_drawn_options):
            return box, options[0]
    if named and named.options and named.role == "combobox":
        raise NotUnderstood(f'the {named} has no one option "{value}", but {", ".join(named.options[:10])}')
    return None


def _link_under(screen: Screen, heading: Reference, name: str) -> Element | None:
    """In a panel of filters, the same choice stands under each heading."""
    wanted, is_below = meanings(heading.name), False
    if not wanted:
        return None
    for element in screen.elements:
        if is_below and element.clickable and plain(element.name) == plain(name):
            return element
        if element.role not in ("link", "columnheader") and meanings(element.name) - {"by"} == wanted:
            is_below = True
    return None
