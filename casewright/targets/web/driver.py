"""Acting on a page, and reading it."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Error, Locator, Page, Request, expect

from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.sources.screens import Element, Screen, read_screen
from casewright.targets.screen.driver import Assertion, Driver, Expectation, Query
from casewright.targets.screen.locators import web_locators
from casewright.targets.screen.tree import Node, page_tree
from casewright.targets.web import helpers as web_helpers
from casewright.targets.web import logins, observers, observing
from casewright.targets.web.assertions import STILL, Assertions
from casewright.targets.web.links import PASSING_LINK, are_interchangeable, counted_link_locators

_ACTIONS = {
    "click": ".click()", "double_click": ".dblclick()", "hover": ".hover()", "type": ".fill({})",
    "check": ".check()", "uncheck": ".uncheck()", "select": ".select_option(label={})", "press": ".press({})",
    "scroll": ".scroll_into_view_if_needed()", "right_click": ".click(button='right')", "drag": ".drag_to({})",
    "unfold": ".click(force=True)",  # a component library lays its placeholder over the control
}  # fmt: skip
_PAGE_ACTIONS = {
    "back": ["page.go_back()"],
    "reload": ["page.reload()"],
    "press": ["page.keyboard.press({})"],
    "wait": [STILL],
    "pause": ["page.wait_for_timeout({} * 1_000)"],
    "close_tab": ["page.close()", "page = page.context.pages[-1]"],
}
_QUIET = ("type", "scroll", "wait", "pause", "close_tab")  # these open no dialog or tab
_EDITORS = "[contenteditable]:not([contenteditable=false], [role=textbox])"
# Made anew on each load by a framework.
_GENERATED = re.compile(r"\d{2}|[:«]|^(?:el|rc|mui|radix|react|ember|headlessui)\b")
_FIXTURES = """
BASE_URL = os.environ.get("BASE_URL", "").rstrip("/")


@pytest.fixture(scope="module")
def browser():
    {require}
    with chromium(BASE_URL, other_hosts={hosts!r}) as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(10_000)
        context.set_default_navigation_timeout(30_000)
        yield context.new_page()
"""


@contextmanager
def launched(base_url: str, hosts: list[str]) -> Iterator[Browser]:
    if (named := os.environ.get("BROWSER_PATH")) and not shutil.which(named):
        raise InputError(
            f"BROWSER_PATH names {named}, which is no program.", "Give the path of Chromium or Chrome."
        )
    with ExitStack() as stack:
        try:
            browser = stack.enter_context(web_helpers.chromium(base_url, hosts))
        except Error as error:
            raise InputError(
                f"The browser did not start: {error.message.splitlines()[0]}.",
                "Install Chromium or Chrome, or name it in BROWSER_PATH.",
            ) from None
        yield browser


class WebDriver(Driver):
    fixture, helpers, requires, errors = "page", (web_helpers, observers, logins), "playwright", (Error,)
    verbs = frozenset({*_ACTIONS, *_PAGE_ACTIONS, "visit", "upload", "accept_dialog", "dismiss_dialog"})
    observes = observing.KINDS
    settling = (STILL,)
    awaiting_replies = ("wait_for_replies(page)",)
    imports = """
