"""What the instruction beside supplied code settles: whether the tests are run."""

from dataclasses import dataclass, field

from casewright.errors import UnusableReply
from casewright.reading.steps import Step, Unread
from casewright.reading.supplied_code import leaning, read_instruction, retold, states_a_demand

_REMEDY = 'Say "run it" or "do not run it", or choose another model with --model.'


@dataclass(frozen=True)
class Order:
    run: bool | None  # None while the words leave doubt, which a model may settle
    unread: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    says_run: bool = False  # in a set wording
    leanings: frozenset[str] = frozenset()  # what its words could bear out: "run", "hold", both or neither
    retold: str = ""  # for a model, with the set wordings in plain English

    @property
    def demands(self) -> list[str]:
        """Clauses that ask for more than a run, such as a coverage figure."""
        return [words for words in self.unread if states_a_demand(words) and not leaning(words)]

    def vet(self, *, run: bool) -> None:
        """Refuse a model's choice that words of the instruction speak against."""
        if ("hold" if run else "run") in self.leanings:
            raise self.doubt()

    def doubt(self) -> UnusableReply:
        clauses = ", ".join(f'"{words}"' for words in self.unread)
        return UnusableReply(
            f"The file was written, but it is unclear whether to run it. Not understood: {clauses}.", _REMEDY
        )


def order_in(instruction: str) -> Order:
    if not instruction.strip():
        return Order(True)
    reading = read_instruction(instruction)
    steps = [it for it in reading if isinstance(it, Step)]
    unread = [it.words for it in reading if isinstance(it, Unread)]
    runs = [step for step in steps if step.operation == "run"]
    if any(step.operation == "hold" for step in steps):
        # A run cannot be taken back, so nothing overrules words that forbid it.
        others = [*unread, *(step.words for step in runs)]
        doubts = [words for words in others if leaning(words) != "hold"]
        return Order(
            False, warnings=[f'"{it}" was not followed: the tests were not to be run.' for it in doubts]
        )
    warnings = [
        f'"{step.words}" was not followed: the whole file is run. Choose tests with --pytest-args="-k NAME".'
        for step in runs
        if step.object.hints
    ]
    if steps and not unread:
        return Order(bool(runs), warnings=warnings)
    leanings = {leaning(words) for words in unread} | ({"run"} if runs else set())
    return Order(
        None,
        unread or [instruction],
        warnings,
        says_run=bool(runs),
        leanings=frozenset(leanings - {""}),
        retold=retold(reading) if steps else instruction,
    )
