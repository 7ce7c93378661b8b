import csv
from pathlib import Path

import pytest

import casewright as cw
from tests.chains.api.shop import PASSWORD, STATIC_TOKEN, THEIRS

AUTHORIZED = {"Authorization": f"Bearer {STATIC_TOKEN}"}


def generate(shop, rows, *references, columns=("Title", "Preconditions", "Steps", "Expected"), **options):
    with Path("cases.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *rows])
    return cw.generate(["cases.csv", *references], base_url=f"{shop.url}/v1", **{"model": "none"} | options)


def outcomes(report):
    return [test.outcome for test in report.tests]


def test_cases_beside_a_capture_get_their_own_verdicts(shop):
    rows = [
        ("登录", "", "使用正确的用户名和密码登录", "登录成功，返回 token"),
        ("密码错误", "", "使用错误的密码登录", '返回 401，提示"wrong password"'),
        ("Cookie", "Logged in", "GET /me", "user is ada"),
        ("未登录", "用户未登录", "获取当前用户", "401"),
        (
            "Life cycle",
            "",
            '1. Create an item named "desk"\n2. Delete it\n3. Get that item',
            "1. 201\n2. 200\n3. 404",
        ),
        ("Not recorded", "已登录", "GET /items?limit=1", "Status 200 and the response has 1 item"),
        ("Unknown path", "已登录", "请求一个不存在的接口", "404"),
        ("Contradicted", "", "GET /stats", "200, total is 3"),
    ]
    report = generate(shop, rows, "shop.har")
    assert (report.outcome, outcomes(report)) == ("failed", ["passed"] * 7 + ["failed"]), report.warnings
    code = Path(report.files[0]).read_text("utf-8")
    assert "cases.csv, row 3" in code
    assert PASSWORD not in code + report.to_json()
    assert shop.items == {1: THEIRS}


def test_a_token_is_carried_with_no_capture_and_stated_passwords_stay_out(shop):
    steps = f"1. POST /login，user=ada，密码 {PASSWORD}\n2. 携带 token 请求 GET /items/1"
    rows = [
        ("Token", "", steps, "name 为 theirs"),
        ("Odd", "", "Try password: hunter-2 three times", "It locks"),
    ]
    report = generate(shop, rows)
    assert outcomes(report) == ["passed", "skipped"]
    written = Path(report.files[0]).read_text("utf-8") + report.to_json()
    assert PASSWORD not in written
    assert "hunter-2" not in written


def test_what_is_not_understood_never_passes(shop):
    rows = [
        ("Fine", "", "GET /stats", "200"),
        ("Half", "", "GET /stats", "200, and an email is sent"),
        ("Half, contradicted", "", "GET /stats", "404, and an email is sent"),
        ("Odd step", "", "GET /stats with an expired session", "200"),
        ("No result", "", "GET /stats", ""),
        ("Whose item", "", "Delete the item", "200"),
    ]
    report = generate(shop, rows, "shop.har")
    assert outcomes(report) == ["passed", "skipped", "failed", "skipped", "skipped", "skipped"]
    assert (report.outcome, report.stop_reason, report.exit_code) == ("error", "not_understood", 3)
    assert any("row 5" in warning and '"expired session"' in warning for warning in report.warnings)
    assert shop.items == {1: THEIRS}


@pytest.mark.parametrize(
    ("precondition", "step"),
    [
        ("", "Log in as bob"),
        ("以 bob 身份登录", "GET /me"),
        ("", "正确的用户名和大写的密码登录"),
        ("已登录", "退出登录后请求 GET /me"),
        ("token 已过期", "GET /me"),
        ("已登录", "创建商品，数量为 -1"),
        ("已登录", "Create an enormous item"),
        ("已登录", "POST /items with name=pen and blue as its colour"),
    ],
)
def test_recorded_values_never_stand_in_for_what_a_case_asks(shop, precondition, step):
    report = generate(shop, [("Case", precondition, step, "The request succeeds")], "shop.har", dry_run=True)
    assert report.notes == []
    assert "Not understood" in report.warnings[0]


@pytest.mark.parametrize(
    "step",
    [
        "Log in with ada and Wrong-one9",
        "登录 ada/Wrong-one9",
        "POST /login\n| user | password |\n| ada | Wrong-one9 |",
    ],
)
def test_an_account_is_used_however_it_is_given(shop, step):
    report = generate(shop, [("Case", "", f"1. {step}", "Login succeeds")], "shop.har")
    assert outcomes(report) == ["failed"]
    assert "Wrong-one9" not in Path(report.files[0]).read_text("utf-8") + report.to_json()


def test_steps_refer_back_with_no_capture_or_spec(shop):
    steps = '1. POST /items {"name": "a", "colour": "red"}\n2. 再新增一条 {"name": "b", "colour": "red"}\n3. Delete it\n4. Get it again'
    assert outcomes(generate(shop, [("Case", "", steps, "404")], headers=AUTHORIZED)) == ["passed"]
    assert [item["name"] for item in shop.items.values()] == ["theirs", "a"]


def test_a_step_that_fails_on_the_way_fails_the_case(shop):
    rows = [("Gone", "", "1. DELETE /items/99\n2. GET /items/99", "404")]
    assert outcomes(generate(shop, rows, headers=AUTHORIZED)) == ["failed"]


def test_columns_pass_an_extracted_value_to_later_rows(shop):
    columns = ("Title", "Method", "URL", "Body", "Extract", "Expected Status", "Expected", "Run")
    rows = [
        (
            "Add",
            "post",
            "/items",
            '{"name": "<name>", "colour": "red"}',
            "new=id",
            "201",
            '{"name": "pen"}',
            "yes",
        ),
        ("Off", "delete", "/items", "", "", "200", "", "no"),
        ("Remove", "DELETE", "/items/{{new}}", "", "", "200", "name=pen", "yes"),
    ]
    report = generate(shop, rows, columns=columns, headers=AUTHORIZED, variables={"name": "pen"})
    assert (report.outcome, outcomes(report)) == ("passed", ["passed", "skipped", "passed"])
    assert shop.items == {1: THEIRS}


@pytest.mark.parametrize(
    ("step", "sent"),
    [
        ("发送GET请求到/items，参数 limit=2、q=台灯", "GET /items?limit=2&q=%E5%8F%B0%E7%81%AF"),
        ('I send a PATCH request to "/items/3" with `{"name": "x"}`', 'PATCH /items/3 {"name": "x"}'),
        (
            "POST https://shop.invalid/v1/items，name 为 “a, b”，count 为 2",
            'POST /items {"name": "a, b", "count": 2}',
        ),
        ("Get item 5", "GET /items/5"),
        ("Delete the lamp item", "DELETE /items/lamp"),
        ("查询不存在的商品", "GET /items/987654321"),
        ("Create an item without a name", "POST /items {}"),
        ("添加商品，名称为空", 'POST /items {"name": ""}'),
        ("Call /orders with the wrong method", "GET /orders"),
        ("curl -X PUT http://localhost/v1/items/2 -d a=1", 'PUT /items/2 (form) {"a": "1"}'),
    ],
)
def test_a_dry_run_shows_the_request_that_a_step_means(shop, step, sent):
    report = generate(shop, [("Case", "", step, "200")], "shop.json", dry_run=True)
    assert report.notes == [f"cases.csv, row 2: {sent}"], report.warnings
    assert shop.requests == []


def test_text_of_a_case_stays_text(shop):
    nasty = '""" + __import__("os").mkdir("owned") + """\\'
    report = generate(shop, [(nasty, nasty, "GET /stats", f"total is “{nasty}”")])
    assert outcomes(report) == ["failed"]
    assert not Path("owned").exists()


def test_a_refusal_counts_only_from_the_stated_actor(shop):
    log_in = f"1. POST /login with user=ada and password={PASSWORD}\n"
    rows = [
        (
            "Guest, then ada",
            "",
            f"{log_in}2. GET /me as a guest\n3. GET /me",
            "1. 200\n2. 401\n3. user is ada",
        ),
        ("Another", "", f"{log_in}2. GET /items as bob", "401"),
    ]
    assert outcomes(generate(shop, rows)) == ["passed", "skipped"]


def test_a_refusal_of_a_request_that_left_the_logins_token_behind_is_no_verdict(shop):
    answer = shop.answer
    shop.answer = lambda *request: answer(*request)[:2]  # with no cookie
    steps = f"1. POST /login with user=ada and password={PASSWORD}\n2. GET /items"
    rows = [("Bare", "", steps, "401"), ("Meant", "", f"{steps} without credentials", "401")]
    assert outcomes(generate(shop, rows)) == ["skipped", "passed"]
