import json

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnableLambda
from rich.console import Console

from casewright import jobs
from casewright.errors import InputError
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.reports.inspection import render_inspection
from casewright.sources.describe import describe
from casewright.sources.kinds import Step

TEXT = "Round 4\n\n<< Feed >>\nwe open /pens\nthree pens\nthe gate is shut\n\n<< Walk >>\nwe open /paths\none path\n"


def read(tmp_path, model, text=TEXT):
    (path := tmp_path / "zoo.txt").write_text(text)
    return jobs.read([path], GenerateOptions.of({}), model=model and Model(model))[0]


def proposing(*cases):
    keys = ("title", "steps", "results")
    return FakeListChatModel(
        responses=[json.dumps({"cases": [dict(zip(keys, it, strict=True)) for it in cases]})]
    )


def test_the_text_is_copied_and_the_lines_left_over_are_named(tmp_path):
    found = read(tmp_path, proposing((2, [3], [4]), (6, [7], [8])))
    feed, walk = found.cases
    assert (walk.title, walk.steps, walk.unread) == ("<< Walk >>", [Step("we open /paths", "one path")], [])
    assert "line 6, 'the gate is shut'" in feed.unread[0]
    assert "a model chose" in found.warnings[0]
    assert "Round 4" in found.warnings[1]


def test_a_line_cannot_move_to_another_case(tmp_path):
    feed, walk = read(tmp_path, proposing((2, [3], [4, 5, 8]), (6, [7], []))).cases
    assert feed.steps == [Step("we open /pens", "three pens\nthe gate is shut")]
    assert "one path" in walk.unread[0]


@pytest.mark.parametrize("model", [None, proposing(), proposing((2, [99], [4]))])
def test_with_no_usable_proposal_there_are_no_cases(tmp_path, model):
    with pytest.raises(InputError, match="holds no test cases"):
        read(tmp_path, model)


def test_a_known_layout_takes_no_model_and_a_password_reaches_none(tmp_path):
    prompts = []
    model = RunnableLambda(lambda prompt: prompts.append(prompt.to_string()) or '{"cases": []}')
    assert read(tmp_path, model, "GET /pens -> 200").cases
    assert not prompts
    with pytest.raises(InputError):
        read(tmp_path, model, "we log in with password Tr0ub4dor9\n")
    assert "we log in" in prompts[0]
    assert "Tr0ub4dor9" not in prompts[0]


def test_inspect_shows_the_steps_that_a_model_chose(tmp_path, capsys):
    found = read(tmp_path, proposing((2, [3], [4, 5]), (6, [7], [8])))
    Console(width=100).print(render_inspection(describe([found])))
    shown = " ".join(capsys.readouterr().out.split())
    assert "- we open /paths one path" in shown
    assert "a model chose" in shown
