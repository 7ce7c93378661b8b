from pathlib import Path

import pytest

from casewright.cases.programs.evidence import Evidence
from casewright.cases.programs.observables import deep_stamp, take
from casewright.options import RunOptions
from casewright.reading.steps import Observation, Reference
from casewright.tools.workspace import Workspace

HERE = Workspace(".", RunOptions())


@pytest.mark.parametrize(
    ("kind", "name", "text", "value"),
    [
        (
            "records",
            "a.csv",
            '\ufeffid,name\r\n1,"A, B"\r\n2\r\n',
            [{"id": "1", "name": "A, B"}, {"id": "2", "name": ""}],
        ),
        ("records", "a.tsv", "id\tn\n1\t2\n", [{"id": "1", "n": "2"}]),
        ("records", "a.jsonl", '{"ids": [1]}\n', [{"ids": [1]}]),
        ("records", "a.log", '{"id": 1}\n{"id": 2}\n', [{"id": 1}, {"id": 2}]),
        ("records", "a.json", '{"count": 1, "items": [{"id": 1}]}', [{"id": 1}]),
        ("rows", "a.csv", "id\n\n1\n", [["id"], ["1"]]),
        ("is_json", "a.json", "null", True),
        ("is_json", "a.json", "{} trailing", False),
        ("size", "a.txt", "好", 3),
    ],
)
def test_a_file_becomes_a_plain_value(kind, name, text, value):
    Path(name).write_bytes(text.encode())
    assert take(Observation(kind, Reference(name)), Evidence(HERE)) == value


def test_a_folder_shows_hidden_files_and_changes_with_any_below_it():
    Path("dist/js").mkdir(parents=True)
    Path("dist/.map").touch()
    Path("dist/js/a.js").touch()
    assert take(Observation("texts", Reference("dist/js")), Evidence(HERE)) == {"a.js": ""}
    before = deep_stamp("dist", HERE)
    Path("dist/js/a.js").write_text("x")
    assert deep_stamp("dist", HERE) != before
    assert take(Observation("files", Reference("dist")), Evidence(HERE)) == [".map", "js/a.js"]
