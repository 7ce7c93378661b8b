"""The terminal report as an HTML fragment, for Jupyter."""

import io

from rich.console import Console

from casewright.reports.terminal import render
from casewright.results import Report

_FRAGMENT = '<pre style="white-space:pre-wrap;font-family:Menlo,Consolas,monospace">{code}</pre>'


def to_html(report: Report) -> str:
    console = Console(file=io.StringIO(), record=True, width=110, force_jupyter=False)
    console.print(render(report))
    return console.export_html(inline_styles=True, code_format=_FRAGMENT)
