"""The report for people. Users' text goes in as Text, so that it is never read as markup."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.syntax import Syntax
from rich.text import Text

from casewright.results import Report
from casewright.text import clip, plural

_STYLES = {"passed": "green", "failed": "red", "error": "red", "timeout": "red"}
_LISTED_TESTS = 20
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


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
    summary = "written, not run" if report.outcome == "not_run" and report.files else report.tally
    summary += f", {plural(len(report.findings), 'finding')}" if report.findings else ""
    verdict = report.outcome.upper().replace("_", " ")
    yield Text.assemble((verdict, f"bold {_STYLES.get(report.outcome, 'yellow')}"), f"  {summary}")
    if report.message:
        yield _text(report.message)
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
    yield from _tests(report)
    for finding in report.findings:
        yield Text.assemble(("Finding ", "bold red"), _text(finding.where))
        yield _indented(
            f"expected: {finding.expected}\nactual:   {finding.actual}\nevidence: {finding.evidence}"
        )
    for diff in report.repairs:
        yield Text("Repair", "bold")
        yield Syntax(plain(diff), "diff", theme="ansi_dark", word_wrap=True)
    for warning in report.warnings:
        yield Text.assemble(("Warning ", "yellow"), _text(warning))
    yield from _footer(report)


def _tests(report: Report) -> Iterator[RenderableType]:
    shown = report.tests if len(report.tests) <= _LISTED_TESTS else report.problems
    for test in shown[:_LISTED_TESTS]:
        place = f" (line {test.line})" if test.line and test in report.problems else ""
        yield Text.assemble(
            (f"  {test.outcome:8}", _STYLES.get(test.outcome, "yellow")), _text(test.id + place)
        )
        if (
            test.message
            and test.outcome != "xfailed"
            and not any(test.message in it for it in report.warnings)
        ):
            yield _indented(clip(test.message, 800))
        if test.screenshot:
            yield _indented(f"Screenshot: {test.screenshot}")
    if len(shown) > _LISTED_TESTS:
        yield Text(f"  ... and {len(shown) - _LISTED_TESTS} more; --json lists them all")


def _footer(report: Report) -> Iterator[Text]:
    if protection := report.protection:
        writes = "writes confined" if protection.writes_confined else "writes NOT confined on this system"
        yield Text(f"Sandbox: {writes}, network {'closed' if protection.network_closed else 'open'}", "dim")
    if (usage := report.usage).model_calls:
        tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
        yield Text(f"Model: {plural(usage.model_calls, 'call')}, {tokens}", "dim")
    if report.run_id:
        yield Text(f"Run: {report.run_id}", "dim")
