import json
from pathlib import Path

import pytest

import casewright as cw
from casewright.chains.manual.record import take_record
from casewright.errors import InputError
from casewright.reports.verdicts import case_verdicts

OWN_CHECK = '    assert "mine" in response.text or response.ok\n'


def add_own_check(team, request):
    team.edit(f'"{request}")\n', f'"{request}")\n{OWN_CHECK}')


def test_on_another_machine_an_unchanged_sheet_is_not_read_and_changes_nothing(team, monkeypatch, tmp_path):
    first = team.generate()
    assert "first-secret" not in first
    monkeypatch.setenv("CASEWRIGHT_HOME", str(tmp_path / "elsewhere"))
    again = team.generate(update=True)
    assert (team.read, again, again.env, again.report.updates) == ([], first, first.env, [])
    assert "first-secret" in again.env.values()


def test_only_changed_and_new_cases_are_read_and_other_edits_stay(team):
    team.generate()
    add_own_check(team, "/items")
    team.path.write_text(team.path.read_text("utf-8") + "\n\ndef test_mine():\n    assert  1\n", "utf-8")
    team.rows[2][-1] = "410"
    team.rows[1] = ["T-4", "", "", "", "New", "GET /new", '200, path is "/new"']
    code = team.generate(update=True)
    assert team.read == ["T-4", "T-3"]
    tests = [line[4:].partition("(")[0] for line in code.splitlines() if line.startswith("def test")]
    assert tests == ["test_t_1_list", "test_t_4_new", "test_t_3_missing", "test_mine"]
    assert OWN_CHECK in code
    assert "    assert  1\n" in code
    assert "def field(" in code  # which only the new test needs
    assert "PASSWORD" not in code
    assert code.report.notes == ["Cases of tests/test_cases.py: 1 changed, 1 new, 1 deleted, 1 unchanged."]
    assert "+    assert response.status_code == 410" in code.report.updates[0]
    assert not code.report.warnings
    with pytest.raises(InputError, match="--update"):  # the edits are still the user's
        team.generate()


@pytest.mark.parametrize("rows", [slice(0, 2), slice(0, 3)], ids=["deleted", "changed"])
def test_an_edited_test_is_set_aside_when_its_case_changes_or_goes(team, rows):
    team.generate()
    add_own_check(team, "/missing")
    team.rows[2][-1] = "410"
    team.rows = team.rows[rows]
    code = team.generate(update=True)
    aside = code[code.index("@pytest.mark.skip(") :]
    assert aside.split("\n")[1].startswith("def test_t_3_missing_edited(")
    assert OWN_CHECK in aside
    assert code.count('id="T-3"') == len(team.rows) - 2
    assert "test_t_3_missing_edited" in code.report.warnings[0]
    assert team.generate(update=True) == code


def test_moving_renumbering_and_relabelling_need_no_reading_even_of_a_renamed_test(team):
    team.generate()
    team.edit("def test_t_1_list", "def test_listing")
    team.rows.reverse()
    team.rows[0][:3] = ["T-9", 'Odd "one"', "P3"]
    code = team.generate(update=True)
    assert team.read == []
    assert '@case(id="T-9", module="Odd \\"one\\"", priority="P3", requirement="R3")' in code
    assert '"""T-9 Missing (cases.csv, row 2)' in code
    assert code.report.cases[2].test.endswith("::test_listing")


def test_a_changed_password_of_the_same_length_is_a_change(team):
    team.generate()
    team.rows[1][5] = team.rows[1][5].replace("first", "wrong")
    code = team.generate(update=True)
    assert (team.read, "wrong-secret" in code.env.values()) == (["T-2"], True)


def test_a_case_that_was_not_understood_is_read_again_only_with_more_to_go_on(team):
    team.rows[0][5] = "Have a look round"
    team.generate()
    assert not team.generate(update=True).report.cases[0].understood
    assert team.read == []
    team.generate(update=True, variables={"shop": "corner"})
    assert team.read == ["T-1"]


def test_a_selection_leaves_the_other_tests_as_they_are_until_they_are_updated(team):
    team.generate()
    team.rows[0][-1] = team.rows[2][-1] = "410"
    assert team.generate(select="P0").count("== 410") == 1
    assert team.generate(update=True).count("== 410") == 2
    assert team.read == ["T-3"]


def test_windows_line_ends_and_a_formatter_are_no_edits(team):
    team.generate()
    team.edit('get("/missing")', "get(\n        '/missing',\n    )")
    team.path.write_bytes(team.path.read_bytes().replace(b"\n", b"\r\n"))
    team.rows[2][-1] = "410"
    code = team.generate(update=True)
    assert (code.report.warnings, code.count("\n")) == ([], code.count("\r\n"))


@pytest.mark.parametrize(
    ("damage", "said"),
    [(lambda it: take_record(it)[0], "none of the lines"), (lambda it: f"({it}", "not valid")],
)
def test_a_file_that_cannot_be_merged_is_left_alone(team, damage, said):
    team.path.write_text(damaged := damage(team.generate()), "utf-8")
    with pytest.raises(InputError, match=said):
        team.generate(update=True)
    assert team.path.read_text("utf-8") == damaged


def test_an_updated_file_runs_with_each_password_in_its_place_and_gives_evidence(team):
    team.generate()
    team.rows.insert(
        0, ["T-0", "", "P1", "", "Other", "POST /other with user=bob, password=second-secret", "201"]
    )
    team.rows.append(["T-5", "", "P1", "", "Vague", "Have a look round", "200"])
    team.save()
    report = cw.generate("cases.csv", base_url=team.url, update=True, select="priority=P1")
    sent = {path: body.get("password") for path, body in team.seen if path != "/"}
    assert sent == {"/other": "second-secret", "/login": "first-secret", "/missing": None}
    states = [it.state for it in case_verdicts(report)]
    assert states == ["failed", "not run", "passed", "passed", "not understood"]
    failed = report.tests[0]
    assert (failed.sentence, str(failed.requests[0])) == ("201", "POST /other -> 200")
    assert json.loads(failed.requests[0].received)["path"] == "/other"
    [results] = report.save_results("results.csv")
    assert results.read_text("utf-8").count("first-secret") == Path("cases.csv").read_text("utf-8").count(
        "first-"
    )
    assert "given-by-the-server" not in results.read_text("utf-8")
    for secret in ("first-secret", "second-secret", "given-by-the-server"):
        assert secret not in report.to_json() + report.to_html() + report.to_junit()
