import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from casewright.cli import main
from casewright.results import Finding, ModuleScore, Report, RuleResult, StepTaken, TestResult
from casewright.targets.web.helpers import chromium

SCORE = ModuleScore(
    module="cart",
    **dict.fromkeys(("coverage_before", "coverage_after", "mutation_before", "mutation_after"), 50),
    source="def f(n):\n    if n < 1:  # 负数\n        return '</code>'\n",
    covered_lines=[1, 2],
    uncovered_lines=[3],
    surviving_mutants=["line 2: `n < 1` to `n <= 1`"],
)
REPORT = Report(
    outcome="failed",
    tests=[
        TestResult(
            id="tests/test_a.py::test_b[<script>alert(1)</script>::x]",
            outcome="failed",
            message="长" * 400 + "\x1b\x00",
        ),
        TestResult(id="tests/test_a.py::TestC::test_登录", outcome="passed", seconds=0.5),
        TestResult(id="tests/test_a.py::test_d", outcome="xfailed", message="known"),
    ],
    findings=[Finding(where="cart.f", expected="<b>1", actual="2", evidence="f(" + "x" * 400 + ")")],
    rules=[RuleResult(rule="it exits 0", holds=True, evidence="exit code 0")],
    scores=[SCORE],
    steps=[StepTaken(at=1.5, text="Exploring cart")],
)


def test_junit_is_well_formed_and_counts_add_up():
    suite = ElementTree.fromstring(REPORT.to_junit().encode())[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["5", "2", "0", "1"]
    assert [(case.get("classname"), case.get("name")) for case in suite[:2]] == [
        ("tests.test_a", "test_b[<script>alert(1)</script>::x]"),
        ("tests.test_a.TestC", "test_登录"),
    ]


def test_a_run_with_no_verdict_is_red_in_junit():
    assert 'errors="1"' in Report(outcome="no_tests").to_junit()


@pytest.mark.real_server
@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_in_a_browser(width):
    with chromium("", []) as browser:
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.set_content(REPORT.to_html())
        page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        assert page.evaluate("[document.scripts.length, document.documentElement.scrollWidth]") == [0, width]
        assert page.locator("h1, h2").all_inner_texts()[:3] == [
            "FAILED 1 of 1 rules hold; 1 passed, 1 failed, 1 xfailed, 1 finding",
            "Findings",
            "Rules",
        ]
        assert page.get_by_text("test_b[<script>alert(1)").is_visible()
        assert page.locator("code.missed").inner_text().strip() == "return '</code>'"
        assert "n <= 1" in page.locator("code.weak + small").inner_text()


def test_the_flags_write_files_and_replace_only_reports(capsys):
    Path("test_a.py").write_text("def test_a():\n    assert 1 == 2\n")
    for _ in range(2):
        assert main(["run", "test_a.py", "--html", "out/r.html", "--junit", "r.xml", "--json"]) == 1
        run = json.loads(capsys.readouterr().out)["run_id"]
    assert "Running test_a.py with pytest" in Path("out/r.html").read_text("utf-8")
    assert main(["runs", run, "--junit", "again.xml"]) == 0
    assert Path("again.xml").read_text() == Path("r.xml").read_text()
    assert main(["run", "test_a.py", "--html", "test_a.py"]) == 2
    assert Path("test_a.py").read_text().startswith("def test_a")
