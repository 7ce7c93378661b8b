"""The accounts that a user gives for manual cases: `[ROLE,...:]NAME=[token:|password:][env:]SECRET`.

`NAME.token=[env:]SECRET` gives a token as well to an account that has a password.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.redaction import collect_secret, is_model_key

_SECRET = re.compile(r"(?:(token|password):)?(?:env:([A-Za-z_][A-Za-z0-9_]*)|(.*))", re.DOTALL)
_TOKEN = ".token"
_FORMS = "Write NAME=PASSWORD, NAME=env:VARIABLE, NAME=token:env:VARIABLE or ROLE:NAME=PASSWORD."


@dataclass(frozen=True)
class Account:
    name: str
    roles: tuple[str, ...]
    kind: str  # "password" or "token"
    variable: str  # from which a written file reads the secret
    secret: str = field(repr=False)

    def __str__(self) -> str:
        return f"{self.name} ({', '.join(self.roles)})" if self.roles else self.name


def parts_of(given: str) -> tuple[str, str, str]:
    """The kind of secret, and either the variable that holds it or the secret itself."""
    found = _SECRET.fullmatch(given)
    assert found
    return found[1] or "password", found[2] or "", found[3] or ""


def collect_account(key: str, secret: str) -> None:
    """Hiding a password that is also the account's name would hide the name in every case and path."""
    if secret not in re.split("[,:]", key):
        collect_secret(secret)


class Accounts:
    def __init__(self, options: GenerateOptions, *, for_api: bool = False) -> None:
        """An account that has both uses its token for an API, and its password on a screen."""
        self._accounts: list[Account] = []
        self.environment: dict[str, str] = {}
        environment = {**os.environ, **options.env}
        for key, given in sorted(options.accounts.items(), key=lambda it: it[0].endswith(_TOKEN)):
            if key.endswith(_TOKEN):
                owner = self._owner(key)
                account = self._read(key, owner, f"token:{given.removeprefix('token:')}", environment)
                if for_api:
                    self._accounts[self._accounts.index(owner)] = account
            else:
                self._accounts.append(account := self._read(key, self._named(key), given, environment))
            self.environment[account.variable] = account.secret

    def __iter__(self) -> Iterator[Account]:
        return iter(self._accounts)

    def __bool__(self) -> bool:
        return bool(self._accounts)

    def described(self) -> str:
        """Names and roles, as a model may see them."""
        return ", ".join(map(str, self))

    def called(self, word: str) -> Account | None:
        """The account with this name or role, in any letter case."""
        return next((it for it in self if word.casefold() in map(str.casefold, (it.name, *it.roles))), None)

    def _owner(self, key: str) -> Account:
        name = key.removesuffix(_TOKEN).rpartition(":")[2]
        if not (owner := self.called(name)) or owner.kind != "password":
            raise InputError(
                f"{key} is for an account that has a password too, and {name} has none.",
                f"Write {name}=token:TOKEN.",
            )
        return owner

    def _named(self, key: str) -> Account:
        """A new account, with no secret yet."""
        before, _, name = (it.strip() for it in key.rpartition(":"))
        roles = tuple(it.strip() for it in before.split(",") if it.strip())
        if not name or not key.isprintable():
            raise InputError("An account has no name, or one with a control character.", _FORMS)
        if taken := next((it for it in (name, *roles) if self.called(it)), None):
            raise InputError(f"Two accounts are called {taken}.", "Give each name and each role once.")
        return Account(name, roles, kind="", variable="", secret="")

    def _read(self, key: str, whose: Account, given: str, environment: Mapping[str, str]) -> Account:
        name = whose.name
        kind, variable, secret = parts_of(given)
        if secret.startswith("env:"):
            raise InputError(f"What follows env: for the account {name} is no variable's name.", _FORMS)
        if variable and not (secret := environment.get(variable, "")):
            raise InputError(
                f"The variable {variable}, for the {kind} of {name}, is not set.",
                "Set it in the environment or in .env.",
            )
        if not secret:
            raise InputError(f"The account {name} has no {kind}.", _FORMS)
        if is_model_key(secret):
            raise InputError(f"The {kind} of {name} is the model's key.", "Give the account's own.")
        if kind == "token" and not (secret.isascii() and secret.isprintable()):
            raise InputError(
                f"The token of {name} has a line break or text that is not ASCII.", "Correct it."
            )
        collect_account(key, secret)
        return Account(name, whose.roles, kind, variable or self._variable(name, kind), secret)

    def _variable(self, name: str, kind: str) -> str:
        stem = "_".join(re.findall(r"[A-Za-z0-9]+", name))
        if not stem[:1].isalpha():
            stem = f"account_{stem or len(self._accounts) + 1}"
        variable = f"{stem}_{kind}".upper()
        if variable in self.environment:
            return f"{stem}_{len(self._accounts) + 1}_{kind}".upper()
        return variable
