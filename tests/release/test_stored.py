"""The files in `v1` were written by the release c4c0b82, in a folder shown here as /project. Never edit them."""

import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import casewright as cw
from casewright.cli import main
from casewright.models.model import Model
from casewright.settings import home

V1 = Path(__file__).with_name("v1")
COMMANDS = ("run", "generate", "ask")


def restore(name):
    script = (V1 / f"{name}.sql").read_text("utf-8").replace("'/project'", f"'{Path.cwd()}'")
    with closing(sqlite3.connect(home() / f"{name}.sqlite")) as database:
        database.executescript(script)


def report_of(command):
    return json.loads((V1 / f"{command}_report.json").read_text("utf-8"))


def narrowed(current, released):
    """`current` without the fields that were added since."""
    if isinstance(released, dict):
        return {name: narrowed(current[name], value) for name, value in released.items()}
    if isinstance(released, list):
        return [narrowed(*pair) for pair in zip(current, released, strict=True)]
    return current


def printed(capsys, *arguments):
    main([*map(str, arguments), "--json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_saved_report_opens_whole(command):
    released = report_of(command)
    report = cw.Report.model_validate(released)
    assert narrowed(json.loads(report.to_json()), released) == released
    assert report.verdict in report.to_html()


def test_saved_reports_can_be_compared():
    assert main(["compare", str(V1 / "ask_report.json"), str(V1 / "run_report.json")]) == 1


def test_the_journal_lists_its_runs(capsys):
    restore("journal")
    runs = [(run["command"], run["state"]) for run in printed(capsys, "runs")["runs"]]
    assert runs == [("flow", "failed"), ("ask", "passed"), ("generate", "failed"), ("run", "failed")]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_journal_gives_back_each_report(command):
    restore("journal")
    released = report_of(command)
    del released["notes"]  # resume adds one
    assert narrowed(json.loads(cw.resume(released["run_id"]).to_json()), released) == released


def test_a_failed_flow_goes_on_from_its_failed_step():
    restore("journal")
    shutil.copy(V1 / "flow.toml", "flow.toml")
    Path("second.py").write_text("open('second.txt', 'x')")
    assert cw.resume("21f5c3c9").outcome == "passed"
    assert [path.name for path in Path().glob("*.txt")] == ["second.txt"]


def test_a_file_in_the_ledger_is_still_ours_to_replace():
    path = Path(shutil.copy(V1 / "written.txt", "test_sums.py")).resolve()
    code = "def test_new():\n    assert 2 > 1\n"
    with pytest.raises(cw.CasewrightError):
        cw.run(code, "only write it", "test_sums.py")
    (home() / "written").mkdir(exist_ok=True)
    entry = home() / "written" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()}.json"
    shutil.copy(V1 / "ledger_entry.json", entry)
    cw.run(code, "only write it", "test_sums.py")
    assert path.read_text() == code


def test_a_cached_reply_is_served_with_no_server():
    restore("replies")
    settings = cw.Settings(
        model="openai:small", base_url="http://127.0.0.1:18431/v1", cache_days=36_500, retries=0
    )
    assert Model(settings).invoke("The capital of France?").text == "Paris"
