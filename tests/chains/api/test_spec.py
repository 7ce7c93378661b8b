import json
import os
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
import trustme

import casewright as cw
from tests.chains.api.shop import SPEC, STATIC_TOKEN, THEIRS, running_shop
from tests.doubles import scripted
from tests.servers import free_port

AUTH = {"Authorization": f"Bearer {STATIC_TOKEN}"}


def generate(shop, folder=Path(), spec=SPEC, **options):
    (folder / "shop.json").write_text(json.dumps(spec))
    options = {"base_url": shop.url, "headers": AUTH, "rate": 1000, "model": "none"} | options
    return cw.generate(folder / "shop.json", workspace=folder, **options)


def only(*paths):
    return SPEC | {"paths": {path: SPEC["paths"][path] for path in paths}}


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    with running_shop() as shop, running_shop() as elsewhere, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CASEWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
        shop.away = f"{elsewhere.url}/stats"
        report = generate(shop, tmp_path_factory.mktemp("project"), probe=True)
        yield report, Path(report.files[0]).read_text("utf-8"), shop, elsewhere


def test_resources_are_created_read_updated_and_deleted(probed):
    passed = {test.id.rpartition("::")[2] for test in probed[0].tests if test.outcome == "passed"}
    assert passed >= {"test_post_items", "test_get_item", "test_patch_item", "test_post_orders"}
    assert passed >= {"test_delete_item_then_it_is_gone", "test_item_needs_credentials"}
    assert not probed[0].problems


def test_a_rule_that_only_the_error_message_gives_is_learnt(probed):
    assert '"colour": "red"' in probed[1]


def test_each_planted_fault_is_a_finding_and_a_strict_xfail(probed):
    report, code, *_ = probed
    found = {(finding.where, finding.actual) for finding in report.findings}
    assert found == {
        ("GET /items", "status 500"),
        ("GET /stats", "status 200"),
        ("GET /stats", "'many' is not of type 'integer'"),
    }
    assert (report.outcome, report.counts.xfailed, code.count("strict=True")) == ("failed", 3, 3)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_curl_line_reproduces_the_finding(probed):
    report, _, shop, _ = probed
    line = next(finding.evidence for finding in report.findings if finding.actual == "status 500")
    env = os.environ | {"BASE_URL": shop.url, "API_AUTHORIZATION": AUTH["Authorization"]}
    assert b" 500 " in subprocess.run(["sh", "-c", line], env=env, capture_output=True).stdout


def test_the_server_is_left_as_it_was_and_no_other_is_reached(probed):
    report, _, shop, elsewhere = probed
    assert shop.items == {1: THEIRS}
    assert elsewhere.requests == []
    assert sum("--allow-changes" in warning for warning in report.warnings) == 2


def test_credentials_are_variables(probed):
    report, code, *_ = probed
    assert STATIC_TOKEN not in code + report.to_json()
    assert report.environment == ["BASE_URL", "API_AUTHORIZATION"]


def test_the_suite_runs_on_a_new_server(probed):
    with running_shop(first_id=500) as shop:
        report = cw.run(probed[1], env={"BASE_URL": shop.url, "API_AUTHORIZATION": AUTH["Authorization"]})
    assert report.counts == probed[0].counts


def test_allow_changes_admits_the_rest():
    with running_shop() as shop:
        generate(shop, spec=only("/admin/reset"), allow_changes=True)
    assert shop.items == {}


def test_a_dry_run_lists_requests_and_sends_none():
    with running_shop() as shop:
        report = generate(shop, dry_run=True, exclude="^/stats")
    assert (shop.requests, report.files, report.outcome) == ([], [], "not_run")
    assert "DELETE /v1/items/{item.id}" in report.notes
    assert not any("/stats" in note for note in report.notes)


def test_the_model_suggests_values_when_the_rules_run_out():
    spec = json.loads(json.dumps(only("/items")))
    body = spec["paths"]["/items"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    body["required"].append("colour")
    with running_shop() as shop:
        create = shop.create
        shop.create = lambda body: (
            create(body) if body.get("colour") == "blue" else (400, {"error": "think of the sky"})
        )
        inputs = json.dumps({"body": {"name": "{{new}}", "colour": "blue"}})
        requests = [{"operation": "POST /items", "inputs": inputs, "save_as": "item"}]
        report = generate(
            shop, spec=spec, model=scripted(json.dumps({"sequences": [{"requests": requests}]}))
        )
    assert report.usage.model_calls == 1
    assert any(test.id.endswith("test_post_items") and test.outcome == "passed" for test in report.tests)


def test_a_private_ca():
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    with running_shop(tls=context) as shop:
        with pytest.raises(cw.CasewrightError, match="--ca-bundle"):
            generate(shop, spec=only("/away"))
        assert generate(shop, spec=only("/away"), ca_bundle="ca.pem").outcome == "passed"


@pytest.mark.parametrize(
    ("url", "message"),
    [(None, "--base-url"), ("closed", "does not answer"), ("http://a:b@127.0.0.1", "password")],
)
def test_an_unusable_base_url_is_explained(url, message):
    with running_shop() as shop, pytest.raises(cw.CasewrightError, match=message):
        generate(shop, base_url=f"http://127.0.0.1:{free_port()}" if url == "closed" else url)


def test_a_users_file_is_refused_before_any_request():
    Path("tests").mkdir()
    Path("tests/test_shop.py").write_text("mine")
    with running_shop() as shop, pytest.raises(cw.CasewrightError, match="--overwrite"):
        generate(shop)
    assert shop.requests == []
