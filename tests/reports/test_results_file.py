import csv
import hashlib
import io
from pathlib import Path
from zipfile import ZipFile

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from casewright.errors import InputError
from casewright.reports.verdicts import by_requirement, case_verdicts, worst
from casewright.results import CaseReading, Report, Sheet, TestResult
from casewright.sources.manual import READERS, read_cases

FORMULA = '=HYPERLINK("http://a.example"), <b>\x07'
SHARED = Path(__file__).parents[3] / "shared" / "inputs" / "manual"


def report_of(*names):
    """The first case of each file fails with a formula for its message, and the others pass."""
    parts = []
    for path in (Path(it).absolute() for it in names):
        part = Report(sheets=[Sheet(path=str(path), sha256=hashlib.sha256(path.read_bytes()).hexdigest())])
        for at, case in enumerate(read_cases(path).cases):
            test = f"{path.stem}.py::test_{at}"
            about = {"id": case.id, "title": case.title, "sheet": str(path), "where": case.where}
            part.cases.append(CaseReading(test=test, left_out="withdrawn" if case.disabled else "", **about))
            outcome = "skipped" if case.disabled else "passed" if at else "failed"
            part.tests.append(TestResult(id=test, outcome=outcome, message="" if at else FORMULA))
        parts.append(part)
    return Report.merge(parts)


def cases_in(path):
    return [(it.id, it.title, it.steps, it.unread, it.disabled) for it in read_cases(Path(path)).cases]


@pytest.mark.parametrize(("encoding", "separator"), [("gbk", ";"), ("utf-8-sig", ","), ("utf-16", "\t")])
def test_a_csv_keeps_its_encoding_separator_and_cells(encoding, separator):
    lines = [
        "用例编号|用例标题|步骤|预期结果|实际结果",
        'T-1|"登录"|"打开""首页""\n点击"|成功登录|',
        "T-1||退出|已退出|旧的",
        "T-2|查询|GET /a|200|",
    ]
    Path("a.csv").write_bytes("\r\n".join(lines).replace("|", separator).encode(encoding))
    data = report_of("a.csv").save_results("out.csv")[0].read_bytes()
    assert data.startswith(f"{lines[0]}|测试结果|证据\r\n{lines[1]}".replace("|", separator).encode(encoding))
    rows = list(csv.reader(io.StringIO(data.decode(encoding)), delimiter=separator))
    assert [row[4:6] for row in rows[1:]] == [
        [f"'{FORMULA[:-1]} ", "不通过"],
        ["", ""],
        ["与预期一致。", "通过"],
    ]
    assert cases_in("out.csv") == cases_in("a.csv")


def test_a_status_of_the_case_and_an_expected_result_are_not_written_over():
    Path("a.csv").write_text("ID,Steps,Result,Status\n1,GET /a,200,Draft\n2,GET /a,a,b,c\n")
    rows = list(csv.reader(io.StringIO(report_of("a.csv").save_results("out.csv")[0].read_text())))
    assert rows[1][:6] == ["1", "GET /a", "200", "Draft", "", "Failed"]
    assert rows[2][5] == "Not understood"
    assert "more cells than the header" in rows[2][6]


def test_a_workbook_keeps_all_but_the_cells_of_its_results():
    book = Workbook()
    book.active.title = "Summary"
    book.active["A1"] = '=COUNTIF(Login!E:E,"Pass")'
    (chart := BarChart()).add_data(Reference(book.active, 1, 1))
    book.active.add_chart(chart)
    login = book.create_sheet("Login")
    for row in (["Plan"], ["ID", "Title", "Steps", "Expected", "Result"], ["1", "a", "GET /a", "200"], [None, None, "GET /b", "200"], ["2", "b", "GET /c", "200"], ["3", "c", "GET /d", "200", "Pass"]):  # fmt: skip
        login.append(row)
    for merged in ("A1:E1", "A3:A4", "B3:B4", "E3:E4"):
        login.merge_cells(merged)
    login["D2"].fill, login["B6"].font = PatternFill("solid", fgColor="FFEE00"), Font(strike=True)
    login.column_dimensions.group("E", "J", outline_level=0)
    login.add_data_validation(DataValidation("list", formula1='"Pass,Fail"', sqref="E3:E9"))
    form = book.create_sheet("Form")
    for row in (["ID", "F-1"], ["Title", "d"], ["Step", "Action", "Expected Result"], [1, "GET /e", "200"]):
        form.append(row)
    book.save("a.xlsx")
    report_of("a.xlsx").save_results("out.xlsx")
    login, form = load_workbook("out.xlsx").worksheets[1:]
    assert [cell.value for cell in login["E"]] == [None, "Result", "Fail", None, "Pass", "Withdrawn"]
    assert (login["F2"].value, login["F2"].fill.fgColor.rgb) == ("Actual Result", "00FFEE00")
    assert (login["F3"].value, login["F3"].data_type) == (FORMULA[:-1] + " ", "s")
    assert [(it.min, it.max) for it in login.column_dimensions.values()] == [(5, 5), (6, 6), (7, 7), (8, 10)]
    assert len(login.merged_cells.ranges) == 4
    assert form["D1"].value == "Verdict: Passed"
    with ZipFile("a.xlsx") as old, ZipFile("out.xlsx") as new:
        changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
    assert changed <= {"xl/workbook.xml", "xl/worksheets/sheet2.xml", "xl/worksheets/sheet3.xml"}
    assert cases_in("out.xlsx") == cases_in("a.xlsx")


