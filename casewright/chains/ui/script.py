"""The step loop: one case, performed and checked, as the lines of a test."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from casewright.agent.screen.choosing import Target, matched
from casewright.agent.screen.vocabulary import meanings
from casewright.chains.ui.expectations import Check, read_expected
from casewright.chains.ui.opinion import opinion
from casewright.chains.ui.performer import Performer
from casewright.chains.ui.steps import Action, read_precondition, read_step
from casewright.prose import NotUnderstood
from casewright.sources.kinds import Case
from casewright.sources.screens import FIELDS, SWITCHES
from casewright.text import clip

_ROLES = {"value": FIELDS, "checked": SWITCHES}
_CONCRETE = ("text", "title", "heading", "value", "checked", "element", "count")
_AFTER_STEP = re.compile(
    r"(?i)\b(?:after|at|in) step (\d{1,3})[,:]?|(?:第|步骤) ?(\d{1,3}) ?步?(?:之?后|时)[，,：:]?"
)
_ADVICE = 'Quote the text to look for, as in: shows "Saved", or: does not show "Draft"'


@dataclass
class Script:
    case: Case
    performer: Performer
    setup: list[str] = field(default_factory=list)  # the lines of its preconditions
    setup_name: str = ""
    contradicted: bool = False
    problem: str = ""  # why the case can have no verdict of passed
    asserted: bool = False

    @property
    def lines(self) -> list[str]:
        return self.performer.lines

    def play(self) -> None:
        if self.case.unread:
            self.problem = f"Not understood: {'; '.join(self.case.unread)}."
            return
        doing = "Reading the case"
        try:
            before = [action for text in self.case.preconditions for action in read_precondition(text)]
            steps = list(
                zip((read_step(it.action) for it in self.case.steps), _results(self.case), strict=True)
            )
            first, expected = steps[0] if steps else ([], "")
            if len(steps) > 1 and not expected and first[-1:] and first[-1].verb == "login":
                before, steps[0] = [*before, *first], ([], "")
            for action in before:
                doing = f'The precondition "{action.text}"'
                self._prepare(action)
            self.setup, self.performer.lines = self.lines, []
            later = [action for actions, _ in steps for action in actions]
            for number, (actions, expected) in enumerate(steps, 1):
                for action in actions:
                    doing, later = f'Step {number}, "{action.text}",', later[1:]
                    self._act(action, later)
                doing = f"The result of step {number}"
                self._expect(expected)
            if not (self.asserted or self.problem):
                self.problem = f"The case has no expected result. {_ADVICE}."
        except NotUnderstood as error:
            self.problem = f"{doing} could not be done: {error}. On the screen: {self._seen()}."

    def _seen(self) -> str:
        try:
            return clip(str(self.performer.driver.screen()), 900)
        except NotUnderstood:
            return "nothing"

    def _prepare(self, action: Action) -> None:
        if action.verb == "assume":
            if action.value:
                self.performer.secrets.accounts.setdefault(action.target.name, action.value)
            return
        self.performer.perform(action)
        self.setup_name = self.setup_name or ("logged_in" if action.verb == "login" else "prepared")
        if (
            action.verb == "login"
            and self.performer.driver.fixture == "page"
            and not action.wants_wrong_value
        ):
            lines = self.performer.driver.assertion(Check("login", "", negated=True), None)
            if not self.performer.driver.holds(lines):
                raise NotUnderstood("the login was refused")
            self.lines.extend(lines)
            self.performer.notice_login()

    def _act(self, action: Action, later: list[Action]) -> None:
        if action.verb == "expect":
            return self._expect(action.value or "")
        if action.verb == "wait" and (
            awaited := [it for it in read_expected(f"{action.value}") if it.kind == "text"]
        ):
            self._assert(awaited[0])
            return None
        # A browser's dialog must be answered while the click that opens it is still under way.
        following = [it for it in later if it.verb not in ("expect", "wait")][:2]
        typed = (
            following.pop(0).value
            if following and following[0].verb == "type" and not following[0].target.name
            else None
        )
        accepts = bool(following) and (
            following[0].verb == "confirm"
            or (following[0].verb == "click" and meanings(following[0].target.name) == {"confirm"})
        )
        self.performer.driver.expect_dialog(accepts, repr(typed) if typed and accepts else "")
        return self.performer.perform(action)

    def _expect(self, expected: str) -> None:
        if not expected.strip():
            return
        self.lines.extend(self.performer.driver.begin())
        # What must appear comes first: until it has, an absence proves little.
        driver = self.performer.driver
        driver.do("wait")
        driver.screen()
        checks = sorted(read_expected(expected, driver.data), key=lambda check: check.negated)
        unproven = [check for check in checks if not self._assert(self._in_its_row(check))]
        self.performer.notice_login()
        concrete = any(
            (it.kind in _CONCRETE or it.tentative) and not it.negated for it in checks if it not in unproven
        )
        for check in unproven:
            if concrete and self._is_summary(check):
                self.performer.remarks.append(
                    f'"{check.clause}" was checked only through the results beside it.'
                )
            else:
                self.problem = self.problem or " ".join(self._unread(check))

    def _in_its_row(self, check: Check) -> Check:
        """However it is worded, a result that names another cell of a table is about that cell's row."""
        if check.kind != "text" or check.target.row or re.search(r"(?i)message|error|提示", check.clause):
            return check
        rest = check.clause.replace(check.text, " ")
        cells = (it.name for it in self.performer.driver.screen().elements if it.role in ("cell", "gridcell"))
        named = (
            it
            for it in cells
            if len(it) > 1 and it in rest and re.search(rf"(?<!\w){re.escape(it)}(?!\w)", rest, re.A)
        )
        return replace(check, target=Target("", row=next(named, "")))

    def _is_summary(self, check: Check) -> bool:
        # A message that is retold in Chinese cannot be a quotation from a page in English.
        retold = re.match("(?:页面|错误)?提示", check.clause) and not re.search(
            "[\u4e00-\u9fff]{2}", self.performer.driver.screen().heading
        )
        return bool(retold) or (check.kind in ("summary", "page") and not self._denies(check))

    def _denies(self, check: Check) -> bool:
        """A page that is named with known words, and is not the one shown, is no mere summary."""
        return (
            check.kind == "page"
            and any(word.isascii() for word in meanings(check.text) - {"admin", "home"})
            and not self.contradicted
        )

    def _unread(self, check: Check) -> Iterator[str]:
        advice = (
            _ADVICE
            if check.kind in ("unread", "summary", "page")
            else "What it speaks of is not on the screen"
        )
        yield f'The expected result "{check.clause}" could not be checked. {advice}.'
        model = self.performer.model
        if model.available and model.settings.vision:
            yield opinion(
                model, self.performer.secrets.hide(check.clause), self.performer.driver.screenshot()
            )

    def _assert(self, check: Check) -> bool:
        """Add the check's lines, if it can have any."""
        driver, element = self.performer.driver, None
        if check.kind == "own" and self.performer.latest:
            check = replace(check, kind="text", text=self.performer.latest)
        if check.tentative:  # it counts only if the words are really there
            # "A banner saying the user was changed" leaves out the name that stands before "was".
            forms: tuple[str, ...] = (
                check.text,
                re.sub(r"^(?:the \w+|it) (?=(?:was|has been) \w+ \w+)", "", check.text),
            )
            forms += ("successfully", "success") * check.text.endswith("成功")
            shown = "".join(driver.screen().text.casefold().split())
            if not (there := [it for it in forms if "".join(it.casefold().split()) in shown]):
                return False
            check = Check("text", check.clause, there[0])
        if check.kind in ("unread", "summary", "own"):
            return False
        try:
            if check.target.name or check.kind in _ROLES:
                roles = frozenset({check.target.hints}) if check.kind == "element" else _ROLES.get(check.kind)
                screen = driver.screen()
                element = matched(screen, check.target, FIELDS if roles and roles <= FIELDS else roles)
                if check.kind == "element" and check.target.hints in ("button", "link"):
                    element = element or matched(screen, check.target, frozenset({"button", "link"}))
                if not element and (
                    check.kind != "element" or not (check.target.quoted or check.target.name.isascii())
                ):
                    return False
            lines = driver.assertion(check, element)
        except NotUnderstood:
            return False
        self.contradicted |= not driver.holds(lines)
        if "wait_until_still(page)" in _since_last_action(self.lines):
            lines = [line for line in lines if line != "wait_until_still(page)"]
        self.lines.extend(line for line in lines if line not in _since_last_action(self.lines))
        self.asserted = True
        return True


def _results(case: Case) -> list[str]:
    """Those of each step. One that begins "After step 2" is moved there."""
    results = [""] * len(case.steps)
    for own, step in enumerate(case.steps):
        first, *named = _AFTER_STEP.split(step.expected)
        results[own] += first.rstrip("-* ")
        for english, chinese, text in zip(named[::3], named[1::3], named[2::3], strict=True):
            if not 0 < (number := int(english or chinese)) <= len(results):
                raise NotUnderstood(f"it has no step {number}")
            results[number - 1] += f"\n{text.rstrip('-* ')}"
    return results


def _since_last_action(lines: list[str]) -> list[str]:
    checks = ("expect(", "assert ", "wait_until_still(")
    start = max((at for at, line in enumerate(lines) if not line.startswith(checks)), default=-1)
    return lines[start + 1 :]