from playwright.sync_api import Browser, Error, FrameLocator, Locator, Page, expect, sync_playwright
"""

    def __init__(self, options: GenerateOptions, secrets: dict[str, str]) -> None:
        super().__init__(options, secrets)
        self._base = urlsplit(options.base_url or "")
        self._hosts = [
            urlsplit(host if "//" in host else f"//{host}").netloc.lower() for host in options.allow_hosts
        ]
        self.scope |= {"expect": expect, "BASE_URL": self.environment["BASE_URL"]}
        self._forget()

    def _forget(self) -> None:
        self._screen: Screen | None = None
        self._captured: list[Any] = []
        self._answer = "accept=False"
        self.before = None
        self.has_had_dialog = False
        self.with_list = {}
        self.known_texts = set()
        self.scope["dialogs"] = []

    @property
    def _page(self) -> Page:
        page: Page = self.scope["page"]
        return page

    @property
    def environment(self) -> dict[str, str]:
        return {"BASE_URL": self._base.geturl().rstrip("/")}

    def fixtures(self) -> str:
        return _FIXTURES.format(require="{require}", hosts=self._hosts)

    @contextmanager
    def started(self) -> Iterator[None]:
        with launched(self._base.geturl(), self._hosts) as self._browser:
            yield

    @contextmanager
    def session(self) -> Iterator[None]:
        self._forget()
        with self._browser.new_context() as context:
            context.set_default_timeout(10_000)
            context.set_default_navigation_timeout(30_000)
            context.on("request", self._count_write)
            self.scope["page"] = context.new_page()
            yield

    def _count_write(self, request: Request) -> None:
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            self.writes += 1

    def begin(self) -> list[str]:
        return self.do("visit") if self._page.url == "about:blank" else []

    def screen(self) -> Screen:
        if self._screen is None:
            try:
                self._captured = self._page.aria_snapshot_json(mode="ai")
                self._screen = read_screen(self._captured, self._page.title())
            except Error as error:
                raise NotUnderstood(error.message.splitlines()[0]) from None
            if any(it.role != "list" for it in self._screen.lists):
                self.with_list[self._screen.heading] = self._screen
            self.known_texts.update(it.name for it in self._screen.elements)
            self.has_had_dialog |= any(it.area == "dialog" for it in self._screen.elements)
        return self._screen

    def tree(self) -> Node:
        screen = self.screen()
        root = page_tree(self._captured, screen)
        # An editor need not say that it is a field, and an empty one is then not in the snapshot at all.
        describe = """all => all.map(it => it.checkVisibility()
            && (it.ariaLabel || it.dataset.placeholder || it.previousElementSibling?.innerText || "").slice(0, 60))"""
        with suppress(Error):  # a navigation ends the script
            for at, name in enumerate(self._page.locator(_EDITORS).evaluate_all(describe)):
                if name is not False:
                    element = Element("text", "", ref=f"{_EDITORS} >> nth={at}")
                    root.adopt(Node("generic", name, states=("rich-text field",), element=element))
        return root

    def observation(self, query: Query) -> str:
        return observing.observation(self, query)

    def is_concealed(self, field: Element) -> bool:
        return bool(self.count(f"{self.locate(field)}.locator('xpath=self::input[@type=\"password\"]')"))

    def screenshot(self) -> bytes:
        return self._page.screenshot()

    def expect_dialog(self, accept: bool, text: str) -> None:
        self._answer = f"accept={accept}, text={text}" if text else f"accept={accept}"

    def answering(self, action: str, answer: str | None = None) -> str:
        if not action.startswith("with answering("):
            action = _within("answering(page, accept=False) as dialogs", [action])
        if answer is None:
            return action
        accepting = f"accept=True, text={answer}" if answer else "accept=True"
        return f"with answering(page, {accepting}) as dialogs:\n" + action.partition("\n")[2]

    @property
    def dialogs(self) -> list[str]:
        return list(self.scope["dialogs"])

    @property
    def url(self) -> str:
        return self._page.url

    @property
    def base_path(self) -> str:
        return self._base.path.rstrip("/")

    @property
    def is_broken(self) -> bool:
        status = "performance.getEntriesByType('navigation')[0]?.responseStatus"
        with suppress(Error):  # a navigation ends the script
            return super().is_broken or (self._page.evaluate(status) or 0) >= 400
        return True

    @property
    def has_come_home(self) -> bool:
        url = urlsplit(self.url)
        has_moved = self.before is None or self.before[0] != self.url
        return has_moved and url.path.rstrip("/") == self.base_path and not url.fragment.strip("/")

    def do(self, verb: str, element: Element | None = None, value: str = "") -> list[str]:
        page, tabs = self._page, len(self._page.context.pages)
        if verb == "close_tab" and tabs == 1:
            raise NotUnderstood("there is only one tab")
        lines = self._lines(verb, element, value)
        if verb != "wait":
            self.before = None if verb == "visit" else (page.url, self.screen())
        self._screen = None
        if verb in _QUIET:
            return self.run(*lines)
        asking = _within(f"answering(page, {self._answer}) as dialogs", lines)
        opens_tab = verb == "click" and element is not None and self._links_to_a_tab(element)
        self.run(asking)
        if opens_tab and len(page.context.pages) == tabs and not self.answered_dialog:
            with suppress(Error):  # a tab is reported only once its page begins to arrive
                page.context.wait_for_event("page", timeout=5_000)
        self.has_had_dialog |= self.answered_dialog
        lines = [asking] if self.answered_dialog else lines
        if len(page.context.pages) > tabs:
            self.scope["page"] = page.context.pages[-1]
            web_helpers.wait_until_still(self._page)
            lines = [_within("page.context.expect_page() as tab", lines), "page = tab.value"]
        if self._page.url.startswith("chrome-error:"):
            raise NotUnderstood(
                "it leads to a page that cannot be loaded; if that is on another host, admit it with --allow-host"
            )
        return lines

    def _links_to_a_tab(self, element: Element) -> bool:
        link = "xpath=ancestor-or-self::a[@href][@target='_blank'][not(@download)]"
        return bool(self.count(f"{self.locate(element)}.locator({link!r})"))

    def _lines(self, verb: str, element: Element | None, value: str) -> list[str]:
        if verb == "visit":
            return [f"page.goto({self._address(json.loads(value) if value else '')})"]
        if verb == "upload" and element is None:
            return [f"page.locator('input[type=file]').set_input_files({value})"]
        if element is None:
            return [line.format(value) for line in _PAGE_ACTIONS[verb]]
        locator = self._locate_to_act(element)
        if verb == "upload":
            chooser = _within("page.expect_file_chooser() as chooser", [f"{locator}.click()"])
            return [chooser, f"chooser.value.set_files({value})"]
        return [locator + _ACTIONS[verb].format(value)]

    def _address(self, typed: str) -> str:
        """A host that a case names is the tester's own server, which the base URL now stands for."""
        url = urlsplit(typed)
        if {url.netloc.lower(), url.hostname} & set(self._hosts):
            return repr(typed)
        path, base = url._replace(scheme="", netloc="").geturl(), self.base_path
        rest = path.removeprefix(base) if re.match(rf"{re.escape(base)}(?:$|[/?#])", path) else path
        return f"BASE_URL + {rest!r}" if rest else "BASE_URL"

    def _found(self, locator: str) -> Any:
        return eval(locator, self.scope)

    def count(self, locator: str) -> int:
        try:
            return int(self._found(locator).count())
        except Error as error:
            raise NotUnderstood(error.message.splitlines()[0]) from None

    def frame(self, frames: tuple[str, ...]) -> str:
        if not frames:
            return "page"
        return self.locate(Element("iframe", "", ref=frames[-1], frames=frames[:-1])) + ".content_frame"

    def locate(self, element: Element) -> str:
        """The first locator that finds this element and no other."""
        scope = self.frame(element.frames)
        if not element.ref:
            return f"shown({scope}, {element.name!r})"
        has_role = element.role not in ("iframe", "generic")
        return self.proven(element, web_locators(element, scope) if has_role else ())

    def _locate_to_act(self, element: Element) -> str:
        """A check of a link keeps the number in its name. An action need not."""
        if element.role != "link" or not self.still_has(element):
            return self.locate(element)
        scope = self.frame(element.frames)
        counted = counted_link_locators(element, self._handle(element).element_handle(), scope)
        return self.proven(element, [*counted, *web_locators(element, scope)])

    def _handle(self, element: Element) -> Locator:
        return self._page.locator(
            element.ref if element.ref.startswith(_EDITORS) else f"aria-ref={element.ref}"
        )

    def still_has(self, element: Element) -> bool:
        """A message may fade while a model is reading."""
        with suppress(Error):
            return bool(element.ref and self._handle(element).count())
        return False

    def proven(self, element: Element, best: Iterable[str], worst: Iterable[str] = ()) -> str:
        """Locators by attribute are tried between the two. If none is unique, one gets a position."""
        scope, fallback = self.frame(element.frames), ""
        try:
            node = self._handle(element).element_handle()
            if element.ref.startswith(_EDITORS):
                best = [*best, f"{scope}.locator('[contenteditable]')"]
            by_tag = f"{scope}.locator({node.evaluate('it => it.localName')!r})"
            for locator in chain(best, self._by_attribute(scope, node), worst, [by_tag]):
                place, count = self._found(locator).evaluate_all(
                    "(all, it) => [all.indexOf(it), all.length]", node
                )
                if (place, count) == (0, 1):
                    return locator
                if place >= 0 and not fallback:
                    first_will_do = place == 0 or are_interchangeable(self._found(locator))
                    fallback = f"{locator}.first" if first_will_do else f"{locator}.nth({place})"
        except Error as error:
            raise NotUnderstood(error.message.splitlines()[0]) from None
        return fallback

    @staticmethod
    def _by_attribute(scope: str, node: Any) -> Iterator[str]:
        tag = node.evaluate("it => it.localName")
        for name in ("data-testid", "name", "aria-label", "title", "id", "href", "class"):
            value = node.get_attribute(name)
            if value and not _GENERATED.search(value) and not (name == "href" and PASSING_LINK.search(value)):
                selector = f"{tag}[{name}={json.dumps(value, ensure_ascii=False)}]"
                yield (
                    f"{scope}.get_by_test_id({value!r})"
                    if name == "data-testid"
                    else f"{scope}.locator({selector!r})"
                )

    def assertion(self, wanted: Expectation) -> Assertion:
        method = "members" if wanted.kind == "list" else wanted.kind
        assertion: Assertion = getattr(Assertions(self, wanted), method)()
        return assertion


def _within(manager: str, lines: list[str]) -> str:
    return f"with {manager}:" + "".join(f"\n    {row}" for line in lines for row in line.split("\n"))
