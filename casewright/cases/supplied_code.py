"""What the instruction beside supplied code settles: whether the tests are run."""

from dataclasses import dataclass

from casewright.reading.steps import Step, Unread
from casewright.reading.supplied_code import read_instruction


@dataclass(frozen=True)
class Order:
    run: bool | None  # None while the words leave doubt
    unread: list[str]
    warnings: list[str]


def order_in(instruction: str) -> Order:
    if not instruction.strip():
        return Order(True, [], [])
    reading = read_instruction(instruction)
    steps = [it for it in reading if isinstance(it, Step)]
    unread = [it.words for it in reading if isinstance(it, Unread)]
    warnings = [
        f'"{step.words}" was not followed: the whole file is run. Choose tests with --pytest-args="-k NAME".'
        for step in steps
        if step.object.hints
    ]
    operations = {step.operation for step in steps}
    if "hold" in operations:
        # A run cannot be taken back, so nothing overrules words that forbid it.
        doubts = [*unread, *(step.words for step in steps if step.operation == "run")]
        return Order(
            False, [], [f'"{words}" was not followed: the tests were not to be run.' for words in doubts]
        )
    if unread or not steps:
        return Order(None, unread or [instruction], warnings)
    return Order("run" in operations, [], warnings)
