import io
import zipfile

import pytest
from openpyxl import Workbook

from casewright.errors import InputError
from casewright.sources.kinds import Step
from casewright.sources.manual import files

CHINESE = (
    "测试模块,测试标题,前置条件,测试步骤,测试数据,预期结果\n登录,密码正确,无,输入用户名,admin,看到欢迎页\n"
)


def workbook(rows, merges=(), **cells):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    for name, value in cells.items():
        book.active[name] = value
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_encodings_delimiters_and_title_rows(read, encoding, delimiter):
    text = "登录用例\n\n" + CHINESE.replace(",", delimiter)
    (case,) = read("a.CSV", text.replace("\n", "\r\n").encode(encoding)).cases
    assert (case.module, case.title, case.preconditions) == ("登录", "密码正确", [])
    assert (case.where, case.steps, case.data) == (
        "a.CSV, row 4",
        [Step("输入用户名", "看到欢迎页")],
        "admin",
    )


@pytest.mark.parametrize(
    "text",
    [
        "TITLE,STEPS,EXPECTED\nA,a,x\n,b,y\nB,c,z",
        "ID,Title,Action,Expected\n1,A,a,x\n1,A,b,y\n2,B,c,z",
        "Title,Step,Action,Expected,Result\nA,1,a,x,pass\nA,2,b,y,pass\nB,1,c,z,fail",
    ],
)
def test_one_row_a_step(read, text):
    assert [case.steps for case in read("a.csv", text).cases] == [
        [Step("a", "x"), Step("b", "y")],
        [Step("c", "z")],
    ]


def test_merged_cells(read):
    rows = [
        ["Module", "Title", "Steps", "Expected"],
        ["M", "A", "a", 200.0],
        [None, None, "b"],
        [None, "B", "c", 1.5],
    ]
    first, second = read("a.xlsx", workbook(rows, ["A2:A4", "B2:B3", "D2:D3"])).cases
    assert first.steps == [Step("a"), Step("b", "200")]
    assert (second.module, second.where, second.steps) == (
        "M",
        "a.xlsx, sheet Sheet, row 4",
        [Step("c", "1.5")],
    )


def test_api_columns(read):
    rows = [
        ["用例名称", "请求方法", "接口地址", "请求参数", "预期状态码", "是否执行"],
        ["查", "GET", "/", "a=1", 200.0, "是"],
        ["增", "POST", "/a", '{\n "a": 1\n}', 201, "否"],
    ]
    get, post = read("a.xlsx", workbook(rows)).cases
    assert get.api == {"method": "GET", "url": "/", "query": "a=1", "status": "200"}
    assert (post.api["body"], post.disabled, get.disabled) == ('{\n "a": 1\n}', True, False)


def test_unknown_columns_are_listed_and_can_be_named(read):
    text = "Was;Wie;Soll\nA;a;x\n"
    with pytest.raises(InputError, match=r"'Was', 'Wie', 'Soll'.*--column steps=HEADER"):
        read("a.csv", text)
    (case,) = read("a.csv", text, title="was", steps="Wie", expected="Soll").cases
    assert (case.title, case.steps) == ("A", [Step("a", "x")])
    with pytest.raises(InputError, match="no column 'Wo'"):
        read("a.csv", text, steps="Wo")
    with pytest.raises(InputError, match="not the role"):
        read("a.csv", text, stepz="Wie")


def test_a_bad_row_is_named_and_skipped(read):
    found = read("a.csv", "Title,Steps,Expected\nA,a, then b,x\n,c,y\nB,b,y\n")
    assert [case.title for case in found.cases] == ["B"]
    assert "row 2" in found.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "Title,Steps\n", "no test cases"),
        ("a.csv", 'Title,Steps\nA,"a\nB,b\n', "row 2 opens a quote"),
        ("a.csv", b"PK\x03\x04", "not text"),
        ("a.xlsx", b"PK\x03\x04 cut", "damaged"),
        ("a.xls", "Title,Steps", "damaged"),
        ("a.docx", "x", "no known format"),
    ],
)
def test_bad_files(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_a_far_cell_is_refused_before_the_sheet_is_allocated(read):
    with pytest.raises(InputError, match="stray cells"):
        read("a.xlsx", workbook([["Steps"], ["a"]], XFD1048576="x"))


@pytest.mark.parametrize("name", ["a.xlsx", "a.xmind"])
def test_an_archive_that_unpacks_too_large_is_refused(read, monkeypatch, name):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.json", " " * 2000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(name, data.getvalue())


@pytest.mark.parametrize("status", ["200", "200.0", "２００"])
def test_a_status_is_a_whole_number(read, status):
    (case,) = read("a.csv", f"URL,Status Code,Data,Expected,Run\n/a,{status},1.0,200.0,1.0\n").cases
    assert (case.api["status"], case.steps, case.disabled) == ("200", [Step("/a", "200")], False)


def test_opendocument(read):
    rows = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>'
            for c in row
        )
        + "</table:table-row>"
        for row in (["Steps", "Expected"], ["a", "x"])
    )
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="M">{rows}</table:table></office:spreadsheet>',
        )
    (case,) = read("a.ods", data.getvalue()).cases
    assert (case.module, case.steps) == ("M", [Step("a", "x")])


@pytest.mark.parametrize(("cell", "shown"), [("#DIV/0!", "#DIV/0!"), ("=B1", "#N/A")])
def test_a_cell_with_no_value_keeps_its_case_from_passing(read, cell, shown):
    sound, broken = read("a.xlsx", workbook([["Steps", "Expected"], ["a", "x"], ["b", cell]])).cases
    assert not sound.unread
    assert f"{shown!r} in the column 'Expected'" in broken.unread[0]


@pytest.mark.parametrize(
    ("method", "status"),
    [("GET", "2.00E+02"), ("GET.", "200.0"), ("\uff27\uff25\uff34", "\uff12\uff10\uff10")],
)
def test_a_method_and_a_status_as_they_are_typed_or_exported(read, method, status):
    (case,) = read("a.csv", f"Method,URL,Status code,Expected\n{method},/a,{status},{status}\n").cases
    assert (case.api["method"], case.api["status"], case.steps[0].expected) == ("GET", "200", "200")


def test_a_price_is_no_status(read):
    assert read("a.csv", "Steps,Expected\nPay,200.00\n").cases[0].steps[0].expected == "200.00"


def test_a_fence_colours_and_totals_are_no_cases(read):
    found = read("a.csv", "```csv\nTitle,URL,Status code\n\x1b[32mList\x1b[0m,/a,200\nTotal,,200\n```")
    assert [case.title for case in found.cases] == ["List"]
    assert found.warnings == ["Skipped a.csv, row 4: it is a row of totals."]


def test_the_steps_may_begin_below_the_row_that_names_the_case(read):
    found = read(
        "zoo.csv",
        "ID,Title,Preconditions,Test Step,Step Action,Step Expected\n"
        "7,Feed,The zoo is open,,,\n,,,1,GET /a,200\n,,,2,GET /b,404\n8,Walk,,,,\n,,,1,GET /c,204\n",
    )
    assert [
        (case.id, case.preconditions, [step.expected for step in case.steps]) for case in found.cases
    ] == [
        ("7", ["The zoo is open"], ["200", "404"]),
        ("8", [], ["204"]),
    ]


def test_an_unknown_header_is_looked_for_beside_the_expected_results(read):
    with pytest.raises(InputError, match="Columns seen: 'Step #', 'What to do', 'Expected'"):
        read("zoo.csv", "Case ID,T-1,Title,Feed\nStep #,What to do,Expected\n1,GET /a,200\n")
