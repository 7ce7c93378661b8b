"""Who is logged in on a screen, and the lines by which tests share an account's login."""

from collections.abc import Callable

from casewright.accounts import Account
from casewright.cases.layout import block
from casewright.cases.screen.actors import user_of
from casewright.cases.screen.fields import Fields
from casewright.cases.screen.recorder import BUTTONS, Recorder, is_password
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import GUEST
from casewright.reading.choosing import Fit
from casewright.reading.steps import Step
from casewright.sources.screens import FIELDS
from casewright.targets.screen.driver import Expectation


class LoginRefused(Exception):
    pass


class Login:
    def __init__(self, recorder: Recorder, fields: Fields) -> None:
        self._recorder, self._driver, self._fields = recorder, recorder.driver, fields
        self.actor = ""  # who is known to be logged in
        self.is_shared = False  # whether it may be one that other cases use too

    def notice(self) -> None:
        """Credentials have worked once their form is gone, and later cases may then leave them out."""
        typed = self._fields.credentials
        if "password" in typed and not self._recorder.has_password_field():
            self.actor = typed.get("username", "")
            self._recorder.secrets.accounts.setdefault(self.actor, typed["password"])
            typed.clear()

    def require(self) -> None:
        """Asserts that credentials which were typed have worked."""
        if self._driver.fixture == "page" and "password" in self._fields.credentials:
            lines = self._driver.assertion(Expectation("login_form", negated=True)).lines
            if not self._driver.holds(lines):
                raise LoginRefused("the login was refused")
            self._recorder.add_assertion(lines)
            self.notice()

    def log_in(self, step: Step) -> None:
        if step.actor == GUEST:
            if self.actor:
                self._leave()
        elif step.actor or step.value() or "password" not in self._fields.credentials:
            self._log_in_afresh(step)
        else:
            self._submit()

    def log_out(self) -> None:
        self._recorder.button("log out")
        self.actor = ""

    def _log_in_afresh(self, step: Step) -> None:
        recorder = self._recorder
        # Beside a password of its own, the name is typed as it stands.
        user = step.actor if step.actor and step.value() else user_of(recorder, step.actor, step.words)
        password = step.value() or recorder.secrets.password_of(user)
        account = None if step.value() else recorder.secrets.given.called(user)
        if account and self.is_shared and recorder.lines == ["page.goto(BASE_URL)"]:
            _share_login(recorder, account, lambda: self._fill_in(user, password))
            self.actor = user
            self._fields.credentials.clear()
            return
        if self.actor and not recorder.match("log in", least=Fit.SAME_MEANING):
            self._leave()
        self._fill_in(user, password)

    def _leave(self) -> None:
        """The server is not told, so a login that other cases share stays good."""
        if self._driver.fixture != "page":
            raise NotUnderstood(f"{self.actor} is logged in; have a step log out first")
        self._recorder.lines.extend(self._driver.run("forget_login(page)", "page.goto('about:blank')"))
        self._recorder.do("visit")
        self.actor = ""

    def _fill_in(self, user: str, password: str) -> None:
        recorder = self._recorder
        if not recorder.has_password_field():
            recorder.button("log in")
        fields = [it for it in self._driver.screen().elements if it.role in FIELDS]
        at = next((at for at, it in enumerate(fields) if is_password(it)), 0)
        if not at:
            raise NotUnderstood("there is no form with a user name and a password")
        self._fields.fill(fields[at - 1], user)
        self._fields.fill(recorder.again(fields[at]) or fields[at], password)
        self._submit()

    def _submit(self) -> None:
        recorder = self._recorder
        if button := recorder.match("log in", BUTTONS) or recorder.match("log in", least=Fit.SAME_MEANING):
            recorder.do("click", button)
        else:
            recorder.do("press", recorder.again(self._fields.last), "'Enter'")


def _share_login(recorder: Recorder, account: Account, log_in: Callable[[], None]) -> None:
    """Logs in on the start page, unless an earlier case has, and writes lines that do likewise."""
    driver, known, start = recorder.driver, recorder.secrets.logins, len(recorder.lines)
    resuming = f"resumed(page, {account.name!r})"
    if account.name in known:
        recorder.lines.append(known[account.name])
        is_in = driver.holds([known[account.name]])
        driver.do("wait")
    elif not driver.holds([resuming]):
        raise NotUnderstood(f"an earlier case could not log in as {account.name}")
    else:
        try:
            log_in()
        except NotUnderstood:
            driver.run(f"del logins_of(page)[{account.name!r}]")  # no password was refused
            raise
        ending = [f"remember_login(page, {account.name!r}, {account.variable!r})"]
        is_in = driver.holds(ending)
        known[account.name] = block(f"if not {resuming}", [*recorder.lines[start:], *ending])
        recorder.lines[start:] = [known[account.name]]
        recorder.transcript.moments.clear()
    if not is_in:
        raise LoginRefused(f"the login of {account.name} was refused")
