"""A body with a file in it, where the test must also remember the name that it made up."""

import json
import re
from pathlib import Path

import casewright as cw
from tests.chains.api.wire import serving

OK = {"responses": {"200": {"description": ""}}}
NOTE = {
    "type": "object",
    "required": ["name", "content"],
    "properties": {"name": {"type": "string"}, "content": {"type": "string", "format": "binary"}},
}


def taking(media_type):
    return OK | {"requestBody": {"required": True, "content": {media_type: {"schema": NOTE}}}}


def generate(**more):
    stored = set()

    def answer(request):
        if request.method == "POST":
            stored.add(f"/notes/{request.json['name']}")
            return 201, {}
        if request.path not in stored:
            return 404, {}
        if request.method in ("PUT", "DELETE"):
            stored.remove(request.path)
        if request.method == "PUT":
            stored.add("/notes/" + re.search(r'name="name"\r\n\r\n(.*)\r', request.body.decode())[1])
        return 200, {}

    paths = {
        "/notes": {"post": taking("application/json")},
        "/notes/{name}": {"get": OK, "delete": OK} | more,
    }
    Path("spec.json").write_text(json.dumps({"openapi": "3.0.0", "info": {}, "paths": paths}))
    with serving(answer) as server:
        report = cw.generate("spec.json", base_url=server.url, model="none")
    assert not [it for it in report.warnings if "Dropped" in it]
    return {it.id.rpartition("::")[2]: it.outcome for it in report.tests}, stored


def test_a_record_with_a_binary_field_in_json_is_made_and_removed():
    outcomes, left = generate()
    assert (outcomes["test_post_notes"], left) == ("passed", set())


def test_a_record_that_a_multipart_form_renames_is_removed():
    outcomes, left = generate(put=taking("multipart/form-data"))
    assert (outcomes["test_put_note"], left) == ("passed", set())
