import pytest

from casewright.errors import InputError
from casewright.sources.kinds import Upload
from casewright.sources.openapi.building import FORM, MULTIPART, Writer, build, prefix_of
from tests.sources.openapi.specs import TEXT, read, taking

LIST, OBJECT = ["tea", "a/b"], {"x": 1, "on": True}


def written(location, value, version="3.0.3", **parameter):
    path = "/a/{v}" if location == "path" else "/a"
    parameter |= {} if version == "2.0" or "content" in parameter else {"schema": {}}
    spec = read({path: {"get": {"parameters": [{"name": "v", "in": location, **parameter}]}}}, None, version)
    built = build(spec.operations[0], {location: {"v": value}}, Writer())
    return {"path": built.path[3:], "query": built.query, "header": built.headers, "cookie": built.cookies}[
        location
    ]


@pytest.mark.parametrize(
    ("style", "explode", "expected"),
    [
        ("simple", False, ["5", "tea,a%2Fb", "x,1,on,true"]),
        ("simple", True, ["5", "tea,a%2Fb", "x=1,on=true"]),
        ("label", False, [".5", ".tea,a%2Fb", ".x,1,on,true"]),
        ("label", True, [".5", ".tea.a%2Fb", ".x=1.on=true"]),
        ("matrix", False, [";v=5", ";v=tea,a%2Fb", ";v=x,1,on,true"]),
        ("matrix", True, [";v=5", ";v=tea;v=a%2Fb", ";x=1;on=true"]),
    ],
)
def test_path_styles(style, explode, expected):
    assert [written("path", it, style=style, explode=explode) for it in (5, LIST, OBJECT)] == expected


@pytest.mark.parametrize(
    ("location", "how", "value", "expected"),
    [
        ("query", {}, LIST, {"v": LIST}),
        ("query", {}, OBJECT, {"x": 1, "on": "true"}),
        ("query", {"explode": False}, OBJECT, {"v": "x,1,on,true"}),
        ("query", {"style": "spaceDelimited"}, LIST, {"v": "tea a/b"}),
        ("query", {"style": "pipeDelimited"}, LIST, {"v": "tea|a/b"}),
        ("query", {"style": "pipeDelimited", "explode": True}, LIST, {"v": LIST}),
        ("query", {"style": "deepObject"}, {"x": {"y": [False]}}, {"v[x][y][0]": "false"}),
        ("header", {}, LIST, {"v": "tea,a/b"}),
        ("header", {"explode": True}, OBJECT, {"v": "x=1,on=true"}),
        ("header", {}, "a 茶", {"v": "a %E8%8C%B6"}),
        ("cookie", {}, LIST, {"v": "tea,a/b"}),
        ("cookie", {}, OBJECT, {"x": "1", "on": "true"}),
        ("cookie", {}, "a; b=c", {"v": "a%3B%20b=c"}),
    ],
)
def test_other_styles(location, how, value, expected):
    assert written(location, value, **how) == expected


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("path", "%5B%22a%22%5D"),
        ("query", {"v": '["a"]'}),
        ("header", {"v": '["a"]'}),
        ("cookie", {"v": "[%22a%22]"}),
    ],
)
def test_json_content(location, expected):
    assert written(location, ["a"], content={"application/json": {}}) == expected


@pytest.mark.parametrize(
    ("location", "collection", "expected"),
    [
        ("query", None, {"v": "1,2"}),
        ("query", "multi", {"v": [1, 2]}),
        ("query", "tsv", {"v": "1\t2"}),
        ("header", "pipes", {"v": "1|2"}),
        ("path", "ssv", "1%202"),
    ],
)
def test_swagger_collections(location, collection, expected):
    assert written(location, [1, 2], "2.0", type="array", collectionFormat=collection) == expected


def test_a_swagger_form_joins_its_lists():
    fields = [{"name": "a", "in": "formData", "type": "array"}]
    (operation,) = read({"/a": {"post": {"parameters": fields}}}, None, "2.0").operations
    assert build(operation, {"body": {"a": [1, 2]}}, Writer()).body == {"a": "1,2"}


def form(media_type, body, **encoding):
    (operation,) = read({"/a": {"post": taking({}, media_type, encoding=encoding)}}).operations
    return build(operation, {"body": body}, Writer()).body


def test_the_fields_of_a_form_follow_their_encodings():
    body = {"a": OBJECT, "b": OBJECT, "c": LIST, "d": LIST, "e": False}
    assert form(FORM, body, a={"style": "deepObject"}, c={"explode": False}) == {
        "a[x]": 1,
        "a[on]": "true",
        "b": '{"x":1,"on":true}',
        "c": "tea,a/b",
        "d": LIST,
        "e": "false",
    }


def test_parts_carry_their_media_types():
    body = {"photo": Upload("a", b"1"), "about": {"x": 1}, "tags": LIST}
    assert form(MULTIPART, body, photo={"contentType": "image/png, image/gif"}, tags={"explode": False}) == {
        "photo": Upload("a", b"1", "image/png"),
        "about": (None, '{"x":1}', "application/json"),
        "tags": LIST,
    }


@pytest.mark.parametrize(
    ("base_path", "expected"),
    [("", ["/v1", "/files", "/v1/beta"]), ("/v1", ["", None, "/beta"]), ("/proxy/", ["", None, "/beta"])],
)
def test_own_servers_give_a_path_and_no_host(base_path, expected):
    files, beta = [{"url": "https://files.invalid/files"}], [{"url": "/v1/beta"}]
    paths = {"/a": {"get": {}}, "/b": {"servers": files, "get": {}, "put": {"servers": beta}}}
    spec = read(paths, servers=[{"url": "/v1"}])
    assert [prefix_of(it, spec, f"http://test.invalid{base_path}") for it in spec.operations] == expected


def test_a_reference_to_a_parameter_takes_nothing_from_beside_it():
    parameters = [{"$ref": "#/x-shared", "name": "other", "required": True}]
    shared = {"x-shared": {"name": "q", "in": "query", "schema": TEXT}}
    (parameter,) = read({"/a": {"get": {"parameters": parameters}}}, **shared).operations[0].parameters
    assert (parameter.name, parameter.required) == ("q", False)


def test_a_spec_that_multiplies_through_references_is_refused(monkeypatch):
    monkeypatch.setattr("casewright.sources.openapi.operations.MAX_ENTRIES", 500)
    item = {"get": {"parameters": [{"name": f"p{n}", "in": "query"} for n in range(100)]}}
    with pytest.raises(InputError, match="over 500 operations"):
        read({f"/{n}": {"$ref": "#/x-item"} for n in range(10_000)}, **{"x-item": item})
