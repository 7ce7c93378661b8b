import json
from functools import partial
from pathlib import Path

import openpyxl
import pytest

import casewright as cw
from casewright.errors import InputError
from casewright.sources.manual import read_cases
from tests.cases.api.planning import send
from tests.cases.api.test_model_reading import clause, model
from tests.doubles import scripted

DOCUMENT = """# Rooms
The API is at /rooms.

- REQ-1 A room with no name is rejected with 422.
- REQ-2 Searching is quick.
"""
SOUND = json.dumps({"undecided": [], "untested": []})
OPEN = {"id": "REQ-2", "questions": ["How quick is quick?"]}


def case(expected="The status is 422", quote="rejected with 422", title="No name", action="POST /rooms"):
    steps = [{"action": "GET /rooms"}, {"action": action, "expected": expected, "quote": quote}]
    return {"title": title, "type": "refusal", "through": "api", "steps": [*steps, {"action": "GET /rooms"}]}


def draft(*cases):
    return json.dumps({"requirements": [{"id": "REQ-1", "cases": list(cases)}, OPEN]})


def drafted(*replies, out="cases.csv", document=DOCUMENT):
    Path("prd.md").write_text(document, "utf-8")
    return cw.cases("prd.md", out, model=scripted(*replies))


@pytest.mark.parametrize("out", ["cases.xlsx", "cases.csv", "cases.md"])
def test_the_sheet_reads_back_as_it_was_drafted(out):
    action = 'POST /rooms with {"note": "a|b, c"}'
    report = drafted(draft(case(action=action)), SOUND, out=out)
    assert (report.exit_code, report.usage.model_calls) == (0, 2)
    first, unwritten = read_cases(Path(out)).cases
    assert (first.id, first.title, first.unread) == ("REQ-1-1", "No name", [])
    assert [(it.action, it.expected) for it in first.steps] == [
        ("GET /rooms", ""),
        (action, "The status is 422"),
        ("GET /rooms", ""),
    ]
    assert not any(step.expected for step in unwritten.steps)
    assert list(map(str, report.questions)) == ["REQ-2: How quick is quick?"]


@pytest.mark.parametrize(
    ("invented", "why"),
    [
        (case(expected="The status is 400"), "it expects 400"),
        (case(expected='The message is "name is required"'), 'it expects "name is required"'),
        (case(quote="rejected with 400"), "none of its results quotes this requirement"),
        (case(quote="Searching is quick"), "none of its results quotes this requirement"),
        (case(expected=""), "no expected result"),
    ],
)
def test_an_expectation_that_the_document_lacks_is_dropped(invented, why):
    report = drafted(draft(invented))
    assert report.exit_code == 3
    assert why in report.warnings[0]
    assert not any(step.expected for it in read_cases(Path("cases.csv")).cases for step in it.steps)


def test_a_dropped_case_goes_back_to_the_model_once():
    report = drafted(draft(case(expected="The status is 400")), draft(case()), SOUND)
    assert (report.exit_code, report.warnings) == (0, [])


def test_a_case_that_the_review_finds_undecided_becomes_a_question():
    review = json.dumps({"undecided": [{"case": 2, "question": "Is a blank name a name?"}], "untested": []})
    report = drafted(draft(case(), case(title="Blank name")), review)
    assert "Blank name" not in [it.title for it in report.cases]
    assert "REQ-1: Is a blank name a name?" in map(str, report.questions)


def test_a_promise_that_no_case_tests_keeps_its_requirement_from_passing():
    review = json.dumps({"undecided": [], "untested": [{"id": "REQ-1", "words": "no name"}]})
    report = drafted(draft(case()), review, draft(case()), review)
    assert [it.title for it in report.cases][:2] == ["No name", "Still to be written for REQ-1"]
    assert report.outcome == "error"


def test_a_chinese_document_gets_a_chinese_sheet():
    document = "接口为 /rooms。\n\nREQ-1 没有名称的房间返回 422。\nREQ-2 搜索要快。"
    chinese = case("状态码为 422", "没有名称的房间返回 422", "缺少名称")
    report = drafted(draft(case(quote="返回 422")), draft(chinese), SOUND, document=document)
    assert report.exit_code == 0
    assert Path("cases.csv").read_text("utf-8-sig").startswith("用例编号,需求编号")
    assert read_cases(Path("cases.csv")).cases[0].steps[1].expected == "状态码为 422"


def test_cells_stay_text():
    for out in ("cases.xlsx", "cases.csv"):
        drafted(draft(case(title="=1+1")), SOUND, out=out)
    assert openpyxl.load_workbook("cases.xlsx").active["D2"].data_type == "s"
    assert ",'=1+1," in Path("cases.csv").read_text("utf-8")


def test_a_password_in_the_document_reaches_neither_the_model_nor_the_sheet():
    Path("prd.md").write_text(DOCUMENT + "  Log in with the password: Zq8-vault-7731\n")
    model = scripted(draft(case()), SOUND)
    cw.cases("prd.md", "cases.csv", model=model)
    assert "Zq8-vault" not in "".join(model.prompts) + Path("cases.csv").read_text("utf-8")


def test_with_no_model_each_requirement_gets_a_row_to_fill():
    Path("prd.md").write_text(DOCUMENT)
    report = cw.cases("prd.md", "cases.csv", model="none")
    assert (report.exit_code, [it.requirement for it in report.cases]) == (3, ["REQ-1", "REQ-2"])
    assert "large model" in report.message


def test_an_edited_sheet_and_the_document_are_never_replaced():
    drafted(draft(case()), SOUND)
    Path("cases.csv").write_text("mine")
    with pytest.raises(InputError, match="edited by someone else"):
        drafted(draft(case()), SOUND)
    with pytest.raises(InputError, match="the document itself"):
        cw.cases("prd.md", "prd.md", overwrite=True)
    assert (Path("cases.csv").read_text(), Path("prd.md").read_text()) == ("mine", DOCUMENT)


def test_the_function_is_not_hidden_by_the_package_of_the_same_name():
    from casewright.cases.reader import read_by_model

    assert callable(cw.cases)
    assert callable(read_by_model)


@pytest.mark.slow
def test_the_notebook_finds_the_broken_requirement(monkeypatch):
    free = case("fee 为 0", "订单满 99 元（含）免运费", "满额", "GET /fee?total=99")
    negative = case("状态码为 400", "金额为负数时返回 400", "负数", "GET /fee?total=-1")
    drafts = [
        {"id": name, "cases": [it | {"steps": it["steps"][1:2]}]}
        for name, it in (("REQ-1", free), ("REQ-2", negative))
    ]
    readings = {
        "total=99": [clause(send("GET /fee?total=99")), clause(checks=["field(1, 'fee') == 0"])],
        "total=-1": [clause(send("GET /fee?total=-1", may_fail=True)), clause(checks=["status(1) == 400"])],
    }
    reader = model(
        readings, {"seen_fee_1": 0, "seen_status_1": 400}, {"seen_fee_1": 12, "seen_status_1": 200}
    )
    chat = scripted(json.dumps({"requirements": drafts}), SOUND, *reader.replies)
    monkeypatch.setattr(cw, "create_case_chain", partial(cw.create_case_chain, model=chat))
    notebook = json.loads((Path(__file__).parents[1] / "notebooks/requirements.ipynb").read_text("utf-8"))
    names = {}
    exec("\n".join("".join(it["source"]) for it in notebook["cells"] if it["cell_type"] == "code"), names)
    names["server"].server_close()
    verdicts = [(it.requirement, it.outcome) for it in names["report"].tests]
    assert verdicts == [("REQ-1", "failed"), ("REQ-2", "passed")]
