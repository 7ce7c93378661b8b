"""The step loop: one case, performed and checked, as the lines of a test."""

from contextlib import suppress
from dataclasses import dataclass, field

from casewright.accounts import Accounts
from casewright.cases.layout import steps_of
from casewright.cases.screen.acting import ModelStep
from casewright.cases.screen.actors import actor_of
from casewright.cases.screen.logins import LoginRefused
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.results import Results
from casewright.cases.screen.transcript import Transcript
from casewright.naming import identifier
from casewright.prose import NotUnderstood
from casewright.reading.actors import accounts_in, says_who, states_of
from casewright.reading.api_cues import has_cue
from casewright.reading.screen_grounds import asked_for
from casewright.reading.screen_results import results_by_step
from casewright.reading.screen_steps import read_precondition, read_step
from casewright.reading.steps import Check, Reading, Step, Unread
from casewright.reading.vocabulary import meanings
from casewright.results import Sentence, Usage
from casewright.sources.kinds import Case
from casewright.sources.manual.steps import without_clean_up_label
from casewright.targets.api.safety import NOT_OURS
from casewright.text import clip

_ADVICE = (
    'Word it as in: click "Save", type "ada" into "Name", or: log in as ada with password x. '
    "Free wording takes a large model, named with --model"
)


class _Refused(Exception):
    """The case cannot go on, with or without a model. The message is whole."""


@dataclass
class Given:
    """What requests to the API do for a case before it begins."""

    fixture: str = ""
    made: list[str] = field(default_factory=list)  # the requests that write, as a model may see them
    assumed: list[str] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


@dataclass
class Script:
    case: Case
    performer: Performer
    given: Given = field(default_factory=Given)
    setup: Transcript = field(default_factory=Transcript)  # of its preconditions
    setup_name: str = ""
    usage: Usage = field(default_factory=Usage)
    writes: bool = False  # whether its steps may have changed the product's data

    def __post_init__(self) -> None:
        self._text = _whole(self.case, self.given, self.performer.secrets.given)
        self.results = Results(self.performer, self._text)
        self._stopped = ""
        self._doing = "Reading the case"
        self._earlier = ""
        self._is_preparing = True
        self._at = 0  # the step that is being taken
        self._expected = results_by_step([it.expected for it in self.case.steps])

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

    def block(self, reason: str) -> None:
        """In place of `play`, where the set-up through the API has failed."""
        self._stopped = reason

    def play(self) -> None:
        if self.case.unread:
            self._stopped = f"Not understood: {'; '.join(self.case.unread)}."
            return
        writes = self.performer.driver.writes
        try:
            steps = self._set_up()
            writes = self.performer.driver.writes
            self._take(steps)
        except (NotUnderstood, _Refused, LoginRefused) as error:
            self._stop(error)
            if self.performer.driver.writes > writes and not self._is_preparing:
                self._clean_up()
        self.writes = self.performer.driver.writes > writes and not self._is_preparing
        if not (self.results.asserted or self.problem):
            self._stopped = 'The case has no expected result. State one, as in: shows "Saved".'

    def _stop(self, error: Exception) -> None:
        self._stopped = str(error)
        if not isinstance(error, _Refused):
            self._stopped = f"{self._doing} could not be done: {error}. On the screen: {self._seen()}."
        for passage in self.performer.transcript.passages[-1:]:
            passage.reason = str(error)

    def _set_up(self) -> list[tuple[str, Reading]]:
        """Meets the preconditions, and gives the steps that are left."""
        performer = self.performer
        before = [(text, _read_precondition(text)) for text in self.case.preconditions]
        steps = [
            (
                it.action,
                _read_precondition(it.action)
                if it.role == "precondition"
                else read_step(without_clean_up_label(it.action)),
            )
            for it in self.case.steps
        ]
        if len(steps) > 1 and not self._expected[0] and _only_logs_in(steps[0][1]):
            before, steps[0] = [*before, steps[0]], ("", [])
        # Logging out, or changing a password, would end the login for the other cases too.
        said = "\n".join(it.action for it in self.case.steps)
        performer.login.is_shared = "leaving" not in asked_for(said) and "password" not in meanings(said)
        for text, reading in before:
            self._prepare(text, reading)
        self.setup, self._is_preparing = performer.start_afresh(), False
        performer.login.is_shared = False
        return steps

    def _take(self, steps: list[tuple[str, Reading]]) -> None:
        for at, (text, reading) in enumerate(steps):
            self._at = at
            if self.case.steps[at].role == "precondition" and text:
                self._prepare(text, reading)
                continue
            self._step(at, text, reading, [item for _, items in steps[at + 1 :] for item in items])
            self._doing = f"The result of step {at + 1}"
            self.results.expect(self._expected[at])

    def _clean_up(self) -> None:
        """For a case that stopped on the way. What cannot be done is left out of the test."""
        transcript = self.performer.transcript
        for at in range(self._at + 1, len(self.case.steps)):
            text, lines, passages = self.case.steps[at].action, len(self.lines), len(transcript.passages)
            try:
                if steps_of(self.case)[at][0] == "clean-up":
                    self._step(at, text, read_step(without_clean_up_label(text)), [])
            except (NotUnderstood, _Refused, LoginRefused):
                del transcript.lines[lines:], transcript.passages[passages:]
                self.performer.remarks.append(f'"{text}" could not be done, so data may be left behind.')
                return

    def _seen(self) -> str:
        try:
            return clip(str(self.performer.driver.screen()), 900)
        except NotUnderstood:
            return "nothing"

    def _prepare(self, text: str, reading: Reading) -> None:
        performer = self.performer
        self._doing = f'The precondition "{text}"'
        performer.transcript.begin(text, "set-up")
        for step in _actions(reading):
            if step.operation == "assume" and step.actor:
                performer.secrets.accounts.setdefault(step.actor, step.value())
        if not (self.given.fixture and self._is_preparing):
            performer.assumed += _states(reading)
        self._carry_out("The precondition", text, reading, [])
        performer.login.require()
        if performer.lines and self._is_preparing:
            actor = performer.login.actor
            self.setup_name = identifier(f"logged in as {actor}") if actor else "prepared"

    def _step(self, at: int, text: str, reading: Reading, later: Reading) -> None:
        if not text.strip():
            return
        performer, (stage, label) = self.performer, steps_of(self.case)[at]
        performer.transcript.begin(text, stage)
        self._doing = f'{label}, "{text}",'
        weighty = asked_for(text) - {"leaving"}
        if weighty and self.case.drafted and not performer.driver.options.allow_changes:
            raise _Refused(f"Not understood: {self._doing} which a model drafted, {NOT_OURS}.")
        if performer.secrets.given and (
            actor := actor_of(without_clean_up_label(text), performer.secrets.given)
        ):
            performer.become(actor, text)
        self._carry_out(f"In {label[0].lower()}{label[1:]},", text, reading, later)

    def _carry_out(self, where: str, text: str, reading: Reading, later: Reading) -> None:
        performer, start = self.performer, len(self.lines)
        done = [it.words for it in _actions(reading) if it.operation == "assume"]
        trusted = [f"{words!r} is taken on trust" for words in done]
        if label := text.removesuffix(without_clean_up_label(text)):
            done.append(label)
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
            actor = performer.login.actor
            who = [f"{actor} is logged in"] if actor and performer.secrets.given else []
            step.carry_out(done, [*who, *trusted, *self.lines[start:]])
        self._earlier = text

    def _follow(self, item: Step | Check | Unread, later: Reading) -> None:
        if not isinstance(item, Step):
            self.results.expect_within_step(item.words, [item])
        elif item.operation != "assume":
            self._await_dialog(later)
            self.performer.next_words = later[0].words if later and not isinstance(later[0], Check) else ""
            self.performer.perform(item)
            if item.operation == "login" and self._is_preparing:
                self.performer.login.require()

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


