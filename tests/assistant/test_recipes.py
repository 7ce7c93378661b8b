"""The jobs that code does by itself."""

from pathlib import Path

import pytest

import casewright as cw
from casewright.assistant.project import Project
from casewright.assistant.renames import mended_versions
from casewright.assistant.routing import goal_of, is_run_and_check
from casewright.models.model import Model
from casewright.reading.program_requests import Request
from casewright.results import ModuleScore, Report
from tests.assistant.shop import BROKEN_CART, CART, TESTS, shop, snapshot, write


@pytest.mark.parametrize(
    ("before", "error", "after"),
    [
        (
            "from cart import totals\ntotals([])",
            "cannot import name 'totals' from 'cart'",
            "from cart import total\ntotal([])",
        ),
        ("from trolley import total", "No module named 'trolley'", "from cart import total"),
        (
            "import trolley\ntrolley.total([])",
            "No module named 'trolley'",
            "import cart as trolley\ntrolley.total([])",
        ),
        ("cart.totals('totals')", "module 'cart' has no attribute 'totals'", "cart.total('totals')"),
        (
            "total([], discounts=1)",
            "total() got an unexpected keyword argument 'discounts'",
            "total([], discount=1)",
        ),
    ],
)
def test_an_error_leads_to_the_successor_of_a_name(before, error, after):
    shop()
    assert next(mended_versions(before, error, Project(Path.cwd()))) == after


@pytest.mark.slow
def test_a_rename_is_followed_and_a_wrong_result_is_not():
    shop(BROKEN_CART.replace("def total", "def total_of"))
    report = cw.ask("fix the failing test")
    assert (report.outcome, report.problems[0].message) == (
        "failed",
        "assert 18 == 12\n +  where 18 = total_of([10, 5], discount=3)",
    )
    assert Path("tests/test_cart.py").read_text() == TESTS.replace(" total", " total_of")


def test_a_missing_package_points_to_the_environment():
    shop(f"import no_such_package\n{CART}")
    before = snapshot()
    report = cw.ask("为什么 test_total 失败了？")
    assert "points to the environment: no_such_package is not installed" in report.message
    assert (report.exit_code != 0, snapshot()) == (True, before)


@pytest.mark.slow
def test_a_test_that_needs_another_before_it_is_flaky():
    write(
        {
            "test_a.py": "seen = []\ndef test_one():\n    seen.append(1)\n    assert seen\ndef test_two():\n    assert seen\n"
        }
    )
    tool = next(it for it in cw.testing_tools() if it.name == "check_flakiness")
    report = tool.invoke({"tests": ["test_two"], "times": 5}).report
    assert report.outcome == "failed"
    assert "order of tests: it failed 5 of 5 runs alone; passed in the usual order" in report.message


@pytest.mark.slow
def test_generated_tests_get_the_name_asked_for_and_replace_no_earlier_ones(monkeypatch):
    monkeypatch.setattr("casewright.assistant.fixed_steps._BUDGETS", (2,))
    write({"cart.py": CART})
    recorded = "from cart import total\n\n\ndef test_total():\n    assert total([1]) == 1\n"
    cw.run(recorded, "only write it", "tests/test_cart.py")
    report = cw.ask("Could you write tests for cart.py? Put them in tests/test_more.py.")
    assert (report.outcome, [Path(it).name for it in report.files]) == ("passed", ["test_more.py"])
    assert sorted(it.name for it in Path("tests").glob("*.py")) == ["test_cart.py", "test_more.py"]
    assert Path("tests/test_cart.py").read_text() == recorded


@pytest.mark.parametrize(
    ("words", "jobs", "is_whole"),
    [
        ("test_total 跑不过，是测试写错了还是代码有 bug？", {"explain"}, True),
        ("cart.py has no tests, could you add a few?", {"add"}, True),
        ("We need 95% coverage on cart.py", {"cover"}, True),
        ("Is the coverage of cart.py above 95%?", {"look"}, True),
        ("重构之后测试全挂了，帮我修一下", {"mend"}, True),
        ("Fix the tests, then delete the slow ones", {"mend"}, False),
        ("Add a test for cart.py: a discount over 100 must be refused", {"add"}, False),
    ],
)
def test_a_loose_request_is_sorted_and_what_it_asks_beyond_the_job_is_named(words, jobs, is_whole):
    shop()
    goal = goal_of(Request(words), "", Project(Path.cwd()), Model("none"))
    assert (goal.jobs, not goal.unmet) == (jobs, is_whole)


def test_a_mistyped_name_gets_a_suggestion():
    shop()
    assert cw.ask("write tests for catr.py").message == "The project has no catr.py. Did you mean cart.py?"
    assert cw.ask("why did test_totl fail?").message.endswith("Did you mean test_total?")


@pytest.mark.slow
def test_recording_code_that_fails_its_own_test_is_no_pass(monkeypatch):
    monkeypatch.setattr("casewright.assistant.fixed_steps._BUDGETS", (2,))
    shop(BROKEN_CART)
    report = cw.ask("write tests for cart.py")
    assert report.outcome == "error"
    assert "test_total failed already" in report.message


@pytest.mark.parametrize(
    ("words", "is_a_check"),
    [
        ("tests/test_cart.py 有用例失败，请修好", False),
        ("tests/test_cart.py has a failing case, please fix it", False),
        ('run test_cart.py and check that it prints "fix the tests"', True),
        ("notes.txt contains done", True),
    ],
)
def test_a_wish_is_not_taken_for_a_text_to_look_for(words, is_a_check):
    assert is_run_and_check(Request(words), has_functions=False) is is_a_check


def test_a_search_that_gave_no_test_gets_a_longer_budget(monkeypatch):
    shop()
    budgets = []
    score = ModuleScore.model_construct(module="cart", uncovered_lines=[], surviving_mutants=[])
    score.coverage_before = score.coverage_after = score.mutation_before = score.mutation_after = None

    def generate(*_, budget, **__):
        budgets.append(budget)
        return Report(scores=[score])

    monkeypatch.setattr("casewright.jobs.generate", generate)
    assert cw.ask("write tests for cart.py").outcome == "error"
    assert budgets == [20, 60]


def test_a_successor_is_found_behind_a_star_import_and_a_stranger_is_none(monkeypatch):
    write(
        {
            "kit/__init__.py": "from .sums import *\nshow = print\n",
            "kit/sums.py": "def mean(): ...\ndef add_up(): ...\n",
        }
    )
    monkeypatch.setattr(Project, "former_neighbours", lambda *_: {"mean", "total"})
    error = "cannot import name 'total' from 'kit'"
    versions = mended_versions("from kit import total", error, Project(Path.cwd()))
    assert list(versions) == ["from kit import add_up"]