@pytest.mark.parametrize(
    "path", [it for it in SHARED.glob("*") if it.suffix in READERS], ids=lambda it: it.name
)
def test_real_exports_get_a_verdict_for_each_case(path):
    is_copied = path.suffix in (".csv", ".xlsx")
    [out] = report_of(path).save_results(f"out{path.suffix}" if is_copied else "out.csv")
    if is_copied:
        assert cases_in(out) == cases_in(path)
    if out.suffix == ".csv":
        assert out.read_bytes().count(b".py::test_") == len(cases_in(path))


def test_several_sources_give_a_copy_each_and_one_table_for_the_rest():
    Path("a.csv").write_text("ID,Steps,Expected\n1,GET /a,200\n")
    Path("b.txt").write_text("=cmd: GET /b -> 200\n")
    Path("shot.png").write_bytes(b"picture")
    report = report_of("a.csv", "b.txt")
    report.tests[0].screenshot = str(Path("shot.png").absolute())
    assert report.save_results("out/r.csv") == [Path("out/r-a.csv"), Path("out/r.csv")]
    assert "Screenshot: r_files/shot.png" in Path("out/r-a.csv").read_text()
    assert Path("out/r_files/shot.png").read_bytes() == b"picture"
    sheet = load_workbook(report.save_results("r.xlsx")[0]).active
    assert [cell.value for cell in sheet["H"]] == ["Verdict", "Failed", "Failed"]
    assert "f" not in {cell.data_type for row in sheet for cell in row}


def test_nothing_of_the_teams_is_replaced():
    Path("a.csv").write_text(source := "ID,Steps,Expected\n1,GET /a,200\n")
    Path("link.csv").symlink_to("a.csv")
    report = report_of("a.csv")
    for name, said in {
        "a.csv": "holds the cases",
        "link.csv": "holds the cases",
        "a.py": "no format",
    }.items():
        with pytest.raises(InputError, match=said):
            report.save_results(name, overwrite=True)
    assert report.save_results("out.csv") == report.save_results("out.csv")
    Path("out.csv").write_text("with a tester's remarks")
    with pytest.raises(InputError, match="edited by someone else"):
        report.save_results("out.csv")
    assert Path("a.csv").read_text() == source
    Path("a.csv").write_text(source.replace("\n", "\n0,GET /new,200\n", 1))
    with pytest.raises(InputError, match="has changed"):
        report.save_results("other.csv")


@pytest.mark.parametrize(
    ("tests", "about", "state"),
    [
        ([("passed", ""), ("passed", "")], {}, "passed"),
        ([("passed", ""), ("failed", "")], {}, "failed"),
        ([("passed", ""), ("skipped", "Not understood: x")], {}, "not understood"),
        ([("passed", ""), ("skipped", "later")], {}, "not run"),
        ([("failed", "Failed: Blocked: no cart")], {}, "blocked"),
        ([("xfailed", "known")], {}, "failed"),
        ([("not_run", "")], {}, "not run"),
        ([("skipped", "")], {"left_out": "withdrawn"}, "withdrawn"),
        ([("skipped", "")], {"understood": False, "kept": True}, "not understood"),
        ([], {}, "not run"),
    ],
)
def test_a_case_and_its_requirement_pass_only_if_all_of_their_tests_do(tests, about, state):
    case = CaseReading(id="<T-1>", test="t.py::test_a", where="a.csv, row 2", requirement="R1, R2", **about)
    results = [
        TestResult(id=f"t.py::test_a[{n}]", outcome=it, message=said) for n, (it, said) in enumerate(tests)
    ]
    report = Report.merge([Report(outcome="passed", cases=[case], tests=results)])
    assert worst(it.state for it in by_requirement(case_verdicts(report))["R2"]) == state
    assert f'<span class="state">{state}</span> <b>&lt;T-1&gt;</b>' in report.to_html()
    assert report.to_junit().count('<property name="requirement" value="R1, R2" />') == len(tests)
    if about.get("kept"):
        assert report.exit_code == 3
