import os
from datetime import timedelta
from unittest import mock

import pytest

from tests.reading.references import script
from tests.targets.api.test_helpers import HELPERS, reply

BODY = {
    "code": 0,
    "msg": "操作成功",
    "rows": [{"kind": "x", "state": "paid"}, {"kind": "x", "state": "unpaid"}],
    "data": {
        "id": 7,
        "name": "张三",
        "page": "2",
        "admin": False,
        "tags": ["a", "b"],
        "note": "",
        "token": "t",
    },
}


def verdict(expected, status=200, body=BODY, step="GET /x", read_back=(None, 404)):
    response = reply(body, status)
    response.request.method = step.split()[0]
    response.headers["Content-Type"] = "application/json; charset=utf-8"
    response.elapsed = timedelta(milliseconds=300)
    written = script([(step, expected)])
    if written.unread:
        return None
    api = mock.Mock(**{f"{method}.return_value": response for method in ("get", "post", "put", "delete")})
    if step.startswith("DELETE"):
        api.get.return_value = reply(*read_back)
    try:
        with mock.patch.dict(os.environ, written.server.credentials.values):
            exec("\n".join(written.lines), {**HELPERS, "pytest": pytest, "api": api, "os": os})
    except pytest.skip.Exception:
        return None
    except (AssertionError, pytest.fail.Exception):
        return False
    return True


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("200", "201"),
        ("200 OK", "404 Not Found"),
        ("The response status code should be 200.", "The status is 4xx"),
        ("Returns 200 or 204", "It responds with 201 or 204"),
        ("HTTP 状态码应为 200", "接口返回400错误"),
        ("请求成功", "登录失败"),
        ("The request succeeds with status 200", "The request is rejected"),
        ("code=0, msg=操作成功", "code=0，msg=操作失败"),
        ("返回的 name 为 张三", "name 字段等于“李四”"),
        ("data.page is 2 and data.id equals 7", "data.id is 70"),
        ('"page": "2"', '"id": "7"'),
        ("admin is false", "admin should be true"),
        ("id is not 8", "id 不等于 7"),
        ("tags[1] = b", "$.data.tags[0] == 'b'"),
        ("The response contains the fields id, name and tags", "The reply has id and email fields"),
        ("响应中包含 id、name 字段", "响应中不包含 name 字段"),
        ("返回 token", "Returns an email"),
        ("提示“操作成功”", "提示用户名或密码错误"),
        ('Body contains "张三"', 'The body does not contain "张三"'),
        ("错误信息包含 成功", "message contains denied"),
        ('{"code": 0, "data": {"id": 7}}', '返回 {"code": false}'),
        ("code equals 0", 'The body is "操作成功"'),
        ("tags is a list", "data 为数组"),
        ("tags has 2 items", "tags 长度大于 2"),
        ("id is greater than 0", "id >= 8"),
        ("name 不为空", "note is not empty"),
        ("The reply has a name field that is not empty", "The reply has a note field that is not empty"),
        ("Content-Type is application/json", "响应头 Content-Type 包含 xml"),
        ("The response has a Content-Type header", "The response has an ETag header"),
        ("The status is not 500", "不应返回 200"),
        ("data 里的 name 为 张三，长度为 2", "data 中的 id 为 8"),
        ("data.id should come back as 7 while page is still 2", "there are 3 tags"),
        ("admin、data.admin 均为 false", "id and page are both 7"),
        ("tags 包含 a", "rows 包含 npaid"),
        ("every kind is x", "state 为 paid"),
        ("rows[1].state is unpaid", "提示“张三”"),
        ("响应时间小于 1 秒", "response time is under 200 ms"),
    ],
)
def test_a_clause_holds_when_it_is_true_and_fails_when_it_is_not(true, false):
    assert (verdict(true), verdict(false)) == (True, False)


