"""What the server gets from a replay, and from the file that is written of it."""

import base64
import re
import time
import uuid
from datetime import UTC, datetime

import pytest

from casewright.chains.api.suite import IMPORTS
from casewright.chains.api.traffic.dynamic import DYNAMIC
from casewright.sources.messages import FORM
from tests.chains.api.test_traffic import capture
from tests.chains.api.wire import collection, item, perform, saved, serving, written
from tests.targets.api.test_helpers import HELPERS


def sent(source, **options):
    """The requests of the first replay, and those of the written file."""
    with serving() as server:
        code = written(source, server, **options)
        tried = len(server.received)
        assert set(perform(code, server)) == {"passed"}, code.report.warnings
    return server.received[: tried // 2], server.received[tried:]


def har(url, **posted):
    request = {"method": "POST", "url": f"http://a.invalid{url}", "postData": posted}
    return capture([{"request": request, "response": {"status": 200}}])


def postman_query(text):
    query = [dict(zip(("key", "value"), it.split("="), strict=False)) for it in text.split("&")]
    return collection(item("GET", {"raw": f"/find?{text}", "query": query}))


FIELDS = ["city=%B1%B1%BE%A9&%B3%C7=1", "b=%FF%00%81", "a=1&b=2&a=3", "a=%B1%B1&b=%E4%B9%A6&a=", "a=1&a=2"]


@pytest.mark.parametrize("text", [*FIELDS, "wsdl&v=2"])
@pytest.mark.parametrize(
    "source",
    [lambda it: har(f"/find?{it}"), postman_query, lambda it: f"curl -G http://a.invalid/find -d '{it}'"],
    ids=["har", "postman", "curl"],
)
def test_a_query_keeps_its_bytes_and_order(source, text):
    assert [run[0].path for run in sent(source(text))] == [f"/find?{text}"] * 2


@pytest.mark.parametrize("text", FIELDS[:3])
@pytest.mark.parametrize(
    "source",
    [
        lambda it: har("/a", mimeType=FORM, text=it),
        lambda it: har(
            "/a",
            mimeType=FORM,
            params=[{"name": f.split("=")[0], "value": f.split("=")[1]} for f in it.split("&")],
        ),
        lambda it: f"curl http://a.invalid/a -d '{it}'",
    ],
    ids=["text", "params", "curl"],
)
def test_a_form_keeps_its_bytes_and_order(source, text):
    assert [run[0].body for run in sent(source(text))] == [text.encode()] * 2


GBK_XML = "<a>北京</a>".encode("gbk")


@pytest.mark.parametrize(
    ("source", "body"),
    [
        (lambda: har("/a", mimeType=f"{FORM}; charset=GBK", text="c=北京"), b"c=%B1%B1%BE%A9"),
        (lambda: har("/a", mimeType="text/xml; charset=gb2312", text="<a>北京</a>"), GBK_XML),
        (
            lambda: har(
                "/a", mimeType="text/xml", encoding="base64", text=base64.b64encode(GBK_XML).decode()
            ),
            GBK_XML,
        ),
        (lambda: r"curl http://a.invalid/a -d $'c=\xb1\xb1'", b"c=%B1%B1"),
        (lambda: r"curl http://a.invalid/a -d $'c=\xe4\xb9\xa6'", b"c=%E4%B9%A6"),
        (lambda: r"""curl http://a.invalid/a -d $'["caf\xe9s"]'""", rb'["caf\u00e9s"]'),
        (lambda: har("/a", mimeType="application/json", text='["{{name}}"]'), b'["{{name}}"]'),
    ],
)
def test_a_body_keeps_its_charset(source, body):
    assert [run[0].body for run in sent(source())] == [body] * 2


def test_a_password_in_gbk_is_sent_but_not_written():
    with serving() as server:
        code = written(har("/a", mimeType=f"{FORM}; charset=GBK", text="password=%B1%B1%BE%A9x1"), server)
        perform(code, server)
    assert {(it.body, it.headers["Content-Type"]) for it in server.received} == {
        (b"password=%B1%B1%BE%A9x1", f"{FORM}; charset=GBK")
    }
    assert "x1" not in code


PARTS = [("size", "S"), ("note", "n"), ("size", "M")]


@pytest.mark.parametrize(
    "source",
    [
        lambda: har("/a", mimeType="multipart/form-data", params=[{"name": k, "value": v} for k, v in PARTS]),
        lambda: collection(
            item(
                "POST",
                "/a",
                body={"mode": "formdata", "formdata": [{"key": k, "value": v} for k, v in PARTS]},
            )
        ),
        lambda: saved("a.sh", "curl http://a.invalid/a -F size=S -F note=n -F size=M"),
    ],
    ids=["har", "postman", "curl"],
)
def test_repeated_parts_stay_apart_and_in_order(source):
    for (request,) in sent(source()):
        assert re.findall(r'name="(\w+)"\r\n\r\n(.*)\r\n', request.body.decode()) == PARTS


def test_each_dynamic_variable_is_written_as_it_is_tried():
    scope = dict(HELPERS)
    exec(IMPORTS, scope)
    assert len(DYNAMIC) == 119
    for name, value in DYNAMIC.items():
        tried, read = (
            [draw() for _ in range(40)]
            for draw in (lambda v=value: v.evaluate({}), eval(f"lambda: {value.source}", scope))
        )
        assert {type(it) for it in tried} == {type(it) for it in read}, name
        assert len(set(read)) > 1 or value.label == "{now}", name


def test_dynamic_variables_have_their_forms_wherever_they_stand():
    body = '{"n": {{$randomInt}}, "s": "{{$randomInt}}", "p": {{$randomPrice}}, "b": {{$randomBoolean}}, "t": "is {{$randomBoolean}}", "at": "{{$isoTimestamp}}"}'
    header = [{"key": "X-At", "value": "{{$timestamp}}"}]
    runs = sent(collection(item("POST", "/notes/{{$guid}}?on={{$randomBoolean}}", body, header=header)))
    for (request,) in runs:
        path, got = re.fullmatch(r"/notes/(.*)\?on=(true|false)", request.path), request.json
        assert uuid.UUID(path[1]).version == 4
        assert abs(int(request.headers["X-At"]) - time.time()) < 60
        assert [type(got[key]) for key in "nspb"] == [int, str, float, bool]
        assert 0 <= got["n"] <= 1000 and got["t"] in ("is true", "is false")
        assert abs(datetime.fromisoformat(got["at"]) - datetime.now(UTC)).total_seconds() < 60
    assert runs[0][0].path != runs[1][0].path


@pytest.mark.parametrize(
    ("code", "bare", "quoted"),
    [
        ("-2.5", -2.5, "-2.5"),
        ("0", 0, "0"),
        ("false", False, "false"),
        ("null", None, "null"),
        ("'12'", 12, "12"),
        ("JSON.stringify({a: [1]})", {"a": [1]}, '{"a": [1]}'),
        ("'size ' + pm.variables.get('size')", "size 9", "size 9"),
    ],
)
def test_quotes_decide_the_type_of_what_a_script_set(code, bare, quoted):
    request = item("POST", "/a", '{"bare": {{v}}, "quoted": "{{v}}"}', before=f"pm.globals.set('v', {code});")
    for (got,) in sent(collection(request, variable=[{"key": "size", "value": "9"}])):
        assert repr(got.json) == repr({"bare": bare, "quoted": quoted})


def test_what_a_script_draws_holds_until_it_is_drawn_again():
    draw = "const id = pm.variables.replaceIn('{{$guid}}'); pm.globals.set('a', id); pm.globals.set('b', 'x' + id)"
    body = '["{{a}}", "{{b}}"]'
    source = collection(
        item("POST", "/a", body, draw), item("POST", "/b", body), item("POST", "/c", body, draw)
    )
    runs = [[request.json for request in run] for run in sent(source)]
    for first, second, third in runs:
        assert first == second == [first[0], f"x{uuid.UUID(first[0])}"] != third
    assert runs[0][0] != runs[1][0]


def test_each_request_gets_the_value_that_was_set_last_unless_the_user_gave_one():
    source = collection(*(item("GET", "/a?n={{n}}", before=f"pm.environment.set('n', {n})") for n in (1, 2)))
    assert [request.path for request in sent(source)[1]] == ["/a?n=1", "/a?n=2"]
    assert {request.path for request in sent(source, variables={"n": "7"})[1]} == {"/a?n=7"}
