"""What a Postman script saves from a reply, and what it expects of it."""

import json
import re
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from casewright.sources.documents import too_deep
from casewright.sources.kinds import Assignment, Exchange
from casewright.sources.postman.javascript import MAX_STATEMENT, STRING, Script

_SET = (
    r"(?:pm\.(?:environment|globals|collectionVariables|variables)\.set"
    rf"|postman\.set(?:Environment|Global)Variable)\(({STRING}),"
)
_GET = (
    r"(?:pm\.(?:environment|globals|collectionVariables|variables)\.get"
    rf"|postman\.get(?:Environment|Global)Variable)\(({STRING})\)"
)
_REPLACE_IN = rf"pm\.(?:environment|globals|collectionVariables|variables)\.replaceIn\(({STRING})\)"
_CLOCKS = {
    "Date.now()": "{{$Date.now}}",
    "new Date().getTime()": "{{$Date.now}}",
    "new Date().toISOString()": "{{$isoTimestamp}}",
}
_BODY = re.compile(r"pm\.response\.json\(\)|JSON\.parse\((responseBody|pm\.response\.text\(\))\)")
_STATUS = re.compile(r"pm\.response\.code\b|responseCode\.code\b")
_STEP = rf"\.([\w$]+)|\[(\d+)\]|\[({STRING})\]"
_NAME = re.compile(r"(?<![\w$.§])[A-Za-z_$][\w$]*+(?!:)")
_CHAIN = r"(?:\.(?:to|be|been|is|that|and|has|have|deep|own))*"
_HARMLESS = re.compile(r"\)*|console\.\w+\(.*\)|(var|let) [\w$]+")
_PHRASES = {status.phrase.lower().replace(" ", ""): status.value for status in HTTPStatus}
KeyPath = tuple[str | int, ...]


def variables_set(source: str) -> list[str]:
    script = Script(source)
    return [script.string(name) for name in re.findall(_SET, re.sub(r"\s+", "", script.code))]


def apply_script(source: str, exchange: Exchange, sets: list[Assignment]) -> bool:
    """Adds to `exchange` and `sets` what the script says. False if some of it was not understood."""
    return _Reader(Script(source), exchange, sets).read()