@pytest.mark.parametrize(
    "expected",
    [
        "返回正确的用户信息",
        "200, and an email is sent to the user",
        "The data is correct",
        "响应不包含敏感信息",
        "The list is sorted by name",
        "数据库中新增一条记录",
        "The user is not created",
        "登录不成功",
        "It is not successful",
        "name is unchanged",
        "The response is empty",
        "contains errors",
        "The response contains a list",
        "id is 7 (string)",
        "id is 7, 200",
        "returns a user with a long name",
        "提示错误",
    ],
)
def test_a_clause_that_cannot_be_checked_is_not_passed_over(expected):
    assert verdict(expected) is None


@pytest.mark.parametrize(
    ("status", "body", "success", "failure"),
    [
        (200, {"code": 500}, False, True),
        (500, {}, False, False),
        (200, {"code": "E_DENIED", "msg": "no"}, False, True),
        (200, {"code": "FR", "name": "France"}, True, False),
        (200, {"code": 1}, False, False),
        (422, {}, False, True),
        (200, {"status": "error", "message": "库存不足"}, False, True),
        (200, {"ok": False, "error": "denied"}, False, True),
        (200, {"result": "FAIL"}, False, True),
        (200, {"status": 500, "msg": "down"}, False, True),
        (200, {"errors": [{"message": "no"}], "data": None}, False, True),
        (200, {"jsonrpc": "2.0", "id": 1, "error": {"code": -32601}}, False, True),
        (200, {"errors": [{"message": "no"}], "data": {"user": 1}}, False, False),
        (200, {"ok": True, "error": "denied"}, False, False),
        (200, {"ok": True, "error": None, "errors": [], "errno": 0}, True, False),
        (200, {"errors": 3, "requests": 90}, True, False),
        (200, {"id": 4, "status": "failed", "error": "out of memory"}, True, False),
    ],
)
def test_success_is_judged_by_the_body_too(status, body, success, failure):
    assert (verdict("操作成功", status, body), verdict("操作失败", status, body)) == (success, failure)


ROWS = [{"id": 1, "state": "paid"}, {"id": 2, "state": "paid"}]


@pytest.mark.parametrize(
    ("expected", "true", "near_miss"),
    [
        ("state is paid", ROWS, [*ROWS, {"id": 3}]),
        ("data.state is paid", {"data": ROWS}, {"data": []}),
        ("every state is paid", {"data": ROWS}, {"state": "paid", "data": [{"state": "new"}]}),
        ("has the field state", ROWS, [*ROWS, {"id": 3}]),
        ("has no password field", ROWS, [*ROWS, {"password": None}]),
        ("has no user.password field", {"user": {}}, {"id": 1}),
        ('does not contain "ada"', {"code": 0, "data": []}, {"code": 500, "msg": "down"}),
        ('tags does not contain "a"', {"tags": []}, {"tags": None}),
        ("contains 42", {"total": 42}, {"a": 142, "b": 42.5, "c": -42}),
        ('says "valid"', {"message": "It is valid."}, {"message": "invalid, not valid"}),
        ("提示“成功”", {"msg": "支付成功"}, {"msg": "支付未成功"}),
        ('The list contains "bob"', {"users": ["bob"]}, {"users": ["bobby"], "query": "bob"}),
        ("The list is empty", [], ROWS),
        ("data has 2 items", {"data": ROWS}, {"data": {"list": [], "total": 0}}),
        ("data is an empty list", {"data": []}, {"data": None}),
        ("Total is zero", {"total": 0}, {"total": 1}),
        ("{}", {}, {"id": 1}),
        ("returns a token", {"token": "t"}, {"token": ""}),
        ("has a token field", {"token": "t"}, {"token": None}),
        ("returns a coupon", {"coupon": 0}, {"coupon": " "}),
        ("包含 coupon 字段", {"coupon": None}, {"id": 1}),
        ("count is 1", {"count": 1.0}, {"count": True}),
        ("count is not 0", {"count": 1}, {"count": True}),
        ("count > 0", {"count": "2"}, {"count": True}),
        ("balance 为 0", {"balance": "0.00"}, {"balance": False}),
        ("count is an integer", {"count": 1}, {"count": True}),
        ("price is 19.9", {"price": "19.90"}, {"price": "19.09"}),
        ("price is not 19.9", {"price": "19.09"}, {"price": "19.90"}),
        ("agent is 7", {"agent": "7"}, {"agent": "007"}),
        ("version is 1.1", {"version": "1.1"}, {"version": "1.10"}),
        ("amount contains 500", {"amount": "7,20,500"}, {"amount": "1,500"}),
        ("amount contains 1", {"amount": "1, 500"}, {"amount": "1,500"}),
        ("amount contains 1500", {"amount": "$1,500"}, {"amount": "1,500,000"}),
        ('says "500 left"', {"msg": "500 left"}, {"msg": "1,500 left"}),
        ("The phase is running", {"phase": "running"}, {"phase": "stopped"}),
    ],
)
def test_a_near_miss_fails(expected, true, near_miss):
    assert (verdict(expected, body=true), verdict(expected, body=near_miss)) == (True, False)


