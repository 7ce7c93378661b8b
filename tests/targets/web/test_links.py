"""A click that was recorded on one page is run again after the data has changed."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from casewright.options import GenerateOptions
from casewright.targets.web.driver import WebDriver

pytestmark = pytest.mark.real_server


class Site(BaseHTTPRequestHandler):
    body = ""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(self.body.encode())


@pytest.fixture(scope="module")
def driver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        driver = WebDriver(GenerateOptions(base_url=f"http://127.0.0.1:{server.server_port}"), {})
        with driver.started():
            yield driver
        server.shutdown()


def last_link(driver, body):
    Site.body = body
    driver.do("visit")
    return [it for it in driver.screen().elements if it.role == "link"][-1]


def link(address, name, more=""):
    return f'<a href="{address}" {more}>{name}</a> '


MENU = link("/inbox", "Mail")
SHOP = link("/shop", "Shop")
STYLED_SHOP = link("/shop", "Shop", "data-v-1a2b")


@pytest.mark.parametrize(
    ("before", "after", "address"),
    [
        (link("/inbox", "Inbox <b>3</b>"), link("/inbox", "Inbox <b>4</b>"), "/inbox"),
        (link("/inbox", "收件箱(1)"), link("/inbox", "收件箱"), "/inbox"),
        (MENU + link("/inbox", "3 unread"), MENU + link("/inbox", "12 unread"), "/inbox"),
        (SHOP * 2 + STYLED_SHOP, SHOP + STYLED_SHOP, "/shop"),
    ],
    ids=["a count grows", "a count goes", "the address is shared", "a feed gets shorter"],
)
def test_a_link_is_found_again_when_the_data_has_changed(driver, before, after, address):
    with driver.session():
        lines = driver.do("click", last_link(driver, before))
        last_link(driver, after)
        driver.run(*lines)
        assert driver.scope["page"].url.endswith(address)


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (link("/orders/17", "Order 17"), "name='Order 17', exact=True"),
        (link("javascript:;", "Order 17"), "name='Order 17', exact=True"),
        (link("/a", "Open") + link("/b/2", "Open"), ".nth(1)"),
        (link("#", "Remove") * 2, ".nth(1)"),
        (link("/remove", "Remove", "data-id=1") + link("/remove", "Remove", "data-id=2"), ".nth(1)"),
    ],
    ids=["a record's number", "no address", "two addresses", "a script's link", "two records"],
)
def test_a_link_is_not_confused_with_one_that_does_something_else(driver, body, kept):
    with driver.session():
        assert kept in "".join(driver.do("click", last_link(driver, body)))


def test_a_check_of_a_link_keeps_its_number(driver):
    with driver.session():
        assert "'Inbox 3'" in driver.locate(last_link(driver, link("/inbox", "Inbox 3")))
