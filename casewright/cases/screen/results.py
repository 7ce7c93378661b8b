"""The expected results of one case: by the phrasebook where it settles them, and else by the model."""

from casewright.cases.screen.checking import Checker
from casewright.cases.screen.observing import ModelChecks
from casewright.cases.screen.opinion import opinion
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.transcript import Passage
from casewright.prose import NotUnderstood
from casewright.reading.screen_results import read_results, separate_results
from casewright.reading.steps import Check, Reading, Unread

_ADVICE = (
    'Quote the text to look for, as in: shows "Saved", or: does not show "Draft". '
    "Free wording takes a large model, named with --model"
)


class Results:
    def __init__(self, performer: Performer, case: str) -> None:
        self._performer, self._case, self._checker = performer, case, Checker(performer)
        self._verdicts: list[bool | None] = []  # of the model's checks; None is known only once the test runs
        self.problem = ""  # about the first result that was left open

    @property
    def asserted(self) -> bool:
        return self._checker.asserted or bool(self._verdicts)

    @property
    def contradicted(self) -> bool:
        return self._checker.contradicted or False in self._verdicts

    @property
    def all_held(self) -> bool:
        return not self._checker.contradicted and all(self._verdicts)

    def expect(self, text: str) -> None:
        if reading := read_results(text):
            self._expect(text.strip(), reading, self._performer.transcript.begin(text.strip()))

    def expect_within_step(self, words: str, reading: Reading | None = None) -> None:
        self._expect(words, reading or [Unread(words)], self._performer.transcript.passages[-1])

    def _expect(self, text: str, reading: Reading, passage: Passage) -> None:
        performer = self._performer
        performer.lines.extend(performer.driver.begin())
        performer.driver.do("wait")
        checks = [it for it in reading if isinstance(it, Check)]
        unread = [it.words for it in reading if isinstance(it, Unread)]
        # Words that were not read may narrow those that were, so the model gets all of them.
        if unread and performer.has_reader:
            if doubts := self._by_model(separate_results(text), passage):
                self._by_phrasebook(checks)  # what it contradicts still fails
        else:
            doubts = self._by_phrasebook(checks)
            if doubts and performer.has_reader:
                doubts = self._by_model(list(doubts), passage)
            doubts |= dict.fromkeys(unread, f"was not understood. {_ADVICE}")
        for words, why in doubts.items():
            self._leave_open(words, why, passage)
        performer.login.notice()

    def _by_phrasebook(self, checks: list[Check]) -> dict[str, str]:
        """The clauses that are left open, each with the reason."""
        doubts: dict[str, str] = {}
        only_absences = all(it.negated for it in checks)
        # What must appear comes first: until it has, an absence proves little.
        for check in sorted(checks, key=lambda it: it.negated):
            try:
                if only_absences and self._performer.driver.is_broken:
                    raise NotUnderstood(
                        "the screen is blank or an error page, where an absence proves nothing"
                    )
                self._checker.check(check)
            except NotUnderstood as error:
                doubts.setdefault(check.words, f"could not be checked: {error}")
        return doubts

    def _by_model(self, clauses: list[str], passage: Passage) -> dict[str, str]:
        checks = ModelChecks(self._performer, self._case)
        passage.reader = "model"
        try:
            readings = checks.read(clauses)
            if any(it.doubt for it in readings):
                doubted = [it for it in readings if it.doubt != "not tried"] or readings
                return {it.clause.words: f"was not understood: {it.doubt.rstrip('.。')}" for it in doubted}
            for reading in readings:
                self._verdicts.append(checks.write(reading))
                passage.derived += map(repr, reading.derived)
        except NotUnderstood as error:
            return dict.fromkeys(clauses, f"could not be checked: {error}")
        return {}

    def _leave_open(self, words: str, why: str, passage: Passage) -> None:
        passage.reason = passage.reason or f'"{words}" {why}'
        if self.problem:
            return
        self.problem = f'The expected result "{words}" {why}.'
        model = self._performer.model
        if model.available and model.settings.vision:
            screenshot = self._performer.driver.screenshot()
            self.problem += " " + opinion(model, self._performer.secrets.hide(words), screenshot)
