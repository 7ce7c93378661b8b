"""Who is logged in, on a target with no browser."""

import pytest

from casewright.accounts import Accounts
from casewright.cases.screen.actors import actor_of
from casewright.options import GenerateOptions
from casewright.reading.api_steps import GUEST
from casewright.targets.screen.secrets import Secrets
from tests.cases.screen.fake import START, FakeDriver, actions, played

OFFICE = """
    == Sign in
    textbox Username
    textbox Password
    button Log in > desk
    == desk
    heading Welcome
    button Files
    button Log out > Sign in
"""
LOCKED = (
    OFFICE.replace("> desk", "> refused")
    + OFFICE.replace("== Sign in", "== refused\n    alert Wrong password").partition("== desk")[0]
)
ACCOUNTS = {"admin:ada": "ada-secret-1", "bob": "bob-secret-1"}


def logging_in(name, variable):
    return [f"fill('Username', {name!r})", f"fill('Password', os.environ[{variable!r}])", "click('Log in')"]


def as_account(name):
    return logging_in(name, Accounts(GenerateOptions(accounts=ACCOUNTS)).called(name).variable)


def test_a_stated_password_is_typed_from_the_environment():
    script = played(
        OFFICE, "Click Files", 'Shows "Welcome"', given=["Logged in as eve with password s3cret-x"]
    )
    assert script.setup.lines == [START, *logging_in("eve", "UI_PASSWORD"), "assert not sees('login_form')"]
    assert (script.setup_name, script.held) == ("logged_in_as_eve", True)
    assert ("fill", "Password", "s3cret-x") in script.performer.driver.done
    assert script.performer.secrets.accounts == {"eve": "s3cret-x"}
    assert script.performer.fresh == {}


def test_a_first_step_that_only_logs_in_is_set_up():
    script = played(OFFICE, "Log in as eve with password s3cret-x\nClick Files", 'Shows "Welcome"')
    assert script.setup.lines[1:4] == logging_in("eve", "UI_PASSWORD")
    assert actions(script) == ["click('Files')", "assert sees('text', 'Welcome')"]


def test_a_refused_login_in_the_set_up_gives_no_verdict():
    script = played(
        LOCKED, "Click Files", 'Shows "Welcome"', given=["Logged in as eve with password s3cret-x"]
    )
    assert "the login was refused" in script.problem
    assert (script.held, script.performer.secrets.accounts) == (None, {})


@pytest.mark.parametrize(
    ("pages", "result", "held"),
    [
        (OFFICE, "Login succeeds", True),
        (OFFICE, "Login fails", False),
        (LOCKED, "Login fails", True),
        (LOCKED, "Login succeeds", False),
        (OFFICE.replace("> desk", ""), "Login fails", None),  # the form may just be slow to go
    ],
)
def test_a_login_is_judged_by_its_form_and_its_message_together(pages, result, held):
    assert played(pages, "Log in as eve with password s3cret-x", result).held is held


def test_a_login_form_is_opened_and_sent_by_whatever_the_page_offers():
    pages = "== home\nlink Log in > form\n== form\ntextbox Mail\ntextbox Password > desk\n== desk\nheading Hi"
    assert actions(played(pages, "Log in as eve with password s3cret-x")) == [
        "click('Log in')",
        "fill('Mail', 'eve')",
        "fill('Password', os.environ['UI_PASSWORD'])",
        "press('Password', 'Enter')",
    ]


@pytest.mark.parametrize(
    ("pages", "step", "reason"),
    [
        ("== home\ntextbox Password", "Log in as eve with password x-1", "no form with a user name"),
        (OFFICE, "Log in as eve", "the password of eve is not known"),
        (OFFICE, "Log in", "it names no user"),
    ],
)
def test_a_login_that_lacks_something_says_what(pages, step, reason):
    assert reason in played(pages, step).problem


def test_credentials_may_be_typed_in_steps_of_their_own():
    steps = "Open the login page\nEnter a valid username and password\nLog in"
    assert actions(played(OFFICE, steps, accounts=ACCOUNTS)) == as_account("bob")
    wrong = played(OFFICE, 'Type "ada" into Username\nEnter a wrong password', accounts=ACCOUNTS)
    assert wrong.performer.driver.done[-1] == ("fill", "Password", "not-the-right-one-1")
    right = played(OFFICE, 'Type "ada" into Username\nEnter a valid password', accounts=ACCOUNTS)
    assert right.performer.driver.done[-1] == ("fill", "Password", "ada-secret-1")


