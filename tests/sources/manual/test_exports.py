import io
import json
import zipfile
from pathlib import Path

import pytest

from casewright.errors import InputError
from casewright.sources.kinds import Step
from casewright.sources.manual import read_cases

SAMPLES = Path(__file__).parents[4] / "shared" / "inputs"
FEATURE = '''Feature: Shop
  Background:
    Given a shop
  @skip
  Scenario Outline: Buy
    Given a cart
    When I send
      """
      {"n": <n>}
      """
    Then I get <status>
    And I see
      | a | <n> |
    Examples:
      | n | status |
      | 1 | 201    |
      | 0 | 400    |
'''


def zipped(name, text):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return data.getvalue()


def zen(title, *children):
    return {"title": title, "children": {"attached": list(children)}}


def eight(title, *children):
    return f'<topic><title>{title}</title><children><topics type="attached">{"".join(children)}</topics></children></topic>'


def test_an_outline_is_expanded(read):
    first, second = read("a.feature", FEATURE).cases
    assert (first.title, first.preconditions, first.disabled) == ("Buy (1, 201)", ["a shop", "a cart"], True)
    assert second.steps == [Step('I send\n{"n": 0}', "I get 400\nI see\n| a | 0 |")]


def test_chinese_gherkin_needs_no_language_line(read):
    (case,) = read("a.feature", "功能：加法\n场景：相加\n当我相加\n那么得到3\n").cases
    assert case.steps == [Step("我相加", "得到3")]


@pytest.mark.parametrize("prefix", ["", "tc: "])
@pytest.mark.parametrize("topic", [zen, eight])
def test_xmind(read, topic, prefix):
    root = topic("R", topic("M", topic(f"{prefix}A", topic("a", topic("x"))), topic("!B")))
    if topic is zen:
        data = zipped("content.json", json.dumps([{"rootTopic": root}]))
    else:
        data = zipped("content.xml", f'<xmap-content xmlns="urn:x"><sheet>{root}</sheet></xmap-content>')
    (case,) = read("a.xmind", data).cases
    assert (case.module, case.title, case.steps) == ("M", "A", [Step("a", "x")])


def test_testrail(read):
    step = "<step><content>a</content><expected>x</expected></step>"
    case = (
        f"<case><id>C1</id><title>A</title><custom><steps_separated>{step}</steps_separated></custom></case>"
    )
    section = f"<section><name>M</name><cases><case/>{case}</cases></section>"
    found = read("a.xml", f"<suite><sections>{section}</sections></suite>")
    assert [(case.id, case.module, case.steps) for case in found.cases] == [("C1", "M", [Step("a", "x")])]
    assert "case 1" in found.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", '<!DOCTYPE s [<!ENTITY a "b">]><suite>&a;</suite>', "entities"),
        ("a.xml", '<!-- <![CDATA[ --><!DOCTYPE s [<!ENTITY a "b">]><suite>&a;</suite>', "entities"),
        ("a.xml", "<suite>", "well-formed"),
        ("a.xml", "<hierarchy/>", "not a TestRail"),
        (
            "a.xml",
            "<suite>" + "<sections><section>" * 200 + "</section></sections>" * 200 + "</suite>",
            "nested",
        ),
        ("a.xmind", "text", "damaged"),
        ("a.xmind", zipped("other", ""), "neither"),
        ("a.xmind", zipped("content.json", "[1]"), "list of sheets"),
        ("a.feature", "Scenario: a", "not valid Gherkin"),
        ("a.feature", "# nothing", "no test cases"),
    ],
    ids=range(10),
)
def test_bad_files(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public samples are not beside the checkout")
@pytest.mark.parametrize(
    ("name", "count", "steps"),
    [
        ("gherkin/login.feature", 6, None),
        ("gherkin/addition-zh-CN.feature", 2, 2),
        ("manual/zentao-gbk.csv", 14, None),
        ("manual/cases-zen.xmind", 6, None),
        ("manual/testrail-export.xml", 5, None),
        ("manual/xray-import.csv", 5, None),
        ("manual/qase-export.csv", 7, None),
        ("manual/mattermost-login.md", 1, 8),
        ("manual/api-cases-zh.xlsx", 5, 5),
        ("manual/longhorn-node-tables.md", 36, None),
    ],
)
def test_public_samples(name, count, steps):
    cases = read_cases(SAMPLES / name).cases
    assert len(cases) == count
    assert steps in (None, sum(bool(step.expected) for case in cases for step in case.steps))
