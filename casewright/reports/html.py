"""The report as HTML with no script and no outside resource: a page, or a fragment for a notebook."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from casewright.results import ModuleScore, Report

PictureReader = Callable[[str], bytes | None]
_PNG = b"\x89PNG\r\n"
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
        state = "missed" if number in missed else "weak" if number in survivors else "run" * (number in run)
        yield state, text, survivors.get(number, []) * (state == "weak")


@cache
def _templates() -> Environment:
    loader = PackageLoader("casewright.reports")
    return Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def to_html(report: Report, *, page: bool = True, read_picture: PictureReader = _from_disk) -> str:
    def picture(path: str) -> str:
        data = read_picture(path) or b""
        return f"data:image/png;base64,{base64.b64encode(data).decode()}" * data.startswith(_PNG)

    others = [test for test in report.tests if test.outcome not in ("failed", "error")]
    return (
        _templates()
        .get_template("page.html" if page else "report.html")
        .render(
            report=report,
            others=others[: None if page else _NOTEBOOK_TESTS],
            other_count=len(others),
            picture=picture,
            lines=_lines,
        )
    )
