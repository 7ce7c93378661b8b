"""What the steps of a case have produced so far, and so what its placeholders stand for."""

import re
from typing import Any

from casewright.accounts import Account
from casewright.naming import identifier, singular, words
from casewright.prose import NotUnderstood
from casewright.reading.glossary import field_names
from casewright.redaction.names import holds_secret
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.server import Server
from casewright.targets.api.values import Expr, label, rebuilt, text

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}|\$\{([\w.-]+)\}|<([\w-]+)>(?!.*</)")


def written(code: str, name: str, *uses: str) -> Expr:
    # Cases are sent by their tests alone, so these are never evaluated here.
    return Expr(code, lambda _: None, f"{{{name}}}", uses)


def variable_of(account: Account) -> str:
    """The placeholder for its secret, as in a step that tests the login itself."""
    return f"{identifier(account.name)}_{account.kind}"


class Memory:
    def __init__(self, server: Server, saved: set[str]) -> None:
        self.server = server
        self._saved = saved
        self._remembered: dict[str, Expr] = {}
        self.borrowed: list[str] = []  # of the variables that earlier cases saved
        self.made: dict[str, Any] = {}  # the id of each kind of thing that a step created
        self.last = self.login = self.creator = ""  # the names of responses

    def note(self, response: str, call: Call) -> None:
        path = str(label(call.url))
        self.last = response
        if safety.is_login(path) and call.method == "POST":
            self.login = response
        elif call.method in ("POST", "PUT") and len(segments := path.rstrip("/").split("/")) > 1:
            self.creator = response
            posted = call.method == "POST"
            if kind := words(segments[-1 if posted else -2]):
                self.made.pop(singular(kind[-1]), None)
                by_name = not posted and "{" not in segments[-1]
                self.made[singular(kind[-1])] = segments[-1] if by_name else self.field(response, "id")

    def field(self, response: str, name: str) -> Expr:
        return written(f"field({response}, {', '.join(map(repr, field_names(name)))})", name, response)

    def remember(self, name: str, path: str) -> None:
        self._remembered[name] = self.field(self.last, path)

    def lookup(self, name: str, kind: str = "") -> Any:
        """The value of a placeholder. In a path, `kind` is the segment before it."""
        if name in self._remembered:
            return self._remembered[name]
        if name in self._saved:
            if name not in self.borrowed:
                self.borrowed.append(name)
            return written(f"SAVED[{name!r}]", name)
        if account := next((it for it in self.server.accounts if variable_of(it) == name), None):
            return written(f"os.environ[{account.variable!r}]", account.variable)
        if name in self.server.options.variables:
            value = self.server.options.variables[name]
            return (
                self.server.credentials.variable(name, value, replaceable=False)
                if holds_secret(name)
                else value
            )
        if provided := self.server.credentials.provided(field_names(name)[0]):
            return provided
        owner = words(name)[-2:-1] if safety.is_id_name(name) else []  # the "order" of order_id
        for word in [*owner, *words(kind)[-1:]]:
            if singular(word) in self.made:
                return self.made[singular(word)]
        if response := (self.login if "token" in name.lower() else "") or self.creator or self.last:
            return self.field(response, name)
        raise NotUnderstood(f"the value of {name}. Give one with --var {name}=VALUE")

    def filled(self, value: Any) -> Any:
        def fill(_: object, leaf: Any) -> Any:
            if not isinstance(leaf, str):
                return leaf
            pieces: list[Any] = []
            position = 0
            for found in _PLACEHOLDER.finditer(leaf):
                pieces += [leaf[position : found.start()], self.lookup(found[1] or found[2] or found[3])]
                position = found.end()
            whole = len(pieces) == 2 and not pieces[0] and position == len(leaf)
            return pieces[1] if whole else text(*pieces, leaf[position:])

        return rebuilt(value, fill)
