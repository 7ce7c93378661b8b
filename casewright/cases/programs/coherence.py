"""Whether the steps and checks that a model made of an instruction fit together, and leave nothing out."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from casewright.cases.programs.grounding import Grounds
from casewright.cases.programs.observables import OBSERVABLES, file_in, written_as
from casewright.errors import InputError, UnusableReply
from casewright.reading.offer import Clause
from casewright.reading.program_words import Wording, expects_something
from casewright.reading.steps import Check, Observation, Step

MOST_STEPS = 30
MOST_CHECKS = 60
_OF_A_PROCESS = ("stderr", "running", "exception")
_NAMED_KINDS = [observable.kind for observable in OBSERVABLES if "name" in observable.required]


def vet_whole(grounds: Grounds, clauses: Sequence[tuple[Clause, list[Step], list[Check]]]) -> None:
    for number, (clause, its_steps, its_checks) in enumerate(clauses, 1):
        if expects_something(clause.words) and not its_checks:
            raise UnusableReply(f"Clause {number} expects something, so it needs a check.")
        if any(step.operation == "nothing" for step in its_steps) and (its_checks or len(its_steps) > 1):
            raise UnusableReply(f'Clause {number}: "nothing" stands alone, with no other step or check.')
    steps = [step for _, its_steps, _ in clauses for step in its_steps if step.operation != "nothing"]
    checks = [check for _, _, its_checks in clauses for check in its_checks]
    if len(steps) > MOST_STEPS or len(checks) > MOST_CHECKS:
        raise UnusableReply(f"There may be {MOST_STEPS} steps and {MOST_CHECKS} checks.")
    for number, step in enumerate(steps, 1):
        _vet_place(step, number, steps)
        for carried in carried_into(step):
            for observation in carried.observations:
                if observation.kind == "texts":  # it would reach files that nobody named, such as .env
                    raise UnusableReply("A value is carried from one stream or file, not from a folder.")
                _vet_observation(observation, steps[: number - 1], grounds)
    for check in checks:
        for observation in check.observations:
            _vet_observation(observation, steps, grounds)
    _vet_flags(steps, grounds.wording)


def carried_into(step: Step) -> list[Check]:
    return [it.value for it in step.values if isinstance(it.value, Check)]


def _vet_place(step: Step, number: int, steps: Sequence[Step]) -> None:
    if step.value("number") != number:
        raise UnusableReply(f'Step {number} must have "number": {number}.')
    if step.operation in ("wait", "look", "stop"):
        started = step.value("of") or 0
        if not (0 < started < number and "background" in steps[started - 1].manner):
            raise UnusableReply(f'Step {number} needs the number of an earlier "start" step as "of".')


def _vet_observation(observation: Observation, steps: Sequence[Step], grounds: Grounds) -> None:
    at, file, written = observation.step or 0, file_in(observation), written_as(observation)
    first = 0 if file and observation.kind != "written" else 1
    if not first <= at <= len(steps):
        raise UnusableReply(f"{written} observes a step that is not there, or not yet.")
    if file:
        _vet_file(file, grounds)
        return
    if observation.kind in _NAMED_KINDS and not observation.of.name:
        raise UnusableReply(f"{written} needs a name.")
    operation, what = steps[at - 1].operation, observation.of.name or observation.kind
    if operation == "call":
        raise UnusableReply(f"{written}: a function leaves only files to observe.")
    if (what in _OF_A_PROCESS) if operation == "test" else (what == "tests"):
        raise UnusableReply(f"{written} cannot be observed of that step.")


def _vet_file(name: str, grounds: Grounds) -> None:
    try:
        grounds.workspace.locate(name)
    except InputError:
        raise UnusableReply(f"{name} is no file in the folder.") from None
    path = PurePosixPath(name)
    is_named = path.name in grounds.wording.text
    # The source of a program holds all that it could print.
    is_listed = path.suffix != ".py" and any(PurePosixPath(it).is_relative_to(path) for it in grounds.files)
    if not (is_named or is_listed):
        raise UnusableReply(f"The words name no file {name}.")


def _vet_flags(steps: Sequence[Step], wording: Wording) -> None:
    """Without a flag such as --dry-run, it would be another program."""
    seen = set()
    for step in steps:
        arguments = [str(it.value) for it in step.values if it.place == "argument"]
        is_command = step.operation == "command"
        program = " ".join([step.object.name, *arguments]) if is_command else step.object.name
        if program not in seen and (typed := wording.flags_after(program)):
            given = {argument.partition("=")[0] for argument in arguments}
            if not any(given.issuperset(flags) for flags in typed):
                raise UnusableReply(f"{program} must get {' '.join(typed[0])}, as the words say.")
        seen.add(program)
