"""The placeholders in a model's steps, as code: values of earlier replies, variables, and made-up texts."""

import re
from dataclasses import dataclass, field
from typing import Any

from casewright.cases.api.memory import Memory, written
from casewright.errors import UnusableReply
from casewright.reading.glossary import field_names
from casewright.targets.api.values import Expr, text

PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
ABSENT_ID = 987654321
_FIELD = re.compile(r"(\d+)\.([\w.|-]+)(?: where ([\w.-]+)=(.+)| (plus|minus) (\d{1,9}(?:\.\d{1,9})?))?")
_HEADER = re.compile(r"(\d+) header ([\w-]+)")
_REPEATED = re.compile(r"(\d{1,6}) times (.{1,20})")


def response_of(number: int) -> str:
    return f"response_{number}"


def carried(value: Any) -> list[tuple[int, str]]:
    """The request and the field or header of each value that a text takes from a reply."""
    inner = PLACEHOLDER.findall(value) if isinstance(value, str) else []
    found = (_FIELD.fullmatch(it) or _HEADER.fullmatch(it) for it in inner)
    return [(int(it[1]), it[2]) for it in found if it]


def carried_fields(value: Any) -> list[tuple[int, str]]:
    return [(number, name) for number, name in carried(value) if f"{number} header {name}" not in value]


def paths_of(name: str) -> str:
    """A field's likely names, as the arguments of a helper."""
    names = [it for given in name.split("|") for it in (given, *field_names(given))]
    return ", ".join(map(repr, dict.fromkeys(re.sub(r"\[(\d+)\]", r".\1", it) for it in names)))


@dataclass
class Placeholders:
    memory: Memory
    case: str
    variables: list[str]
    sent: int = 0  # how many requests there are so far
    uses_unique: bool = field(default=False, init=False)

    def filled(self, value: Any) -> Any:
        """A text that is one placeholder takes its type."""
        if not isinstance(value, str):
            return value
        if left := re.search(r"\$\{\w+\}|<secret-\d+>", value):
            raise UnusableReply(f"{left[0]} stands for nothing.", "Use the placeholders that are listed.")
        pieces = [self.value(it) if at % 2 else it for at, it in enumerate(PLACEHOLDER.split(value))]
        return pieces[1] if PLACEHOLDER.fullmatch(value) else text(*pieces)

    def url(self, path: str) -> str | Expr:
        if PLACEHOLDER.fullmatch(path) and (sources := carried(path)):
            address = self.filled(path)
            return written(f"link({response_of(sources[0][0])}, {address.source})", "link", *address.uses)
        pieces = PLACEHOLDER.split(path)
        fixed = "x".join(pieces[::2])
        if not fixed.startswith(("/", "http")) or re.search(r"[{}\\#]", fixed) or not fixed.isprintable():
            raise UnusableReply(f"{path!r} is no path with a value for each parameter.")
        return text(*(_in_path(self.value(it)) if at % 2 else it for at, it in enumerate(pieces)))

    def value(self, inner: str) -> Any:
        if found := _FIELD.fullmatch(inner) or _HEADER.fullmatch(inner):
            return self._from_reply(found)
        if found := _REPEATED.fullmatch(inner):
            return written(f"({found[2]!r} * {int(found[1])})", inner)
        if inner == "unique":
            self.uses_unique = True
            return written("new_word", inner)
        if inner == "absent":
            return ABSENT_ID
        if inner in self.variables:
            return self.memory.lookup(inner)
        if f"{{{{{inner}}}}}" in self.case and not re.fullmatch(r"[\w. -]*", inner):
            return f"{{{{{inner}}}}}"  # test data, such as {{7*7}}
        raise UnusableReply(f"{{{{{inner}}}}} stands for nothing.", "Use the placeholders that are listed.")

    def _from_reply(self, found: re.Match[str]) -> Expr:
        number, name = int(found[1]), found[2]
        if not 0 < number <= self.sent:
            raise UnusableReply(f"{{{{{found[0]}}}}} needs a request {number} before it.")
        response = response_of(number)
        if found.re is _HEADER:
            code = f"{response}.headers[{name!r}]"
        elif found[3]:
            code = f"picked({response}, {name!r}, {found[3]!r}, {found[4]!r})"
        elif found[5]:
            amount = float(found[6]) if "." in found[6] else int(found[6])
            code = f"(field({response}, {paths_of(name)}) {'+' if found[5] == 'plus' else '-'} {amount})"
        else:
            code = f"field({response}, {paths_of(name)})"
        return written(code, found[0], response)


def _in_path(value: Any) -> Any:
    if isinstance(value, Expr):
        return written(f"segment({value.source})", value.label.strip("{}"), *value.uses)
    return value
