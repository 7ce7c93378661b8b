"""The report for people. Users' text goes in as Text, so that it is never read as markup."""

import os
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from casewright.reports.verdicts import by_requirement, case_verdicts, worst
from casewright.results import LARGE_SPEC, Report
from casewright.text import clip

_STYLES = {"passed": "green", "failed": "red", "error": "red", "timeout": "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_LISTED_TESTS = 20
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Terminal(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has left, as `head` does, neither stops the job nor changes its exit code."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def render(report: Report) -> RenderableType:
    return Group(*_sections(report))


def plain(text: str) -> str:
    """With nothing that a terminal would take as a command."""
    return _CONTROL.sub("", text)


def _text(text: str, style: str = "") -> Text:
    return Text(plain(text), style)


def _indented(text: str) -> Text:
    return _text(textwrap.indent(text, "    "))


def _short(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _sections(report: Report) -> Iterator[RenderableType]:
    yield Text.assemble(
        (report.verdict, f"bold {_STYLES.get(report.outcome, 'yellow')}"), f"  {report.summary}"
    )
    if report.message:
        yield _text(report.message)
    if report.answer:
        yield Text("The model says (its own words, not checked):", "bold")
        yield _indented(report.answer)
    for file in report.files:
        yield _text(f"File: {_short(file)}")
    if report.environment:
        yield _text(f"The tests read these variables: {', '.join(report.environment)}")
    yield from map(_text, [*map(str, report.scores), *report.notes])
    for rule in report.rules:
        yield Text.assemble(
            ("  holds   ", "green") if rule.holds else ("  broken  ", "red"), _text(rule.rule)
        )
        yield _indented(rule.evidence)
    yield from _operations(report)
    yield from _readings(report)
    yield from _tests(report)
    yield from _requirements(report)
    yield from _findings(report)
    yield from _changes(report)
    for question in report.questions:
        yield Text.assemble(("Question ", "cyan"), _text(str(question)))
    yield from _diffs(report)
    for warning in report.warnings:
        yield Text.assemble(("Warning ", "yellow"), _text(warning))
    yield from (Text(line, "dim") for line in report.footer)


def _operations(report: Report) -> Iterator[RenderableType]:
    """The misses of a small spec are warnings."""
    if len(report.operations) <= LARGE_SPEC:
        return
    table = Table("tag", "reached", "not reached", "why", box=None, pad_edge=False)
    for tag in dict.fromkeys(it.tag for it in report.operations):
        own = [it for it in report.operations if it.tag == tag]
        table.add_row(_text(tag), f"{sum(it.is_reached for it in own)} of {len(own)}")
        for it in (it for it in own if it.reason):
            table.add_row("", "", _text(it.operation), _text(it.reason))
    for column in table.columns:
        column.overflow = "fold"
    yield table


def _readings(report: Report) -> Iterator[RenderableType]:
    """A dry run shows every sentence. A real one shows those that a model read, for review."""
    for case in report.cases:
        shown = [it for it in case.sentences if it.reader == "model" or report.outcome == "not_run"]
        if shown:
            usage = f" ({case.usage})" if case.usage.model_calls else ""
            yield _text(f"{case.id} {case.title}".strip() + usage, "bold")
        for sentence in shown:
            yield Text.assemble((f"  {sentence.reader:11}", "dim"), _text(sentence.words))
            derived = [f"not stated in the words: {', '.join(sentence.derived)}"] if sentence.derived else []
            yield _text(textwrap.indent("\n".join([*sentence.became, *derived]), " " * 15))


def _requirements(report: Report) -> Iterator[RenderableType]:
    """Each with its verdict, and the cases that decide it."""
    requirements = by_requirement(case_verdicts(report)) if report.tests else {}
    for requirement, verdicts in requirements.items():
        state = worst(it.state for it in verdicts)
        if state != "passed" or len(requirements) <= _LISTED_TESTS:
            cases = ", ".join(it.case.id or it.case.title for it in verdicts if it.state == state)
            verdict = (state, _STYLES.get(state, "yellow"))
            yield Text.assemble(_text(f"Requirement {requirement}: "), verdict, _text(f" ({cases[:200]})"))


def _tests(report: Report) -> Iterator[RenderableType]:
    shown = report.tests if len(report.tests) <= _LISTED_TESTS else report.problems
    for test in shown[:_LISTED_TESTS]:
        place = f" (line {test.line})" if test.line and test in report.problems else ""
        yield Text.assemble(
            (f"  {test.label:8}", _STYLES.get(test.outcome, "yellow")), _text(test.id + place)
        )
        if test.sentence and test.outcome == "failed":
            yield _indented(f"Not met: {test.sentence}")
        if (
            test.message
            and test.outcome != "xfailed"
            and not any(test.message in it for it in report.warnings)
        ):
            yield _indented(clip(test.message, 800))
        if test.assumed and test.outcome != "skipped":
            yield _indented(f"Assumed: {'; '.join(test.assumed)}")
        if test.screenshot:
            yield _indented(f"Screenshot: {test.screenshot}")
        if test.trace:
            yield _indented(f"Trace: playwright show-trace {test.trace}")
    if len(shown) > _LISTED_TESTS:
        yield Text(f"  ... and {len(shown) - _LISTED_TESTS} more; --json lists them all")


def _findings(report: Report) -> Iterator[RenderableType]:
    for finding in report.findings:
        yield Text.assemble(("Finding ", "bold red"), _text(finding.title))
        yield _indented(
            f"expected: {finding.expected}\nactual:   {finding.actual}\nevidence: {finding.evidence}"
            + (f"\nid:       {finding.id}" if finding.id else "")
        )
    if report.nits:
        yield Text("Nits, which do not fail the run:", "dim")
        yield from (_text(f"    {nit.id}: {nit.actual}, in {nit.evidence}", "dim") for nit in report.nits)


def _changes(report: Report) -> Iterator[RenderableType]:
    for change in report.changes:
        yield Text.assemble(("Change ", "bold yellow"), _text(change.where))
        yield _indented(
            f"{change.call}\nbefore: {change.before}\nafter:  {change.after}\n{change.opinion}".strip()
        )
    for lines in report.unnoticed:
        yield Text.assemble(("No test would notice a change to ", "yellow"), _text(lines))


def _diffs(report: Report) -> Iterator[RenderableType]:
    for title, diffs in report.diffs.items():
        for number, diff in enumerate(diffs, 1):
            yield Text(title, "bold")
            yield from (_text(line, _DIFF_STYLES.get(line[:1], "")) for line in diff.split("\n"))
            if diffs is report.proposals and report.run_id and "\n+++ b/" in diff:
                yield Text(
                    f"To apply it: casewright runs {report.run_id} --patch {number} | git apply", "dim"
                )
