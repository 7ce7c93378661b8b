import json
import subprocess
from pathlib import Path

import pytest

import casewright as cw
from casewright.chains.review.intent import mark_intent
from casewright.cli import main
from casewright.errors import InputError
from casewright.models.model import Model
from casewright.reports.markdown import to_markdown
from casewright.results import Change, Report
from tests.doubles import scripted

FEES = "def fee(total: int) -> int:\n    if total >= 50:\n        return 0\n    return 5\n"
ORDERS = "from fees import fee\n\n\ndef due(total: int) -> int:\n    return total + fee(total) if total > 49 else 9\n"


def git(*arguments):
    author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.run(["git", *author, *arguments], check=True, capture_output=True).stdout


def commit(**modules):
    for name, text in modules.items():
        Path(f"{name}.py").write_text(text)
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "base")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_moved_boundary_shows_in_the_function_and_its_caller(capsys):
    commit(
        fees=FEES, orders=ORDERS, test_fees="from fees import fee\ndef test_fee():\n    assert fee(1) == 5\n"
    )
    Path("fees.py").write_text(FEES.replace(">=", ">").replace("return 0", "return 0 * total"))
    before = files()
    assert main(["review", "--base", "HEAD", "--budget", "2", "--json", "--markdown", "../comment.md"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [(it["where"], it["before"], it["after"]) for it in report["changes"]] == [
        ("fees.fee", "returns 0", "returns 5"),
        ("orders.due", "returns 50", "returns 55"),
    ]
    assert report["unnoticed"] == ["fees.py:3"]
    assert "+ returns 55" in Path("../comment.md").read_text()
    assert files() == before


@pytest.mark.slow
def test_a_change_shows_though_the_result_names_a_temporary_folder():
    source = (
        "from pathlib import Path\n\n\n"
        "def shown(path: Path) -> str:\n    return f'{path}/' if path.is_dir() else str(path)\n\n\n"
        "def same(path: Path) -> str:\n    return f'in {path}'\n"
    )
    commit(paths=source)
    Path("paths.py").write_text(
        source.replace("is_dir", "is_file").replace("f'in {path}'", "'in ' + str(path)")
    )
    report = cw.review(base="HEAD", model="none", budget=2)
    assert [(it.where, it.before, it.after) for it in report.changes] == [
        ("paths.shown", "returns '<tmp_path>/'", "returns '<tmp_path>'")
    ]


@pytest.mark.slow
def test_a_changed_constructor_is_listed_once_and_hides_no_changed_method():
    source = (
        "class Box:\n    def __init__(self, size: int):\n        self.size = size\n        self.unit = 'cm'\n\n"
        "    def is_small(self) -> bool:\n        return self.size < 5\n\n"
        "    def is_large(self) -> bool:\n        return self.size > 500\n\n"
        "    def area(self) -> int:\n        return self.size * self.size\n"
    )
    commit(boxes=source)
    Path("boxes.py").write_text(source.replace("'cm'", "'mm'").replace("> 500", ">= 500"))
    report = cw.review(base="HEAD", model="none", budget=3)
    assert sorted((it.where, it.after) for it in report.changes) == [
        ("boxes.Box.__init__", "box.unit is 'mm'"),
        ("boxes.Box.is_large", "returns True"),
    ]


@pytest.mark.slow
def test_a_refactoring_gives_no_change_though_the_code_is_random():
    token = "\nimport secrets\n\ndef token() -> str:\n    return secrets.token_hex(4)\n"
    commit(fees=FEES + token)
    Path("fees.py").write_text(
        "def fee(total: int) -> int:\n    return 5 if total < 50 else 0\n" + token.replace("4", "2 + 2")
    )
    report = cw.review("HEAD", budget=2)
    assert (report.changes, report.exit_code) == ([], 0)
    assert report.compared > 10


@pytest.mark.slow
def test_what_differs_between_interpreters_is_no_change():
    label = "\n\ndef label() -> str:\n    return f'fee at {id(int)} {id(None)}'\n"
    commit(fees=FEES + label)
    Path("fees.py").write_text(FEES.replace(">=", ">") + label.replace("id(int)", "id(type(1))"))
    assert [it.where for it in cw.review("HEAD", budget=2).changes] == ["fees.fee"]


def test_a_module_that_no_longer_imports_is_a_change():
    commit(fees=FEES)
    Path("fees.py").write_text("def fee(:\n")
    assert [it.call for it in cw.review("HEAD").changes] == ["import fees"]


def test_bad_input_names_the_remedy():
    with pytest.raises(InputError, match="inside the project's clone"):
        cw.review("main")
    commit(fees=FEES)
    with pytest.raises(InputError, match="must be a branch, tag or commit"):
        cw.review("--output=x")


def test_a_change_is_intended_only_by_words_that_a_commit_has():
    changes = [Change(where="fee", call="fee(50)", before="0", after="5") for _ in range(2)]
    opinions = [
        {"change": at, "quote": quote, "reason": "why"}
        for at, quote in ((1, "Charge at 50"), (2, "All is meant"))
    ]
    mark_intent(Model(scripted(json.dumps({"changes": opinions}))), changes, "Charge at\n50 too")
    assert [it.intent for it in changes] == ["intended", "surprising"]


def test_the_comment_keeps_results_as_text():
    change = Change(where="a.<img>@team", call="f('```')", before="x", after="```\n# heading")
    comment = to_markdown(Report(outcome="failed", compared=1, changes=[change]))
    assert r"**a.\<img\>@&#8203;team**" in comment
    assert "````diff\n  f('```')\n- x\n+ ```\n+ # heading\n````" in comment


@pytest.mark.slow
def test_a_second_call_and_a_broken_test_show_changes():
    note = (
        "def note(text: str) -> None:\n    with open('notes.txt', 'a') as file:\n        file.write(text)\n"
    )
    test = "from fees import fee\ndef test_fee():\n    assert fee(1) == 5\n"
    commit(fees=FEES + note, test_fees=test)
    Path("fees.py").write_text(FEES.replace("return 5", "return 6") + note.replace("'a'", "'w'"))
    report = cw.review("HEAD", budget=3)
    assert {it.where for it in report.changes} == {"fees.fee", "fees.note", "fees"}
    assert report.changes[-1].call == "pytest test_fees.py::test_fee"
    assert report.unnoticed == []
