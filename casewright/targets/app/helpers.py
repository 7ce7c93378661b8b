"""Functions whose source is copied into the app tests that call them."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

from appium import webdriver
from appium.options.common.base import AppiumOptions
from appium.webdriver.common.appiumby import AppiumBy
from appium.webdriver.webdriver import WebDriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.support.wait import WebDriverWait

from casewright.targets.screen.patterns import phrase


@contextmanager
def appium_session(url: str, capabilities: dict[str, Any]) -> Iterator[WebDriver]:
    app = webdriver.Remote(url, options=AppiumOptions().load_capabilities(capabilities))
    try:
        yield app
    finally:
        app.quit()


def eventually(app: WebDriver, condition: Callable[[], Any]) -> Any:
    """What the condition gives once it holds, or False after five seconds."""
    try:
        return WebDriverWait(app, 5, 0.2, [StaleElementReferenceException]).until(lambda _: condition())
    except TimeoutException:
        return False


def displayed(app: WebDriver, by: str, value: str) -> list[Any]:
    return [element for element in app.find_elements(by, value) if element.is_displayed()]


def find(app: WebDriver, by: str, value: str) -> Any:
    if not (found := eventually(app, lambda: displayed(app, by, value))):
        raise LookupError(f"The screen has no element with the {by} {value}")
    return found[0]


def fill(field: Any, text: str) -> None:
    field.clear()
    field.send_keys(text)


def texts_in(app: WebDriver, part: ElementTree.Element | None = None) -> list[str]:
    texts: list[str] = []
    for node in (ElementTree.fromstring(app.page_source) if part is None else part).iter():
        if "false" not in (node.get("displayed"), node.get("visible")):
            own = (node.get(name) for name in ("text", "label", "value", "content-desc"))
            texts += dict.fromkeys(filter(None, own))
    return texts


def shows(app: WebDriver, text: str) -> bool:
    """Whether the text stands on the screen as whole words."""
    return any(map(phrase(text).search, texts_in(app)))


def items_of(app: WebDriver, path: str, position: int = 0) -> list[str]:
    """The text of each row of a list. A device tells only of those that are on the screen."""
    lists = ElementTree.fromstring(app.page_source).findall(path)
    assert len(lists) > position, f"The screen has no list {path}"
    rows = ("\t".join(texts_in(app, row)) for row in lists[position])
    return [row for row in rows if row]


def is_checked(element: Any) -> bool:
    if element.parent.capabilities["platformName"].lower() == "android":
        return bool(element.get_attribute("checked") == "true")
    return bool(element.is_selected() or element.get_attribute("value") == "1")


def scroll_to(app: WebDriver, text: str) -> None:
    if shows(app, text):
        return
    quoted = json.dumps(text, ensure_ascii=False)
    if app.capabilities["platformName"].lower() == "android":
        search = f"new UiScrollable(new UiSelector().scrollable(true)).scrollIntoView(new UiSelector().textContains({quoted}))"
        app.find_element(AppiumBy.ANDROID_UIAUTOMATOR, search)
    else:
        app.execute_script("mobile: scroll", {"predicateString": f"label CONTAINS {quoted}"})
