"""Who sends each request of a model's reading. Each has a session, so that nobody stands in for another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from casewright.accounts import Account, Accounts
from casewright.cases.api.memory import Memory
from casewright.cases.api.permission import Request
from casewright.cases.api.placeholders import carried
from casewright.cases.api.session import Session
from casewright.errors import UnusableReply
from casewright.naming import Names, identifier
from casewright.prose import NotUnderstood
from casewright.reading.actors import account_for, accounts_in, titles
from casewright.reading.api_cues import has_cue, named_actors, states
from casewright.reading.api_steps import GUEST, values_in
from casewright.reading.offer import Clause
from casewright.reading.steps import Step, Value
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import source, text

USER = "(user)"  # whoever --header or the capture logs in as


def own_credentials(step: Step) -> list[Value]:
    """The values by which the request itself says who sends it."""
    beside_body = [it for it in step.values if it.place in ("basic", "header", "query")]
    return [
        it
        for it in beside_body
        if it.place == "basic"
        or is_credential(it.name)
        or (it.place == "header" and it.value == step.actor != "")
    ]


def _replaces_login(value: Value) -> bool:
    """A key in the query, or a CSRF token, goes beside an account's login."""
    if value.place == "query":
        return bool(re.search(r"(?i)access.?token|api.?key|^token$", value.name))
    return not re.search(r"(?i)[cx]srf|idempoten|otp", value.name)


def require_stated_actors(
    clause: Clause, requests: Sequence[Request], accounts: Accounts, *, is_given: bool = False
) -> None:
    """`requests` are the clause's own or, where it only says who is logged in, all of the case's."""
    actors = [it.step.actor for it in requests] + [
        values_in(it.step, "basic").get("user", "") for it in requests
    ]
    actors += [title for it in actors if (account := account_for(it, accounts)) for title in titles(account)]
    names = named_actors(clause.words)
    missing = [name for name in names if not states("\n".join(actors), name)]
    # A precondition may list more accounts than the case uses.
    if missing and (missing == names or not is_given):
        raise UnusableReply(f'"{clause.words}" has no request with "as": "{missing[0]}".')
    if has_cue("as_guest", clause.words) and GUEST not in actors:
        raise UnusableReply(f'"{clause.words}" has no request with "as": "{GUEST}".')


@dataclass
class Actors:
    session: Session
    memory: Memory
    case: str
    variables: list[str]
    _sessions: dict[str, str] = field(default_factory=dict)
    _said: str = ""  # the preconditions and the steps so far
    _is_logged_in: bool = False  # whether the words have had anybody log in

    def __post_init__(self) -> None:
        self._names = Names(*self.session.logins.names.values())

    def account_behind(self, session: str) -> Account | None:
        return next((it for it, name in self.session.logins.names.items() if name == session), None)

    def hear(self, clause: Clause, *, sends: bool) -> None:
        if clause.role != "expected result":
            self._said += f"\n{clause.words}"
        if clause.role != "expected result" and not (sends or has_cue("maybe_guest", clause.words)):
            self._is_logged_in |= has_cue(
                "logged_in" if clause.role == "precondition" else "logs_in", clause.words
            )

    def session_for(self, request: Request, earlier: Sequence[Request]) -> str:
        """The code of the session that sends the request. Lines that open it are written first."""
        step, server = request.step, self.memory.server
        own = own_credentials(step)
        for number, _ in (it for value in own for it in carried(value.value)):
            owner = earlier[number - 1].step
            if "login" in owner.manner and owner.actor != step.actor:
                raise UnusableReply(f'{request} has the token of {owner.actor}, so it needs that "as".')
        if "login" in step.manner:
            return self._log_in(step)
        if step.actor == GUEST:
            if (self._is_logged_in or server.no_credentials) and not has_cue("maybe_guest", self._said):
                raise UnusableReply(f"The words do not have a guest send {request}.")
            return self._visitor
        if not request.path.startswith(("/", "{{")):
            return self._visitor
        if not step.actor:
            is_open = self._sessions or not server.no_credentials or named_actors(self._said)
            if self._is_logged_in and is_open and not own:
                raise UnusableReply(f'Somebody has logged in, so {request} needs an "as".')
            return "api"
        return self._session_of_actor(step)

    def _session_of_actor(self, step: Step) -> str:
        own = own_credentials(step)
        is_own_login = step.actor in self._sessions and not self.account_behind(self._sessions[step.actor])
        if not is_own_login and (
            account := self.session.account_of("" if step.actor == USER else step.actor)
        ):
            self._require_named(step.actor)
            if any(map(_replaces_login, own)):
                return self._visitor
            return self._sessions.setdefault(step.actor, self.session.logins.names[account])
        if step.actor not in self._sessions:
            self._require_named(step.actor)
            if own:
                return self._visitor
            self._open(step.actor)
        return self._sessions[step.actor]

    @property
    def _visitor(self) -> str:
        return f"visitor({', '.join(['api', *map(repr, self.memory.server.no_credentials)])})"

    def _require_named(self, actor: str) -> None:
        accounts = self.memory.server.accounts
        is_meant = account_for(actor, accounts) in accounts_in(self.case, accounts)
        if actor != USER and not (is_meant or states(self.case, actor)):
            raise UnusableReply(f"The case names no {actor!r}.")

    def _log_in(self, step: Step) -> str:
        if step.actor in ("", GUEST):
            raise UnusableReply(f'A login needs "as": the name, or "{USER}".')
        self._require_named(step.actor)
        self._is_logged_in = True
        return self._new_session(step.actor)

    def _new_session(self, actor: str) -> str:
        self._sessions[actor] = name = self._names.claim(identifier(f"as {actor}"))
        self.session.lines.append(f"{name} = {self._visitor}")
        return name

    def _open(self, actor: str) -> None:
        lines, prefix = self.session.lines, identifier(actor)
        if f"{prefix}_token" in self.variables:
            bearer = text("Bearer ", self.memory.lookup(f"{prefix}_token"))
            lines.append(f"{self._new_session(actor)}.headers['Authorization'] = {source(bearer)}")
        elif f"{prefix}_password" in self.variables:
            account = actor, self.memory.lookup(f"{prefix}_password")
            lines.append(f"{self._new_session(actor)}.auth = {source(account)}")
        else:
            try:
                self.session.log_in(Step("", "logged_in", actor="" if actor == USER else actor))
            except NotUnderstood:
                raise UnusableReply(f"There are no credentials for {actor}.", remedy(actor)) from None
            if headers := self.session.carried_headers():
                lines.append(f"api.headers.update({source(headers)})")
            self._sessions[actor] = "api"


def remedy(actor: str) -> str:
    if actor == USER:
        return "Make the login a step, or pass --account or --header."
    return f"Pass --account {actor}=PASSWORD, or set API_{identifier(actor).upper()}_PASSWORD or _TOKEN."
