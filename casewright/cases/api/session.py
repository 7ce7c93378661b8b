"""The requests of one test, in order, with the login and the recorded requests that they build on."""

from base64 import b64decode
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from casewright.accounts import Account
from casewright.cases.api.columns import extractions
from casewright.cases.api.following import states_credentials
from casewright.cases.api.logins import Logins
from casewright.cases.api.memory import Memory
from casewright.cases.api.undoing import address_below, maker_of, removal
from casewright.cases.layout import Stage
from casewright.naming import Names, words
from casewright.prose import NotUnderstood
from casewright.reading.actors import account_for, usual_account
from casewright.reading.api_cues import effects
from casewright.reading.api_steps import GUEST
from casewright.reading.steps import Step
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.catalog import Catalog, Known
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import label, leaves, uses


class Passage(NamedTuple):
    words: str
    stage: Stage
    lines: list[str]


class Session:
    def __init__(self, catalog: Catalog, memory: Memory) -> None:
        self._catalog, self._memory, self._server = catalog, memory, memory.server
        self._names = Names()
        self._guards = safety.Guards()
        self._sent: set[str] = set()
        self._via = "api"  # the session of the last request
        self._cleared = ""  # the login whose cookies were put aside
        self.lines: list[str] = []
        self.calls: list[Call] = []
        self.opening: list[str] = []  # lines that go before all others
        self._starts: list[tuple[str, int, Stage]] = []
        self._writes: dict[str, Call] = {}  # by response, those before the clean-up
        self._recognised: set[Account] = set()
        self.logins = Logins(catalog, self._server)
        self.account: Account | None = None  # who sends the requests of set wordings
        self.stage: Stage = "step"  # of the last sentence that was no result
        self.assumed: list[str] = []  # what is neither made true nor checked

    def begin(self, words: str, stage: Stage = "result") -> None:
        """The lines from here on are what these words became."""
        if stage != "result":
            self.stage = stage
        if words.strip():
            self._starts.append((words, len(self.lines), stage))

    @property
    def passages(self) -> list[Passage]:
        ends = [*(start for _, start, _ in self._starts[1:]), len(self.lines)]
        return [
            Passage(words, stage, self.lines[start:end])
            for (words, start, stage), end in zip(self._starts, ends, strict=False)
        ]

    def add(self, statements: list[str]) -> None:
        """Checks of the same replies share one `with`."""
        for statement in statements:
            head, _, inside = statement.partition("\n")
            is_open = len(self.lines) > self._starts[-1][1] and self.lines[-1].startswith(f"{head}\n")
            if head.startswith("with ") and is_open:
                self.lines[-1] += f"\n{inside}"
            else:
                self.lines.append(statement)

    def finish(self, extract: str, response: str) -> None:
        """Passes on what the case's extract column names, and skips without what earlier cases pass on."""
        for name, path in extractions(extract).items():
            self.lines.append(f"SAVED[{name!r}] = field({response}, {path!r})")
        self.opening[:0] = [
            f"if {name!r} not in SAVED:\n    pytest.skip({f'the case that extracts {name} has not passed'!r})"
            for name in self._memory.borrowed
        ]

    def account_of(self, actor: str) -> Account | None:
        """With no name, the tester's own --header or recorded login comes first."""
        if actor:
            return account_for(actor, self._server.accounts)
        if self._server.no_credentials or self._catalog.login:
            return None
        account = usual_account(self._server.accounts)
        if account and len(self.logins.names) > 1 and "user" not in account.roles:
            self.assumed.append(f"the user who is logged in is {account.name}")
        return account

    def before(self, response: str, call: Call, account: Account | None) -> None:
        """Writes what must precede a request, whoever read it."""
        path = str(label(call.url))
        if account:
            self.lines += self.logins.forgetting(account, call, path)
        if safety.is_query(call.method, path) or (safety.is_login(path) and call.method == "POST"):
            return
        if self.stage != "clean-up":
            self._writes[response] = call
        elif maker := maker_of(call, self._writes):
            self.lines.append(f"undoing({maker})")

    def recognition(self, account: Account, response: str) -> list[str]:
        is_first = account not in self._recognised
        self._recognised.add(account)
        return self.logins.recognition(account, response) if is_first else []

    def log_in(self, step: Step) -> None:
        """Meets the precondition that someone is logged in. Nobody else may stand in for a named user."""
        who, login = step.actor, self._catalog.login
        if self._server.no_credentials:
            if who and who != self._basic_user():
                raise NotUnderstood(
                    f'whether --header logs in as {who}. Write only "Logged in", or pass --account {who}=PASSWORD'
                )
        elif not login:
            raise NotUnderstood(
                f'how to meet "{step.words}". Pass --header, a capture of the login, or --account {who or "NAME"}=PASSWORD'
            )
        elif who and who not in (leaf for _, leaf in leaves(login.call.body)):
            raise NotUnderstood(
                f"how to log in as {who}; the capture logs in as someone else. Pass --account {who}=PASSWORD"
            )
        else:
            self._replay(login)

    def _basic_user(self) -> str:
        for value in self._server.options.headers.values():
            if value.startswith("Basic "):
                with suppress(ValueError):
                    return b64decode(value.removeprefix("Basic ")).decode().partition(":")[0]
        return ""

    def send(self, step: Step, call: Call, known: Known | None) -> str:
        """Writes the request, and gives the name of its response."""
        recorded = known if known and known.name else None
        logs_in = safety.is_login(str(label(call.url))) and call.method == "POST"
        if logs_in:
            self.account = None
        account = None if states_credentials(step) else self.account
        if recorded:
            call = self._without_login(call) if account else call
            self._set_up(step, call, recorded, account)
        elif step.actor != GUEST and not account:
            call = replace(call, headers=self.carried_headers() | call.headers)
        if self.calls and (step.actor == GUEST or "bad_token" in step.manner):
            self.lines.append("api.cookies.clear()")
            self._cleared = self._memory.login
        elif self._cleared:  # the step after a guest's is the user's again
            self.lines.append(f"api.cookies.update({self._cleared}.cookies)")
            self._cleared = ""
        login = "" if account else self._memory.login
        is_bare = not (logs_in or states_credentials(step) or any(map(is_credential, call.headers)))
        if login and is_bare and self._server.no_credentials:
            raise NotUnderstood(
                f'whether "{step.words}" is sent with the login or with --header. Say "with the token"'
            )
        # Under its recorded name, the response gives its token and ids to the recorded requests that follow.
        is_linked = recorded and any(recorded.name in other.after for other in self._catalog.requests)
        name = recorded.name if recorded and is_linked else self._names.claim("response")
        self._write(name, call, account)
        if login and is_bare and not recorded:
            self.lines.append(f"needs_token({login}, {name})")
        return name

    def read_back(self, deletion: str) -> None:
        """Checks that what the last request deleted is gone. Later steps still refer to the deletion's reply."""
        last, name = self.calls[-1], self._names.claim("read_back")
        headers = {key: it for key, it in last.headers.items() if not key.lower().startswith("if-")}
        call = replace(last, method="GET", headers=headers, body=None, encoding=None)
        self.calls.append(call)
        self.lines += [
            f"{name} = {call.sent_by(self._via)}",
            f"assert is_gone({name}, {deletion}), observed({name})",
        ]

    def carried_headers(self) -> dict[str, object]:
        """Those by which recorded requests carry the login, once that has been sent."""
        login = self._catalog.login
        return self._catalog.carried_headers if login and login.name in self._sent else {}

    def _without_login(self, call: Call) -> Call:
        """A recorded request carries the credentials of whoever was recorded."""
        login = self._catalog.login.name if self._catalog.login else ""

        def own(values: dict[str, object]) -> dict[str, object]:
            return {name: it for name, it in values.items() if login not in uses(it)}

        headers = {name: it for name, it in own(call.headers).items() if uses(it) or not is_credential(name)}
        call = replace(call, headers=headers, query=own(call.query), cookies={}, basic_auth=None)
        if login in call.uses:
            raise NotUnderstood(
                f"how another account sends {call}, which uses the reply to the recorded login"
            )
        return call

    def _set_up(self, step: Step, call: Call, recorded: Known, account: Account | None) -> None:
        is_chosen = step.object.name or call.url != recorded.call.url
        if not (recorded.ours or self._server.options.allow_changes or is_chosen):
            raise NotUnderstood(f"which record to use: the recorded {recorded} {safety.NOT_OURS}")
        login = self._catalog.login
        for name in recorded.after:
            is_unwanted = login and name == login.name and step.actor == GUEST
            gives_only_cookies = name not in recorded.call.uses
            if name in call.uses or (gives_only_cookies and not is_unwanted):
                self._replay(self._catalog.recorded(name), account)

    def _replay(self, known: Known, account: Account | None = None) -> None:
        if known.name in self._sent or (account and known is self._catalog.login):
            return
        if not (known.ours or self._server.options.allow_changes):
            raise NotUnderstood(f"the set-up: the recorded {known} {safety.NOT_OURS}")
        for name in known.after:
            self._replay(self._catalog.recorded(name), account)
        self._write(known.name, self._without_login(known.call) if account else known.call, account)
        self.lines.append(f"assert {known.name}.ok and not refused({known.name}), {known.name}.text")

    def shielded(self, call: Call) -> Call:
        if self._server.options.excludes(str(label(call.url))):
            raise NotUnderstood(f"{label(call.url)} is left out by --exclude")
        return self._server.credentials.shield(call)

    def _write(self, name: str, call: Call, account: Account | None) -> None:
        call, allows_changes = self.shielded(call), self._server.options.allow_changes
        self._via = via = self.logins.names[account] if account else "api"
        self.before(name, call, account)
        if not allows_changes:
            self.lines += self._guards.before(name, call, via)
        self.lines.append(f"{name} = {call.sent_by(via)}")
        address = address_below(call, name, self._catalog)
        if address and not effects(call.method, " ".join(words(str(label(call.url))))):
            self.lines.append(removal(via, name, address, is_set_up=self.stage == "set-up", is_ours=False))
        if account:
            self.lines += self.recognition(account, name)
        self.calls.append(call)
        self._sent.add(name)
        self._memory.note(name, call)
