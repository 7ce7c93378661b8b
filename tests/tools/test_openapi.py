import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from langchain_core.utils.function_calling import convert_to_openai_tool

from casewright.sources.kinds import Operation, Parameter, Spec, Style
from casewright.tools.openapi import OpenAPIToolkit

PET = {"$ref": "#/$defs/Pet"}
SPEC = Spec(
    "pets",
    [
        Operation("POST", "/pets", body=PET),
        Operation("DELETE", "/pets/{id}", parameters=[Parameter("id", "path", True, {})]),
    ],
    {"Pet": {"type": "object", "properties": {"parent": PET}}},
    "/v1",
)


@pytest.fixture
def server():
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            seen.append(f"{self.command} {self.path}")
            self.send_response(201 if self.command == "POST" and "upserting" not in self.path else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"id": 7, "token": "hunter22"}).encode())

        do_DELETE = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{http.server_port}", seen
        http.shutdown()


def test_only_what_was_created_is_deleted(server):
    url, seen = server
    create, delete = OpenAPIToolkit(SPEC, base_url=url).get_tools()
    assert "$ref" not in json.dumps(convert_to_openai_tool(create))
    assert "was not sent" in delete.invoke({"id": 7})
    assert create.invoke({"body": {}}) == 'HTTP 201\n{"id": 7, "token": "***"}'
    assert "was not sent" in delete.invoke({"id": 70})
    assert delete.invoke({"id": 7}).startswith("HTTP 200")
    assert seen == ["POST /v1/pets", "DELETE /v1/pets/7"]


def test_path_arguments_stay_in_their_segment(server):
    url, seen = server
    (delete,) = OpenAPIToolkit(SPEC, base_url=url, exclude="^POST", allow_changes=True).get_tools()
    for value in ("", ".", "..", "a/../b"):
        assert delete.invoke({"id": value}).startswith("Error")
    delete.invoke({"id": "a/b?c"})
    assert seen == ["DELETE /v1/pets/a%2Fb%3Fc"]


def test_tools_write_parameters_in_their_styles_and_use_their_own_server(server):
    url, seen = server
    where = Parameter("where", "query", True, {}, Style("deepObject"))
    body = {"allOf": [{"properties": {"made": {"$ref": "#/$defs/Stamp"}}}, {"required": ["made"]}]}
    operation = Operation("POST", "/finds", parameters=[where], body=body, base_path="/beta")
    spec = Spec("finds", [operation], {"Stamp": {"readOnly": True}}, "/v1")
    (tool,) = OpenAPIToolkit(spec, base_url=url).get_tools()
    assert "made" not in json.dumps(convert_to_openai_tool(tool))
    tool.invoke({"where": {"size": 2}})
    (tool,) = OpenAPIToolkit(spec, base_url=f"{url}/v1").get_tools()
    assert "not under the base URL" in tool.invoke({"where": {}})
    assert seen == ["POST /beta/finds?where%5Bsize%5D=2"]


def test_neither_a_200_nor_a_parent_of_ours_makes_a_record_ours(server):
    url, seen = server
    ids = [Parameter(name, "path", True, {}) for name in ("id", "toy")]
    spec = replace(
        SPEC, operations=[*SPEC.operations, Operation("DELETE", "/pets/{id}/{toy}", parameters=ids)]
    )
    create, delete, _ = OpenAPIToolkit(spec, base_url=f"{url}/upserting").get_tools()
    create.invoke({"body": {}})
    assert "was not sent" in delete.invoke({"id": 7})
    create, _, delete_toy = OpenAPIToolkit(spec, base_url=url).get_tools()
    create.invoke({"body": {}})
    assert "was not sent" in delete_toy.invoke({"id": 7, "toy": 1})
    assert seen == ["POST /upserting/pets", "POST /v1/pets"]
