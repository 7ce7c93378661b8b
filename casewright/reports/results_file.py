"""What --results writes, and where."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from casewright.errors import InputError
from casewright.naming import Names
from casewright.reports.sheets import delimited, table
from casewright.reports.verdicts import CaseVerdict, case_verdicts
from casewright.results import Report, Sheet
from casewright.sources.manual.files import load
from casewright.tools import ledger
from casewright.tools.workspace import write_atomically

_SUFFIXES = (".xlsx", ".csv", ".tsv")


def check_results_file(path: Path, sources: Iterable[str], *, overwrite: bool) -> None:
    """Results that somebody has edited since, as with remarks of their own, are not replaced unasked."""
    remedy = "Give the results another name, such as results.xlsx"
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path} is in no format for results.", f"End its name in {', '.join(_SUFFIXES)}.")
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
        return
    if any(os.path.exists(it) and path.samefile(it) for it in map(os.path.expanduser, sources)):  # noqa: PTH110
        raise InputError(f"{path} holds the cases, and results go into a copy.", f"{remedy}.")
    if not path.is_file():
        raise InputError(f"{path} is no ordinary file.", f"{remedy}.")
    if not (overwrite or not path.stat().st_size or ledger.is_ours(path.resolve())):
        raise InputError(
            f"{path} exists, and was written or edited by someone else.", f"{remedy}, or pass --overwrite."
        )


def save_results(report: Report, path: Path, *, overwrite: bool) -> list[Path]:
    """A sheet in the format of `path` is copied. The cases of all other sources go into one new table."""
    sources = [it.path for it in report.sheets]
    report, attachments = _with_attachments_beside(report, path)
    verdicts = case_verdicts(report)
    if not verdicts:
        raise InputError(
            "This run had no manual cases, so there are no results for a sheet.", "Use --html or --junit."
        )
    sheets = {it.path: it for it in report.sheets}  # one may have given both API and web tests
    copied = [it for it in sheets.values() if Path(it.path).suffix.lower() == path.suffix.lower()]
    others = [it for it in verdicts if it.case.sheet not in {sheet.path for sheet in copied}]
    names, targets = Names(), {}
    for sheet in copied:
        stem = names.claim(f"{path.stem}-{Path(sheet.path).stem}")
        targets[path.with_stem(stem) if others or len(copied) > 1 else path] = sheet
    for target in [*targets, path] if others else targets:
        check_results_file(target, sources, overwrite=overwrite)
    files = {target: _copy(sheet, verdicts) for target, sheet in targets.items()}
    if others:
        files[path] = _new_table(others, path.suffix.lower())
    for target, data in files.items():
        try:
            while attachments:
                copy, original = attachments.popitem()
                write_atomically(copy, original.read_bytes())
            write_atomically(target, data)
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.", "Close it if it is open.") from None
        ledger.remember(target.resolve(), data)
    return list(files)


def _with_attachments_beside(report: Report, path: Path) -> tuple[Report, dict[Path, Path]]:
    """So that the evidence can travel with the sheet. Gives the originals, by where their copies belong."""
    folder, tests = f"{path.stem}_files", []
    attachments: dict[Path, Path] = {}
    for test in report.tests:
        files = {"screenshot": Path(test.screenshot), "trace": Path(test.trace)}
        found = {field: it for field, it in files.items() if it.is_file()}
        attachments |= {path.parent / folder / it.name: it for it in found.values()}  # named by their content
        tests.append(test.model_copy(update={field: f"{folder}/{it.name}" for field, it in found.items()}))
    return report.model_copy(update={"tests": tests}), attachments


def _copy(sheet: Sheet, verdicts: Sequence[CaseVerdict]) -> bytes:
    path = Path(sheet.path)
    data = load(path) if path.is_file() else b""
    if hashlib.sha256(data).hexdigest() != sheet.sha256:
        other = ".csv" if path.suffix.lower() == ".xlsx" else ".xlsx"
        raise InputError(
            f"{path} has changed or gone since it was read, so the results may not fit its rows.",
            f"Run generate --update, or write them as {other} to get a table of their own.",
        )
    own = {it.case.where: it for it in verdicts if it.case.sheet == sheet.path}
    if path.suffix.lower() != ".xlsx":
        return delimited.with_results(data, path, own, sheet.columns)
    from casewright.reports.sheets import workbook

    return workbook.with_results(data, path, own, sheet.columns)


def _new_table(verdicts: Sequence[CaseVerdict], suffix: str) -> bytes:
    rows = table.rows_of(verdicts)
    return (
        table.new_workbook(rows)
        if suffix == ".xlsx"
        else delimited.new_file(rows, "," if suffix == ".csv" else "\t")
    )
