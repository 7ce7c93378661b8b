"""How an account logs in to an API: as a capture does, or as the spec says. The answer is fixtures."""

import re
from dataclasses import replace
from typing import Any

from casewright.accounts import Account
from casewright.cases.api.memory import written
from casewright.naming import Names, function, identifier, words
from casewright.sources.kinds import Scheme
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.catalog import Catalog, Known
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Server
from casewright.targets.api.values import KeyPath, key_of, put, source, uses

_USER_FIELDS = ("username", "user", "login", "account", "identifier", "identity", "email", "name", "phone", "mobile")  # fmt: skip
_OWN_RECORD = re.compile(
    r"(?:/api)?(?:/v\d+)?(?:/(?:users?|auth|accounts?))?/(?:me|user|whoami|self|current)/?"
)
_NAME, _SECRET = written("name", "name"), written("os.environ[variable]", "secret")
_LOGINS = function(
    "logins",
    [],
    ['"""Each account logs in once for the whole file."""', "return {}"],
    ["@pytest.fixture(scope='module')"],
)


class Logins:
    def __init__(self, catalog: Catalog, server: Server) -> None:
        self._catalog, self._server = catalog, server
        names = Names()
        self.names = {it: names.claim(identifier(f"as {it.name}")) for it in server.accounts}

    def fixtures(self) -> dict[str, str]:
        visitor = f"visitor({', '.join(['api', *map(repr, self._server.no_credentials)])})"
        fixtures = {"logins": _LOGINS}
        for account, name in self.names.items():
            way = "use_token" if account.kind == "token" else "log_in"
            line = f"return signed_in(logins, {visitor}, {account.name!r}, {account.variable!r}, {way})"
            fixtures[name] = function(name, ["api", "logins"], [line], ["@pytest.fixture"])
        return fixtures

    def functions(self) -> dict[str, str]:
        """Those that the fixtures name."""
        kinds, parameters = {it.kind for it in self.names}, ["api", "name", "variable"]
        bodies = {}
        if "password" in kinds:
            bodies["log_in"] = [
                *(self._by_password() or ["use_basic(api, name, variable)"]),
                *self._proof(401, 403),
            ]
        if "token" in kinds:  # a token may lack the scope for its owner's record
            bodies["use_token"] = [f"carry(api, os.environ[variable]{self._carrier()})", *self._proof(401)]
        return {name: function(name, parameters, body) for name, body in bodies.items()}

    def recognition(self, account: Account, response: str) -> list[str]:
        """For an account's first request, since a refusal counts only from the stated actor."""
        arguments = f"{self.names[account]}, {response}, {account.name!r}"
        is_guess = account.kind == "password" and not (self._scheme("basic") or self._has_login)
        return [f"needs_account({arguments})", *([f"needs_basic({arguments})"] if is_guess else [])]

    def forgetting(self, account: Account, call: Call, path: str) -> list[str]:
        """A request that may end the session, or change the password, leaves it of no use to later tests."""
        said = " ".join(words(path))
        ends = re.search(r"\b(?:(?:log|sign) ?(?:out|off)|passwords?|revoke)\b", said)
        if ends or (safety.is_login(path) and call.method != "GET"):
            return [f"logins.pop({account.name!r}, None)"]
        return []

    @property
    def _has_login(self) -> bool:
        return bool(self._recorded() or self._scheme("password") or self._specified())

    def _scheme(self, kind: str) -> Scheme | None:
        return next((it for it in self._catalog.schemes if it.kind == kind), None)

    def _by_password(self) -> list[str]:
        """Nothing where the password is sent with each request."""
        if recorded := self._recorded():
            return self._replayed(recorded)
        if self._scheme("basic"):
            return []
        if flow := self._scheme("password"):
            body = {"grant_type": "password", "username": _NAME, "password": _SECRET}
            call = Call("POST", self._token_path(flow.name), encoding="form", body=body)
        elif specified := self._specified():
            call = _as_account(specified)
        else:
            return []
        return [f"response = {call.source}", f"keep_login(api, response{self._carrier()})"]

    def _token_path(self, url: str) -> str:
        """The host that a spec names is never used."""
        path = self._server.relative(re.sub(r"^(?:https?:)?//[^/]*", "", url))
        prefixed = self._catalog.prefix + path
        return prefixed if self._catalog.at(prefixed) or not url.startswith(("/", "http")) else path

    def _recorded(self) -> Known | None:
        login = self._catalog.login
        return login if login and _credential_places(login) else None

    def _specified(self) -> Known | None:
        logins = [
            it
            for it in self._catalog.requests
            if it.call.method == "POST" and safety.is_login(it.path) and "{" not in it.path
        ]
        return min(filter(_credential_places, logins), key=lambda it: len(it.path), default=None)

    def _replayed(self, login: Known) -> list[str]:
        before: dict[str, Known] = {}

        def gather(known: Known) -> None:
            for earlier in map(self._catalog.recorded, known.after):
                if earlier.name not in before:
                    gather(earlier)
                    before[earlier.name] = earlier

        gather(login)
        shield = self._server.credentials.shield
        lines = [f"{name} = {shield(it.call).source}" for name, it in before.items() if it.ours]
        lines.append(f"{login.name} = {shield(_as_account(login)).source}")
        if headers := self._catalog.carried_headers:
            return [*lines, f"require_login({login.name})", f"api.headers.update({source(headers)})"]
        return [*lines, f"keep_login(api, {login.name}{self._carrier()})"]

    def _carrier(self) -> str:
        """The arguments that say where a token goes, if not into Authorization as a Bearer token."""
        if self._scheme("bearer") or self._scheme("password"):
            return ""
        keys = [it for it in self._catalog.schemes if it.kind in ("header", "cookie", "query")]
        if not keys:
            return self._recorded_carrier()
        best = min(keys, key=lambda it: (it.name.lower() != "authorization", not is_credential(it.name), it.kind != "header"))  # fmt: skip
        return f", {best.kind!r}, {best.name!r}, {best.prefix!r}"

    def _recorded_carrier(self) -> str:
        for name, value in self._catalog.carried_headers.items():
            if is_credential(name) and not re.search(r"(?i)[cx]srf", name) and uses(value):
                prefix = next((it for it in value.parts[:1] if isinstance(it, str)), "")
                return f", 'header', {name!r}, {prefix!r}"
        return ""

    def _proof(self, *refusals: int) -> list[str]:
        """Where the spec has the caller's own record, wrong credentials show before any case rests on them."""
        for known in self._catalog.requests:
            is_own = _OWN_RECORD.fullmatch(known.path.removeprefix(self._catalog.prefix))
            if is_own and known.secured and known.call.method == "GET" and not known.call.query:
                return [f"prove_login(api, {known.path!r}, {list(refusals)})"]
        return []


def _credential_places(login: Known) -> tuple[KeyPath, KeyPath] | None:
    """Where its request has the user's name and the password."""
    places = {"".join(words(key_of(at))): at for at in reversed(login.places)}
    password = next((at for name, at in places.items() if re.fullmatch(r"(?:user)?(?:pass(?:w(?:or)?d)?|pwd|pw)", name)), None)  # fmt: skip
    users = [at for field in _USER_FIELDS for name, at in places.items() if name.startswith(field)]
    # In {"user": {"email": ...}}, "user" only holds the fields.
    users = [at for at in users if at != password and password and at[:-1] == password[:-1]]
    return (users[0], password) if users and password else None


def _as_account(login: Known) -> Call:
    places = _credential_places(login)
    assert places
    parts: dict[str, Any] = {"query": login.call.query, "body": login.call.body}
    for at, value in zip(places, (_NAME, _SECRET), strict=True):
        parts = put(parts, at, value)
    return replace(login.call, **parts)
