import io

from rich.console import Console

from casewright import events
from casewright.reports.live import live_progress
from casewright.reports.terminal import render
from casewright.results import Finding, Protection, Report, TestResult, Usage


def shown(report):
    console = Console(file=io.StringIO(), width=200, color_system=None)
    console.print(render(report))
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


def test_every_part_is_shown_and_none_is_read_as_markup(tmp_path):
    report = Report(
        outcome="failed",
        files=[str(tmp_path / "test_a.py")],
        tests=[TestResult(id="test_a[/red]", outcome="failed", message="[bold]no\x1b", line=3)],
        findings=[Finding(where="f", expected="1", actual="2", evidence="docstring")],
        repairs=["-a\n+b"],
        warnings=["Careful."],
        protection=Protection(writes_confined=False, network_closed=False),
        usage=Usage(model_calls=1, input_tokens=1200, output_tokens=5),
    )
    assert shown(report) == [
        "FAILED  1 failed, 1 finding",
        "File: test_a.py",
        "  failed  test_a[/red] (line 3)",
        "    [bold]no",
        "Finding f",
        "    expected: 1",
        "    actual:   2",
        "    evidence: docstring",
        "Changed",
        "-a",
        "+b",
        "Warning Careful.",
        "Sandbox: writes NOT confined on this system, network open",
        "Model: 1 call, 1,200 tokens in, 5 out",
    ]


def test_a_long_run_lists_only_its_first_problems():
    tests = [TestResult(id=kind, outcome=kind) for kind in ["passed", "failed"] * 25]
    lines = shown(Report(outcome="failed", tests=tests))
    assert lines[1:] == ["  failed  failed"] * 20 + ["  ... and 5 more; --json lists them all"]


def test_the_notebook_form_escapes_html():
    html = Report(outcome="error", message="<script>{x}</script>")._repr_html_()
    assert "&lt;script&gt;{x}" in html
    assert "<script>" not in html


def test_progress_goes_to_stderr(capsys):
    with live_progress():
        events.emit(events.Step("Running [/a].py"))
        events.emit(events.Progress("Loading", 1, 2))
    assert tuple(capsys.readouterr()) == ("", "Running [/a].py\n")
