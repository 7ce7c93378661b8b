"""The requests of one test, in order, with the login and the recorded requests that they build on."""

from base64 import b64decode
from contextlib import suppress
from dataclasses import replace

from casewright.cases.api.columns import extractions
from casewright.cases.api.following import states_credentials
from casewright.cases.api.memory import Memory
from casewright.naming import Names
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import GUEST
from casewright.reading.steps import Step
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.catalog import Catalog, Known
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import label, leaves, uses


class Session:
    def __init__(self, catalog: Catalog, memory: Memory) -> None:
        self._catalog, self._memory, self._server = catalog, memory, memory.server
        self._names = Names()
        self._guards = safety.Guards()
        self._sent: set[str] = set()
        self._cleared = ""  # the login whose cookies were put aside
        self.lines: list[str] = []
        self.calls: list[Call] = []
        self.opening: list[str] = []  # lines that go before all others
        self._starts: list[tuple[str, int]] = []

    def begin(self, words: str) -> None:
        """The lines from here on are what these words became."""
        if words.strip():
            self._starts.append((words, len(self.lines)))

    @property
    def passages(self) -> list[tuple[str, list[str]]]:
        ends = [*(start for _, start in self._starts[1:]), len(self.lines)]
        return [
            (words, self.lines[start:end]) for (words, start), end in zip(self._starts, ends, strict=False)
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

    def log_in(self, step: Step) -> None:
        """Meets the precondition that someone is logged in. Nobody else may stand in for a named user."""
        who, login = step.actor, self._catalog.login
        if self._server.no_credentials:
            if who and who != self._basic_user():
                raise NotUnderstood(
                    f'whether --header logs in as {who}. Write only "Logged in", or make the login a step'
                )
        elif not login:
            raise NotUnderstood(f'how to meet "{step.words}". Pass --header, or a capture of the login')
        elif who and who not in (leaf for _, leaf in leaves(login.call.body)):
            raise NotUnderstood(
                f"how to log in as {who}; the capture logs in as someone else. Make the login a step"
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
        if recorded:
            self._set_up(step, call, recorded)
        elif step.actor != GUEST:
            call = replace(call, headers=self.carried_headers() | call.headers)
        if self.calls and (step.actor == GUEST or "bad_token" in step.manner):
            self.lines.append("api.cookies.clear()")
            self._cleared = self._memory.login
        elif self._cleared:  # the step after a guest's is the user's again
            self.lines.append(f"api.cookies.update({self._cleared}.cookies)")
            self._cleared = ""
        login = self._memory.login
        logs_in = safety.is_login(str(label(call.url))) and call.method == "POST"
        is_bare = not (logs_in or states_credentials(step) or any(map(is_credential, call.headers)))
        if login and is_bare and self._server.no_credentials:
            raise NotUnderstood(
                f'whether "{step.words}" is sent with the login or with --header. Say "with the token"'
            )
        # Under its recorded name, the response gives its token and ids to the recorded requests that follow.
        is_linked = recorded and any(recorded.name in other.after for other in self._catalog.requests)
        name = recorded.name if recorded and is_linked else self._names.claim("response")
        self._write(name, call)
        if login and is_bare and not recorded:
            self.lines.append(f"needs_token({login}, {name})")
        return name

    def read_back(self, deletion: str) -> None:
        """Checks that what the last request deleted is gone. Later steps still refer to the deletion's reply."""
        last, name = self.calls[-1], self._names.claim("read_back")
        headers = {key: it for key, it in last.headers.items() if not key.lower().startswith("if-")}
        call = replace(last, method="GET", headers=headers, body=None, encoding=None)
        self.calls.append(call)
        self.lines += [f"{name} = {call.source}", f"assert is_gone({name}, {deletion}), observed({name})"]

    def carried_headers(self) -> dict[str, object]:
        """Those by which recorded requests carry the login, once that has been sent."""
        login = self._catalog.login
        if not login or login.name not in self._sent:
            return {}
        carriers = (it.call.headers for it in self._catalog.requests if login.name in uses(it.call.headers))
        return {name: value for name, value in next(carriers, {}).items() if uses(value) == [login.name]}

    def _set_up(self, step: Step, call: Call, recorded: Known) -> None:
        is_chosen = step.object.name or call.url != recorded.call.url
        if not (recorded.ours or self._server.options.allow_changes or is_chosen):
            raise NotUnderstood(f"which record to use: the recorded {recorded} {safety.NOT_OURS}")
        login = self._catalog.login
        for name in recorded.after:
            is_unwanted = login and name == login.name and step.actor == GUEST
            gives_only_cookies = name not in recorded.call.uses
            if name in call.uses or (gives_only_cookies and not is_unwanted):
                self._replay(self._catalog.recorded(name))

    def _replay(self, known: Known) -> None:
        if known.name in self._sent:
            return
        if not (known.ours or self._server.options.allow_changes):
            raise NotUnderstood(f"the set-up: the recorded {known} {safety.NOT_OURS}")
        for name in known.after:
            self._replay(self._catalog.recorded(name))
        self._write(known.name, known.call)
        self.lines.append(f"assert {known.name}.ok and not refused({known.name}), {known.name}.text")

    def shielded(self, call: Call) -> Call:
        if self._server.options.excludes(str(label(call.url))):
            raise NotUnderstood(f"{label(call.url)} is left out by --exclude")
        return self._server.credentials.shield(call)

    def _write(self, name: str, call: Call) -> None:
        call = self.shielded(call)
        if not self._server.options.allow_changes:
            self.lines += self._guards.before(name, call)
        self.lines.append(f"{name} = {call.source}")
        self.calls.append(call)
        self._sent.add(name)
        self._memory.note(name, call)