@pytest.mark.parametrize(
    "expected", ['does not contain "ada"', "has no token field", "has 2 items", "response time is under 1 s"]
)
def test_an_error_reply_proves_nothing_unless_its_status_is_stated(expected):
    assert (verdict(expected, 404, ROWS), verdict(f"404, {expected}", 404, ROWS)) == (False, True)


@pytest.mark.parametrize(
    ("expected", "body"),
    [
        ("has no password field", {"data": []}),
        ("name is ada", {"id": 1, "owner": {"id": 2, "name": "ada"}}),
        ("name is ada", {"buyer": {"name": "ada"}, "seller": {"name": "bob"}}),
        ("The email is sent", {"ok": True}),
        ("user id is 7", {"user_id": 7}),
        ("total equals count", {"total": 2, "count": 2}),
    ],
)
def test_a_reply_that_leaves_the_words_in_doubt_gets_no_verdict(expected, body):
    assert verdict(expected, body=body) is None


@pytest.mark.parametrize(
    ("expected", "fitting", "other"),
    [
        ("The order is created", "POST /orders", "POST /carts"),
        ("The order is created", "PUT /orders/a", "POST /orders/8/cancel"),
        ("删除成功", "DELETE /orders/8", "GET /orders/8"),
        ("has 2 orders", "GET /users/1/orders", "GET /orders/8/lines"),
        ("returns a state", "GET /orders", "GET /states/1"),
    ],
)
def test_a_noun_or_verb_must_agree_with_the_request(expected, fitting, other):
    assert (verdict(expected, body=ROWS, step=fitting), verdict(expected, body=ROWS, step=other)) == (
        True,
        None,
    )


def test_a_write_that_answers_with_a_failed_record_is_neither_success_nor_refusal():
    said = [
        verdict(it, 201, {"id": 4, "status": "failed"}, "POST /orders") for it in ("请求成功", "请求失败")
    ]
    assert said == [False, False]


@pytest.mark.parametrize(
    ("status", "read_back", "outcome"),
    [
        (200, ({"id": 8, "name": "ada"}, 200), False),
        (200, ({"code": 0, "data": {"id": 8, "deleted": False}}, 200), False),
        (200, ({}, 404), True),
        (200, ({}, 405), True),
        (200, ({"code": 0, "msg": "ok", "data": None}, 200), True),
        (200, ({"id": 8, "deleted_at": "2026-01-01"}, 200), True),
        (200, ({}, 500), None),
        (200, ({}, 429), None),
        (202, ({"id": 8}, 200), None),
    ],
)
def test_a_deleted_record_is_read_back(status, read_back, outcome):
    assert verdict("The user is deleted", status, {}, "DELETE /users/8", read_back) is outcome


@pytest.mark.parametrize("step", ["DELETE /users?id=8", "DELETE /users/delete/8"])
def test_only_the_address_of_a_record_is_read_back(step):
    assert [call.method for call in script([(step, "删除成功")]).calls] == ["DELETE"]
