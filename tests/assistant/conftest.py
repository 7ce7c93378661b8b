import pytest

from casewright.results import Report, TestResult
from tests.assistant.shop import shop


@pytest.fixture
def passing(monkeypatch):
    """Every run passes, so that only the rule at hand can keep the report from doing so."""
    shop()
    ids = ["tests/test_cart.py::test_total", "tests/test_new.py::test_it"]
    report = Report(outcome="passed", tests=[TestResult(id=it, outcome="passed") for it in ids])
    monkeypatch.setattr("casewright.assistant.copies.Copy.pytest", lambda *_, **__: report)
