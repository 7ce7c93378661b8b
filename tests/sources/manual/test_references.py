import pytest

from casewright.sources.kinds import Case, Step
from casewright.sources.manual.references import with_references
from casewright.sources.manual.steps import pair

STEPS = [Step("Open"), Step("Add", "Added"), Step("Send"), Step("Clean-up: remove", "Gone")]


def citing(step, given=(), steps=STEPS):
    cited = Case("First", "row 2", steps, "TC-01", preconditions=["Logged in"])
    return with_references(
        [cited, Case("Second", "row 3", [Step(step, "Done")], "TC-02", preconditions=[*given])]
    )[1]


@pytest.mark.parametrize(
    "words", ["Repeat steps 1-2 of TC-01", "执行用例 TC-01 的第 1 到 2 步", "同 tc-01 步骤 1~2。"]
)
def test_a_range_of_steps_is_written_out(words):
    assert [(it.action, it.expected) for it in citing(words).steps] == [("Open", ""), ("Add", "Done")]


def test_a_cited_precondition_is_a_set_up_with_its_clean_up_last():
    case = citing("Look", ["TC-01 已通过"])
    assert case.preconditions == ["Logged in"]
    assert [it.role for it in case.steps] == ["set-up"] * 3 + ["step"] * 2
    assert (case.steps[3].label, case.steps[4].action) == ("Step 1", "Clean-up: remove")


def test_words_that_change_the_steps_keep_them_for_a_model():
    [step] = citing("Do not repeat TC-01").steps
    assert step.action.startswith("Do not repeat TC-01\nStep 1 of TC-01: Open")


@pytest.mark.parametrize("words", ['Type "TC-01"', "GET /cases/TC-01", "Repeat TC-011"])
def test_an_id_that_is_data_cites_nothing(words):
    assert citing(words).steps == [Step(words, "Done")]


def test_a_reference_that_cannot_be_followed_stops_the_case():
    assert "does not have" in citing("Repeat step 9 of TC-01").unread[0]
    assert "circle" in citing("Repeat TC-01", steps=[Step("Repeat TC-02")]).unread[0]


@pytest.mark.parametrize(
    ("expected", "results"),
    [
        ("1. a\n2. b", ["a", "b", ""]),
        ("It works", ["", "It works", ""]),
        ("200. It works", ["", "200. It works", ""]),
    ],
)
def test_results_belong_to_the_steps_before_a_clean_up(expected, results):
    assert [it.expected for it in pair("1. Add\n2. Read\n3. 清理：删除", expected)[0]] == results
