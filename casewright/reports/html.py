"""The HTML report, with no script or outside resource. This file gathers the values, and `templates/` lays them out."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from casewright.reports.verdicts import STATES, by_requirement, case_verdicts, worst
from casewright.results import ModuleScore, Report

PictureReader = Callable[[str], bytes | None]
_PNG = b"\x89PNG\r\n"
_ZIP = b"PK\x03\x04"
_TRACE_BYTES = 20_000_000  # in one page; further traces are named by their paths
# A notebook keeps every output in its file.
_NOTEBOOK_TESTS = 200


def _from_disk(path: str) -> bytes | None:
    with suppress(OSError):
        return Path(path).read_bytes()
    return None


def _lines(score: ModuleScore) -> Iterator[tuple[str, str, list[str]]]:
    """Each line's state, its text and the mutants that survived on it."""
    missed, run = set(score.uncovered_lines), set(score.covered_lines)
    survivors: dict[int, list[str]] = {}
    for mutant in score.surviving_mutants:
        if found := re.match(r"line (\d+): (.*)", mutant, re.S):
            survivors.setdefault(int(found[1]), []).append(found[2])
    for number, text in enumerate(score.source.removesuffix("\n").split("\n"), 1):
        if number in missed:
            yield "missed", text, []
        elif number in survivors:
            yield "weak", text, survivors[number]
        else:
            yield "run" if number in run else "", text, []


@cache
def _templates() -> Environment:
    loader = PackageLoader("casewright.reports")
    return Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def to_html(report: Report, *, page: bool = True, read_picture: PictureReader = _from_disk) -> str:
    def picture(path: str) -> str:
        data = read_picture(path) or b""
        return f"data:image/png;base64,{base64.b64encode(data).decode()}" if data.startswith(_PNG) else ""

    room = _TRACE_BYTES if page else 0

    def trace(path: str) -> str:
        nonlocal room
        data = (read_picture(path) or b"") if room else b""
        if not data.startswith(_ZIP) or len(data) > room:
            return ""
        room -= len(data)
        return f"data:application/zip;base64,{base64.b64encode(data).decode()}"

    verdicts = case_verdicts(report)
    of_cases = {id(test) for verdict in verdicts for test in verdict.tests}
    tests = [test for test in report.tests if id(test) not in of_cases]
    others = [test for test in tests if test.outcome not in ("failed", "error")]
    positions = {id(verdict): at for at, verdict in enumerate(verdicts, 1)}
    # All that did not pass, however many there are.
    shown = [it for at, it in enumerate(verdicts) if page or at < _NOTEBOOK_TESTS or it.state != "passed"]
    return (
        _templates()
        .get_template("page.html" if page else "report.html")
        .render(
            report=report,
            verdicts=shown,
            tally=Counter(sorted((it.state for it in verdicts), key=STATES.index)),
            requirements=by_requirement(verdicts),
            anchor=lambda verdict: f"case-{report.run_id}-{positions[id(verdict)]}",
            worst=worst,
            trace=trace,
            problems=[test for test in tests if test.outcome in ("failed", "error")],
            others=others[: None if page else _NOTEBOOK_TESTS],
            other_count=len(others),
            picture=picture,
            lines=_lines,
        )
    )
