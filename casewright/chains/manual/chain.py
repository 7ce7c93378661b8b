"""The test file of a sheet: its cases go to the chain of their kind, and come back marked and recorded."""

import ast
import difflib
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from casewright.cases.api.columns import extractions
from casewright.chains.manual import variables
from casewright.chains.manual.earlier import Earlier
from casewright.chains.manual.marks import labels_of, marked, with_helpers
from casewright.chains.manual.record import Entry, Record, new_entry, variables_in, wording_of
from casewright.chains.merging import Merge, Part, digests, split
from casewright.code import Code
from casewright.options import GenerateOptions
from casewright.redaction import collect_secret
from casewright.results import CaseReading, Report, Sheet, StopReason
from casewright.runner.evidence import ONLY
from casewright.sources.kinds import Case, Cases
from casewright.sources.manual.proposed_columns import with_named
from casewright.tools import ledger
from casewright.tools.workspace import Workspace

_SHARED_FIXTURES = ("api", "app", "browser", "page")


@dataclass
class _Item:
    """A case on its way through a run."""

    case: Case
    wording: str
    is_selected: bool
    entry: Entry | None = None  # that of the earlier file, if its tests stay
    readings: list[CaseReading] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # of the tests that the chain wrote, if only as stubs

    @property
    def is_read(self) -> bool:
        return self.is_selected and not self.entry


