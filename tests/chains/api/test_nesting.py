"""Resources inside resources, whose creation answers with nothing, as Chroma's does."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import casewright as cw
from tests.chains.api.shop import running_shop

NAMED = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}
OK = {"responses": {"200": {"description": ""}}}
CREATE = OK | {"requestBody": {"content": {"application/json": {"schema": NAMED}}}}
PATHS = {
    "/api/v2/teams": {"post": CREATE},
    "/api/v2/teams/{team}/boards": {"post": CREATE},
    "/api/v2/teams/{team}/boards/{board}": {"get": OK},
    "/api/v2/teams/{team}/boards/{board}/size": {"get": OK},
    "/api/v2/cards": {"post": CREATE},
    "/api/v2/cards/{card_id}": {"get": OK, "delete": OK},
}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    stored, ids = set(), itertools.count(7)

    def answer(method, path, query, body, headers):
        if method == "POST":
            stored.add(f"{path}/{body['name']}")
            return 200, body | {"id": next(ids)} if path.endswith("cards") else {}
        if path.removesuffix("/size") not in stored:
            return 404, {}
        if method == "DELETE":
            stored.remove(path)
        return 500 if path.endswith("/size") else 200, {}

    folder = tmp_path_factory.mktemp("project")
    (folder / "spec.json").write_text(json.dumps({"openapi": "3.0.0", "info": {}, "paths": PATHS}))
    with running_shop() as shop, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CASEWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
        shop.answer = answer
        yield cw.generate(folder / "spec.json", workspace=folder, base_url=shop.url, model="none"), shop


def test_a_child_is_read_back_and_named_without_the_shared_prefix(generated):
    outcomes = {test.id.rpartition("::")[2]: test.outcome for test in generated[0].tests}
    assert outcomes["test_post_team_boards"] == "passed"


def test_the_name_is_used_where_the_id_finds_nothing(generated):
    code = Path(generated[0].files[0]).read_text("utf-8")
    assert "def test_delete_card_then_it_is_gone" in code
    assert "card['id']" not in code


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_curl_line_makes_what_it_needs(generated):
    (finding,), env = generated[0].findings, os.environ | {"BASE_URL": generated[1].url}
    assert b" 500 " in subprocess.run(["sh", "-c", finding.evidence], env=env, capture_output=True).stdout
