import json
import runpy
import signal
import tempfile
from pathlib import Path

import pytest

from casewright import jobs
from casewright.cli import demo, main
from casewright.results import Finding, Report, TestResult

BUG = Finding(where="shipping.escape", expected="", actual="", evidence="", id="shipping.escape:round-trip")


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)
    monkeypatch.delenv("LLM_MODEL")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def searches(monkeypatch):
    """Stands in for the search. It gives `report`, and notes each model in `models`."""

    def search(model, workspace, **options):
        search.models.append(model)
        return search.report.model_copy(deep=True)

    search.models = []
    search.report = Report(outcome="failed", tests=[TestResult(id="a", outcome="passed")], findings=[BUG])
    monkeypatch.setattr(jobs, "demo", search)
    return search


@pytest.mark.slow
def test_offline_the_real_search_finds_the_bug_and_the_demo_succeeds(capsys):
    assert main(["demo", "--json"]) == 0
    out, err = capsys.readouterr()
    report = json.loads(out)
    assert [finding["id"] for finding in report["findings"]] == [BUG.id]
    assert report["scores"][0]["coverage_after"] == 100
    assert "The demo ran with no model. Cannot download" in report["warnings"][0]
    assert "bug on purpose" in err
    assert "unescape" in (Path(report["files"][0]).parents[1] / "report.html").read_text("utf-8")


def test_the_example_still_has_its_bug():
    example = runpy.run_path(str(jobs.EXAMPLE))
    assert example["unescape"](example["escape"]("a<b & c")) == "a<b & c"
    assert example["unescape"](example["escape"]("&lt;")) == "<"


def test_on_first_use_a_result_is_shown_before_the_model_is_quantized(searches, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr(demo, "quantized_weights", lambda *arguments: shown.append(capsys.readouterr().err))
    assert main(["demo", "--model", "embedded:."]) == 0
    assert "Finding shipping.escape" in shown[0]
    assert searches.models == ["none", "embedded:."]
    assert "The demo worked" in capsys.readouterr().out


def test_a_model_that_was_named_and_cannot_be_had_is_an_error(searches, capsys):
    assert main(["demo", "--model", "embedded:own/missing"]) == 3
    out = capsys.readouterr().out
    assert "Cannot download own/missing" in out
    assert "Finding shipping.escape" in out


@pytest.mark.parametrize(
    "fault",
    [{"findings": [], "outcome": "passed"}, {"tests": [TestResult(id="a", outcome="failed")]}],
)
def test_a_missed_bug_or_a_failing_test_is_no_success(searches, capsys, fault):
    searches.report = searches.report.model_copy(update=fault)
    assert main(["demo", "--model", "none"]) == 1
    assert "The demo worked" not in capsys.readouterr().out
