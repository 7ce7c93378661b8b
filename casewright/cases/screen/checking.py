"""Settling what a check speaks of on the screen, and whether the screen can decide it."""

import ast
from dataclasses import replace

from casewright.cases.screen.lists import column_named, list_named
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.recorder import is_password
from casewright.prose import NotUnderstood
from casewright.reading import vocabulary
from casewright.reading.choosing import Fit, best_fitting, matched
from casewright.reading.screen_results import GAP, may_describe, surely_describes
from casewright.reading.steps import Check, Reference
from casewright.sources.screens import FIELDS, SWITCHES, Element, Screen
from casewright.targets.screen.driver import Expectation
from casewright.targets.screen.patterns import phrase

_ROLES = {"value": FIELDS, "beside": FIELDS | SWITCHES, "checked": SWITCHES, "enabled": None}
# What a page may show before the server has agreed to it.
_CLAIMS = frozenset({"text", "beside", "heading", "list", "row", "cell", "checked", "value"})
_LOOK_ALIKE = frozenset({"button", "link"})


def expectation(check: Check, made: str) -> Expectation:
    """The predicate, taken apart. `made` is the name that the case last made up."""
    kind, of = check.observation.kind, check.observation.of
    if of.refers_back and kind == "row":
        of = replace(of, row=_known(made))
    wanted = Expectation(kind, negated=check.negated, row=of.row, area=of.area)
    match ast.parse(check.predicate.removeprefix("not "), mode="eval").body:
        case ast.Name():
            return wanted
        case ast.Compare(ast.Name(), [ast.Eq()], [ast.Constant(str() | int() as stated)]):
            return replace(wanted, test="equals", stated=stated)
        case ast.Call(ast.Name(test), [ast.Name()]):
            return replace(wanted, test=test)
        case ast.Call(ast.Name(test), [ast.Name(), ast.Constant(str(stated))]) if stated.strip():
            return replace(wanted, test=test, stated=stated)
        case ast.Call(ast.Name(test), [ast.Name(), ast.Name("made")]):
            return replace(wanted, test=test, stated=_known(made))
    raise NotUnderstood("it states nothing to look for")


def _known(made: str) -> str:
    if not made:
        raise NotUnderstood("no step named what it refers back to")
    return made


