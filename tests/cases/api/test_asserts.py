import json
import os
from datetime import timedelta
from unittest import mock

import pytest
import requests

from casewright.cases.api.asserts import says
from casewright.targets.api import helpers
from tests.reading.references import script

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


def verdict(expected, status=200, body=BODY, step="GET /x"):
    response = requests.Response()
    response.status_code, response._content = status, json.dumps(body).encode()
    response.headers["Content-Type"] = "application/json; charset=utf-8"
    response.elapsed = timedelta(milliseconds=300)
    written = script([(step, expected)])
    if written.unread:
        return None
    api = mock.Mock(**{f"{method}.return_value": response for method in ("get", "post", "put", "delete")})
    try:
        with mock.patch.dict(os.environ, written.server.credentials.values):
            exec("\n".join(written.lines), {**vars(helpers), "says": says, "api": api, "os": os})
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
