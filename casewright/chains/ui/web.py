"""A browser, through Playwright."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Error, Page, expect

from casewright.agent.screen.locators import web_locators
from casewright.agent.screen.vocabulary import meanings
from casewright.chains.ui import web_helpers
from casewright.chains.ui.driver import Driver
from casewright.chains.ui.expectations import Check
from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.sources.screens import Element, Screen, read_screen

_ACTIONS = {
    "click": ".click()", "double_click": ".dblclick()", "hover": ".hover()", "type": ".fill({})",
    "check": ".check()", "uncheck": ".uncheck()", "select": ".select_option(label={})", "press": ".press({})",
    "scroll": ".scroll_into_view_if_needed()",
    "unfold": ".click(force=True)",  # a component library lays its placeholder over the control
}  # fmt: skip
_PAGE_ACTIONS = {
    "back": ["page.go_back()"],
    "reload": ["page.reload()"],
    "press": ["page.keyboard.press({})"],
    "wait": ["wait_until_still(page)"],
    "close_tab": ["page.close()", "page = page.context.pages[-1]"],
}
_QUIET = ("type", "scroll", "wait", "close_tab")  # these open no dialog or tab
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
    fixture, helpers, requires, errors = "page", web_helpers, "playwright", (Error,)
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
        self._answer = "accept=False"
        self._url_before = ""
        self._had_table = False
        self._items = ""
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
            self.scope["page"] = context.new_page()
            yield

    def begin(self) -> list[str]:
        return self.do("visit") if self._page.url == "about:blank" else []

    def screen(self) -> Screen:
        if self._screen is None:
            try:
                self._screen = read_screen(self._page.aria_snapshot_json(mode="ai"), self._page.title())
            except Error as error:
                raise NotUnderstood(error.message.splitlines()[0]) from None
            self.data.update(
                it.name for it in self._screen.elements if it.row and it.role in ("cell", "gridcell", "text")
            )
            self._had_table |= any(it.role != "list" for it in self._screen.lists)
        return self._screen

    def screenshot(self) -> bytes:
        return self._page.screenshot()

    def expect_dialog(self, accept: bool, text: str) -> None:
        self._answer = f"accept={accept}" + f", text={text}" * bool(text)

    @property
    def answered_dialog(self) -> bool:
        return bool(self.scope["dialogs"])

    def do(self, verb: str, element: Element | None = None, value: str = "") -> list[str]:
        page, tabs = self._page, len(self._page.context.pages)
        if verb == "close_tab" and tabs == 1:
            raise NotUnderstood("there is only one tab")
        lines = self._lines(verb, element, value)
        self._screen = None
        if verb in _QUIET:
            return self.run(*lines)
        self._url_before = page.url
        asking = _within(f"answering(page, {self._answer}) as dialogs", lines)
        self.run(asking)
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

    def _lines(self, verb: str, element: Element | None, value: str) -> list[str]:
        if verb == "visit":
            return [f"page.goto({self._address(json.loads(value) if value else '')})"]
        if verb == "upload" and element is None:
            return [f"page.locator('input[type=file]').set_input_files({value})"]
        if element is None:
            return [line.format(value) for line in _PAGE_ACTIONS[verb]]
        locator = self._locate(element)
        if verb == "upload":
            chooser = _within("page.expect_file_chooser() as chooser", [f"{locator}.click()"])
            return [chooser, f"chooser.value.set_files({value})"]
        return [locator + _ACTIONS[verb].format(value)]

    def _address(self, typed: str) -> str:
        """A host that a case names is the tester's own server, which the base URL now stands for."""
        url = urlsplit(typed)
        if {url.netloc.lower(), url.hostname} & set(self._hosts):
            return repr(typed)
        path, base = url._replace(scheme="", netloc="").geturl(), self._base.path.rstrip("/")
        rest = path.removeprefix(base) if re.match(rf"{re.escape(base)}(?:$|[/?#])", path) else path
        return f"BASE_URL + {rest!r}" if rest else "BASE_URL"

    def _found(self, locator: str) -> Any:
        return eval(locator, self.scope)

    def _scope(self, frames: tuple[str, ...]) -> str:
        if not frames:
            return "page"
        return self._locate(Element("iframe", "", ref=frames[-1], frames=frames[:-1])) + ".content_frame"

    def _locate(self, element: Element) -> str:
        """The first locator that finds this element and no other."""
        scope, handle = self._scope(element.frames), self._page.locator(f"aria-ref={element.ref}")
        if not element.ref:
            return f"shown({scope}, {element.name!r})"
        fallback = ""
        try:
            usual = web_locators(element, scope) if element.role != "iframe" else ()
            node = handle.element_handle()
            for locator in chain(usual, self._by_attribute(scope, node)):
                place, count = self._found(locator).evaluate_all(
                    "(all, it) => [all.indexOf(it), all.length]", node
                )
                if (place, count) == (0, 1):
                    return locator
                if place >= 0:
                    fallback = fallback or (f"{locator}.nth({place})" if place else f"{locator}.first")
        except Error as error:
            raise NotUnderstood(error.message.splitlines()[0]) from None
        return fallback

    @staticmethod
    def _by_attribute(scope: str, node: Any) -> Iterator[str]:
        tag = node.evaluate("it => it.localName")
        for name in ("data-testid", "name", "title", "id", "class"):
            if (value := node.get_attribute(name)) and not _GENERATED.search(value):
                selector = f"{tag}[{name}={json.dumps(value, ensure_ascii=False)}]"
                yield (
                    f"{scope}.get_by_test_id({value!r})"
                    if name == "data-testid"
                    else f"{scope}.locator({selector!r})"
                )
        yield f"{scope}.locator({tag!r})"

    def _rows(self) -> str:
        screen = self.screen()
        main = "page.get_by_role('main')" if any(it.area == "main" for it in screen.elements) else "page"
        tables = [it for it in screen.lists if it.role != "list"]
        if tables or self._had_table:  # a table that has run empty is often not drawn at all
            place = self._locate(tables[0]) if len(tables) > 1 or (tables and tables[0].frames) else main
            return f"rows({place})"
        if screen.lists:
            self._items = f"{self._locate(screen.lists[0])}.get_by_role('listitem')"
        return self._items

    def assertion(self, check: Check, element: Element | None) -> list[str]:
        no, text = "not_" * check.negated, check.text
        still = ["wait_until_still(page)"]
        if check.kind == "text":
            return self._text(check)
        if check.kind == "count":
            if not (rows := self._rows()):
                raise NotUnderstood("the page has no table or list to count")
            return [*still, f"expect({rows}).to_have_count({check.count})"]
        if check.kind == "page":
            return self._named_page(text)
        if check.kind == "stays":
            path = urlsplit(self._url_before or self._page.url).path
            ending = (
                re.sub(r"\d+", r"\\d+", re.escape(path.removeprefix(self._base.path.rstrip("/"))))
                + r"(\?|#|$)"
            )
            return [*still, f"expect(page).to_have_url(re.compile({ending!r}))"]
        title = f"expect(page).{no}to_have_title(phrase({text!r}))"
        heading = f"expect(page.get_by_role('heading', name=phrase({text!r})).first).{no}to_be_visible()"
        if check.kind == "url":
            ends = re.search(r"\bends?\b|结尾|\b(?:is|be)\b(?! ?\w*(?:ed|ing)\b)|[为是]", check.clause)
            part = urlsplit(text)._replace(scheme="", netloc="").geturl().rstrip("/")
            regex = re.escape(part) + (r"/?(\?|#|$)" if ends or not part else r"(?!\w)" * part[-1].isalnum())
            line = f"expect(page).{no}to_have_url(re.compile({regex!r}))"
        elif check.kind == "dialog":
            if self.answered_dialog and not check.negated:
                return ["assert dialogs"]
            line = f"expect(page.locator('dialog, [role$=dialog]').filter(visible=True).first).{no}to_be_visible()"
            return [*still, line]
        elif check.kind == "login":
            line = f"expect(page.locator('input[type=password]').first).{no}to_be_visible()"
            return [*still * (not check.negated), line]
        elif check.kind in ("title", "heading"):
            # Testers call both of these the title.
            phrase, screen = web_helpers.phrase(text), self.screen()
            is_title = check.kind == "title" and (
                phrase.search(screen.title) or not phrase.search(screen.heading)
            )
            line = title if is_title else heading
        elif element is None:
            name = f"phrase({check.target.name!r})"
            line = f"expect(page.get_by_role({check.target.hints!r}, name={name}).first).{no}to_be_visible()"
        else:
            state = {"element": "be_visible()", "checked": "be_checked()", "enabled": "be_enabled()"}
            if check.kind == "value" and element.options:
                return [
                    f"expect({self._locate(element)}.locator('option:checked')).{no}to_have_text(phrase({text!r}))"
                ]
            line = f"expect({self._locate(element)}).{no}to_{state.get(check.kind, f'have_value({text!r})')}"
        return [*still * check.negated, line]

    def _text(self, check: Check) -> list[str]:
        phrase, screen = web_helpers.phrase(check.text), self.screen()
        said = self.scope["dialogs"]
        if (
            said
            and not (check.in_list or check.target.row)
            and (any(map(phrase.search, said)) or re.search(r"(?i)dialog|alert|弹", check.clause))
        ):
            return [
                f"assert {'not ' * check.negated}phrase({check.text!r}).search(' '.join(dialogs)), dialogs"
            ]
        frames = next((it.frames for it in screen.elements if phrase.search(it.name)), ())
        if row := check.target.row:
            if not (rows := self._rows()):
                raise NotUnderstood("the page has no table or list")
            found = f"shown({rows}.filter(has=page.get_by_text(phrase({row!r}))), {check.text!r})"
        elif check.in_list and (rows := self._rows()):
            found = f"shown({rows}, {check.text!r})"
        else:
            found = f"shown({self._scope(frames)}, {check.text!r})"
        return (
            ["wait_until_still(page)", f"expect({found}).to_be_hidden()"]
            if check.negated
            else [f"expect({found}).to_be_visible()"]
        )

    def _named_page(self, name: str) -> list[str]:
        """A page has no name of its own, so this can confirm but never contradict."""
        screen, wanted = self.screen(), meanings(name) - {"admin", "site"}
        at_home = urlsplit(self._page.url).path.rstrip("/") == self._base.path.rstrip("/")
        lacks_list = re.search(r"(?i)list|列表", name) and not (screen.lists or self._had_table)
        fits = (
            at_home
            if wanted <= {"home"} and not re.search(r"(?i)list|列表", name)
            else wanted <= meanings(screen.heading) | {"changelist"}
        )
        if lacks_list or not fits:
            raise NotUnderstood(f'nothing shows that "{screen.title}" is that page')
        with suppress(StopIteration):
            heading = next(
                it for it in screen.elements if it.role == "heading" and wanted <= meanings(it.name)
            )
            return [f"expect({self._locate(heading)}).to_be_visible()  # recorded"]
        return [f"expect(page).to_have_title({screen.title!r})  # recorded"]


def _within(manager: str, lines: list[str]) -> str:
    return f"with {manager}:" + "".join(f"\n    {row}" for line in lines for row in line.split("\n"))
