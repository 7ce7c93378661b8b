"""Turning credentials into environment variables, so that none stands in a generated file."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from casewright.naming import Names, words
from casewright.redaction import SHORTEST_SECRET, Redactor, collect_secret, in_code, is_secret_name, labelled
from casewright.redaction.names import holds_secret, name_of
from casewright.targets.api.call import Call
from casewright.targets.api.values import Expr, KeyPath, get, key_of, rebuilt, source, text

_ALSO_SECRET = re.compile(
    r"^(key|sig|signature|sid|jwt|otp|pin)$|auth(?!or|enticated)|csrf|xsrf|session$", re.IGNORECASE
)


def is_credential(name: str) -> bool:
    return is_secret_name(name) or bool(_ALSO_SECRET.search(name))


class Credentials:
    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = {**os.environ, **given}
        self._names = Names()
        self._by_value: dict[str, Expr] = {}
        self._redactor = Redactor(env=given)
        self.values: dict[str, str] = {}

    def variable(self, name: str, value: str, *, replaceable: bool = True) -> Expr:
        """The variable for a value. One that the user has set wins over a value found in a file."""
        if value not in self._by_value:
            variable = self._names.claim(self.name_for(name))
            self.values[variable] = self._given.get(variable, value) if replaceable else value
            self._by_value[value] = Expr(
                f"os.environ[{variable!r}]", lambda _: self.values[variable], f"${variable}"
            )
            if holds_secret(name):  # a server may say it back
                self._redactor.add(value)
                collect_secret(value)
        return self._by_value[value]

    def provided(self, name: str) -> Expr | None:
        """The variable for a placeholder that no file defines, if the user has set it."""
        value = self._given.get(self.name_for(name))
        return None if value is None else self.variable(name, value)

    @staticmethod
    def name_for(name: str) -> str:
        plain = [word for word in words(name) if word.isascii() and word not in ("x", "api")]
        return "_".join(["api", *(plain or ["secret"])]).upper()

    def shield(self, call: Call) -> Call:
        def guard(path: KeyPath, leaf: Any, tree: Any = None) -> Any:
            name = name_of(key_of(path), get(tree, path[:-1]))
            if isinstance(leaf, str) and leaf and is_credential(name):
                return self.variable(name, leaf)
            if type(leaf) is int and holds_secret(name) and len(str(leaf)) >= SHORTEST_SECRET:
                digits = self.variable(name, str(leaf))
                return Expr(f"int({digits.source})", lambda scope: int(digits.evaluate(scope)), digits.label)
            return self._in_text(leaf)

        user, password = call.basic_auth or (None, None)
        return replace(
            call,
            url=self._in_text(call.url),
            query=rebuilt(call.query, partial(guard, tree=call.query)),
            headers=rebuilt(call.headers, guard),
            cookies={name: guard((f"cookie {name}",), value) for name, value in call.cookies.items()},
            body=self._in_text(call.body, is_body=True)
            if isinstance(call.body, str | Expr)
            else rebuilt(call.body, partial(guard, tree=call.body)),
            basic_auth=call.basic_auth and (user, guard(("password",), password)),
        )

    def _in_text(self, value: Any, *, is_body: bool = False) -> Any:
        """Text with a variable for each secret in it, as the secret is written there: escaped, if it is."""
        if isinstance(value, Expr) and value.parts:
            parts = [self._in_text(part, is_body=is_body) for part in value.parts]
            return value if parts == list(value.parts) else text(*parts)
        if not isinstance(value, str):
            return value
        # A field's text is as often prose as data, and in prose "key: blue" names no credential.
        is_secret = is_credential if is_body else holds_secret
        named = [*in_code.literals(value, is_secret), *in_code.assignments(value, is_secret)]
        places = [(it.start, it.end, it.name) for it in named]
        places += [(it.start, it.end, "secret") for it in self._redactor.spans(value)]
        pieces: list[Any] = []
        position = 0
        for start, end, name in sorted(places, key=lambda place: (place[0], -place[1])):
            if end > position:
                start = max(start, position)
                pieces += [value[position:start], self.variable(name, value[start:end])]
                position = end
        if len(pieces) == 2 and not pieces[0] and position == len(value):
            return pieces[1]
        return text(*pieces, value[position:])

    def out_of_checks(self, code: str) -> str:
        """`code` with a variable for each secret that one of its checks expects."""
        lines = code.encode().splitlines(keepends=True)
        for node in sorted(
            _strings(ast.parse(code)), key=lambda it: (it.lineno, it.col_offset), reverse=True
        ):
            if node.lineno == node.end_lineno and self._redactor.spans(str(node.value)):
                line, read = lines[node.lineno - 1], source(self._in_text(node.value))
                read = f"({read})" if " + " in read else read
                lines[node.lineno - 1] = line[: node.col_offset] + read.encode() + line[node.end_col_offset :]
        return b"".join(lines).decode()

    def hide(self, prose: str) -> str:
        """For text that goes into a docstring, a report or a prompt."""
        known = {value: f"${name}" for name, value in self.values.items()}
        known |= {value: expr.label for value, expr in self._by_value.items()}
        return Redactor(prose).hide(labelled(prose, known))


def _strings(tree: ast.AST) -> Iterator[ast.Constant]:
    """The strings in the tests' asserts that are values. A key is a name, and stays."""
    pending: list[ast.AST] = [node.test for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    while pending:
        match node := pending.pop():
            case ast.Constant(value=str()):
                yield node
            case ast.Subscript():
                pending.append(node.value)
            case ast.Dict():
                pending += node.values
            case ast.JoinedStr():
                pass
            case _:
                pending += ast.iter_child_nodes(node)
