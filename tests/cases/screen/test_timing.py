"""The recorded lines, run again as the test would run them, on pages that change by themselves."""

import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from casewright.cases.screen.performer import Performer
from casewright.cases.screen.script import Script
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.sources.kinds import Case, Step
from casewright.targets.screen.secrets import Secrets
from casewright.targets.web.driver import WebDriver
from tests.cases.screen.pages import go

pytestmark = pytest.mark.real_server

POST = "fetch('/', {method: 'POST'}).then(it => it.text())"
PAGES = {
    "failed_later": ("say('Published'); setTimeout(say, 700, 'Publish failed')", "Published", False),
    "undone_by_reply": (f"say('Published'); {POST}.then(() => say('Draft'))", "Published", False),
    "no_progress": (f"say('Booking made'); {POST}.then(() => say('Full'))", "Booking made", False),
    "toast": (
        f"{POST}.then(() => {{ say('Deleted'); setTimeout(say, 900, 'No posts') }})",
        "Deleted",
        True,
    ),
    "progress": (f"say('Saving…'); {POST}.then(() => say('Done'))", "Saving", True),
}


class Slow(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/late":
            time.sleep(1.5)
        script = PAGES.get(self.path.strip("/"), [""])[0]
        self.reply(
            f"<a href=/late target=_blank>Help</a><p id=note></p><script>say = it => note.textContent = it</script>{go(script)}"
        )

    def do_POST(self):
        time.sleep(0.9)
        self.reply("{}")

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture(scope="module")
def driver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        driver = WebDriver(GenerateOptions(base_url=f"http://127.0.0.1:{server.server_port}"), {})
        driver.scope["expect"] = type(driver.scope["expect"])()
        driver.scope["expect"].set_options(timeout=700)
        with driver.started():
            yield driver
        server.shutdown()


def performed(driver, steps, result):
    case = Case("t", "w", [Step(steps, result)])
    script = Script(case, Performer(driver, Model("none"), Secrets(driver.options), Path.cwd()))
    script.play()
    assert not script.problem
    return script


@pytest.mark.parametrize("name", PAGES)
def test_a_brief_text_passes_unless_it_is_taken_back(driver, name):
    _, text, passes = PAGES[name]
    with driver.session():
        script = performed(driver, f"Visit /{name}, click Go", f'Shows "{text}"')
        assert driver.holds(script.lines) == passes


def test_a_tab_that_is_slow_to_open_is_followed(driver):
    with driver.session():
        assert performed(driver, "Visit /, click Help", "I am redirected to /late").held
