"""Functions whose source is copied into the web tests that call them."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Error, FrameLocator, Locator, Page, sync_playwright


@contextmanager
def chromium(base_url: str, other_hosts: list[str]) -> Iterator[Browser]:
    """A browser that loads pages only from the given places, even through a redirect."""
    names = [os.environ.get("BROWSER_PATH"), "chromium", "chromium-browser", "google-chrome", "chrome"]
    path = next(filter(None, map(shutil.which, filter(None, names))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, headless=not os.environ.get("HEADED"))
        session = browser.new_browser_cdp_session()

        def judge(event: dict[str, Any]) -> None:
            url, request = urlsplit(event["request"]["url"]), {"requestId": event["requestId"]}
            with suppress(Error):  # its page may have closed
                if url[:2] == urlsplit(base_url.lower())[:2] or {url.netloc, url.hostname} & {*other_hosts}:
                    session.send("Fetch.continueRequest", request)
                else:
                    session.send("Fetch.failRequest", {**request, "errorReason": "BlockedByClient"})

        session.on("Fetch.requestPaused", judge)
        session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
        yield browser
        browser.close()


def phrase(text: str) -> re.Pattern[str]:
    """The text as whole words, in any case, spacing and style of quotes."""
    # Playwright pastes the pattern into a selector, where a bare quote, slash or >> would be syntax.
    escaped = re.sub("[/>`]", r"\\\g<0>", r"\s*".join(map(re.escape, text.split())))
    words = re.sub("['\"“”‘’]", lambda _: r"[\x22\x27“”‘’]", escaped)
    before, after = (end.isascii() and end.isalnum() for end in (text[:1], text[-1:]))
    return re.compile(r"(?<![a-z\d])" * before + words + r"(?![a-z\d])" * after, re.IGNORECASE)


def shown(place: Page | Locator | FrameLocator, text: str) -> Locator:
    # Text right after an element, as in <b>State</b>Open, has no word boundary before it.
    by_itself = place.locator(f"text={json.dumps(text, ensure_ascii=False)}")
    return place.get_by_text(phrase(text)).or_(by_itself).filter(visible=True).first


def rows(place: Page | Locator) -> Locator:
    """Those of a table, without its header."""
    return place.get_by_role("row").and_(place.locator(":has(td, [role$=cell])"))


def wait_until_still(page: Page, milliseconds: int = 1_000) -> None:
    """An absence means something only once nothing is loading or changing."""
    is_still = """quiet => new Promise(done => {
        const changes = {childList: true, characterData: true, subtree: true};
        new MutationObserver(() => done(false)).observe(document, changes);
        const busy = document.querySelector("[aria-busy=true]")
            || /^\\s*(loading|加载中|正在加载)[.…]*$/im.test(document.body.innerText);
        setTimeout(done, quiet, document.readyState == "complete" && !busy);
    })"""
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        with suppress(Error):  # a navigation ends the script
            if page.evaluate(is_still, milliseconds) and not any(
                request.resource_type in ("xhr", "fetch")
                and request.timing["responseEnd"] < 0
                and not request.failure
                for request in page.requests()[-10:]
            ):
                return


@contextmanager
def answering(page: Page, accept: bool, text: str | None = None) -> Iterator[list[str]]:
    """Answer the dialogs that the block opens, and collect what they say."""
    messages: list[str] = []

    def answer(dialog: Any) -> None:
        messages.append(dialog.message)
        dialog.accept(text) if accept else dialog.dismiss()

    page.on("dialog", answer)
    yield messages
    wait_until_still(page, 300)
    page.remove_listener("dialog", answer)