class Checker:
    def __init__(self, performer: Performer) -> None:
        self._performer, self._driver = performer, performer.driver
        self.asserted = False
        self.contradicted = False
        self._may_describe = False  # of the check in hand

    def check(self, check: Check) -> None:
        """Add the check's lines, whether or not they hold, or raise NotUnderstood."""
        wanted, of = expectation(check, self._performer.latest), check.observation.of
        screen = self._driver.screen()
        self._may_describe = self._is_in_doubt(check)
        if wanted.kind in ("list", "rows", "row", "cell"):
            self._in_a_list(wanted, of, screen)
        elif wanted.kind == "page":
            self._assert(replace(wanted, element=self._heading_of_page(of.name, screen)), tentative=True)
        elif check.tentative:
            self._assert(replace(wanted, stated=_retold(wanted.text, screen)), tentative=True)
        elif wanted.test == "refused":
            self._of_a_login(wanted, screen)
        elif wanted.kind == "element":
            self._assert(_of_presence(wanted, of, screen))
        elif wanted.kind in _ROLES:
            self._assert(_of_control(wanted, of, screen))
        else:
            self._assert(wanted)
        if check.assumes:
            self._performer.remarks.append(
                f'"{check.assumes}" was checked only through the message after it.'
            )

    def _is_in_doubt(self, check: Check) -> bool:
        """Words that were never typed or shown may describe. Finding them still counts, but missing them does not."""
        if not may_describe(check) or any(map(phrase(check.stated).search, self._driver.known_texts)):
            return False
        return self._performer.has_reader or surely_describes(check)

    def _assert(self, wanted: Expectation, *, tentative: bool = False, lacking: str = "") -> None:
        """A tentative check can only confirm. One whose place is `lacking` can only contradict."""
        assertion = self._driver.assertion(wanted)
        holds = self._driver.holds(assertion.lines)
        if self._may_describe and holds == wanted.negated:
            raise NotUnderstood(f'"{wanted.text}" may be a description; if it is the text itself, quote it')
        if holds and lacking:
            raise NotUnderstood(f"the text is shown, but {lacking}")
        if not holds and (tentative or assertion.is_unsure()):
            raise NotUnderstood(
                "the screen shows something like it, which neither confirms nor contradicts it"
            )
        self._performer.add_assertion([*self._wait_before(wanted, holds), *assertion.lines])
        self.asserted = True
        if not holds:
            self.contradicted = True

    def _wait_before(self, wanted: Expectation, holds: bool) -> tuple[str, ...]:
        """`holds` is of the still screen. The test looks sooner, so as to catch a toast, unless that is unsound."""
        if wanted.negated or wanted.kind not in _CLAIMS or self._driver.dialogs:
            return ()
        if not holds and vocabulary.reports_progress(wanted.text):
            return ()
        if not holds and not vocabulary.reports_failure(wanted.text) and self._has_new_complaint():
            return self._driver.settling
        return self._driver.awaiting_replies

    def _has_new_complaint(self) -> bool:
        if self._driver.before is None:
            return False
        earlier = self._driver.before[1].text
        news = [it.name for it in self._driver.screen().elements if not (it.row or it.clickable)]
        return any(
            it not in earlier and vocabulary.reports_failure(it) and not vocabulary.notice_of_emptiness(it)
            for it in news
        )

    def _of_a_login(self, wanted: Expectation, screen: Screen) -> None:
        """A form may stay up after a login that worked, and go after one that did not, so the words must agree."""
        earlier = self._driver.before[1] if self._driver.before else Screen([])
        has_form = self._performer.has_password_field()
        texts = [screen.title, screen.first_heading]
        texts += [it.name for it in screen.elements if has_form or "login" in vocabulary.meanings(it.name)]
        news = [it for it in texts if it not in f"{earlier.title}\n{earlier.text}"]
        if has_form != any(map(vocabulary.reports_failure, news)):
            raise NotUnderstood("the screen does not make plain whether the login worked; quote its message")
        self._assert(wanted)

    def _in_a_list(self, wanted: Expectation, of: Reference, screen: Screen) -> None:
        container = list_named(screen, of.hints, wanted.row)
        if container is None:
            self._without_a_list(wanted, screen)
        elif wanted.kind != "cell":
            self._assert(replace(wanted, element=container))
        elif column := column_named(screen, of.name):
            self._assert(replace(wanted, element=container, column=column))
        elif any(
            vocabulary.plain(it.name) == vocabulary.plain(wanted.row) for it in screen.elements if it.row
        ):
            in_row = replace(wanted, kind="row", test="shows", element=container)
            self._assert(in_row, lacking=f'there is no column "{of.name}"')
        else:
            raise NotUnderstood(f'there is no row "{wanted.row}" and no column "{of.name}"')

    def _without_a_list(self, wanted: Expectation, screen: Screen) -> None:
        # A table that has run empty is often not drawn at all; the page then says so in its place.
        earlier = self._driver.with_list.get(screen.heading)
        news = [it.name for it in screen.elements if earlier and it.name not in earlier.text]
        if notice := next(filter(None, map(vocabulary.notice_of_emptiness, news)), ""):
            self._performer.add_assertion(self._driver.assertion(Expectation("text", "shows", notice)).lines)
            self._assert(wanted)
        elif wanted.kind == "list" and not wanted.negated:
            self._assert(replace(wanted, kind="text"), lacking="there is no table or list")
        else:
            raise NotUnderstood("the screen has no table or list")

    def _heading_of_page(self, name: str, screen: Screen) -> Element | None:
        """A page has no name of its own, so this can confirm but never contradict."""
        has_table = any(it.role != "list" for it in screen.lists) or screen.heading in self._driver.with_list
        if not vocabulary.reports_failure(screen.first_heading) and (
            has_table or not vocabulary.is_list(name)
        ):
            if vocabulary.is_called(screen.first_heading, name):
                return next(it for it in screen.elements if it.role == "heading")
            if vocabulary.is_called(screen.title, name):
                return None
            at_home = self._driver.has_come_home and not self._performer.has_password_field()
            if at_home and vocabulary.is_home(name):
                return None
        raise NotUnderstood(f'nothing shows that "{screen.title}" is that page')


def _retold(retelling: str, screen: Screen) -> str:
    """The screen's own words for a message that the case retells."""
    subject, _, told = retelling.rpartition(GAP)
    for element in screen.elements:
        message = vocabulary.meanings(" ".join([element.name, *element.row]))
        if vocabulary.meanings(subject) <= message and (words := vocabulary.words_for(told, element.name)):
            return words
    raise NotUnderstood("no message on the screen says that")


def _of_presence(wanted: Expectation, of: Reference, screen: Screen) -> Expectation:
    found = best_fitting(screen, of, _LOOK_ALIKE, Fit.SAME_MEANING)
    if not found:
        if best_fitting(screen, of, _LOOK_ALIKE):
            raise NotUnderstood(f"{of} is only a part of a name on the screen")
        if not (of.quoted or of.name.isascii() == screen.heading.isascii()):
            raise NotUnderstood(f"the screen may have other words for {of}; quote its name")
    role = vocabulary.role_named(of.hints)
    return replace(wanted, stated=of.name, role=role, element=found[0] if found else None)


def _of_control(wanted: Expectation, of: Reference, screen: Screen) -> Expectation:
    # "Save" may be short for "Save draft" in a step, but the state of one says nothing of the other.
    least = Fit.SAME_MEANING if wanted.kind == "enabled" else Fit.PART_OF_NAME
    element = matched(screen, of, _ROLES[wanted.kind], least)
    if element is None or (wanted.kind == "enabled" and not element.clickable):
        raise NotUnderstood(f"nothing fits {of}")
    if wanted.kind == "value" and wanted.text and is_password(element):
        raise NotUnderstood("a password is not written into a check")
    return replace(wanted, element=element)
