"""Turning credentials into environment variables, so that none stands in a generated file."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from casewright.chains.api.call import Call
from casewright.chains.api.manual.glossary import field_names
from casewright.chains.api.values import Expr, KeyPath, key_of, rebuilt, text
from casewright.chains.naming import Names, words
from casewright.redaction import Redactor, is_secret_name

_ALSO_SECRET = re.compile(
    r"^(key|sig|signature|sid|jwt|otp|pin)$|auth(?!or|enticated)|csrf|xsrf|session$", re.IGNORECASE
)
_NAMED_IN_TEXT = re.compile(r"""([\w-]{1,40})(["']?\s{0,3}[:=>]\s{0,3}["']?)([^\s"'&<,;]+)""")


def is_credential(name: str) -> bool:
    return is_secret_name(name) or bool(_ALSO_SECRET.search(name))


class Credentials:
    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = {**os.environ, **given}
        self._names = Names()
        self._by_value: dict[str, Expr] = {}
        self.values: dict[str, str] = {}

    def variable(self, name: str, value: str, *, replaceable: bool = True) -> Expr:
        """The variable for a value. One that the user has set wins over a value found in a file."""
        if value not in self._by_value:
            variable = self._names.claim(self.name_for(name))
            self.values[variable] = self._given.get(variable, value) if replaceable else value
            self._by_value[value] = Expr(
                f"os.environ[{variable!r}]", lambda _: self.values[variable], f"${variable}"
            )
        return self._by_value[value]

    def provided(self, name: str) -> Expr | None:
        """The variable for a placeholder that no file defines, if the user has set it."""
        value = self._given.get(self.name_for(name))
        return None if value is None else self.variable(name, value)

    @staticmethod
    def name_for(name: str) -> str:
        plain = [word for word in words(field_names(name)[0]) if word.isascii() and word not in ("x", "api")]
        return "_".join(["api", *(plain or ["secret"])]).upper()

    def shield(self, call: Call) -> Call:
        def guard(path: KeyPath, leaf: Any) -> Any:
            if not isinstance(leaf, str) or not leaf:
                return leaf
            if is_credential(key_of(path)) or Redactor().hide(leaf) != leaf:
                return self.variable(key_of(path) if is_credential(key_of(path)) else "secret", leaf)
            return leaf

        user, password = call.basic_auth or (None, None)
        return replace(
            call,
            query=rebuilt(call.query, guard),
            headers=rebuilt(call.headers, guard),
            cookies={name: guard((f"cookie {name}",), value) for name, value in call.cookies.items()},
            body=self._in_text(call.body) if isinstance(call.body, str) else rebuilt(call.body, guard),
            basic_auth=call.basic_auth and (user, guard(("password",), password)),
        )

    def _in_text(self, body: str) -> str | Expr:
        pieces: list[Any] = []
        position = 0
        for match in _NAMED_IN_TEXT.finditer(body):
            if is_credential(match[1]):
                pieces += [body[position : match.start(3)], self.variable(match[1], match[3])]
                position = match.end()
        return text(*pieces, body[position:])

    def hide(self, prose: str) -> str:
        """For text that goes into a docstring, a report or a prompt."""
        known = {value: f"${name}" for name, value in self.values.items()}
        known |= {value: expr.label for value, expr in self._by_value.items()}
        for value in sorted(filter(None, known), key=len, reverse=True):
            prose = re.sub(rf"(?<![A-Za-z0-9$_]){re.escape(value)}(?![A-Za-z0-9])", known[value], prose)
        return Redactor(prose).hide(prose)
