import json
from pathlib import Path

import pytest

from casewright.errors import InputError
from casewright.sources.describe import describe
from casewright.sources.read import read_source, read_sources

INPUTS = Path(__file__).parents[3] / "shared" / "inputs"
COUNTS = {
    "openapi/petstore-separate/spec/swagger.yaml": 4,
    "openapi/petstore-2.0.json": 20,
    "openapi/circular-paths-3.0.yaml": 3,
    "openapi/train-travel-3.1.yaml": 7,
    "openapi/ant-design-pro-zh.json": 9,
    "openapi/petclinic-3.0.yml": 37,
    "har/chrome-form.har": 2,
    "har/firefox-multipart.har": 2,
    "har/charles-form.har": 2,
    "har/charles-base64.har": 2,
    "har/chrome-base64.har": 3,
    "har/with-bom.har": 1,
    "har/insomnia.har": 1,
    "har/mitmproxy-incomplete.har": 4,
    "postman/conduit.postman_collection.json": 32,
    "postman/folders-v2.0.json": 10,
    "postman/insomnia-complex-v2.0.json": 6,
}


def saved(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


@pytest.mark.skipif(not INPUTS.is_dir(), reason="the public sample files are absent")
@pytest.mark.parametrize(("name", "count"), COUNTS.items())
def test_public_files_read_to_their_counts(name, count):
    description = describe([read_source(INPUTS / name)])
    assert (description["kind"], len(description["items"])) == (name.split("/")[0], count)


def test_a_spec_is_normalised_and_another_host_is_not_fetched(monkeypatch):
    monkeypatch.setattr("casewright.sources.fetch.Fetcher.get", lambda *_: pytest.fail("fetched"))
    spec = read_source(
        saved(
            "a.yaml",
            """swagger: '2.0'
paths:
  /a/{id}:
    get:
      parameters: [{name: n, in: query, type: int, x-nullable: true, minimum: 1, exclusiveMinimum: true, example: 2024-01-02}]
      responses: {200: {schema: {$ref: 'https://other.test/a.json'}}}
""",
        )
    )
    path, query = spec.operations[0].parameters
    assert (path.name, path.required) == ("id", True)
    assert query.schema == {"type": ["integer", "null"], "exclusiveMinimum": 1, "examples": ["2024-01-02"]}
    assert spec.operations[0].responses == {"200": {}}
    assert "another host" in spec.warnings[0]


def test_an_alias_bomb_is_refused():
    lines = ["a0: &a0 [x]"] + [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(9)]
    with pytest.raises(InputError, match="expands"):
        read_source(saved("a.yaml", "\n".join(lines)))


def test_a_bad_entry_is_named_and_skipped():
    good = {"request": {"method": "GET", "url": "http://a.test/x"}, "response": {"status": 200}}
    traffic = read_source(saved("a.har", {"log": {"entries": [None, good]}}))
    assert [exchange.name for exchange in traffic.exchanges] == ["GET /x"]
    assert "entry 1" in traffic.warnings[0]


def test_a_collection_takes_its_environment_and_its_scripts():
    script = "pm.test('ok', function () {\npm.response.to.have.status(201);\nconst u = pm.response.json().user\npm.expect(u.n).to.eql(2);\npm.environment.set('id', u.id);\n});"
    request = {
        "method": "POST",
        "url": "{{baseUrl}}/u",
        "body": {"mode": "raw", "raw": '{"n": {{n}}, "id": {{id}}}'},
    }
    item = {"name": "a", "request": request, "event": [{"listen": "test", "script": {"exec": script}}]}
    collection = {"item": [item], "auth": {"type": "bearer", "bearer": [{"key": "token", "value": "t"}]}}
    (traffic,) = read_sources(
        [saved("c.json", collection), saved("e.json", {"values": [{"key": "n", "value": 2}]})]
    )
    (made,) = traffic.exchanges
    assert (made.request.url, made.request.body) == ("/u", {"n": 2, "id": "{{id}}"})
    assert made.request.headers == {"Authorization": "Bearer t"}
    assert (made.saves, made.expected_statuses) == ({"id": ("user", "id")}, (201,))
    assert (made.expected_values, traffic.warnings) == ({("user", "n"): 2}, [])


@pytest.mark.parametrize(
    "command",
    [
        "curl 'http://a.test/x' \\\n -H 'X-Token: hunter22' \\\n --data-raw $'{\"a\":\"it\\'s\"}'",
        'curl ^"http://a.test/x^" ^\r\n -H ^"X-Token: hunter22^" ^\r\n --data-raw ^"^{^\\^"a^\\^":^\\^"it\'s^\\^"^}^"',
    ],
)
def test_curl_as_browsers_copy_it(command):
    traffic = read_source(f"{command}\n{command}")
    assert [(e.name, e.request.body) for e in traffic.exchanges] == [("POST /x", {"a": "it's"})] * 2
    assert "hunter22" not in json.dumps(describe([traffic]))


def test_curl_reads_no_file():
    traffic = read_source(f"curl http://a.test -F f=@{saved('a.txt', 'private')}")
    assert traffic.exchanges[0].request.body["f"].content == b""


def test_a_script_with_no_curl_command_is_refused(tmp_path):
    (path := tmp_path / "calls.sh").write_text("")
    with pytest.raises(InputError, match="holds no curl command"):
        read_source(path)
