"""The step loop: one case, performed and checked, as the lines of a test."""

from dataclasses import dataclass, field

from casewright.cases.screen.acting import ModelStep
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.results import Results
from casewright.cases.screen.transcript import Transcript
from casewright.prose import NotUnderstood
from casewright.reading.screen_results import results_by_step
from casewright.reading.screen_steps import read_precondition, read_step
from casewright.reading.steps import Check, Reading, Step, Unread
from casewright.reading.vocabulary import meanings
from casewright.results import Usage
from casewright.sources.kinds import Case
from casewright.targets.screen.driver import Expectation
from casewright.text import clip

_ADVICE = (
    'Word it as in: click "Save", type "ada" into "Name", or: log in as ada with password x. '
    "Free wording takes a large model, named with --model"
)


class _Refused(Exception):
    """The case cannot go on, with or without a model. The message is whole."""


@dataclass
class Script:
    case: Case
    performer: Performer
    setup: Transcript = field(default_factory=Transcript)  # of its preconditions
    setup_name: str = ""
    usage: Usage = field(default_factory=Usage)
    writes: bool = False  # whether its steps may have changed the product's data

    def __post_init__(self) -> None:
        self._text = _whole(self.case)
        self.results = Results(self.performer, self._text)
        self._stopped = ""
        self._doing = "Reading the case"
        self._earlier = ""
        self._is_preparing = True

    @property
    def lines(self) -> list[str]:
        return self.performer.lines

    @property
    def problem(self) -> str:
        """Why the case can have no verdict of passed."""
        return self._stopped or self.results.problem

    @property
    def held(self) -> bool | None:
        """None if that was not seen, either way."""
        if self.results.contradicted:
            return False if self.writes else None  # with its data unchanged, it can only have been timing
        return True if self.results.all_held and self.results.asserted and not self.problem else None

    def play(self) -> None:
        if self.case.unread:
            self._stopped = f"Not understood: {'; '.join(self.case.unread)}."
            return
        try:
            self._play()
        except (NotUnderstood, _Refused) as error:
            self._stopped = str(error)
            if isinstance(error, NotUnderstood):
                self._stopped = f"{self._doing} could not be done: {error}. On the screen: {self._seen()}."
            for passage in self.performer.transcript.passages[-1:]:
                passage.reason = str(error)
        if not (self.results.asserted or self.problem):
            self._stopped = 'The case has no expected result. State one, as in: shows "Saved".'

    def _play(self) -> None:
        performer = self.performer
        before = [(text, read_precondition(text)) for text in self.case.preconditions]
        steps = [(it.action, read_step(it.action)) for it in self.case.steps]
        expected = results_by_step([it.expected for it in self.case.steps])
        if len(steps) > 1 and not expected[0] and _only_logs_in(steps[0][1]):
            before, steps[0] = [*before, steps[0]], ("", [])
        for text, reading in before:
            self._doing = f'The precondition "{text}"'
            self._prepare(text, reading)
        self.setup, self._is_preparing = performer.start_afresh(), False
        writes = performer.driver.writes
        try:
            for at, (text, reading) in enumerate(steps):
                later = [item for _, items in steps[at + 1 :] for item in items]
                self._step(at + 1, text, reading, later)
                self._doing = f"The result of step {at + 1}"
                self.results.expect(expected[at])
        finally:
            self.writes = performer.driver.writes > writes

    def _seen(self) -> str:
        try:
            return clip(str(self.performer.driver.screen()), 900)
        except NotUnderstood:
            return "nothing"

    def _prepare(self, text: str, reading: Reading) -> None:
        performer = self.performer
        performer.transcript.begin(text)
        for step in _actions(reading):
            if step.operation == "assume" and step.actor:
                performer.secrets.accounts.setdefault(step.actor, step.value())
        self._carry_out("The precondition", text, reading, [])
        if performer.has_typed_credentials:
            self._require_login()
        if performer.lines:
            self.setup_name = self.setup_name or "prepared"

    def _require_login(self) -> None:
        driver = self.performer.driver
        self.setup_name = self.setup_name or "logged_in"
        if driver.fixture == "page":
            lines = driver.assertion(Expectation("login_form", negated=True)).lines
            if not driver.holds(lines):
                raise _Refused(
                    f"{self._doing} could not be done: the login was refused. On the screen: {self._seen()}."
                )
            self.performer.add_assertion(lines)
            self.performer.notice_login()

    def _step(self, number: int, text: str, reading: Reading, later: Reading) -> None:
        if text.strip():
            self.performer.transcript.begin(text)
            self._doing = f'Step {number}, "{text}",'
            self._carry_out(f"In step {number},", text, reading, later)

    def _carry_out(self, where: str, text: str, reading: Reading, later: Reading) -> None:
        performer, start = self.performer, len(self.lines)
        done = [it.words for it in _actions(reading) if it.operation == "assume"]
        trusted = [f"{words!r} is taken on trust" for words in done]
        unread = [it.words for it in reading if isinstance(it, Unread)]
        # Words that were not read may narrow the rest of their step, so the phrasebook does none of it.
        if unread and not performer.has_reader:
            raise _Refused(f'{where} "{unread[0]}" was not understood. {_ADVICE}.')
        is_left = bool(unread)
        for at, item in enumerate([] if unread else reading):
            try:
                self._follow(item, [*reading[at + 1 :], *later])
            except NotUnderstood:
                if not performer.has_reader:
                    raise
                done += [it.words for it in reading[:at] if it.words != item.words]
                is_left = True
                break
        if is_left:
            performer.transcript.passages[-1].reader = "model"
            steps = self._earlier, text, later[0].words if later else ""
            step = ModelStep(performer, self._text, steps, self.results.expect_within_step)
            step.carry_out(done, [*trusted, *self.lines[start:]])
        self._earlier = text

    def _follow(self, item: Step | Check | Unread, later: Reading) -> None:
        if not isinstance(item, Step):
            self.results.expect_within_step(item.words, [item])
        elif item.operation != "assume":
            self._await_dialog(later)
            self.performer.next_words = later[0].words if later and not isinstance(later[0], Check) else ""
            self.performer.perform(item)
            if item.operation == "login" and self._is_preparing:
                self._require_login()

    def _await_dialog(self, later: Reading) -> None:
        # A browser's dialog must be answered while the click that opens it is still under way.
        following: list[Step] = []
        for item in later:
            if isinstance(item, Unread):
                break
            if isinstance(item, Step) and item.operation != "wait":
                following.append(item)
        typed = None
        if following and following[0].operation == "type" and not following[0].object.name:
            typed = following.pop(0).value()
        accepts = bool(following) and _confirms(following[0])
        self.performer.driver.expect_dialog(accepts, repr(typed) if typed and accepts else "")


def _whole(case: Case) -> str:
    lines = [f"Title: {case.title}", *(f"Precondition: {it}" for it in case.preconditions)]
    for number, step in enumerate(case.steps, 1):
        lines.append(f"Step {number}: {step.action}")
        if step.expected:
            lines.append(f"Expected: {step.expected}")
    return "\n".join(lines)


def _actions(reading: Reading) -> list[Step]:
    return [it for it in reading if isinstance(it, Step)]


def _only_logs_in(reading: Reading) -> bool:
    steps = _actions(reading)
    return bool(steps) and steps == reading and steps[-1].operation == "login"


def _confirms(step: Step) -> bool:
    clicks_ok = step.operation == "click" and meanings(step.object.name) == {"confirm"}
    return step.operation == "confirm" or clicks_ok
