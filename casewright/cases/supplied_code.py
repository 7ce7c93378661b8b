"""What the instruction beside supplied code settles: whether the tests are run."""

from dataclasses import dataclass, field, replace

from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.reading.steps import Step, Unread
from casewright.reading.supplied_code import (
    asks_to_be_told,
    is_a_question,
    leaning,
    may_ask_for_more,
    may_forbid,
    may_postpone,
    pieces,
    read_instruction,
    retold,
    sets_a_condition,
    speaks_of_a_folder,
    speaks_of_results,
    states_a_demand,
    wish_in,
)

_MOST_QUESTIONS = 16
_REMEDY = 'Say only "run it" or "do not run it", or choose a larger model.'


@dataclass(frozen=True)
class Order:
    run: bool | None  # None while the words leave doubt, which a model may settle
    unread: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    says_run: bool = False  # in a set wording
    leanings: frozenset[str] = frozenset()  # what its words could bear out: "run", "hold", both or neither
    retold: str = ""  # for a model, with the set wordings in plain English
    chosen: list[str] = field(default_factory=list)  # the tests that it names
    # A saved file answers no question, and its exit code of 0 would be taken for a yes.
    awaits_an_answer: bool = False

    @property
    def demands(self) -> list[str]:
        """Clauses that ask for more than a run, such as a coverage figure."""
        return [words for words in self.unread if states_a_demand(words) and not leaning(words)]

    @property
    def about_a_folder(self) -> str:
        """A clause that may say where to save the file. A model is asked only whether to run it."""
        return next(filter(speaks_of_a_folder, self.unread), "")

    def vet(self, model: Model, *, run: bool) -> None:
        """Refuse a model's choice that words of the instruction speak against."""
        if model.is_small and not run and self.awaits_an_answer:
            raise self.doubt()
        if ("hold" if run else "run") not in self.leanings:
            return
        # A run cannot be taken back, so only a choice to wait may be upheld by a second question.
        if run or self.says_run or model.is_small:
            raise self.doubt()
        mentions = [piece for words in self.unread for piece in pieces(words) if leaning(piece) == "run"]
        if any(wish_in(piece, model) != "wait" for piece in mentions):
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
    chosen = [step.object.hints for step in runs if step.object.hints]
    warnings = [
        f'"{step.words}" was not followed: the whole file is run. Choose tests with --pytest-args="-k NAME".'
        for step in runs
        if step.object.hints
    ]
    if steps and not unread:
        return Order(bool(runs), warnings=warnings, chosen=chosen)
    leanings = {leaning(piece) for words in unread for piece in pieces(words)} | ({"run"} if runs else set())
    return Order(
        None,
        unread or [instruction],
        warnings,
        says_run=bool(runs),
        leanings=frozenset(leanings - {""}),
        retold=retold(reading) if steps else instruction,
        chosen=chosen,
        # "Could you save it?" only asks politely, which words that put off the run bear out.
        awaits_an_answer=asks_to_be_told(instruction)
        or ("hold" not in leanings and is_a_question(instruction)),
    )


def settled_by_clauses(order: Order, model: Model) -> Order:
    """A small model loses its way in a whole instruction, so it is asked about one clause at a time.

    It answers "run" to much that it cannot read. An answer therefore counts only where words bear it out.
    An order that stays unsettled goes to the model whole.
    """
    clauses = [piece for words in order.unread for piece in pieces(words)]
    if any(map(sets_a_condition, clauses)):
        raise order.doubt()
    if len(clauses) > _MOST_QUESTIONS:
        return order
    if not order.leanings:
        wishes = {wish_in(it, model) for it in clauses}
        if wishes == {"nothing"} or ("run" not in wishes and order.awaits_an_answer):
            raise order.doubt()
        if "run" not in wishes:
            return replace(order, run=False)
        # The answer on the whole instruction must then agree.
        return replace(order, leanings=frozenset({"run"})) if may_ask_for_more(order.retold) else order
    wish_of = {it: wish_in(it, model) for it in clauses if leaning(it) or may_postpone(it) or may_forbid(it)}
    is_run = order.says_run or any(wish == "run" and leaning(it) == "run" for it, wish in wish_of.items())
    waits = [it for it, wish in wish_of.items() if wish == "wait"]
    if any(leaning(it) == "hold" or may_postpone(it) for it in waits):
        wants_a_run = is_run or any(leaning(it) == "run" and it not in waits for it in clauses)
        if wants_a_run or order.awaits_an_answer:
            raise order.doubt()
        return replace(order, run=False)
    if any(leaning(it) == "run" for it in waits):
        raise order.doubt()
    # A run cannot be taken back, so one answer starts it only beside a set wording or a wish for results.
    is_backed = order.says_run or speaks_of_results(order.retold)
    is_settled = is_run and is_backed and not waits and "hold" not in order.leanings
    return replace(order, run=True) if is_settled else order
