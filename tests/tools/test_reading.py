from pathlib import Path

import pytest

from casewright import tools
from casewright.tools import reading


def create(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize(
    ("window", "answer"),
    [
        ({}, "a.txt, lines 1 to 3 of 3:\none\ntwo\nthree"),
        ({"start": 2}, "a.txt, lines 2 to 3 of 3:\ntwo\nthree"),
        ({"lines": 2}, "a.txt, lines 1 to 2 of 3:\none\ntwo"),
        ({"start": 4}, "a.txt, nothing at line 4 of 3:\n"),
    ],
)
def test_a_window_says_which_lines_it_shows(window, answer):
    Path("a.txt").write_text("one\ntwo\nthree\n")
    assert tools.read_file.invoke({"path": "a.txt", **window}) == answer


@pytest.mark.parametrize(("room", "span"), [(8, "1 to 2"), (7, "1 to 1"), (2, "1 to 1")])
def test_a_window_ends_at_the_last_whole_line_that_fits(room, span):
    Path("a.txt").write_text("one\ntwo\nthree\n")
    tool = reading.ReadFile(workspace=tools.read_file.workspace, most_characters=room)
    assert tool.invoke({"path": "a.txt"}).startswith(f"a.txt, lines {span} of 3:")


def test_a_listing_has_the_projects_own_files_in_order():
    create("b.py", "a.csv", "src/c.py", ".env", ".git/config", "node_modules/d.py")
    assert tools.list_files.invoke({}) == "a.csv\nb.py\nsrc/c.py"
    assert tools.list_files.invoke({"folder": "src"}) == "src/c.py"
    assert tools.list_files.invoke({"folder": "", "pattern": "*.txt"}) == "No file matches."
    assert "There is no folder" in tools.list_files.invoke({"folder": "b.py"})


def test_a_long_listing_says_that_it_is_cut(monkeypatch):
    monkeypatch.setattr(reading, "MOST_LISTED", 2)
    create("a", "b")
    assert tools.list_files.invoke({}) == "a\nb"
    create("c", "d")
    assert tools.list_files.invoke({}) == "a\nb\n... and more; narrow the pattern"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("\none", "Yes: line 1 of a.txt."),
        ("two", "Yes: line 3 of a.txt."),
        ("Two", "No: it is not in the 3 lines of a.txt."),
    ],
)
def test_a_text_is_found_with_its_line(text, answer):
    Path("a.txt").write_text("\none\ntwo\n")
    assert tools.check_file_contains.invoke({"path": "a.txt", "text": text}) == answer
