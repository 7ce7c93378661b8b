"""What a generated file says of its own making, so that any machine can bring it up to date."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import lru_cache

from pydantic import BaseModel, ValidationError

from casewright.redaction import Redactor
from casewright.runner.evidence import RECORD_LINE
from casewright.sources.kinds import Case

Span = tuple[int, int]
_HEADING = "# For `casewright generate --update`, which tells by these lines what has changed. Leave them be."
_LINES = re.compile(rf"^(?:{re.escape(_HEADING)}|{RECORD_LINE}(\{{.*))\n?", re.M)
_ROUNDS = 100_000
_VERSION = 1
_NOT_WORDING = ("id", "where", "module", "priority", "requirement", "kept")


class Entry(BaseModel):
    """One case, as it was when its tests were written."""

    id: str = ""
    where: str
    wording: str  # a digest, in which the secrets have no part
    tests: dict[str, str]  # the digest of each
    secrets: list[Span] = []  # where they stand in the wording
    lock: str = ""  # a slow digest of them, so that the file is no quick way to try out guesses
    variables: dict[
        str, Span | None
    ] = {}  # those of its tests that no option gives, and where their values are
    assumed: list[str] = []
    tried_with: list[str] | None = None  # if it was not understood: what there was to read it with

    def fits(self, wording: str, salt: str) -> bool:
        return self.wording == _digest(wording, self.secrets) and self.lock == _lock(
            wording, self.secrets, salt
        )

    def values_in(self, wording: str) -> dict[str, str]:
        return {name: wording[span[0] : span[1]] for name, span in self.variables.items() if span}


class _Head(BaseModel):
    version: int
    helpers: dict[str, str]
    columns: dict[str, str] = {}


class Record(BaseModel):
    helpers: dict[str, str] = {}  # the digest of each part that is no test
    columns: dict[str, str] = {}  # the roles that a model chose, by header
    entries: list[Entry] = []

    @property
    def written(self) -> dict[str, str]:
        return self.helpers | {name: it for entry in self.entries for name, it in entry.tests.items()}

    def __str__(self) -> str:
        lines = [_Head(version=_VERSION, helpers=self.helpers, columns=self.columns), *self.entries]
        texts = (RECORD_LINE + it.model_dump_json(exclude_defaults=True) for it in lines)
        return "\n".join(["\n", _HEADING, *texts, ""])


def take_record(source: str) -> tuple[str, Record | None]:
    """The source without its record. A damaged line is lost, and its test then counts as the user's own."""
    record, entries = None, []
    for line in filter(None, _LINES.findall(source)):
        try:
            if not line.startswith('{"version"'):
                entries.append(Entry.model_validate_json(line))
            elif (head := _Head.model_validate_json(line)).version == _VERSION:
                record = Record(helpers=head.helpers, columns=head.columns)
        except ValidationError:
            continue
    if record:
        record.entries = entries
    return _without(source), record


def _without(source: str) -> str:
    return _LINES.sub("", re.sub(rf"\n+(?={re.escape(_HEADING)})", "\n", source))


def wording_of(case: Case) -> str:
    """All of a case that its test depends on. Its id, place and labels can change without a new reading."""
    fields = {name: value for name, value in asdict(case).items() if name not in _NOT_WORDING}
    # What was not read is named with its place, and with a remedy that a later version may word otherwise.
    fields["unread"] = [re.sub(r"\b(row|line) \d+| \([^()]*\)$", r"\1", it) for it in case.unread]
    return _flat(fields)


def _flat(value: object) -> str:
    """Unlike JSON, it leaves each text as it is, so that a value can be found in it."""
    if isinstance(value, dict):
        return "".join(f"\n{name}\t\n{_flat(it)}\n" for name, it in sorted(value.items()) if it)
    if isinstance(value, list | tuple):
        return "".join(f"{_flat(it)}\n\t\n" for it in value)
    return str(value)


def variables_in(case: Case) -> set[str]:
    return set(re.findall(r"[<{$]\s*(\w+)", wording_of(case)))


def new_entry(
    wording: str, salt: str, values: Iterable[str], own: Mapping[str, str], **fields: object
) -> Entry:
    """`values` may be secrets, and `own` are the variables whose values came from the case."""
    found = [(it.start, it.end) for it in Redactor().spans(wording)]
    found += [it.span() for value in values if value for it in re.finditer(re.escape(value), wording)]
    secrets = sorted(set(found))
    places = {name: wording.find(value) for name, value in own.items()}
    made = {
        "wording": _digest(wording, secrets),
        "secrets": secrets,
        "lock": _lock(wording, secrets, salt),
        "variables": {name: (at, at + len(own[name])) if at >= 0 else None for name, at in places.items()},
    }
    return Entry.model_validate(made | fields)


def _digest(wording: str, secrets: list[Span]) -> str:
    for start, end in secrets:
        wording = wording[:start] + "*" * len(wording[start:end]) + wording[end:]
    return hashlib.sha256(wording.encode(errors="replace")).hexdigest()[:12]


def _lock(wording: str, secrets: list[Span], salt: str) -> str:
    slow = b"".join(_slow_digest(wording[start:end], salt) for start, end in secrets)
    return hashlib.sha256(slow).hexdigest()[:8] if secrets else ""


@lru_cache(maxsize=1_024)
def _slow_digest(secret: str, salt: str) -> bytes:
    return hashlib.pbkdf2_hmac(
        "sha256", secret.encode(errors="replace"), salt.encode(errors="replace"), _ROUNDS
    )
