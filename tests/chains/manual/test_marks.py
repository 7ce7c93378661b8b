import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from casewright.chains.manual.selection import selected
from casewright.errors import InputError
from casewright.sources.kinds import Case, Step


def test_plain_pytest_selects_by_the_marks_and_reports_them_with_no_warning(team):
    pytest.importorskip("allure_pytest")
    code = team.generate()
    options = [
        "-W",
        "error",
        "--strict-markers",
        "--junitxml=j.xml",
        "-p",
        "allure_pytest.plugin",
        "--alluredir=a",
    ]
    marks = "priority_P1 and (module_登录 and requirement_R2 or case_T-3)"
    command = [sys.executable, "-m", "pytest", *options, "-m", marks]
    done = subprocess.run(command, env={**os.environ, **code.env}, capture_output=True, text=True)
    assert "2 passed, 1 deselected in" in done.stdout  # the module called "skip" skips nothing
    properties = [it.attrib for it in ElementTree.parse("j.xml").iter("property")][:4]
    assert {it["name"]: it["value"] for it in properties} == {
        "case": "T-2",
        "module": "登录",
        "priority": "P1",
        "requirement": "R1, R2",
    }
    results = [json.loads(it.read_text("utf-8")) for it in Path("a").glob("*-result.json")]
    labels = {(it["name"], it["value"]) for result in results for it in result["labels"]}
    assert {("feature", "登录"), ("story", "R2"), ("case", "T-3"), ("priority", "P1")} <= labels


CASES = [
    Case(
        "a",
        "",
        [Step("POST /a")],
        "T-1",
        "Shop/Cart",
        priority="P0",
        requirement="R1",
        api={"extract": "id=id"},
    ),
    Case("b", "", [Step("GET /a/${id}")], "T-2", "Shop", priority="P1", requirement="R1; R10"),
    Case("c", "", [Step("GET /c")], "U-1", "Help, FAQ", priority="P2"),
]


@pytest.mark.parametrize(
    ("terms", "titles"),
    [
        ([], "abc"),
        (["p0,P2"], "ac"),
        (["module=Shop", "priority!=P1"], "a"),
        (["Cart"], "a"),
        (["Help, FAQ"], "c"),
        (["id=U-*"], "c"),
        (["R10"], "ab"),  # the first extracts what the second uses
    ],
)
def test_selecting(terms, titles):
    assert "".join(it.title for it in selected(CASES, terms)) == titles


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        (["P0,P9"], "'P9' names no case.*P0, P1, P2"),
        (["owner=x"], "by 'owner'"),
        (["P0", "P1"], "commas"),
        ([""], "no case"),
    ],
)
def test_a_selection_that_misses_is_refused(terms, said):
    with pytest.raises(InputError, match=said):
        selected(CASES, terms)
