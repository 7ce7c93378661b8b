import json
from pathlib import Path

import pytest

from casewright.chains.unit.doc_expectations import expectations_in
from casewright.chains.unit.documentation import Outline, passages_on, readme_of
from casewright.chains.unit.intent import _as_judged
from casewright.errors import InputError
from casewright.sources.python import read_module
from tests.doubles import fenced, scripted

SHOP = '''
def shipping(total: int) -> int:
    """Orders of 50 or more ship free. Others cost 5."""
    return 0 if total > 50 else 5


def wrapping(items: int) -> int:
    return items * 2 + 4711
'''
DOCS = "Orders of 50 or more\n    ship ``free``. Others cost 5."


def stated(quote, body, function="shipping"):
    return f'def test_it():\n    """{function}: {quote}"""\n    {body}\n'


def read(source):
    return expectations_in(source, DOCS, ["shipping"], {"shipping": "from lib import shipping"}, "lib")


def test_the_outline_has_the_words_and_no_body():
    Path("lib.py").write_text(SHOP)
    text = Outline(read_module(Path("lib.py"))).text(["shipping"], 1_000)
    assert "Orders of 50 or more ship free." in text
    assert "def wrapping(items: int) -> int:" in text
    assert "return" not in text


def test_the_readme_of_an_installed_package_is_in_its_metadata():
    Path("site-packages/lib-1.dist-info").mkdir(parents=True)
    Path("site-packages/lib.py").write_text(SHOP)
    Path("site-packages/lib-1.dist-info/RECORD").write_text("lib.py,,\n")
    Path("site-packages/lib-1.dist-info/METADATA").write_text("Name: lib\n\nUse shipping.")
    assert readme_of(read_module(Path("site-packages/lib.py"))) == "Use shipping."


def test_passages_that_name_the_function_come_first():
    text = "About us.\n\nOur history.\n\n调用shipping得到运费。\n\nAn example.\n\nThe licence."
    assert passages_on(["shipping"], text, 20, by_name=True) == "调用shipping得到运费。"
    assert passages_on(["shipping"], text, 999, by_name=False) == text


def test_quotes_from_one_sentence_have_one_topic():
    imports = "import math, os\nfrom lib import shipping\n"
    quotes = ("50 or more ship free.", "Orders of 50", "Others cost 5")
    first, second, third = read(imports + "".join(stated(it, "assert shipping(math.pi)") for it in quotes))
    assert first.lines == ["import math", "assert shipping(math.pi)"]
    assert first.topic == second.topic != third.topic


@pytest.mark.parametrize(
    "source",
    [
        stated("Orders of 40 or more ship free", "assert shipping(40) == 0"),
        stated("Others cost 5", "assert shipping(4) == 5", function="delivery"),
        stated("Others cost 5", "import shutil; shutil.rmtree('stock')"),
        stated("Others cost 5", "assert shipping._table"),
    ],
)
def test_an_expectation_must_quote_truly_and_only_compute(source):
    assert read(source) == []


def test_verdicts_rank_disagreements_but_cannot_lower_a_sure_finding():
    sure, doubtful = {"rank": "high"}, {"rank": "medium"}
    quotes = ["ship free", "def shipping(total)", "cost 5", "not judged"]
    disagreements = [{"expected": f'"{quote}"'} for quote in quotes]
    said = ["fine", "fine", "contradicts", "bug", "fine"]
    verdicts = {number: {"verdict": verdict} for number, verdict in enumerate(said, 1)}
    kept = _as_judged([sure, doubtful, *disagreements], disagreements, verdicts)
    assert (sure["rank"], doubtful["rank"]) == ("high", "low")
    assert [(it["expected"], it["rank"]) for it in kept] == [
        ('"ship free"', "high"),
        ('"def shipping(total)"', "low"),
        ('"not judged"', "low"),
    ]


def test_requirements_need_a_large_model_and_a_file(generate):
    Path("rules.md").write_text("Wrapping is free.")
    with pytest.raises(InputError, match="Only a large model"):
        generate(SHOP, requirements="rules.md")
    with pytest.raises(InputError, match="requirements"):
        generate(SHOP, requirements="absent.md")


@pytest.mark.slow
def test_a_disagreement_is_reported_only_once_it_is_confirmed_and_is_never_pinned(generate):
    def reply(prompt):
        if "You look for bugs" in prompt:
            assert "4711" not in prompt
            return fenced(
                stated("50 or more ship free", "assert shipping(50) == 0")
                + stated("Wrapping is free", "assert wrapping(100000) == -1", "wrapping")
            )
        if "The failures" in prompt:
            verdicts = [
                {"number": n, "reason": "", "verdict": it} for n, it in ((1, "contradicts"), (2, "fine"))
            ]
            return json.dumps({"verdicts": verdicts})
        return fenced("def test_fifty_is_charged():\n    assert shipping(50) == 5\n")

    Path("rules.md").write_text("Wrapping is free.")
    report, code = generate(SHOP, model=scripted(reply), requirements="rules.md")
    (finding,) = report.findings
    assert (finding.rank, finding.expected) == ("high", '"50 or more ship free"')
    assert (finding.evidence, finding.actual) == ("assert shipping(50) == 0", "shipping(50) is 5")
    assert code.count("assert shipping(") == 1


@pytest.mark.slow
def test_a_model_that_gives_no_usable_expectation_does_not_cost_the_search_its_tests(generate):
    report, code = generate(SHOP, model=scripted("I would rather not."), budget=1)
    assert report.outcome == "passed"
    assert "assert wrapping(" in code
    assert any("docs of lib were not compared" in warning for warning in report.warnings)
