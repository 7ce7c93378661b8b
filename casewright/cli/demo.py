"""`casewright demo`: an ordinary `generate` on the bundled example, with words for a newcomer around it."""

import sys
import tempfile
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from rich.syntax import Syntax
from rich.text import Text

from casewright import events, jobs
from casewright.cli.output import Output
from casewright.cli.values import model_of, options_of
from casewright.errors import ModelError
from casewright.models.download import DEFAULT_MODEL, Download
from casewright.models.embedded import require_engine
from casewright.models.model import Model
from casewright.models.providers import ModelName
from casewright.models.weights import cache_folder, quantized_weights
from casewright.reports.live import live_progress
from casewright.reports.terminal import Terminal, render
from casewright.results import Report, StopReason

_OPENING = "casewright will write tests for shipping.py, a small example that has one bug on purpose."
_FIRST_USE = (
    "The embedded model is used for the first time. {} That happens once, and --model none skips it.\n"
    "First, here is what casewright does with no model."
)
_FOUND = """\
The demo worked. The report says FAILED because the example has a bug on purpose, and the search found it:
unescape() replaces "&amp;" too early. The tests that passed record what the rest of the code does."""
_MISSED = "The demo did not do all that it should: pass its tests and find the example's bug. Try: casewright doctor"
_NEXT = """\
The files are in {folder}
    shipping.py               the example
    tests/test_shipping.py    the tests, which run with plain pytest
    report.html               the report, for a browser

Next, in a project of your own:
    casewright init                     find its interpreter and a local model
    casewright generate your_module.py  write tests and look for bugs"""


def demo(arguments: Namespace) -> int:
    """The exit code is 0 if the tests passed and the bug was found."""
    model = Model.of(model_of(arguments))
    name = ModelName.parse(model.settings)
    folder = Path(tempfile.mkdtemp(prefix="casewright-demo-"))
    with live_progress(), redirect_stdout(sys.stderr):
        _say(_OPENING)
        if name.provider == "embedded" and not cache_folder(name.name).is_dir():
            report = _with_first_use(name.name, model, folder, arguments)
        else:
            report = jobs.demo(model_of(arguments), folder, **options_of(arguments))
            _show_tests(report)
    (folder / "report.html").write_text(report.to_html(), encoding="utf-8")
    code = Output.of(arguments).show(report)
    if report.stop_reason is StopReason.INTERRUPTED:
        return code
    worked = _worked(report)
    closing = [_FOUND if worked else _MISSED]
    if report.files:
        closing.append(_NEXT.format(folder=folder))
    Terminal(stderr=arguments.json, soft_wrap=True).print(Text("\n" + "\n\n".join(closing)))
    if code > 1:  # the job broke, or a report that was asked for could not be written
        return code
    return 0 if worked else 1


def _worked(report: Report) -> bool:
    found_the_bug = any(finding.id.endswith("escape:round-trip") for finding in report.findings)
    is_complete = report.stop_reason is StopReason.COMPLETED
    return found_the_bug and is_complete and report.counts.passed > 0 and not report.problems


def _with_first_use(name: str, model: Model, folder: Path, arguments: Namespace) -> Report:
    """Shows a result with no model while the weights arrive. That result stands if they do not."""
    options, first = options_of(arguments), None
    try:
        require_engine()
        with Download(name) as download:
            _say(_FIRST_USE.format(_cost_of(download)))
            first = jobs.demo("none", folder, **options)
            _show_tests(first)
            if not _worked(first):
                return first
            if not download.has_failed:
                Terminal(stderr=True, soft_wrap=True).print(render(first))
                _say(
                    "\nThat is the example's bug, found with no model. The model will now add its own inputs."
                )
                _say(f"Meanwhile, read {folder / 'shipping.py'}, or stop here with Ctrl-C.")
            download.wait()
        quantized_weights(name, model.settings.timeout)
    except ModelError as error:
        if not first:
            first = jobs.demo("none", folder, **options)
            _show_tests(first)
        if name != DEFAULT_MODEL:  # the user asked for that very model
            return first.model_copy(
                update={"outcome": "error", "stop_reason": StopReason.MODEL_ERROR, "message": str(error)}
            )
        first.warnings.append(f"The demo ran with no model. {error}")
        return first
    for file in first.files:  # or they would count as the project's own tests, and leave nothing to add
        Path(file).unlink(missing_ok=True)
    events.emit(events.Step("Starting again, with the model"))
    return jobs.demo(model_of(arguments), folder, **options)


def _cost_of(download: Download) -> str:
    if download.name != DEFAULT_MODEL:
        return "It has to be downloaded and quantized." if download.is_needed else "It has to be quantized."
    fetching = "It is a 3.4 GB download, which has begun. " if download.is_needed else ""
    return f"{fetching}Quantizing it takes about a minute and 4 GB of memory."


def _say(text: str) -> None:
    Terminal(stderr=True, soft_wrap=True).print(Text(text, "bold"))


def _show_tests(report: Report) -> None:
    for file in report.files:
        source = Path(file).read_text("utf-8")
        # Text, not a block: a block breaks long lines, and the copy would then not run.
        highlighted = Syntax("", "python", theme="ansi_dark").highlight(f"\n{source}")
        Terminal(stderr=True, soft_wrap=True).print(highlighted)
