"""From a requirements document to a sheet of cases, and on to the cases that `generate` carries out."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from casewright import events
from casewright.accounts import Accounts
from casewright.chains.api.manual.catalog import catalog_of
from casewright.chains.api.suite import Suite
from casewright.chains.requirements.drafting import Drafted, Drafter
from casewright.chains.requirements.drafts import is_chinese
from casewright.chains.requirements.sheet import CHINESE, ENGLISH, WRITERS, Row, rows_of
from casewright.errors import InputError
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.redaction import collect
from casewright.results import CaseReading, Question, Report, Sentence, StopReason
from casewright.sources.kinds import Cases, Spec, Traffic
from casewright.sources.manual import read_cases
from casewright.sources.requirements.document import Document
from casewright.sources.requirements.outline import requirements_in
from casewright.targets.api.server import Server
from casewright.text import plural
from casewright.tools import ledger
from casewright.tools.workspace import write_atomically


@dataclass(frozen=True)
class Sheet:
    header: Row
    rows: list[Row]
    on_screens: set[str]  # the ids of the cases that need a browser or an app
    report: Report

    def save(self, path: Path, *, overwrite: bool) -> None:
        check_destination(path, overwrite=overwrite)
        data = WRITERS[path.suffix.lower()]([self.header, *self.rows])
        try:
            write_atomically(path, data)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.", "Choose another place.") from None
        ledger.remember(path.resolve(), data)

    def readings(self) -> list[CaseReading]:
        def sentence(row: Row) -> Sentence:
            parts = [
                (self.header.preconditions, row.preconditions),
                (self.header.steps, row.steps),
                (self.header.expected, row.expected),
            ]
            lines = [f"{name}\n{textwrap.indent(text, '  ')}" for name, text in parts if text]
            return Sentence(words=row.requirement_text, reader="model", became=lines)

        return [
            CaseReading(
                id=row.id,
                title=row.title,
                requirement=row.requirement,
                sentences=[sentence(row)] if row.steps else [],
            )
            for row in self.rows
        ]


def check_destination(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in WRITERS or path.is_dir():
        raise InputError(
            f"Cases cannot be saved as {path}.", f"Name a file that ends in {', '.join(WRITERS)}."
        )
    if path.exists() and not (overwrite or ledger.is_ours(path.resolve())):
        raise InputError(
            f"{path} exists, and was written or edited by someone else.",
            "To run its cases, give it to generate as the source. To draft it anew, pass --overwrite.",
        )


def draft_sheet(
    document: Document, references: Sequence[Spec | Traffic], model: Model, options: GenerateOptions
) -> Sheet:
    collect(document.text.splitlines())
    requirements = requirements_in(document)
    server = Server(options)  # it is sent nothing
    with events.metered() as usage, server.session:
        if model.available and not model.is_small:
            events.emit(events.Step(f"Drafting cases for {document.name}"))
            catalog = catalog_of(references, Suite(server, document.name))
            drafted = Drafter(model, document, catalog, Accounts(options).described()).draft(requirements)
            report = _account(document, drafted)
        else:
            drafted = [Drafted(requirement) for requirement in requirements]
            message = f"Drafting cases takes a large model (--model). {document.name} was only cut into rows."
            report = Report.stopped(StopReason.NOT_UNDERSTOOD, message)
    report.usage = usage
    language = CHINESE if is_chinese(document.text) else ENGLISH
    rows = [pair for it in drafted if not it.is_background for pair in rows_of(it, language)]
    if not rows:
        raise InputError(f"{document.name} promises nothing that could be tested.", "Give the requirements.")
    on_screens = {row.id for row, case in rows if case and case.through == "screen"}
    return Sheet(language.header, [row for row, _ in rows], on_screens, report)


def _account(document: Document, drafted: Sequence[Drafted]) -> Report:
    report = Report()
    wanted = [it for it in drafted if not it.is_background]
    if lacking := [it.requirement.id for it in wanted if it.gaps]:
        message = f"These requirements still lack cases, so they cannot pass: {', '.join(lacking)}."
        report = Report.stopped(StopReason.NOT_UNDERSTOOD, message)
    count = sum(len(it.cases) for it in wanted)
    report.notes.append(
        f"A model drafted {plural(count, 'case')} for {plural(len(wanted), 'requirement')} of {document.name}."
    )
    if any(it.requirement.is_labelled for it in drafted):
        report.notes.append("Text that stands under no requirement's id was taken as background.")
    for it in drafted:
        report.questions += [Question(requirement=it.requirement.id, text=text) for text in it.questions]
        report.warnings += [f"{it.requirement.id}: {gap.rstrip('.')}." for gap in it.gaps]
    return report


def cases_to_run(
    document: Document,
    references: Sequence[Spec | Traffic],
    folder: Path,
    model: Model,
    options: GenerateOptions,
) -> tuple[list[Cases], Report]:
    """The cases are saved in `folder` and read back, so that what a tester can review is what ran."""
    stem = Path(document.name).stem
    paths = {False: folder / f"{stem}.csv", True: folder / f"{stem}_screens.csv"}
    for path in paths.values():
        check_destination(path, overwrite=options.overwrite)
    sheet = draft_sheet(document, references, model, options)
    found = []
    for on_screen, path in paths.items():
        if rows := [row for row in sheet.rows if (row.id in sheet.on_screens) == on_screen]:
            replace(sheet, rows=rows).save(path, overwrite=options.overwrite)
            found.append(read_cases(path))
    for case in (case for cases in found for case in cases.cases):
        case.drafted = True
    return found, sheet.report
