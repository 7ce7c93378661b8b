"""What the OpenAPI tools show a model, send, and take for their own."""

import json
from pathlib import Path

import pytest

from casewright.errors import InputError
from casewright.sources.kinds import Operation, Parameter, Spec, Style
from casewright.tools import openapi_arguments, openapi_client
from casewright.tools.openapi import OpenAPIToolkit
from casewright.tools.openapi_arguments import argument_names, arguments_model

ID = Parameter("id", "path", True, {})
LIST, CREATE = Operation("GET", "/pets"), Operation("POST", "/pets", body={})
DELETE = Operation("DELETE", "/pets/{id}", parameters=[ID])
TEXT = {"type": "string"}


def tools_for(server, *operations, **options):
    return OpenAPIToolkit(
        Spec("pets", list(operations), {}, ""), server.url, rate=1_000, **options
    ).get_tools()


def shown(schema, **definitions):
    operation = Operation("POST", "/pets", body=schema, body_required=True)
    body = arguments_model("add", operation, {}, definitions).model_json_schema()["properties"]["body"]
    return {key: value for key, value in body.items() if key != "title"}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


@pytest.mark.parametrize(
    ("body", "headers", "ours"),
    [
        ({"id": 7}, {}, "7"),
        ({"uuid": "a b"}, {}, "a b"),
        ({"slug": "rex"}, {}, "rex"),
        ({"pet_id": 7, "owner_id": 8}, {}, "7"),
        ({"data": {"id": 7}}, {}, "7"),
        ({"result": {"petId": 7}}, {}, "7"),
        ({"item": {"id": 7}}, {}, "7"),
        ({"Pet": {"id": 7}, "owner": {"id": 8}}, {}, "7"),
        (b"", {"Location": "/pets/7/"}, "7"),
        (b"", {"Location": "http://localhost/pets/7"}, None),
        (b"", {"Location": "/pets"}, None),
        ({"id": True, "data": [{"id": 7}]}, {}, None),
    ],
)
def test_a_201_makes_only_the_record_that_it_names_ours(canned, body, headers, ours):
    create, delete, clear = tools_for(canned, CREATE, DELETE, Operation("DELETE", "/pets"))
    canned.reply(201, body, **headers)
    create.invoke({"body": {}})
    deleted = [it for it in ("7", "8", "a b", "rex", "True") if delete.invoke({"id": it}) == "HTTP 200"]
    assert deleted == ([ours] if ours else [])
    assert "was not sent" in clear.invoke({})


@pytest.mark.parametrize(("status", "again"), [(204, False), (300, True)])
def test_a_deleted_records_id_is_no_longer_ours(canned, status, again):
    create, delete = tools_for(canned, CREATE, DELETE)
    canned.reply(201, {"id": 7})
    canned.reply(status)
    create.invoke({"body": {}})
    delete.invoke({"id": 7})
    assert (delete.invoke({"id": 7}) == "HTTP 200") is again


def test_a_fixed_part_of_our_record_is_ours_too(canned):
    side = Parameter("side", "path", True, {"enum": ["left"]})
    create, change = tools_for(
        canned, CREATE, Operation("PUT", "/pets/{id}/ears/{side}", parameters=[ID, side])
    )
    canned.reply(201, {"id": 7})
    create.invoke({"body": {}})
    assert [change.invoke({"id": it, "side": "left"}) == "HTTP 200" for it in (7, 8)] == [True, False]


def test_only_a_read_follows_a_redirect(canned):
    listing, create = tools_for(canned, LIST, CREATE)
    canned.reply(307, Location="/moved")
    assert create.invoke({"body": {}}) == "HTTP 307\nLocation: /moved"
    canned.reply(307, Location="/moved")
    assert listing.invoke({}) == "HTTP 200"
    assert canned.lines == ["POST /pets", "GET /pets", "GET /moved"]