def test_cases_share_the_login_of_an_account():
    driver = FakeDriver(OFFICE, accounts=ACCOUNTS)
    shared = {"given": ["Logged in as admin"], "secrets": Secrets(driver.options)}
    first = played(driver, "Click Files", 'Shows "Welcome"', **shared)
    second = played(driver, "Click Files", 'Shows "Welcome"', **shared)
    assert first.setup.lines[1].startswith("if not resumed(page, 'ada'):\n    fill('Username', 'ada')")
    assert second.setup.lines == first.setup.lines
    assert (driver.done, second.held, second.setup_name) == ([("click", "Files")], True, "logged_in_as_ada")
    leaving = played(driver, "Log out", "The login page is shown", **shared)
    assert leaving.setup.lines[1:4] == as_account("ada")
    assert (leaving.held, leaving.performer.login.actor) == (True, "")


def test_a_refused_password_is_not_tried_again_by_later_cases():
    driver = FakeDriver(LOCKED, accounts=ACCOUNTS)
    shared = {"given": ["Logged in as bob"], "secrets": Secrets(driver.options)}
    for _ in range(2):
        assert "the login of bob was refused" in played(driver, "Click Files", **shared).problem
    assert driver.done == []


def test_a_form_that_was_not_found_does_not_count_against_the_account():
    driver = FakeDriver("== home\nheading Hi", accounts=ACCOUNTS)
    shared = {"given": ["Logged in as bob"], "secrets": Secrets(driver.options)}
    for _ in range(2):
        assert 'nothing fits "log in"' in played(driver, "Click Files", **shared).problem


def test_another_login_leaves_the_first_without_telling_the_server():
    script = played(OFFICE, "Click Files\nLog in as ada", given=["Logged in as bob"], accounts=ACCOUNTS)
    assert script.lines[1:] == ["forget_login(page)", "page.goto('about:blank')", START, *as_account("ada")]


def test_a_step_is_taken_by_whom_it_names():
    performer = played(OFFICE, "Click Files", given=["Logged in as bob"], accounts=ACCOUNTS).performer
    performer.become("bob", "As bob")
    assert performer.lines == ["click('Files')"]
    performer.become("admin", "As the admin")
    assert (performer.login.actor, performer.lines[-1]) == ("ada", "assert not sees('login_form')")
    performer.become(GUEST, "As a guest")
    assert (performer.login.actor, performer.driver.at) == ("", "Sign in")


def test_an_app_cannot_change_its_user_unseen():
    driver = FakeDriver(OFFICE, accounts=ACCOUNTS)
    driver.fixture = "app"
    script = played(driver, "Log in as bob with password b-1\nClick Files\nLog in as ada")
    assert "bob is logged in; have a step log out first" in script.problem


def test_an_unnamed_user_is_the_plain_account_and_never_the_administrator():
    script = played(OFFICE, "Click Files", given=["The user is logged in"], accounts=ACCOUNTS)
    assert script.performer.assumed == ["the user who is logged in is bob"]
    script = played(OFFICE, "Click Files", given=["管理员已登录"], accounts=ACCOUNTS)
    assert script.performer.login.actor == "ada"
    script = played(OFFICE, "Click Files", given=["管理员已登录"], accounts={"bob": "bob-secret-1"})
    assert "no one account fits" in script.problem


@pytest.mark.parametrize(
    ("step", "actor"),
    [
        ("As bob, open the list", "bob"),
        ("As the admin, open the list", "ada"),
        ("bob opens the list", "bob"),
        ("bob 打开列表", "bob"),
        ("As a guest, open the list", GUEST),
        ("As carol, open the list", "carol"),
        ("Admin > Users", ""),
        ("bob's page is opened", ""),
        ("As bob, log in", ""),
        ("Open the page of bob", ""),
    ],
)
def test_only_a_subject_takes_the_step(step, actor):
    assert actor_of(step, Accounts(GenerateOptions(accounts=ACCOUNTS))) == actor


@pytest.mark.parametrize(
    "page",
    [
        "== New user\ntextbox Username\ntextbox Password\nbutton Save",
        "== Search\ntextbox Username\nbutton Log in",
    ],
)
def test_only_a_form_with_a_password_and_a_login_button_holds_credentials(page):
    assert played(page, 'Type "eve" into Username').performer.fields.credentials == {}
    assert played(OFFICE, 'Type "eve" into Username').performer.fields.credentials == {"username": "eve"}
