"""The step loop: one case, performed and checked, as the lines of a test."""

from dataclasses import dataclass, field

from casewright.cases.screen.checking import Checker
from casewright.cases.screen.opinion import opinion
from casewright.cases.screen.performer import Performer
from casewright.prose import NotUnderstood
from casewright.reading.screen_results import read_results, results_by_step
from casewright.reading.screen_steps import read_precondition, read_step
from casewright.reading.steps import Check, Reading, Step, Unread
from casewright.reading.vocabulary import meanings
from casewright.sources.kinds import Case
from casewright.targets.screen.driver import Expectation
from casewright.text import clip

_RESULT_ADVICE = 'Quote the text to look for, as in: shows "Saved", or: does not show "Draft"'
_STEP_ADVICE = 'Word it as in: click "Save", type "ada" into "Name", or: log in as ada with password x'


@dataclass
class Script:
    case: Case
    performer: Performer
    setup: list[str] = field(default_factory=list)  # the lines of its preconditions
    setup_name: str = ""
    problem: str = ""  # why the case can have no verdict of passed

    def __post_init__(self) -> None:
        self.checker = Checker(self.performer)

    @property
    def lines(self) -> list[str]:
        return self.performer.lines

    def play(self) -> None:
        if self.case.unread:
            self.problem = f"Not understood: {'; '.join(self.case.unread)}."
            return
        self._doing = "Reading the case"
        try:
            self._play()
        except NotUnderstood as error:
            self.problem = f"{self._doing} could not be done: {error}. On the screen: {self._seen()}."
        if not (self.checker.asserted or self.problem):
            self.problem = f"The case has no expected result. {_RESULT_ADVICE}."

    def _play(self) -> None:
        before = [it for text in self.case.preconditions for it in read_precondition(text)]
        steps = [read_step(it.action) for it in self.case.steps]
        results = results_by_step([it.expected for it in self.case.steps])
        if len(steps) > 1 and not results[0] and _only_logs_in(steps[0]):
            before, steps[0] = [*before, *steps[0]], []
        if self._refuses("The precondition", before):
            return
        for step in _actions(before):
            self._doing = f'The precondition "{step.words}"'
            self._prepare(step)
        self.setup, self.performer.lines = self.lines, []
        later = [step for reading in steps for step in _actions(reading)]
        for number, (reading, expected) in enumerate(zip(steps, results, strict=True), 1):
            if self._refuses(f"In step {number},", reading):
                return
            for item in reading:
                self._doing = f'Step {number}, "{item.words}",'
                if isinstance(item, Step):
                    later = later[1:]
                    self._act(item, later)
                else:
                    self._expect([item])
            self._doing = f"The result of step {number}"
            self._expect(read_results(expected))

    def _refuses(self, where: str, reading: Reading) -> bool:
        """Words that were not read may narrow the rest of their step, so none of it is done."""
        unread = [it.words for it in reading if isinstance(it, Unread)]
        if unread:
            self.problem = self.problem or f'{where} "{unread[0]}" was not understood. {_STEP_ADVICE}.'
        return bool(unread)

    def _seen(self) -> str:
        try:
            return clip(str(self.performer.driver.screen()), 900)
        except NotUnderstood:
            return "nothing"

    def _prepare(self, step: Step) -> None:
        driver = self.performer.driver
        if step.operation == "assume":
            if step.actor:
                self.performer.secrets.accounts.setdefault(step.actor, step.value())
            return
        self.performer.perform(step)
        self.setup_name = self.setup_name or ("logged_in" if step.operation == "login" else "prepared")
        if step.operation == "login" and driver.fixture == "page":
            lines = driver.assertion(Expectation("login_form", negated=True)).lines
            if not driver.holds(lines):
                raise NotUnderstood("the login was refused")
            self.performer.add_assertion(lines)
            self.performer.notice_login()

    def _act(self, step: Step, later: list[Step]) -> None:
        # A browser's dialog must be answered while the click that opens it is still under way.
        following = [it for it in later if it.operation != "wait"]
        typed = None
        if following and following[0].operation == "type" and not following[0].object.name:
            typed = following.pop(0).value()
        accepts = bool(following) and _confirms(following[0])
        self.performer.driver.expect_dialog(accepts, repr(typed) if typed and accepts else "")
        self.performer.perform(step)

    def _expect(self, reading: Reading) -> None:
        if not reading:
            return
        driver = self.performer.driver
        self.lines.extend(driver.begin())
        driver.do("wait")
        checks = [it for it in reading if isinstance(it, Check)]
        only_absences = all(it.negated for it in checks)
        # What must appear comes first: until it has, an absence proves little.
        for check in sorted(checks, key=lambda it: it.negated):
            try:
                if only_absences and driver.is_broken:
                    raise NotUnderstood(
                        "the screen is blank or an error page, where an absence proves nothing"
                    )
                self.checker.check(check)
            except NotUnderstood as error:
                self._leave_open(check.words, f"could not be checked: {error}")
        for unread in (it for it in reading if isinstance(it, Unread)):
            self._leave_open(unread.words, f"was not understood. {_RESULT_ADVICE}")
        self.performer.notice_login()

    def _leave_open(self, words: str, why: str) -> None:
        if self.problem:
            return
        self.problem = f'The expected result "{words}" {why}.'
        model = self.performer.model
        if model.available and model.settings.vision:
            screenshot = self.performer.driver.screenshot()
            self.problem += " " + opinion(model, self.performer.secrets.hide(words), screenshot)


def _actions(reading: Reading) -> list[Step]:
    return [it for it in reading if isinstance(it, Step)]


def _only_logs_in(reading: Reading) -> bool:
    steps = _actions(reading)
    return bool(steps) and steps == reading and steps[-1].operation == "login"


def _confirms(step: Step) -> bool:
    clicks_ok = step.operation == "click" and meanings(step.object.name) == {"confirm"}
    return step.operation == "confirm" or clicks_ok