@dataclass
class SheetFile:
    cases: Cases
    selected: Sequence[Case]
    kind: str
    means: list[
        str
    ]  # what there is to read a case with; one that was not understood is tried again with more
    earlier: Earlier | None
    workspace: Workspace
    options: GenerateOptions

    def make(self, write: Callable[[Cases], Code]) -> Code:
        sheets = self._sheets()
        items = self._items()
        for value in _kept_values(items).values():  # which only a model may have known for a secret
            collect_secret(value)
        asked = [it.case if it.is_read else replace(it.case, disabled=True, kept=_runs(it)) for it in items]
        code = write(replace(self.cases, cases=asked))
        filename, report = code.filename or "", code.report or Report()
        source, env = variables.without_clashes(code, code.env, self._taken_variables(items))
        renamed = dict(zip(code.env, env, strict=True))
        required = [renamed.get(it, it) for it in report.environment]
        fresh = _marked(split(source), items, report.cases)
        if self.earlier:
            merge, stale = self._merged(self.earlier, fresh, items, report, filename)
        else:
            merge, stale = Merge(fresh, digests(fresh)), []
            for name in (name for item in items if not item.is_read for name in item.names):
                merge.remove(merge.find(name) or Part(""), "")
        report.environment = self._required(merge, required)
        variables.require(merge, report.environment)
        source = merge.source()
        entries = [
            self._entry(it, merge, env, report) for it in items if it.entry or (it.is_read and it.names)
        ]
        report.notes += _stated_secrets(entries, report.environment)
        helpers = {name: it for name, it in merge.written.items() if not name.startswith("test")}
        self._describe(items, merge, report, filename)
        report.sheets += sheets
        text = source + str(
            Record(helpers=helpers, columns=self.cases.named_columns, entries=[*entries, *stale])
        )
        if self.earlier:
            text = self._replacing(self.earlier, source, text, filename, report)
        env = self._environment(items, merge, env, report)
        made = Code.generated(text, filename, offline=code.offline, env=env, report=report)
        made.timeout = code.timeout
        return made

    def _sheets(self) -> list[Sheet]:
        if not (self.cases.path and self.cases.path.is_file()):
            return []
        digest = hashlib.sha256(self.cases.path.read_bytes()).hexdigest()
        columns = with_named(self.options.columns, self.cases.named_columns)
        return [Sheet(path=str(self.cases.path.absolute()), sha256=digest, columns=columns)]

    def _items(self) -> list[_Item]:
        items, chosen = [], set(map(id, self.selected))
        saved: set[str] = set()
        for case in self.cases.cases:
            wording = "\n".join([wording_of(case), self.kind, *sorted(saved & variables_in(case))])
            items.append(_Item(case, wording, id(case) in chosen))
            saved |= set() if case.disabled else extractions(case.api.get("extract", "")).keys()
        if self.earlier:
            unchanged = self.earlier.match([(it.case.id, it.wording) for it in items], self.cases.name)
            for at, entry in unchanged.items():
                if self.earlier.still_serves(entry, self.means if items[at].is_selected else []):
                    items[at].entry = entry
        return items

    def _stale(self, items: list[_Item]) -> list[Entry]:
        """The entries of cases that have changed and are not selected. They wait for a later run."""
        kept = {id(item.entry) for item in items}
        waiting = {it.case.id for it in items if not (it.entry or it.is_selected)}
        entries = self.earlier.record.entries if self.earlier else []
        return [it for it in entries if id(it) not in kept and it.id in waiting]

    def _taken_variables(self, items: list[_Item]) -> dict[str, str | None]:
        unknown = {name: None for entry in self._stale(items) for name in entry.variables}
        return unknown | _kept_values(items)

    def _merged(
        self, earlier: Earlier, fresh: list[Part], items: list[_Item], report: Report, filename: str
    ) -> tuple[Merge, list[Entry]]:
        merge, stale = Merge(earlier.parts, earlier.record.written), self._stale(items)
        staying = {id(it) for it in (*stale, *(item.entry for item in items))}
        gone = [it for it in earlier.record.entries if id(it) not in staying]
        read = Counter(item.case.id for item in items if item.is_read)
        for entry in gone:
            why = "has changed" if entry.id and entry.id in read else "is gone from its sheet, or has changed"
            for test in filter(None, map(merge.find, entry.tests)):
                if name := merge.remove(test, f"Edited by hand, and then its case {why}."):
                    aside = merge.find(name) or test
                    merge.parts[merge.parts.index(aside)] = marked(aside, {})
                    report.warnings.append(
                        f"You had edited {test.name}, whose case {why}. Your version stays in {filename} "
                        f"as {name}, and is skipped. Carry over what you need, and delete it."
                    )
        for item in items:
            _relabel(item, merge)
        after: dict[str, str] = {}
        above = ""
        for item in items:
            for name in item.names if item.is_read else item.entry.tests if item.entry else ():
                after |= {name: above} if item.is_read else {}
                above = name
        names = merge.take(fresh, after, _SHARED_FIXTURES)
        for item in items:
            item.names = [names.get(it, it) for it in item.names]
        report.warnings += [
            f"You had edited {name} in {filename}, so it stays as it is, although the new tests expect another."
            for name in merge.conflicts
        ]
        changed = (read & Counter(it.id for it in gone)).total()
        counts = {
            "changed": changed,
            "new": read.total() - changed,
            "deleted": len(gone) - changed,
            "unchanged": sum(bool(item.entry) for item in items),
        }
        report.notes.append(
            f"Cases of {filename}: {', '.join(f'{n} {it}' for it, n in counts.items() if n)}."
        )
        return merge, stale

    def _required(self, merge: Merge, fresh: list[str]) -> list[str]:
        if not self.earlier:
            return fresh
        before = self.earlier.parts
        used = variables.used_by([it for it in merge.parts if it.is_test], merge.parts)
        dropped = variables.used_by([it for it in before if it.is_test], before) - used
        addresses = set(fresh) - variables.secrets_in(dict.fromkeys(fresh, "")).keys()
        return [
            it
            for it in dict.fromkeys([*variables.required_in(before), *fresh])
            if it not in dropped - addresses
        ]

    def _entry(self, item: _Item, merge: Merge, env: dict[str, str], report: Report) -> Entry:
        place = {"id": item.case.id, "where": item.case.where}
        if item.entry:
            return item.entry.model_copy(
                update=place | {"tests": {it: merge.written[it] for it in item.entry.tests}}
            )
        tests = list(filter(None, map(merge.find, item.names)))
        used = variables.used_by(tests, merge.parts)
        own = {name: it for name, it in variables.from_the_cases(env, self.options).items() if name in used}
        is_open = not item.case.disabled and any(map(_ends_in_skip, tests))
        tried_with = [] if report.stop_reason is StopReason.MODEL_ERROR else self.means
        return new_entry(
            item.wording,
            self.cases.name,
            variables.secrets_in(env).values(),
            own,
            tests={it.name: it.digest for it in tests},
            assumed=list(dict.fromkeys(it for reading in item.readings for it in reading.assumed)),
            tried_with=tried_with if is_open else None,
            **place,
        )

    def _describe(self, items: list[_Item], merge: Merge, report: Report, filename: str) -> None:
        report.cases = []
        for item in items:
            case, first = item.case, item.readings[0] if item.readings else CaseReading(title=item.case.title)
            about = labels_of(case) | {"id": case.id, "where": case.where}
            about["sheet"] = str(self.cases.path.absolute()) if self.cases.path else ""
            if not (item.is_selected and (item.entry or item.names)):
                left_out = "" if item.is_selected else "not selected"
                report.cases.append(
                    CaseReading(title=first.title, story=first.story).model_copy(
                        update=about | {"left_out": left_out}
                    )
                )
                continue
            readings, names = item.readings, item.names
            if item.entry:
                names = list(item.entry.tests)
                kept = CaseReading(
                    title=first.title, story=first.story, assumed=item.entry.assumed, kept=True
                )
                readings = [kept for _ in names]
            for reading, name in zip(readings, names, strict=True):
                reading = reading.model_copy(update=about | {"test": f"{filename}::{name}"})
                reading.left_out = "withdrawn" if case.disabled else ""
                reading.understood = case.disabled or not _ends_in_skip(merge.find(name) or Part(""))
                report.cases.append(reading)

    def _replacing(self, earlier: Earlier, source: str, text: str, filename: str, report: Report) -> str:
        old, new = (it.splitlines(keepends=True) for it in (earlier.source, source))
        if diff := "".join(difflib.unified_diff(old, new, f"a/{filename}", f"b/{filename}")):
            report.updates.append(diff)
        if not self.options.dry_run:
            # Just these bytes may be replaced, so an edit made meanwhile stops the write.
            ledger.remember(self.workspace.locate(filename), earlier.data)
        return text.replace("\n", "\r\n") if b"\r\n" in earlier.data else text

    def _environment(
        self, items: list[_Item], merge: Merge, fresh: dict[str, str], report: Report
    ) -> dict[str, str]:
        env = fresh | _kept_values(items)
        if not self.options.select:
            return env
        names = [it.test.rpartition("::")[2] for it in report.cases if it.test]
        used = variables.used_by(filter(None, map(merge.find, names)), merge.parts)
        idle = {name: "" for name in report.environment if name not in used}  # demanded, though never read
        return idle | env | {ONLY: " ".join(names)}