@pytest.mark.parametrize(
    ("content", "headers", "text"),
    [
        ({"name": "猫"}, {}, '{"name": "猫"}'),
        (b"plain words", {}, "plain words"),
        (b"\x89PNG", {"Content_Type": "image/png"}, "(image/png, not shown)"),
        (b"\0\1\2\0\xff", {}, "(5 bytes, not text)"),
        (
            b"key-123456789 cookie-123456789",
            {"Set_Cookie": "session=cookie-123456789"},
            "<secret-1> <secret-2>",
        ),
    ],
)
def test_a_reply_is_shown_as_text_and_without_secrets(canned, content, headers, text):
    [listing] = tools_for(canned, LIST, headers={"X-Api-Key": "key-123456789"})
    canned.reply(200, content, **headers)
    assert listing.invoke({}) == f"HTTP 200\n{text}"
    assert canned.seen[0].headers["X-Api-Key"] == "key-123456789"


def test_a_large_reply_is_cut_and_a_huge_one_left_out(canned, monkeypatch):
    monkeypatch.setattr(openapi_client, "MAX_REPLY_BYTES", 1 << 20)
    [listing] = tools_for(canned, LIST)
    canned.reply(200, b"word " * 2_000)
    canned.reply(200, b" " * ((1 << 20) + 1))
    assert len(listing.invoke({})) < 4_100
    assert listing.invoke({}) == "HTTP 200\n(over 1 MB, not shown)"


def test_a_request_that_cannot_be_sent_is_an_answer(canned):
    noted = Operation("GET", "/notes", parameters=[Parameter("note", "header", False, {})])
    leaving, noting = tools_for(canned, Operation("GET", "/%2e%2e/admin"), noted)
    assert leaving.invoke({}).startswith("Error: /%2e%2e/admin leaves the base URL.")
    assert noting.invoke({"note": "a\nb"}).startswith("Error: ")
    assert noting.invoke({"other": 1}) == "Error: bad arguments. other: Extra inputs are not permitted"
    assert canned.seen == []


def test_each_value_goes_to_its_place(canned):
    parameters = [
        ID,
        Parameter("page-size", "query", False, {}),
        Parameter("where", "query", False, {}, Style("form", media_type="application/json")),
        Parameter("X-Trace", "header", False, {}),
        Parameter("theme", "cookie", False, {}),
    ]
    [tool] = tools_for(canned, Operation("GET", "/pets/{id}", parameters=parameters))
    tool.invoke({"id": [1, 2], "page_size": 0, "where": ' {"a":1}', "X_Trace": "t", "theme": "dark"})
    tool.invoke("7")
    first, second = canned.seen
    assert first.line.replace("+", "") == "GET /pets/1,2?page-size=0&where=%7B%22a%22%3A1%7D"
    assert (first.headers["X-Trace"], first.headers["Cookie"], second.line) == (
        "t",
        "theme=dark",
        "GET /pets/7",
    )


@pytest.mark.parametrize("value", [None, "/", "..;x", "a\\..", [".."]])
def test_a_path_value_names_one_item(canned, value):
    [delete] = tools_for(canned, DELETE, allow_changes=True)
    assert delete.invoke({"id": value}).startswith('Error: id cannot be empty, "." or "..".')


@pytest.mark.parametrize(
    ("media_type", "body", "sent"),
    [
        ("application/json", {"a": 1}, b'{"a": 1}'),
        ("application/json", '{"a": broken', b'{"a": broken'),
        ("application/json", "[1", b"[1"),
        ("application/x-www-form-urlencoded", {"a": "b c"}, b"a=b+c"),
        ("text/plain", "猫", "猫".encode()),
    ],
)
def test_a_body_is_sent_as_its_media_type_says(canned, media_type, body, sent):
    [create] = tools_for(canned, Operation("POST", "/pets", body={}, media_type=media_type))
    create.invoke({"body": body})
    assert (canned.seen[0].body, canned.seen[0].headers["Content-Type"]) == (sent, media_type)


def test_an_upload_is_the_text_itself_and_never_a_file_of_ours(canned):
    Path("diary.txt").write_text("private")
    file = {"type": "string", "format": "binary"}
    schema = {
        "properties": {"photo": file, "more": {"type": "array", "items": file}, "age": {}, "unused": file}
    }
    [create] = tools_for(canned, Operation("POST", "/pets", body=schema, media_type="multipart/form-data"))
    create.invoke({"body": {"photo": "diary.txt", "more": ["one", "two"], "age": 3}})
    parts = [it.split("\r\n") for it in canned.seen[0].body.decode().split("form-data; ")[1:]]
    assert [(it[0], it[it.index("") + 1]) for it in parts] == [
        ('name="photo"; filename="photo"', "diary.txt"),
        ('name="more"; filename="more"', "one"),
        ('name="more"; filename="more"', "two"),
        ('name="age"', "3"),
    ]


