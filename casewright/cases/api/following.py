"""Steps that lean on the one before: "call it again", "delete it"."""

from dataclasses import replace

from casewright.naming import singular
from casewright.prose import NotUnderstood
from casewright.reading.api_matching import is_about
from casewright.reading.api_steps import GUEST, METHODS
from casewright.reading.steps import Step
from casewright.targets.api import safety
from casewright.targets.api.call import READS
from casewright.targets.api.credentials import is_credential

_CREDENTIALS = frozenset({"basic", "with_token", "bad_token"})


def states_credentials(step: Step) -> bool:
    return bool(step.actor or step.manner & _CREDENTIALS) or any(is_credential(it.name) for it in step.values)


def following(step: Step, last: Step, method_before: str) -> Step:
    """The step with what it takes from the last one, if it refers to that."""
    path = last.object.name
    if not step.manner & {"same", "again"}:
        return step
    if step.object.name:
        if "again" not in step.manner:
            return step
        if step.object.name == path and step.operation in (last.operation, method_before, "send"):
            return _repeated(step, last)
        # Sent with no body, it would be refused for the wrong reason.
        if step.operation not in (*READS, "DELETE", "read", "list", "delete", "send") and not any(
            it.place != "verb" for it in step.values
        ):
            raise NotUnderstood(f'what to send in "{step.words}". State its values again')
        return step
    if step.operation == "send" and not step.object.hints:
        return _repeated(step, last)
    # "Delete that shelf", after a request for one of its books, is not about the book.
    if not path or not is_about(step.object.hints, "/".join(path.rstrip("/").split("/")[-2:]), depth=2):
        return step
    method = METHODS[step.operation][0] if step.operation in METHODS else step.operation
    if method in (method_before, "send"):
        return _repeated(step, last)
    end = path.rstrip("/").rpartition("/")[2]
    if method_before == "POST":  # what it created lies below its path
        if safety.is_login(path) or safety.changes_things("POST", path) or "many" in step.manner:
            return step
        path = f"{path.rstrip('/')}/{{id}}"
    elif method_before in READS and method not in READS and end != singular(end):
        return step  # "delete it" never means a whole list
    return replace(step, operation=method, object=replace(step.object, name=path))


def _repeated(step: Step, last: Step) -> Step:
    own = {(it.place, it.name) for it in step.values}
    kept = [it for it in last.values if (it.place, it.name) not in own and it.place != "step"]
    actor, manner = step.actor or last.actor, last.manner - {"same", "again"}
    if step.actor == GUEST or step.manner & {"with_token", "bad_token"}:
        kept = [it for it in kept if not is_credential(it.name)]
        actor, manner = step.actor, manner - _CREDENTIALS
    elif states_credentials(step):
        actor = step.actor or ("" if last.actor == GUEST else last.actor)
        manner -= {"with_token", "bad_token"}
    if any(it.place == "body" for it in step.values):
        manner -= {"no_body"}
    return replace(
        last, words=step.words, values=(*kept, *step.values), actor=actor, manner=step.manner | manner
    )
