"""Acting on an app's screen, reading it, and asserting on it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from selenium.common.exceptions import WebDriverException
from urllib3.exceptions import HTTPError

from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.redaction import Redactor, is_secret_name
from casewright.sources.screens import Element, Screen, read_screen, xpath_literal
from casewright.targets.app import helpers as app_helpers
from casewright.targets.app import observing
from casewright.targets.screen.driver import Assertion, Driver, Expectation, Query
from casewright.targets.screen.locators import app_locator
from casewright.targets.screen.patterns import phrase
from casewright.targets.screen.tree import Node, app_tree

_ACTIONS = {
    "click": "{element}.click()",
    "unfold": "{element}.click()",
    "type": "fill({element}, {value})",
    "check": "if not is_checked(box := {element}):\n    box.click()",
    "uncheck": "if is_checked(box := {element}):\n    box.click()",
    "back": "app.back()",
    "pause": "time.sleep({value})",
    "scroll_to_text": "scroll_to(app, {value})",
}
_FIXTURES = """
@pytest.fixture
def app():
    {require}
    with appium_session(os.environ["APPIUM_URL"], {capabilities}) as app:
        yield app
"""


class AppDriver(Driver):
    fixture, helpers, requires = "app", (app_helpers,), "appium"
    verbs, observes = frozenset({*_ACTIONS, "press", "wait"}), observing.KINDS
    errors = (WebDriverException, HTTPError, LookupError)
    imports = """
from xml.etree import ElementTree

from appium import webdriver
from appium.options.common.base import AppiumOptions
from appium.webdriver.common.appiumby import AppiumBy
from appium.webdriver.webdriver import WebDriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.support.wait import WebDriverWait
"""

    def __init__(self, options: GenerateOptions, secrets: dict[str, str]) -> None:
        super().__init__(options, secrets)
        self._secrets = secrets
        self._capabilities = self._source(options.capabilities)

    def _source(self, value: Any, name: str = "") -> str:
        """A device cloud's access key is a capability too."""
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key!r}: {self._source(item, key)}" for key, item in value.items()) + "}"
        if isinstance(value, str) and is_secret_name(name):
            self._secrets[variable := f"APPIUM_SECRET_{len(self._secrets) + 1}"] = value
            return f"os.environ[{variable!r}]"
        return repr(value)

    @property
    def environment(self) -> dict[str, str]:
        return {"APPIUM_URL": self.options.appium_url or ""}

    def fixtures(self) -> str:
        return _FIXTURES.format(require="{require}", capabilities=self._capabilities)

    @contextmanager
    def started(self) -> Iterator[None]:
        yield

    @contextmanager
    def session(self) -> Iterator[None]:
        url, self.known_texts = self.options.appium_url or "", set()
        with ExitStack() as stack:
            try:
                self.scope["app"] = stack.enter_context(
                    app_helpers.appium_session(url, self.options.capabilities)
                )
            except (WebDriverException, HTTPError, ValueError, KeyError) as error:
                said = getattr(error, "msg", None) or "it does not answer"
                raise InputError(
                    Redactor(url, env=self._secrets).hide(
                        f"Appium at {url} gave no session: {said.splitlines()[0].rstrip('.')}."
                    ),
                    "Check that it is running, and check --appium-url and --capability.",
                ) from None
            yield

    def screen(self) -> Screen:
        """A device does not say when it has finished drawing, so this waits for two equal readings."""
        app, readings = self.scope["app"], [""]

        def is_still() -> bool:
            readings.append(app.page_source)
            return readings[-1] == readings[-2]

        try:
            app_helpers.eventually(app, is_still)
        except self.errors as error:
            raise NotUnderstood(f"the screen cannot be read ({type(error).__name__})") from None
        screen = read_screen(readings[-1])
        self.known_texts.update(it.name for it in screen.elements)
        return screen

    def tree(self) -> Node:
        return app_tree(self.screen())

    def observation(self, query: Query) -> str:
        return observing.observation(query)

    def is_concealed(self, field: Element) -> bool:
        return False  # the tree that is read of an app does not tell

    def screenshot(self) -> bytes:
        return bytes(self.scope["app"].get_screenshot_as_png())

    def do(self, verb: str, element: Element | None = None, value: str = "") -> list[str]:
        found = f"find(app, {app_locator(element)})" if element else ""
        if verb == "wait":
            return []
        self.writes += 1  # an app's requests cannot be seen
        if verb == "press" and value == "'Enter'" and element:
            return self.run(f"{found}.send_keys('\\n')")
        if verb not in _ACTIONS:
            raise NotUnderstood(f"an app has no action {verb.replace('_', ' ')}")
        return self.run(_ACTIONS[verb].format(element=found, value=value))

    def assertion(self, wanted: Expectation) -> Assertion:
        condition, element = _condition(wanted), wanted.element
        subject = wanted.text or (element.name if element else "")
        message = f"Expected {'no ' if wanted.negated else ''}{wanted.kind}: {subject}"
        condition = f"not ({condition})" if wanted.negated else condition
        lines = [f"assert eventually(app, lambda: {condition}), {message!r}"]
        if element and wanted.kind in ("list", "rows"):
            lines.insert(0, f"find(app, AppiumBy.XPATH, {element.ref!r})")
        # A name inside a longer one shows neither that it is listed nor that it is not.
        is_part = (
            wanted.kind == "list"
            and element is not None
            and wanted.text not in element.options
            and any(map(phrase(wanted.text).search, element.options))
        )
        if is_part:
            raise NotUnderstood(f'"{wanted.text}" is only a part of what a row says')
        return Assertion(lines)


def _condition(wanted: Expectation) -> str:
    kind, element, text = wanted.kind, wanted.element, wanted.text
    if element is None:
        if kind == "text" and wanted.test == "shows" and not wanted.area:
            return f"shows(app, {text!r})"
        # An app's button need not say that it is one.
        if kind == "element" and wanted.negated:
            return f"shows(app, {text!r})"
        if kind == "element":
            return f"displayed(app, AppiumBy.XPATH, {_holding(text)!r})"
    else:
        found = f"find(app, {app_locator(element)})"
        value = (
            f"{found}.text == {text!r}"
            if wanted.test == "equals"
            else f"phrase({text!r}).search({found}.text)"
        )
        conditions = {
            "element": f"displayed(app, {app_locator(element)})",
            "checked": f"is_checked({found})",
            "enabled": f"{found}.is_enabled()",
            "value": value,
            "list": f"displayed(app, AppiumBy.XPATH, {element.ref + _holding(text)!r})",
            "rows": f"len(displayed(app, AppiumBy.XPATH, {element.ref + '/*'!r})) == {wanted.stated!r}",
        }
        if kind in conditions:
            return conditions[kind]
    raise NotUnderstood("an app does not tell that; say which text is on the screen")


def _holding(text: str) -> str:
    tests = (f"{place}={xpath_literal(text)}" for place in ("@text", "@label", "@value", "text()"))
    return f"//*[{' or '.join(tests)}]"
