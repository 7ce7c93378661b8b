import json
from pathlib import Path

import pytest

from casewright import jobs
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.sources.kinds import Step
from casewright.sources.manual import read_cases
from casewright.tools.workspace import Workspace
from tests.doubles import scripted

SHEET = "Ticket,Do this,Outcome wanted,Extra\nT-1,GET /items,200,{}\n"


def naming(*roles):
    return scripted(json.dumps({"columns": [{"number": n, "role": it} for n, it in enumerate(roles, 1)]}))


def read(extra, model):
    Path("a.csv").write_text(SHEET.format(extra))
    return jobs.read(["a.csv"], GenerateOptions(), model=Model(model))[0]


def test_a_model_names_the_columns_and_the_warning_has_the_flags():
    found = read("Ann", naming("id", "steps", "expected", "ignore"))
    [case] = found.cases
    assert (case.id, case.steps, case.unread) == ("T-1", [Step("GET /items", "200")], [])
    assert "--column id=Ticket --column 'steps=Do this'" in found.warnings[0]


@pytest.mark.parametrize("role", ["ignore", "module", "steps", "unknown"])
def test_a_column_that_may_hold_a_check_cannot_be_named_away(role):
    [case] = read("The total must be 3", naming("id", "steps", "expected", role)).cases
    assert "the column 'Extra' was not read" in case.unread[0]


def test_a_module_may_be_called_login():
    [case] = read("Login", naming("id", "steps", "expected", "module")).cases
    assert (case.module, case.unread) == ("Login", [])


def test_the_model_sees_no_password():
    read("ada / open-barley-7", model := naming("id", "steps", "expected", "data"))
    assert "GET /items" in model.prompts[0]
    assert "open-barley" not in model.prompts[0]


def test_the_test_file_remembers_the_columns(team):
    Path("a.csv").write_text(SHEET.format("Ann"))
    for model in (naming("id", "steps", "expected", "ignore"), "none"):
        [file] = jobs.plan("a.csv", "tests", ".", model, {"base_url": team.url, "update": True}).files
        code = file.chain.invoke({})
        Workspace(".", GenerateOptions()).write(code.filename, code)
    assert code.report.notes == ["Cases of tests/test_a.py: 1 unchanged."]


@pytest.mark.parametrize(
    ("actor", "steps", "preconditions"),
    [
        ("ada", "GET /users/ada", ["Logged in as ada"]),
        ("游客", "GET /a", ["Not logged in"]),
        ("ada", "Log in as ada", []),
        ("ada and bob", "ada lends it to bob", []),
        ("ada and bob", "GET /a", ["Logged in as each of these in turn: ada and bob"]),
    ],
)
def test_an_actor_logs_in_unless_the_steps_say_so(actor, steps, preconditions):
    Path("a.csv").write_text(f"Who,Steps,Expected\n{actor},{steps},200\n", "utf-8")
    assert read_cases(Path("a.csv"), {"actor": "Who"}).cases[0].preconditions == preconditions


def test_a_column_of_clean_up_follows_the_last_row_of_its_case():
    Path("a.csv").write_text("ID,Steps,Expected,Teardown\n1,POST /a,201,DELETE /a\n1,GET /a,200,\n")
    actions = [it.action for it in read_cases(Path("a.csv")).cases[0].steps]
    assert actions == ["POST /a", "GET /a", "Clean-up: DELETE /a"]