def _stated_secrets(entries: list[Entry], required: list[str]) -> list[str]:
    cases: dict[str, list[str]] = {}
    for entry in entries:
        for name in (it for it in entry.variables if it in required):
            cases.setdefault(name, []).append(entry.id or entry.where)
    return [
        f"{name} stands for a value in {', '.join(own[:5])}, which the file must not hold. Set it for plain pytest."
        for name, own in cases.items()
    ]


def _runs(item: _Item) -> bool:
    return bool(item.entry) and not item.case.disabled


def _kept_values(items: list[_Item]) -> dict[str, str]:
    return {
        name: it for item in items if item.entry for name, it in item.entry.values_in(item.wording).items()
    }


def _story(test: Part) -> list[str]:
    return ((isinstance(test.node, ast.FunctionDef) and ast.get_docstring(test.node)) or "").split("\n")


def _ends_in_skip(test: Part) -> bool:
    """As the test of a case does that was not understood in full."""
    return isinstance(test.node, ast.FunctionDef) and ast.unparse(test.node.body[-1]).startswith(
        "pytest.skip("
    )


def _marked(parts: list[Part], items: list[_Item], readings: list[CaseReading]) -> list[Part]:
    """Give each case its readings and its tests, and each test its labels. Both are in the sheet's order."""
    positions = {part.name: at for at, part in enumerate(parts)}
    at = -1
    for reading in readings:
        name = reading.test.rpartition("::")[2]
        heading, *story = _story(parts[positions[name]])
        # Rows of test data may give one case several tests.
        if at + 1 < len(items) and (
            at < 0 or _is_at(heading, items[at + 1]) or not _is_at(heading, items[at])
        ):
            at += 1
        reading.story = list(filter(None, story))
        items[at].readings.append(reading)
        items[at].names.append(name)
        parts[positions[name]] = marked(parts[positions[name]], labels_of(items[at].case))
    return with_helpers(parts)


def _is_at(heading: str, item: _Item) -> bool:
    return f"({item.case.where})" in heading


def _relabel(item: _Item, merge: Merge) -> None:
    """A case that has only moved, or got another id, module, priority or requirement, keeps its tests."""
    if not (entry := item.entry):
        return
    for test in filter(None, map(merge.find, entry.tests)):
        text = test.text
        # The first line of the docstring has both. Text that could break out of it is left out.
        for form, old, new in (("({})", entry.where, item.case.where), ('"""{} ', entry.id, item.case.id)):
            if new.isprintable() and not set(new) & {'"', "\\"}:
                text = text.replace(form.format(old), form.format(new), 1)
        if (part := marked(Part(text), labels_of(item.case))) != test:
            merge.rewrite(test, part)
