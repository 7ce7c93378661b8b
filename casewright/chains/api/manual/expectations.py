"""An expected result as assertions. Each clause becomes one, or is handed back as not understood."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from casewright.chains.api.manual.clauses import ORDER, REPLY, RULES, TYPES, VAGUE, clauses
from casewright.chains.api.manual.glossary import field_names
from casewright.prose import Prose
from casewright.targets.api.values import source


@dataclass
class Checks:
    """`known` turns a stated value, under its field's name, into one that may stand in a test."""

    response: str
    known: Callable[[str, Any], Any]
    reword: Callable[[str, Prose], str] = lambda *_: ""
    lines: list[str] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    verdict: str = ""  # succeeded or refused
    needs_success: bool = False
    unread: list[str] = field(default_factory=list)

    def read(self, expected: str) -> None:
        self.prose = Prose(expected)
        self.subject = ""
        for typed, plain in clauses(self.prose.text):
            first, that, second = plain.partition(" that ")
            if not (
                self._clause(plain)
                or (that and self._clause(first) and self._clause(f"{self.subject} {second}"))
                or self._clause(self.reword(plain, self.prose))
            ):
                self.unread.append(self.prose.restore(typed))

    def _clause(self, clause: str) -> bool:
        for pattern, check in RULES:
            if (found := pattern.fullmatch(clause)) and (lines := getattr(self, check)(found)) is not None:
                self.lines += lines
                return True
        return False

    def not_status(self, found: re.Match[str]) -> list[str]:
        return [f"assert {self.response}.status_code != {found['code']}"]

    def status(self, found: re.Match[str]) -> list[str]:
        codes = re.findall(r"[1-5](?:\d\d|xx)", found["codes"].lower())
        self.statuses += [int(code.replace("x", "0")) for code in codes]
        actual = f"{self.response}.status_code"
        if "x" in codes[0]:
            test = f"{codes[0][0]}00 <= {actual} < {int(codes[0][0]) + 1}00"
        else:
            test = f"{actual} == {codes[0]}" if len(codes) == 1 else f"{actual} in ({', '.join(codes)})"
        self.lines.insert(0, f"assert {test}, {self.response}.text")
        return []

    def phrase(self, found: re.Match[str]) -> list[str] | None:
        code = next(
            (s.value for s in HTTPStatus if s.phrase.lower() == found["phrase"].lower() and s >= 400), None
        )
        return (
            [] if code in self.statuses else None if code is None else [] if self._clause(str(code)) else None
        )

    def outcome(self, found: re.Match[str]) -> list[str]:
        self.verdict = "refused" if found.groupdict().get("bad") else "succeeded"
        return []

    def field(self, name: str, helper: str = "field") -> str:
        self.subject = name
        paths = field_names(re.sub(r"\[(\d+)\]", r".\1", self.prose.string(name)).removeprefix("$."))
        return f"{helper}({self.response}, {', '.join(map(repr, paths))})"

    def target(self, found: re.Match[str]) -> tuple[str, str]:
        """The name of the header or field that the clause is about, and the code that gets it."""
        groups = found.groupdict()
        if header := groups.get("header") or groups.get("header2") or groups.get("header3"):
            return header, f"{self.response}.headers.get({self.prose.string(header)!r}, '')"
        return self.prose.string(found["field"]), self.field(found["field"])

    def stated(self, name: str, piece: str) -> str | None:
        if not self.prose.is_literal(piece) and VAGUE.fullmatch(piece):
            return None
        return source(self.known(name, self.prose.value(piece)))

    def equals(self, found: re.Match[str]) -> list[str] | None:
        (name, actual), value, negated = (
            self.target(found),
            self.prose.value(found["value"]),
            bool(found["no"]),
        )
        # "is not created" would hold for any value.
        bare_word = isinstance(value, str) and not self.prose.is_literal(found["value"])
        if (wanted := self.stated(name, found["value"])) is None or (negated and bare_word):
            return None
        if re.fullmatch(REPLY, name, re.I) and name not in ("result", "text"):
            actual = f"{self.response}.text.strip()" if isinstance(value, str) else f"{self.response}.json()"
        if name.lower() == "content-type" and ";" not in str(value):
            actual += ".partition(';')[0]"
        if value is None or isinstance(value, bool):
            return [f"assert {actual} is {'not ' * negated}{wanted}"]
        if isinstance(value, int | float):  # a bare 2 does not say whether it is a number or text
            return [f"assert {actual} {'not ' * negated}in ({wanted}, {found['value']!r})"]
        return [f"assert {actual} {'!=' if negated else '=='} {wanted}"]

    def holds(self, found: re.Match[str]) -> list[str] | None:
        name, actual = self.target(found)
        if re.fullmatch(REPLY, name, re.I) or self.stated(name, found["value"]) is None:
            return None
        wanted = source(self.known(name, self.prose.string(found["value"])))
        return [f"assert {'not ' * bool(found['no'])}holds({actual}, {wanted})"]

    def filled(self, found: re.Match[str]) -> list[str]:
        return [f"assert {self.target(found)[1]} {'in' if found['empty'] else 'not in'} (None, '', [], {{}})"]

    def typed(self, found: re.Match[str]) -> list[str]:
        kind = next(kind for words, kind in TYPES.items() if re.fullmatch(words, found["kind"], re.I))
        whole = not found["field"] or re.fullmatch(REPLY, found["field"], re.I)
        actual = f"{self.response}.json()" if whole else self.target(found)[1]
        return [f"assert isinstance({actual}, {kind})"]

    def compared(self, found: re.Match[str]) -> list[str] | None:
        groups = found.groupdict()
        sign = next(
            (sign for words, sign in ORDER.items() if re.fullmatch(words, groups["order"] or "", re.I)), "=="
        )
        if unit := groups.get("unit"):
            seconds = float(found["number"]) / (1000 if unit.lower().startswith(("m", "毫")) else 1)
            return [f"assert {self.response}.elapsed.total_seconds() {sign} {seconds:g}"]
        if not (name := found["field"] or self.subject):
            return None
        actual = f"rows({self.response})" if re.fullmatch(REPLY, name, re.I) else self.field(name)
        return [
            f"assert {f'len({actual})' if groups.get('size') else actual} {sign} {float(found['number']):.15g}"
        ]

    def has_fields(self, found: re.Match[str]) -> list[str]:
        self.needs_success |= not re.search(
            r"err|message|msg|detail|code|错误|消息", self.prose.restore(found["names"]), re.I
        )
        negation = "not " * bool(found.groupdict().get("no"))
        return [f"assert {negation}{self.field(name, 'has_field')}" for name in found["names"].split("\x01")]

    def has_header(self, found: re.Match[str]) -> list[str]:
        return [f"assert {self.target(found)[1]}"]

    def says(self, found: re.Match[str]) -> list[str] | None:
        return self.mentions(found, "message")

    def mentions(self, found: re.Match[str], helper: str = "readable") -> list[str] | None:
        lines, negated = [], bool(found.groupdict().get("no"))
        for piece in found["value"].split("\x01"):
            value = self.prose.value(piece)
            if isinstance(value, dict | list):
                lines.append(
                    f"assert {'not ' * negated}includes({self.response}.json(), {source(self.known('', value))})"
                )
            elif self.stated("", piece) is None or value == "":
                return None
            else:
                wanted = source(self.known("", self.prose.string(piece)))
                lines.append(f"assert {wanted} {'not ' * negated}in {helper}({self.response})")
        return lines

    def is_json(self, _: re.Match[str]) -> list[str]:
        return [f"assert isinstance({self.response}.json(), (dict, list))"]

    def is_list(self, _: re.Match[str]) -> list[str]:
        self.needs_success = True
        return [f"assert isinstance(rows({self.response}), list)"]
