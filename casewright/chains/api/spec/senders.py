"""Who sends a spec's requests: the user, a guest and a second account. They log in as the written file will."""

import os
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import pytest

from casewright.accounts import Account
from casewright.cases.api.logins import Logins
from casewright.chains.api.manual.catalog import catalog_of
from casewright.chains.api.suite import IMPORTS, Suite
from casewright.errors import InputError
from casewright.naming import function
from casewright.sources.kinds import Spec
from casewright.targets.api.helpers.sessions import signed_in, visitor
from casewright.targets.api.server import Server
from casewright.tools.api_session import Api

GUEST, OTHER = "guest", "other_account"


@dataclass(frozen=True)
class Sender:
    fixture: str
    session: Api
    account: Account | None = None


class Senders:
    """The credentials of --header are the user's. Without them, the first account is."""

    def __init__(self, spec: Spec, server: Server) -> None:
        self._server = server
        accounts = list(server.accounts)
        self._functions = (
            Logins(catalog_of([spec], Suite(server, "")), server).functions() if accounts else {}
        )
        self.guest = Sender(GUEST, self._visitor()) if accounts or server.no_credentials else None
        self.own = accounts.pop(0) if accounts and not server.no_credentials else None
        other = next((it for it in accounts if "admin" not in map(str.lower, it.roles)), None)
        self.other = Sender(OTHER, self._logged_in(other, self._visitor()), other) if other else None
        if self.own:
            self._logged_in(self.own, server.session)

    @property
    def uses_basic(self) -> bool:
        return "use_basic(" in self._functions.get("log_in", "")

    def _visitor(self) -> Api:
        session: Api = visitor(self._server.session, *self._server.no_credentials)
        return session

    def _logged_in(self, account: Account, session: Api) -> Api:
        if bundle := self._server.options.ca_bundle:
            session.verify = str(bundle)
        functions = "\n\n".join(self._functions.values())
        namespace: dict[str, Any] = {}
        exec("\n\n".join([IMPORTS, *Suite.helpers(functions), functions]), namespace)
        namespace["os"] = SimpleNamespace(environ={**os.environ, **self._server.environment})
        try:
            signed_in({}, session, account.name, account.variable, namespace[_way(account)])
        except pytest.fail.Exception as error:
            raise InputError(str(error).removeprefix("Blocked: "), "Correct its --account.") from None
        return session

    def equip(self, suite: Suite, fixtures: set[str]) -> None:
        """Give a file the sessions that its tests use."""
        scope = ["@pytest.fixture(scope='module')"]
        accounts = [self.own] if self.own else []
        if self.own:
            suite.login = [_login("api", self.own)]
        stranger = f"visitor({', '.join(['api', *map(repr, self.secret_headers)])})"
        suite.fixtures[GUEST] = function(GUEST, ["api"], [f"return {stranger}"], scope)
        if self.other and self.other.account and OTHER in fixtures:
            accounts.append(self.other.account)
            suite.fixtures[OTHER] = function(
                OTHER, ["api"], [f"return {_login(stranger, self.other.account)}"], scope
            )
        suite.constants += [self._functions[way] for way in dict.fromkeys(map(_way, accounts))]

    @property
    def secret_headers(self) -> list[str]:
        """Those that the user gave, or that a login added."""
        added = set(self._server.session.headers) - set(self.guest.session.headers) if self.guest else set()
        return sorted(added)


def _way(account: Account) -> str:
    return "use_token" if account.kind == "token" else "log_in"


def _login(session: str, account: Account) -> str:
    return f"signed_in({{}}, {session}, {account.name!r}, {account.variable!r}, {_way(account)})"
