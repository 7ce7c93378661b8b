"""One login for each account, which later tests take up. The source of these functions is copied into web tests."""

from typing import Any

from playwright.sync_api import Page, expect

from casewright.targets.web.helpers import wait_until_still


def controls_of(page: Page) -> set[str]:
    wait_until_still(page, 300)
    names = "all => all.map(it => it.type == 'password' ? '(password)' : it.innerText.trim())"
    return set(page.locator("a, button, input[type=password]").filter(visible=True).evaluate_all(names))


def logins_of(page: Page) -> dict[str, Any]:
    logins: dict[str, Any] = vars(page.context.browser).setdefault("logins", {})
    return logins


def forget_login(page: Page) -> None:
    """Become a guest in this browser. The server is not told."""
    page.context.clear_cookies()
    page.evaluate("localStorage.clear(), sessionStorage.clear()")


def resumed(page: Page, name: str) -> bool:
    """Takes up the account's earlier login, if the page then has none of what only a guest was shown."""
    start, login = page.url, logins_of(page).get(name)
    # Trying a wrong password in every test could lock the account.
    assert not login or "url" in login, f"the login of {name} has already failed"
    if login and login["for guests"]:
        page.context.add_cookies(login["cookies"])
        fill = "both => [localStorage, sessionStorage].forEach((it, at) => Object.assign(it, both[at]))"
        page.evaluate(fill, login["storage"])
        page.goto("about:blank")  # an address that differs only after # would load nothing
        page.goto(login["url"])
        if page.url == login["url"] and not login["for guests"] & controls_of(page):
            return True
        forget_login(page)
        page.goto(start)
    logins_of(page)[name] = {"for guests": controls_of(page)}
    return False


def remember_login(page: Page, name: str, variable: str) -> None:
    wait_until_still(page)
    try:
        expect(page.locator("input[type=password]").first).not_to_be_visible()
    except AssertionError:
        raise AssertionError(f"{name} could not log in with {variable}: the login form stayed.") from None
    login = logins_of(page)[name]
    login["for guests"] -= controls_of(page)
    login["storage"] = page.evaluate("[{...localStorage}, {...sessionStorage}]")
    login.update(url=page.url, cookies=page.context.cookies())
