"""Whatever is done to a file, its reader gives a value or a message, and never a traceback."""

import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casewright.errors import InputError
from casewright.sources.describe import describe
from casewright.sources.read import read_source
from casewright.sources.screens import read_screen

BODY = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/A"}}}}
DOCUMENTS = {
    "spec.json": {
        "openapi": "3.0.0",
        "servers": [{"url": "/v1"}],
        "paths": {"/a/{id}": {"post": {"parameters": [{"name": "id", "in": "path", "schema": {"type": "integer"}}], "requestBody": BODY, "responses": {"200": BODY}}}},
        "components": {"schemas": {"A": {"type": "object", "required": ["a"], "properties": {"a": {"type": "string", "nullable": True}}}}},
    },
    "capture.har": {"log": {"entries": [{
        "startedDateTime": "2024-01-01T00:00:00Z",
        "request": {"method": "POST", "url": "http://h/a?b=1", "headers": [{"name": "A", "value": "b"}], "postData": {"mimeType": "application/json", "text": "{}"}},
        "response": {"status": 200, "headers": [], "content": {"mimeType": "application/json", "text": "{}"}},
    }]}},
    "postman.json": {"info": {"name": "p"}, "variable": [{"key": "v", "value": "1"}], "item": [{
        "name": "a",
        "request": {"method": "POST", "url": {"raw": "http://h/{{v}}"}, "header": [{"key": "A", "value": "b"}], "body": {"mode": "raw", "raw": "{}"}, "auth": {"type": "bearer", "bearer": [{"key": "token", "value": "t"}]}},
        "event": [{"listen": "test", "script": {"exec": ["pm.response.to.have.status(200)"]}}],
    }]},
    "cases.xmind": [{"rootTopic": {"title": "Shop", "children": {"attached": [{"title": "Login", "markers": [{"markerId": "priority-1"}], "children": {"attached": [{"title": "GET /a"}]}}]}}}],
}  # fmt: skip
TEXTS = {
    "cases.csv": 'Title,Steps,Expected\n登录,"1. GET /a\n2. GET /b",200\n',
    "cases.md": "## 登录\nSteps:\n1. GET /a\n\nExpected: 200\n\n| Title | Steps |\n| - | - |\n| a | b |\n",
    "cases.txt": "测试标题：登录\n测试步骤：GET /a\n预期结果：200\n",
    "cases.feature": "Feature: F\n Scenario Outline: S\n  When GET /<a>\n  Then 200\n  Examples:\n   | a |\n   | 1 |\n",
    "cases.xml": "<suite><sections><section><name>S</name><cases><case><title>T</title><custom><steps>GET /a</steps></custom></case></cases></section></sections></suite>",
    "calls.sh": "curl -X POST 'http://h/a' -H 'A: b' \\\n -u a:b -d '{\"a\": 1}'\n",
    "spec.yaml": "openapi: 3.0.0\npaths:\n  /a:\n    get: &g\n      responses: {200: {description: ok}}\n    put: *g\n",
}
ODD = st.sampled_from(
    [None, True, -1, 1e99, "", "文", "\ud800", [], {}, [None], [[]], {"$ref": 3}, {"$ref": "#"}]
)
each_in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)


def zipped(content):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("content.json", content)
    return data.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in (["Title", "Steps", "Expected"], ["登录", "GET /a", 200]):
        book.active.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def items_or_message(name, data):
    Path(name).write_bytes(data)
    try:
        return describe([read_source(name)])
    except InputError as error:
        return str(error)


def damaged(value, draw):
    if not value or not isinstance(value, dict | list) or not draw(st.integers(0, 7)):
        return draw(ODD)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = damaged(value[key], draw)
    return copy


@pytest.mark.parametrize("name", DOCUMENTS)
@each_in_one_folder
@given(data=st.data())
def test_any_value_may_be_of_the_wrong_kind(name, data):
    pack = zipped if name.endswith(".xmind") else str.encode
    assert items_or_message(name, pack(json.dumps(DOCUMENTS[name])))["items"]
    assert items_or_message(name, pack(json.dumps(damaged(DOCUMENTS[name], data.draw))))


@pytest.mark.parametrize("name", [*TEXTS, "cases.xlsx"])
@each_in_one_folder
@given(
    place=st.floats(0, 1),
    lost=st.integers(0, 30),
    added=st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"|", b"<", b"{"]),
)
def test_any_bytes_may_be_lost_or_added(name, place, lost, added):
    whole = TEXTS[name].encode() if name in TEXTS else workbook()
    at = int(place * len(whole))
    assert items_or_message(name, whole[:at] + added + whole[at + lost :])


def test_a_screen_nested_too_deep_is_refused():
    with pytest.raises(InputError, match="nested over"):
        read_screen("<a>" * 5_000 + "</a>" * 5_000)
