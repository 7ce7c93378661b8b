"""The secrets that one job has collected, and the function through which all of its output is redacted."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from casewright.errors import CasewrightError
from casewright.redaction.names import holds_secret, is_message, name_of
from casewright.redaction.project import dotenv_variables, modules_behind
from casewright.redaction.redactor import Redactor, of_the_job

T = TypeVar("T")
# Code acts on these fields of a report: it opens the files, and compares the outcomes.
_KEPT_AS_THEY_ARE = {
    "run_id",
    "outcome",
    "files",
    "screenshot",
    "screen",
    "environment",
    "trace",
    "sheet",
    "sheets",
}


@contextmanager
def collecting(secrets: Redactor | None = None) -> Iterator[Redactor]:
    """Make the block a job, unless it is part of one. `secrets` are those of a job that goes on here."""
    secrets = secrets or of_the_job.get() or Redactor()
    token = of_the_job.set(secrets)
    try:
        yield secrets
    except CasewrightError as error:
        error.args = (secrets.hide(str(error)),)
        raise
    finally:
        of_the_job.reset(token)


def collect(words: Any = None, *, code: str = "", workspace: Path | None = None) -> None:
    """Add to the current job's secrets.

    `words` is a text, or any mapping, sequence or dataclass of texts. With a `workspace`, its .env files are
    read too, and those of its modules that the words or the code lead to.
    """
    if (secrets := of_the_job.get()) is None:
        return
    texts = list(dict.fromkeys(_texts_in(words)))
    for name, text in texts:
        if holds_secret(name) and not is_message(text):
            secrets.add(text)
        secrets.add_words(text)
    secrets.add_code(code)
    if workspace is not None:
        secrets.add_variables(dotenv_variables(workspace))
        for source in modules_behind("\n".join([code, *(text for _, text in texts)]), workspace.expanduser()):
            secrets.add_code(source)


def collect_secret(value: str) -> None:
    """Add a value that is known to be a secret, as one that is sent as a password is."""
    if secrets := of_the_job.get():
        secrets.add(value)


def _texts_in(value: Any) -> Iterator[tuple[str, str]]:
    """Each text with the name that it stands under. It does not recurse, as a value may be nested deeply."""
    pending, seen = [("", value)], set()
    while pending:
        name, item = pending.pop()
        if isinstance(item, str | Path):
            yield name, str(item)
        elif id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, Mapping):
                pending += [(name_of(str(key), item), it) for key, it in item.items()]
            elif isinstance(item, list | tuple):
                pending += [(name, it) for it in item]
            elif is_dataclass(item):
                pending += [(field, getattr(item, field)) for field in item.__dataclass_fields__]


def hidden(value: T) -> T:
    """A text without the job's secrets. A report, or any other pydantic model, is changed in place."""
    result: T = _hide_in(value, of_the_job.get() or Redactor())
    return result


def _hide_in(value: Any, secrets: Redactor) -> Any:
    if type(value) is str:  # not the members of a StrEnum
        return secrets.hide(value)
    if isinstance(value, list):
        return [_hide_in(item, secrets) for item in value]
    if isinstance(value, dict):
        return {key: _hide_in(item, secrets) for key, item in value.items()}
    if isinstance(value, BaseModel):
        fields = vars(value)
        for name in [name for name in fields if name not in _KEPT_AS_THEY_ARE]:
            fields[name] = _hide_in(fields[name], secrets)
    return value
