"""Functions whose source is copied into the web tests that call them."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Error, FrameLocator, Locator, Page, sync_playwright

from casewright.targets.screen.patterns import exactly, phrase


@contextmanager
def chromium(base_url: str, other_hosts: list[str]) -> Iterator[Browser]:
    """A browser that loads pages only from the given places, even through a redirect."""
    names = [os.environ.get("BROWSER_PATH"), "chromium", "chromium-browser", "google-chrome", "chrome"]
    path = next(filter(None, map(shutil.which, filter(None, names))), None)
    # Drawing its address bar costs Chrome a second in each test. The flag replaces Playwright's, so those follow.
    unwanted = (
        "WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
        "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,MediaRouter,"
        "HttpsFirstBalancedModeAutoEnable,PaintHolding,ThirdPartyStoragePartitioning,OptimizationHints,Translate,"
        "AvoidCorsURLLoaderRestartOnRedirect,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch"
    )
    # Playwright calls an element visible even if it is transparent. "opaque=" keeps only one that is not.
    opaque = """({queryAll(element) {
        for (let it = element; it; ) {
            const {opacity, filter} = it.ownerDocument.defaultView.getComputedStyle(it);
            if (opacity == "0" || filter.includes("opacity(0)")) return [];
            const root = it.getRootNode();
            it = it.assignedSlot ?? it.parentElement ?? root.host ?? root.defaultView?.frameElement;
        }
        return [element];
    }})"""
    with sync_playwright() as playwright:
        playwright.selectors.register("opaque", opaque)
        browser = playwright.chromium.launch(
            executable_path=path,
            headless=not os.environ.get("HEADED"),
            args=[f"--disable-features={unwanted}"],
        )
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


def drawn(places: Locator) -> Locator:
    """Those that are neither hidden nor transparent."""
    return places.filter(visible=True).locator("opaque=")


def occurrences(place: Page | Locator | FrameLocator, text: str, at_start: bool = False) -> Locator:
    # Text right after an element, as in <b>State</b>Open, has no word boundary before it.
    by_itself = place.locator(f"text={json.dumps(text, ensure_ascii=False)}")
    found = drawn(place.get_by_text(phrase(text, at_start)).or_(by_itself))
    # A negation may stand just outside the element, as in: not <b>saved</b>
    before = "concat(' ', normalize-space(preceding-sibling::node()[normalize-space()][1]), '|')"
    denied = " or ".join(f"contains({before}, '{it}|')" for it in (" not", " Not", "不", "未"))
    return found.filter(has_not=found.page.locator(f"xpath=self::*[{denied}]"))


def shown(place: Page | Locator | FrameLocator, text: str, at_start: bool = False) -> Locator:
    return occurrences(place, text, at_start).first


def lies_at(place: Page | FrameLocator, text: str, area: str) -> bool:
    """Whether the middle of the text is in those halves of the page, such as "top right"."""
    halves = """all => all.map(it => {
        const range = document.createRange();
        range.selectNodeContents(it);
        const [box, page] = [range, document.body].map(it => it.getBoundingClientRect());
        return [
            box.top + box.bottom < page.top + page.bottom ? "top" : "bottom",
            box.left + box.right < page.left + page.right ? "left" : "right",
        ];
    })"""
    return any(set(area.split()) <= set(it) for it in occurrences(place, text).evaluate_all(halves))


def around(field: Locator) -> Locator:
    """The largest part of the page that holds this field and no other."""
    fields = ".//input[not(@type='hidden')] | .//select | .//textarea"
    return field.locator(f"xpath=ancestor::*[count({fields}) = 1][ancestor::body][last()]")


def rows(place: Page | Locator) -> Locator:
    """Those of a table, without its header, its footer, or a notice that it is empty."""
    of_data = ":has(td, [role$=cell]):not(tfoot *, :has(> [colspan]:not([colspan='1']):only-child))"
    return place.get_by_role("row").and_(place.locator(of_data)).locator("opaque=")


def row_of(among: Locator, name: str) -> Locator:
    """The rows in which the name stands by itself: bob is not "bob smith"."""
    page = among.page
    own = page.get_by_text(exactly(name)).or_(page.locator(f"text={json.dumps(name, ensure_ascii=False)}"))
    return among.filter(has=drawn(own))


def cell(row: Locator, column: str) -> Locator:
    table = row.locator("xpath=ancestor::*[self::table or @role='table' or @role='grid'][1]")
    header = table.get_by_role("columnheader", name=column, exact=True)
    place = header.evaluate("""it => {
        const headers = [...it.parentNode.children];
        return headers.slice(0, headers.indexOf(it)).reduce((sum, it) => sum + (it.colSpan ?? 1), 0);
    }""")
    return row.locator("xpath=*").nth(place)


def wait_until_still(page: Page, milliseconds: int = 1_000) -> None:
    """An absence means something only once nothing is loading or changing."""
    is_still = """async quiet => {
        const key = Symbol.for("time of the last change");
        const touch = () => window[key] = performance.now();
        if (!(key in window)) {
            touch();
            new MutationObserver(touch).observe(document, {childList: true, characterData: true, subtree: true});
            new PerformanceObserver(touch).observe({type: "resource"});
            for (const name of ["click", "pointerup", "pointerover", "keydown", "input", "scroll", "popstate"])
                addEventListener(name, touch, true);
        }
        await new Promise(done => setTimeout(done, Math.max(50, window[key] + quiet - performance.now() + 2)));
        const busy = document.querySelector("[aria-busy=true]")
            || /^\\s*(loading|加载中|正在加载)(.{0,40}(\\.{3}|…)|\\.*)$/im.test(document.body.innerText);
        return performance.now() - window[key] >= quiet && document.readyState == "complete" && !busy;
    }"""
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


def wait_for_replies(page: Page) -> None:
    """A page may claim success before the server has answered, and take that back afterwards."""

    def is_saving() -> bool:
        for request in reversed(page.requests()):
            if request.is_navigation_request() and request.frame == page.main_frame:
                break  # earlier ones ended with their page
            is_write = request.resource_type in ("xhr", "fetch") and request.method != "GET"
            is_answered = max(request.timing["responseStart"], request.timing["responseEnd"]) >= 0
            if is_write and not (is_answered or request.failure):
                return True
        return False

    # The second quiet look gives the page its turn to draw the reply.
    deadline, quiet_looks = time.monotonic() + 5, 0
    while quiet_looks < 2 and time.monotonic() < deadline:
        with suppress(Error):  # a navigation ends the script
            page.evaluate("new Promise(done => setTimeout(done, 50))")
        quiet_looks = 0 if is_saving() else quiet_looks + 1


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