def _whole(case: Case, given: Given, accounts: Accounts) -> str:
    lines = [f"Title: {case.title}", *(f"Precondition: {it}" for it in case.preconditions)]
    lines += [f"The set-up has sent: {it}" for it in given.made]
    for step, (_, label) in zip(case.steps, steps_of(case), strict=False):
        lines.append(f"{label}: {step.action}")
        if step.expected:
            lines.append(f"Expected: {step.expected}")
    if case.data:
        lines.append(f"Test data for the results: {case.data}")
    named = [it for it in accounts_in("\n".join(lines), accounts) if it.kind == "password"]
    return "\n".join([*lines, *(f"The password of {it} is ${it.variable}" for it in named)])


def _read_precondition(text: str) -> Reading:
    """That somebody is logged in is never taken on trust. Each case begins as a guest."""

    def is_login(item: Step | Check | Unread) -> bool:
        is_assumed = isinstance(item, Step) and item.operation == "assume" and not item.actor
        return (
            is_assumed
            and says_who(item.words)
            and not has_cue("maybe_guest", item.words)
            and not has_cue("as_guest", item.words)
        )

    return [Unread(it.words) if is_login(it) else it for it in read_precondition(text)]


def _states(reading: Reading) -> list[str]:
    return [
        it.words
        for it in _actions(reading)
        if it.operation == "assume" and not (it.actor or says_who(it.words))
    ]


def states_in(case: Case) -> list[str]:
    """What its preconditions say of the product, which no step on the screen brings about."""
    found = []
    for text in case.preconditions:
        with suppress(NotUnderstood):
            reading = _read_precondition(text)
            states = _states(reading)
            found += states_of(text) if states and len(states) == len(reading) else states
    return found


def _actions(reading: Reading) -> list[Step]:
    return [it for it in reading if isinstance(it, Step)]


def _only_logs_in(reading: Reading) -> bool:
    steps = _actions(reading)
    return bool(steps) and steps == reading and steps[-1].operation == "login"


def _confirms(step: Step) -> bool:
    clicks_ok = step.operation == "click" and meanings(step.object.name) == {"confirm"}
    return step.operation == "confirm" or clicks_ok
