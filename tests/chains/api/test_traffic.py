import json
from pathlib import Path

import pytest
from langchain_core.runnables import RunnablePassthrough

import casewright as cw
from tests.chains.api.shop import PASSWORD, STATIC_TOKEN, THEIRS, running_shop
from tests.chains.api.wire import serving, written

OLD_TOKEN = "0f" * 16
BEARER = {"Authorization": f"Bearer {OLD_TOKEN}"}


def entry(method, url, status, reply=None, body=None, headers=None, returned=None):
    def pairs(mapping):
        return [{"name": name, "value": value} for name, value in (mapping or {}).items()]

    request = {
        "method": method,
        "url": url if "://" in url else f"https://shop.invalid/v1{url}",
        "headers": pairs(headers),
    }
    if body is not None:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(body)}
    content = {
        "mimeType": "text/css" if url.endswith(".css") else "application/json",
        "text": json.dumps(reply or {}),
    }
    return {
        "request": request,
        "response": {"status": status, "headers": pairs(returned), "content": content},
    }


LOGIN = entry(
    "POST", "/login", 200, {"token": OLD_TOKEN, "message": "welcome"}, {"user": "ada", "password": PASSWORD},
    returned={"Set-Cookie": f"sid=c{OLD_TOKEN}"},
)  # fmt: skip
LAMP = {"name": "lamp", "colour": "red"}
SESSION = [
    entry("GET", "/site.css", 200),
    LOGIN,
    entry("GET", "/me", 200, {"user": "ada"}, headers={"Cookie": f"sid=c{OLD_TOKEN}; _ga=GA1.1"}),
    entry("POST", "/items", 201, LAMP | {"id": 7}, LAMP, BEARER),
    entry("GET", "/items/7", 200, LAMP | {"id": 7}, headers=BEARER),
    entry("POST", "/orders", 201, {"item_id": 7}, {"item_id": 7}, BEARER),
    entry("PATCH", "/items/7", 200, LAMP | {"id": 7, "colour": "blue"}, {"colour": "blue"}, BEARER),
    entry("DELETE", "/items/1", 200, THEIRS, headers=BEARER),
]


def capture(entries):
    Path("session.har").write_text(json.dumps({"log": {"entries": entries}}))
    return "session.har"


def test_a_capture_carries_tokens_cookies_and_ids_to_a_new_server():
    with running_shop(first_id=40) as shop:
        report = cw.generate(capture(SESSION), base_url=shop.url, rate=1000)
    assert (report.outcome, report.counts.passed) == ("passed", 6)
    assert shop.items[1] == THEIRS
    assert "DELETE /v1/items/1" in "".join(report.warnings)
    assert not any("css" in request for request in shop.requests)
    code = Path(report.files[0]).read_text("utf-8")
    assert not any(secret in code + report.to_json() for secret in (PASSWORD, OLD_TOKEN))
    assert report.environment == ["BASE_URL", "API_PASSWORD"]

    with running_shop(first_id=900) as shop:
        shop.greeting = "go away"
        env = {"BASE_URL": shop.url, "API_PASSWORD": PASSWORD}
        again = cw.run(code, env=env, pytest_args="-p casewright_guest.reverse")
    assert [test.id.rpartition("::")[2] for test in again.problems] == ["test_post_v1_login"]
    assert again.counts.passed == 5


def test_a_refused_login_fails_and_what_builds_on_it_is_not_sent():
    with running_shop() as shop:
        report = cw.generate(
            capture(SESSION), base_url=shop.url, rate=1000, env={"API_PASSWORD": "expired-1"}
        )
    assert (report.outcome, report.counts.passed) == ("failed", 0)
    assert not any("/items" in request for request in shop.requests)


@pytest.mark.parametrize("allowed", [False, True])
def test_another_host_is_reached_only_if_allowed(allowed):
    with running_shop() as shop, running_shop() as other:
        entries = [
            entry("GET", "/stats", 200),
            entry("GET", "/away", 302),
            entry("GET", f"{other.url}/stats", 200),
        ]
        report = cw.generate(
            capture(entries), base_url=shop.url, allow_hosts=[other.url] * allowed, rate=1000
        )
    assert bool(other.requests) == allowed
    assert report.counts.passed == 2 + allowed


def test_a_collection_chains_its_variables():
    def item(name, method, path, script="", body=None):
        request = {
            "method": method,
            "url": "{{base}}" + path,
            "header": [{"key": "Authorization", "value": "Bearer {{token}}"}] * (path != "/login"),
        }
        request |= (
            {"body": {"mode": "raw", "raw": json.dumps(body), "options": {"raw": {"language": "json"}}}}
            if body
            else {}
        )
        return {"name": name, "request": request, "event": [{"listen": "test", "script": {"exec": [script]}}]}

    items = [
        item(
            "Log in",
            "POST",
            "/login",
            'pm.environment.set("token", pm.response.json().token);',
            {"password": "{{pw}}"},
        ),
        item("Add", "POST", "/items", 'pm.environment.set("item", pm.response.json().id);', LAMP),
        item("Remove", "DELETE", "/items/{{item}}", "pm.response.to.have.status(200);"),
        item("Read", "GET", "/items/{{item}}", "pm.response.to.have.status(200);"),
        item("Other", "GET", "/items/{{unknown}}"),
    ]
    Path("shop.json").write_text(json.dumps({"info": {"name": "shop"}, "item": items}))
    with running_shop() as shop:
        report = cw.generate("shop.json", base_url=shop.url, variables={"pw": PASSWORD}, rate=1000)
    assert [test.outcome for test in report.tests] == ["passed", "passed", "passed", "failed"]
    assert "--var unknown=" in "".join(report.warnings)
    assert PASSWORD not in Path(report.files[0]).read_text("utf-8")


def test_load_case_generates_once_for_a_chain():
    with running_shop() as shop:
        Path("calls.txt").write_text(
            f"curl https://shop.invalid/items/1 -H 'Authorization: Bearer {STATIC_TOKEN}'"
        )
        load_case = cw.load_case("calls.txt", base_url=shop.url, rate=1000)
        code, sent = load_case.invoke({}), len(shop.requests)
        assert (load_case.invoke({}), len(shop.requests)) == (code, sent)
        result = (RunnablePassthrough.assign(code=load_case) | cw.create_executor()).invoke({"input": "运行"})
    assert result["report"].outcome == "passed"
    assert STATIC_TOKEN not in code


def test_a_server_error_is_a_finding():
    with running_shop() as shop:
        entries = [LOGIN, entry("GET", "/items?limit=x", 200, headers=BEARER)]
        report = cw.generate(capture(entries), base_url=shop.url, rate=1000)
    assert (report.outcome, report.counts.xfailed) == ("failed", 1)
    assert "/v1/login" in report.findings[0].evidence
    assert PASSWORD not in report.to_json()


def test_a_session_id_in_a_path_is_no_part_of_a_name():
    with serving() as server:
        code = written(capture([entry("GET", "http://a.invalid/cart;jsessionid=js12345678abc", 200)]), server)
    assert "def test_get_cart(" in code and "js12345678abc" not in code