def test_arguments_get_names_that_python_and_langchain_accept():
    places = {
        "query": ["page[size]", "page.size", "2nd", "from", "body", "model_id"],
        "header": ["Host", "X-Key", "page-size"],
    }
    parameters = [Parameter(name, place, False, {}) for place, names in places.items() for name in names]
    assert list(argument_names(Operation("GET", "/", parameters=parameters), ["x-key"])) == [
        *(
            "page_size",
            "page_size_2",
            "query_2nd",
            "query_from",
            "query_body",
            "query_model_id",
            "page_size_3",
        )
    ]


def test_a_schema_is_shown_with_its_references_written_out():
    pet = {
        "type": "object",
        "example": {},
        "required": ["id", "name"],
        "properties": {
            "id": {"readOnly": True},
            "name": ref("Name") | {"maxLength": 5},
            "parent": ref("Pet"),
            "tags": {"type": "array"},
            "toys": {"items": ref("Name"), "default": [ref("Name")]},
            "notes": {"additionalProperties": ref("Name")},
            "size": {"oneOf": [ref("Name")], "anyOf": [ref("Gone")], "allOf": [{"minimum": 1}]},
        },
    }
    assert shown(ref("Pet"), Pet=pet, Name=TEXT) == {
        "type": "object",
        "required": ["name"],
        "properties": {
            "name": TEXT | {"maxLength": 5},
            "parent": {"type": "object"},
            "tags": {"type": "array", "items": {}},
            "toys": {"items": TEXT},
            "notes": {"additionalProperties": TEXT},
            "size": {"oneOf": [TEXT], "anyOf": [{}], "allOf": [{"minimum": 1}]},
        },
    }


def test_the_limit_on_references_cuts_off_the_deepest(monkeypatch):
    monkeypatch.setattr(openapi_arguments, "MAX_INLINED", 2)
    short = TEXT | {"maxLength": 5}
    schema = {"properties": {"deep": {"items": ref("Name")}, "a": ref("Name"), "b": ref("Name")}}
    assert shown(schema, Name=short)["properties"] == {"deep": {"items": TEXT}, "a": short, "b": short}


def test_tools_are_named_and_described_by_their_operations(canned):
    operations = [
        Operation("GET", "/pets", operation_id="pets.list", summary="All pets"),
        Operation("GET", "/cats", operation_id="pets-list"),
        Operation("GET", "/pets/{id}", operation_id="1st", parameters=[ID]),
        Operation("GET", "/admin", operation_id="secretThing"),
        Operation("GET", "/long", operation_id="x" * 99),
    ]
    assert [(it.name, it.description) for it in tools_for(canned, *operations, exclude=["", "^secret"])] == [
        ("pets_list", "GET /pets. All pets"),
        ("pets_list_2", "GET /cats."),
        ("get_pets_id", "GET /pets/{id}."),
        ("x" * 58, "GET /long."),
    ]


def test_a_spec_may_be_a_file(canned):
    paths = {"/pets": {"get": {"responses": {}}}}
    Path("pets.json").write_text(json.dumps({"openapi": "3.0.0", "info": {}, "paths": paths}))
    assert [it.name for it in OpenAPIToolkit("pets.json", canned.url).get_tools()] == ["get_pets"]
    Path("pets.py").write_text("x = 1")
    with pytest.raises(InputError, match="is not an OpenAPI spec"):
        OpenAPIToolkit("pets.py", canned.url)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"base_url": "localhost:8000"}, "not the URL of a server"),
        ({"base_url": "http://localhost/?a=1"}, "not the URL of a server"),
        ({"rate": 0}, "The rate is 0"),
        ({"exclude": "("}, "not a regular expression"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        OpenAPIToolkit(Spec("pets", [], {}, ""), **{"base_url": "http://localhost"} | options)
