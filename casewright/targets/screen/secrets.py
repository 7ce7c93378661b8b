"""Passwords and placeholders, as source that reads them from the environment."""

import os
import re

from casewright.accounts import Accounts
from casewright.naming import Names
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.redaction import SHORTEST_SECRET, Redactor, collect_secret, is_secret_name, labelled

PASSWORD, USERNAME = "UI_PASSWORD", "UI_USERNAME"
PLACEHOLDER = re.compile(r"\$\{(\w+)\}|\{\{ ?(\w+) ?\}\}|\$([A-Z][A-Z\d_]+)")


class Secrets:
    def __init__(self, options: GenerateOptions) -> None:
        self._given = {**os.environ, **options.env}
        self._variables = options.variables
        self._names = Names()
        self._by_value: dict[str, str] = {}
        self.values: dict[str, str] = {}
        self.accounts: dict[str, str] = {}  # the passwords that have been stated or seen to work, by user
        self.given = Accounts(options)
        self.logins: dict[str, str] = {}  # by account, the statement that logs in or takes up that login
        self._names_of_accounts = {word for it in self.given for word in (it.name, *it.roles)}
        for account in (it for it in self.given if it.kind == "password"):
            self._names.claim(account.variable)
            self.values[account.variable] = account.secret
            self.accounts[account.name] = f"${{{account.variable}}}"
            if len(account.secret) >= SHORTEST_SECRET and account.secret not in self._names_of_accounts:
                self._by_value.setdefault(account.secret, account.variable)
        if password := self._given.get(PASSWORD):
            self.add(password)

    def add(self, password: str) -> None:
        if password not in self._by_value and not PLACEHOLDER.fullmatch(password):
            self._by_value[password] = name = self._names.claim(PASSWORD)
            self.values[name] = password
            collect_secret(password)

    def source(self, value: str, *, secret: bool = False) -> str:
        if placeholder := PLACEHOLDER.fullmatch(value):
            name = placeholder[placeholder.lastindex or 0]
            if name in self._by_value.values() or (name in self.values and name in self.given.environment):
                return f"os.environ[{name!r}]"
            if name in self._variables:
                return self.source(self._variables[name], secret=secret or is_secret_name(name))
            # Not any variable: a case file from elsewhere could have our own keys typed into a page.
            if not (
                name in self._given and (name.startswith("UI_") or self._given[name] != os.environ.get(name))
            ):
                raise NotUnderstood(f"{value} has no value; give it with --var {name}=...")
            self.values[name] = self._given[name]
            return f"os.environ[{name!r}]"
        # A case may type a token, or a password that it stated before, into a field of any name.
        if value and (secret or Redactor().hide(value) != value):
            self.add(value)
            return f"os.environ[{self._by_value[value]!r}]"
        return repr(value)

    def is_secret(self, value: str) -> bool:
        """Whether the value holds a secret, or stands for one."""
        names = [found[found.lastindex or 0] for found in PLACEHOLDER.finditer(value)]
        is_named = any(is_secret_name(it) or it in self.given.environment for it in names)
        return is_named or "<secret-" in value or self.hide(value) != value

    def is_stated(self, value: str) -> bool:
        """Whether a variable holds it, other than an account's password that is an ordinary word or a name."""
        own = self.given.environment
        return any(it == value and name not in own for name, it in self.values.items())

    def user(self) -> str:
        if user := self._given.get(USERNAME) or next(iter(self.accounts), ""):
            return user
        raise NotUnderstood(f"it names no user; name one, or set {USERNAME}")

    def password_of(self, user: str) -> str:
        if password := self.accounts.get(user) or self._given.get(PASSWORD):
            return password
        otherwise = "" if self.given or PASSWORD in self.values else f", or set {PASSWORD}"
        raise NotUnderstood(f"the password of {user} is not known; pass --account {user}=PASSWORD{otherwise}")

    def _is_labelled(self, name: str) -> bool:
        """An account's password that is short, or is a name too, would take ordinary words with it."""
        if name in self.given.environment:
            return name in self._by_value.values()
        return is_secret_name(name)

    def hide(self, text: str) -> str:
        """For text that goes into a docstring, a report or a prompt."""
        labels = {value: f"${name}" for name, value in self.values.items() if self._is_labelled(name)}
        return Redactor(text).hide(labelled(text, labels))
