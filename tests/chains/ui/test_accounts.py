import csv
import json
from pathlib import Path

import pytest

import casewright as cw
from casewright.chains.api import suite
from casewright.chains.formatting import functions_of
from casewright.targets.web.driver import WebDriver
from tests.cases.api.planning import send
from tests.cases.api.test_model_reading import clause, model
from tests.cases.office import ACCOUNTS, PASSWORDS, running_office, spec


def test_one_file_can_hold_the_helpers_of_both_kinds():
    of_pages = {it.__name__ for module in WebDriver.helpers for it in functions_of(module)}
    assert not of_pages & {it.__name__ for it in suite.HELPERS}


@pytest.mark.real_server
def test_web_cases_share_a_login_and_are_set_up_through_the_api():
    rows = [
        ("Id", "Title", "Preconditions", "Steps", "Expected"),
        ("W1", "Set up", "Logged in as ada. ada has written the note plan", "Open /", 'Shows "plan"'),
        ("W2", "Leave", "Logged in as ada", 'Click "Log out"', 'Shows "Username"'),
        ("W3", "Again", "Logged in as ada", "1. Open /\n2. Log in as admin", '1. Shows "Hello ada"\n2. Shows "Hello root"'),
        ("W4", "Shared", "Logged in as ada", "Open /", 'Shows "Hello ada"'),
        ("W5", "Blocked", "bob has written the note theirs", "Open /", 'Shows "Username"'),
    ]  # fmt: skip
    with Path("web.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    Path("spec.json").write_text(json.dumps(spec({"type": "http", "scheme": "basic"})))
    readings = {
        f"note {name}": [clause(send("POST /api/notes", owner, body={"name": name}))]
        for owner, name in (("ada", "plan"), ("bob", "theirs"))
    }
    with running_office() as office:
        report = cw.generate(
            ["web.csv", "spec.json"], base_url=office.url, accounts=ACCOUNTS, model=model(readings, {}, {})
        )
    assert [it.outcome for it in report.tests] == ["passed"] * 4 + ["error"], report
    assert report.tests[-1].blocked
    # The logout of W2 ends every session of ada, so W3 logs in anew. W4 takes that login up.
    assert office.logins == ["ada", "ada", "ada", "root"] * 2
    assert list(office.notes) == [1]
    assert PASSWORDS["ada"] not in Path(report.files[0]).read_text("utf-8") + report.to_json()
