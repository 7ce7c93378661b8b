import json
from pathlib import Path

import pytest

import casewright as cw
from casewright.cli import main
from casewright.errors import InputError
from casewright.reports import html
from casewright.reports.destination import check_destination

RELEASED = Path(__file__).parents[1] / "release/v1/run_report.json"
REPORT = cw.Report.model_validate_json(RELEASED.read_bytes())


def saved(name, text):
    Path(name).write_text(text, "utf-8")
    return Path(name)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("html", REPORT.to_html()),
        ("html", REPORT.to_html().replace("\n", "\r\n")),
        ("junit", REPORT.to_junit()),
        ("junit", '<testsuites name="pytest tests"><testsuite name="pytest" tests="2"><testc'),
        ("json", RELEASED.read_text("utf-8")),
        ("json", ""),
    ],
    ids=["page", "page with CRLF", "junit", "half of pytest's junit", "released json", "empty"],
)
def test_an_earlier_report_may_be_replaced(kind, text):
    assert check_destination(saved("earlier", text), kind, overwrite=False) is None


@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("junit", "export.js", "const head = '<testsuite tests=\"1\">'"),
        ("junit", "cases.xml", '<testsuite name="Login"><testcase name="Wrong password"/></testsuite>'),
        ("junit", "phpunit.xml", '<phpunit><testsuites><testsuite tests="1"/></testsuites></phpunit>'),
        ("junit", "template.xml", '<testsuite tests="{{ count }}"/>'),
        ("junit", "odd.xml", '<?xml version="1.0" encoding="GBK"?><a/>'),
        ("junit", "__init__.py", ""),
        ("html", "index.html", "<!doctype html><html><head><title>Why we use casewright</title>"),
        (
            "html",
            "page.html",
            Path(html.__file__).with_name("templates").joinpath("page.html").read_text("utf-8"),
        ),
        ("html", "report.xml", REPORT.to_junit()),
        ("json", "orders.json", '{"schema_version": 1, "orders": []}'),
    ],
    ids=lambda value: value[:14],
)
def test_any_other_file_is_kept(kind, name, text):
    with pytest.raises(InputError, match="another name"):
        check_destination(saved(name, text), kind, overwrite=False)


def test_overwrite_reaches_only_files_of_the_reports_type():
    check_destination(saved("old.xml", "<a/>"), "junit", overwrite=True)
    with pytest.raises(InputError, match="not a JUnit report"):
        check_destination(saved("orders.csv", "1,pen"), "junit", overwrite=True)


@pytest.mark.parametrize("flags", [["--junit", "test_new.py"], ["--junit", "r", "--html", "./r"]])
def test_a_bad_name_is_refused_before_the_job(flags):
    saved("code.txt", "def test_it(): assert True")
    assert main(["run", "code.txt", "--filename", "test_new.py", *flags]) == 2
    assert not Path("test_new.py").exists()


def test_a_file_that_the_job_made_is_kept(capsys):
    saved(
        "test_a.py", "from pathlib import Path\ndef test_a(): assert Path('out.xml').write_text('<orders/>')"
    )
    assert main(["run", "test_a.py", "--junit", "out.xml"]) == 2
    assert Path("out.xml").read_text() == "<orders/>"
    assert "Write it elsewhere" in capsys.readouterr().err


def test_a_flow_replaces_a_report_from_elsewhere_and_no_data():
    saved("flow.toml", '[[steps]]\nreport = "last.json"\n')
    saved("last.json", RELEASED.read_text("utf-8"))
    report = cw.flow("flow.toml")
    assert json.loads(Path("last.json").read_text())["run_id"] == report.run_id

    saved("flow.toml", '[[steps]]\ncommand = "touch made"\n[[steps]]\nreport = "orders.csv"\n')
    saved("orders.csv", "1,pen")
    with pytest.raises(InputError, match="not a JSON report"):
        cw.flow("flow.toml", overwrite=True)
    assert (Path("orders.csv").read_text(), Path("made").exists()) == ("1,pen", False)
