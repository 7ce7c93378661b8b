"""The test file of an earlier run, and which of today's cases it still holds."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from casewright.chains.manual.marks import labels_on
from casewright.chains.manual.record import Entry, Record, take_record
from casewright.chains.merging import Part, digests, split
from casewright.code import parse
from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.text import read_bytes
from casewright.tools.workspace import MAX_READ_BYTES, Workspace


@dataclass
class Earlier:
    data: bytes
    source: str  # without the record, and with "\n" for line ends
    parts: list[Part]
    record: Record

    @property
    def is_edited(self) -> bool:
        return digests(self.parts) != self.record.written

    def follow_renamed_tests(self) -> None:
        """A test that the user renamed is known by the id in its decorator."""
        names, written = {part.name for part in self.parts}, self.record.written
        strangers = defaultdict(list)
        for part in self.parts:
            if part.is_test and part.name not in written:
                strangers[labels_on(part).get("id")].append(part.name)
        for entry in self.record.entries:
            for name in [it for it in entry.tests if it not in names]:
                if strangers[entry.id]:
                    entry.tests[strangers[entry.id].pop(0)] = entry.tests.pop(name)

    def match(self, wordings: Sequence[tuple[str, str]], salt: str) -> dict[int, Entry]:
        """For the position of each unchanged case, given by id and wording, its entry."""
        free: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.record.entries:
            free[entry.id].append(entry)
        found: dict[int, Entry] = {}
        # Under the same id first, and then under any, since rows get numbered anew.
        for any_id in (False, True):
            for at, (case_id, wording) in enumerate(wordings):
                if at not in found:
                    entries = (it for group in (free.values() if any_id else [free[case_id]]) for it in group)
                    if fitting := next((it for it in entries if it.fits(wording, salt)), None):
                        found[at] = fitting
                        free[fitting.id].remove(fitting)
        return found

    def still_serves(self, entry: Entry, means: Collection[str]) -> bool:
        """Whether the tests of an unchanged case can be run as they are."""
        tests = [part for part in self.parts if part.name in entry.tests]
        if len(tests) < len(entry.tests) or None in entry.variables.values():
            return False
        is_worth_a_retry = entry.tried_with is not None and not set(means) <= set(entry.tried_with)
        return not is_worth_a_retry or any(it.digest != entry.tests[it.name] for it in tests)


def earlier_file(filename: str, workspace: Workspace, options: GenerateOptions) -> Earlier | None:
    """The file to bring up to date, or None if a new one is to be written. Raises if neither is safe."""
    path = workspace.locate(filename)
    is_merging = options.update or (bool(options.select) and not options.overwrite)
    if not path.is_file() or (options.overwrite and not is_merging):
        if not options.dry_run:
            workspace.check_replaceable(filename)
        return None
    data = read_bytes(path, MAX_READ_BYTES)
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    source, record = take_record(text)
    if not record:
        if options.update and not workspace.may_replace(path):
            raise InputError(
                f"{filename} has none of the lines that --update goes by, so your edits cannot be told apart.",
                "Move them to a file of their own, and pass --overwrite once.",
            )
        if not options.dry_run:
            workspace.check_replaceable(filename)
        return None
    is_valid = parse(source) is not None and text.count("\ufffd") == data.count("\ufffd".encode())
    earlier = Earlier(data, source, split(source), record)
    if not is_merging:
        # After an update, the ledger calls the file ours although it holds the user's edits.
        if not options.dry_run and (earlier.is_edited or not workspace.may_replace(path)):
            raise InputError(
                f"{filename} exists, and was written or edited by someone else.",
                "Pass --update to keep what it holds, or --overwrite (overwrite=True in Python) to replace it.",
            )
        return None
    if not is_valid:
        raise InputError(
            f"{filename} is not valid Python in UTF-8, so it cannot be updated.", "Mend it first."
        )
    earlier.follow_renamed_tests()
    return earlier