class _Reader:
    def __init__(self, script: Script, exchange: Exchange, sets: list[Assignment]) -> None:
        self.script = script
        self.exchange = exchange
        self.sets = sets
        self.locals: dict[str, str] = {}

    def read(self) -> bool:
        understood = True
        blocks = ["always"]
        for statement, end in self.script.statements():
            if end == "{":
                blocks.append(self._block(statement))
            elif not _HARMLESS.fullmatch(statement):
                try:
                    self._statement(statement, set(blocks))
                except (ValueError, IndexError, RecursionError):
                    understood = False
            if end == "}" and len(blocks) > 1:
                blocks.pop()
        return understood

    def _block(self, head: str) -> str:
        """Whether it runs when all goes well: "always", "maybe", or "unknown" for loops and callbacks."""
        if re.fullmatch(r"try|pm\.test\([^,]*,(async ?)?(function)?\(\)(=>)?", head):
            return "always"
        if not (condition := re.fullmatch(r"if\((.*)\)", head)):
            return "unknown"
        test = self._expand(condition[1])
        if status := re.fullmatch(r"STATUS===?(\d+)", test):
            if self.exchange.expected_statuses == (int(status[1]),):
                return "always"
            return "maybe" if status[1].startswith("2") else "unknown"
        # After a passed test, or unless a switch is set in the environment.
        return "always" if re.fullmatch(rf"tests\[{STRING}\]|!\(?environment\.\w+\)?", test) else "maybe"

    def _expand(self, code: str) -> str:
        code = _NAME.sub(lambda name: self.locals.get(name[0], name[0]), code)
        code = _STATUS.sub("STATUS", _BODY.sub("BODY", code))
        return code if len(code) < MAX_STATEMENT else "UNKNOWN"

    def _statement(self, code: str, blocks: set[str]) -> None:
        if match := re.fullmatch(
            r"(?:(?:var|let|const) )?([\w$]+)=(?![=>])(.*?)(?:\|\|(?:\{\}|\[\]))?", code
        ):
            self.locals[match[1]] = "UNKNOWN" if "unknown" in blocks else self._local(match[1], match[2])
        elif match := re.fullmatch(r"(?:var|let|const)\{([\w$,]+)\}=(.*)", code):
            self.locals |= {name: f"{self._expand(match[2])}.{name}" for name in match[1].split(",")}
        elif "unknown" in blocks:
            raise ValueError(code)
        elif match := re.fullmatch(rf"{_SET}(.*)\)", code):
            self._set(self.script.string(match[1]), self._expand(match[2]), "maybe" in blocks)
        elif "maybe" in blocks:  # what holds only for some replies is not expected of all
            raise ValueError(code)
        elif match := re.fullmatch(rf"tests\[{STRING}\]=(.*)", code):
            self._condition(self._expand(match[1]))
        elif match := re.fullmatch(r"pm\.test\([^,]*,\(\)=>(.*)\)", code):
            self._statement(match[1], blocks)
        else:
            self._assertion(self._expand(code))

    def _local(self, name: str, code: str) -> str:
        """A value that is drawn at random is drawn once, however often the script uses it."""
        code = self._expand(code)
        with suppress(ValueError):
            if "{{" in (template := self._template(code)) and not re.fullmatch(STRING, code):
                self.sets.append(Assignment(f"{name}'", template, computed=True))
                return f"pm.variables.get({self.script.mask(self.sets[-1].name)})"
        return code

    def _set(self, name: str, code: str, conditional: bool) -> None:
        if "BODY" in code:
            self.exchange.saves[name] = self._path(code)
            return
        encoded = re.fullmatch(r"JSON\.stringify\((.*)\)", code)
        try:
            value = self.script.literal(encoded[1] if encoded else code)
        except ValueError:
            self.sets.append(Assignment(name, self._template(code), True, conditional))
            return
        if too_deep(value):
            raise ValueError(code)
        self.sets.append(Assignment(name, json.dumps(value) if encoded else value, False, conditional))

    def _template(self, code: str) -> str:
        """Text that is joined with +, with a {{variable}} for each piece that is known only later."""
        pieces = code.split("+")
        if len(pieces) > 1 and not any(re.fullmatch(f"{STRING}|{_REPLACE_IN}", it) for it in pieces[:2]):
            raise ValueError(code)  # it may be a sum
        return "".join(map(self._piece, pieces))

    def _piece(self, code: str) -> str:
        if match := re.fullmatch(f"({STRING})|{_REPLACE_IN}", code):
            return self.script.string(match[1] or match[2])
        if match := re.fullmatch(_GET, code):
            return "{{" + self.script.string(match[1]) + "}}"
        if code not in _CLOCKS and not code.isdecimal():
            raise ValueError(code)
        return _CLOCKS.get(code, code)

    def _condition(self, code: str) -> None:
        if re.fullmatch(r"STATUS===?\d+(\|\|STATUS===?\d+)*", code):
            self._statuses(list(map(int, re.findall(r"\d+", code))))
        elif "||" in code:
            raise ValueError(code)
        elif "&&" in code:
            for part in code.split("&&"):
                self._condition(part)
        elif match := re.fullmatch(rf"(.*)\.hasOwnProperty\(({STRING})\)", code):
            self._key((*self._path(match[1]), self.script.string(match[2])))
        elif match := re.fullmatch(r"(.*?)!==?undefined", code):
            self._key(self._path(match[1]))
        else:
            subject, value = re.split("===?", code)
            self._equal(subject, value)

    def _assertion(self, code: str) -> None:
        if match := re.fullmatch(r"pm\.response\.to\.(?:have\.status\((.*)\)|be\.(\w+))", code):
            status = self.script.literal(match[1]) if match[1] else match[2]
            self._statuses([_PHRASES.get(str(status).lower().replace(" ", ""), status)])
            return
        if match := re.fullmatch(rf"pm\.response\.to\.have\.jsonBody\(({STRING})(?:,(.*))?\)", code):
            self._property(self._nested(match[1]), match[2])
            return
        if not (match := re.fullmatch(rf"(?:pm\.)?expect\(([^,]*?)(?:,{STRING})?\){_CHAIN}\.(.*)", code)):
            raise ValueError(code)
        subject, claim = match.groups()
        if match := re.fullmatch(r"(?:eql|equals?|eq)\((.*)\)|(true|false|null)", claim):
            self._equal(subject, match[1] or match[2])
        elif subject == "STATUS" and (match := re.fullmatch(r"oneOf\((\[.*\])\)", claim)):
            self._statuses(self.script.literal(match[1]))
        elif match := re.fullmatch(rf"(nested\.)?property\(({STRING})(?:,(.*))?\)", claim):
            steps = self._nested(match[2]) if match[1] else (self.script.string(match[2]),)
            self._property(self._path(subject) + steps, match[3])
        elif match := re.fullmatch(
            rf"(?:include\.|contain\.)?(?:all\.)?keys\(\[?((?:{STRING},?)+)\]?\)", claim
        ):
            for name in re.findall(STRING, match[1]):
                self._key((*self._path(subject), self.script.string(name)))
        elif re.fullmatch(r"exist|not(\.to)?\.be\.undefined", claim):
            self._key(self._path(subject))
        else:
            raise ValueError(code)

    def _equal(self, subject: str, value: str) -> None:
        if subject == "STATUS":
            self._statuses([self.script.literal(value)])
        else:
            self._property(self._path(subject), value)

    def _property(self, path: KeyPath, value: str | None) -> None:
        if value is None:
            self._key(path)
        else:
            if too_deep(expected := self.script.literal(value)):
                raise ValueError(value)
            self.exchange.expected_values[path] = expected

    def _key(self, path: KeyPath) -> None:
        if path and path not in self.exchange.expected_keys:
            self.exchange.expected_keys.append(path)

    def _statuses(self, statuses: list[Any]) -> None:
        if not all(type(status) is int for status in statuses):
            raise ValueError(statuses)
        self.exchange.expected_statuses = tuple(statuses)

    def _nested(self, mask: str) -> KeyPath:
        return tuple(
            int(step) if step.isdigit() else step
            for step in re.findall(r"[^.\[\]]+", self.script.string(mask))
        )

    def _path(self, code: str) -> KeyPath:
        if not re.fullmatch(f"BODY(?:{_STEP})*", code) or code.endswith(".length"):
            raise ValueError(code)
        steps = re.findall(_STEP, code)
        return tuple(name or (int(index) if index else self.script.string(key)) for name, index, key in steps)
