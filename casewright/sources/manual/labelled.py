"""Cases written as labelled parts: "Steps:", "**Expected**", "【前置条件】"."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from casewright.sources.kinds import Case, Step
from casewright.sources.manual.assembly import extend, finish, make_case
from casewright.sources.manual.columns import API_ROLES, meaning
from casewright.sources.manual.steps import items, join, single, unmarked

_LABEL = re.compile(
    r"(?:\*\*|__)(?P<bold>[^*\n]{1,40}?)[:：]?(?:\*\*|__)\s*[:：]?|【(?P<bracketed>[^】\n]{1,40})】[:：]?"
    r"|(?P<plain>[^\W\d][\w /]{0,40})(?:[:：](?!//)|$)"
)
_ASIDE = re.compile(
    r"priority|severity|notes?|remarks?|comments?|tags?|author|actual results?|post-?conditions?|description"
    r"|objective|优先级|重要级别|用例等级|用例类型|备注|实际结果|测试结果|后置条件|作者|描述|测试目的",
    re.IGNORECASE,
)
NAMING = ("id", "title", "module")
BODY = ("steps", "data", "expected")


class Label(NamedTuple):
    role: str
    name: str
    value: str
    number: int | None  # of "Step 2"
    marked: bool  # bold, bracketed or a heading


def read_label(line: str, columns: Mapping[str, str], *, heading: bool = False) -> Label | None:
    text = line.strip()
    if not text[:1].isalpha():  # "Step 2:" is a label here, not a list's mark
        text = unmarked(text)
    if not (found := _LABEL.match(text)):
        return None
    name = (found["bold"] or found["bracketed"] or found["plain"]).strip()
    bare = name.rstrip("0123456789 ")
    number = name[len(bare) :].strip()
    known = meaning(bare, columns)
    aside = _ASIDE.fullmatch(bare) and not (known and known[1] == 0)
    role = "aside" if aside else known[0] if known else None
    marked = heading or not found["plain"]
    if role in (None, "number", "step_number", "kind"):
        return None
    # A word alone on a line is a label only if it could hardly be anything else.
    if not marked and found[0] == found["plain"] and role not in ("preconditions", "steps", "expected"):
        return None
    return Label(
        str(role), bare.lower(), text[found.end() :].strip(), int(number) if number else None, marked
    )


@dataclass
class Part:
    role: str
    lines: list[str]
    number: int | None = None

    @property
    def text(self) -> str:
        return join(self.lines[0], textwrap.dedent("\n".join(self.lines[1:]))).strip()


@dataclass
class Block:
    """The lines of one case, or of a section that may prove to hold none."""

    line: int
    title: str = ""
    module: str = ""
    level: int = 0  # of its heading
    loose: list[tuple[int, str]] = field(default_factory=list)  # lines before any label
    parts: list[Part] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # of the labels for id, title and module

    def has(self, *roles: str) -> bool:
        return any(part.role in roles for part in self.parts)

    @property
    def is_case(self) -> bool:
        return self.has("steps", "expected", "url")

    @property
    def open_role(self) -> str:
        return self.parts[-1].role if self.parts else ""

    def takes(self, label: Label, *, after_gap: bool) -> bool:
        """Inside steps and results, "name: Ann" and "body: {}" are content."""
        if label.marked or self.open_role not in BODY:
            return True
        if label.role in NAMING:
            specific = re.search(r"test|case|用例|测试", label.name)
            return bool(after_gap or specific or label.name in self.names)
        if label.role in (*API_ROLES, "parameters"):
            return label.role == "status" and self.open_role != "expected"
        if label.role == "aside":
            return label.name not in (
                "description",
                "描述",
                "author",
                "作者",
                "tag",
                "tags",
                "comment",
                "note",
            )
        return label.name not in ("data", "input", "输入", "数据") and not (
            self.open_role == "expected" and label.name == "result"
        )

    def ends_at(self, label: Label) -> bool:
        if label.role in NAMING:
            return self.is_case or (label.role != "module" and self.has(label.role))
        return label.role in ("method", "url") and self.has(label.role)

    def open(self, label: Label) -> None:
        if label.role in NAMING:
            self.names.add(label.name)
        if label.role == "status" and self.has("steps"):
            self.parts.append(Part("expected", [label.value]))
        else:
            self.parts.append(Part(label.role, [label.value], label.number))

    def add(self, number: int, line: str) -> None:
        if self._resumes_steps(line):
            self.parts.append(Part("steps", [line.strip()]))
        elif self.parts and not (self.open_role in (*NAMING, "method", "url") and self.parts[-1].text):
            self.parts[-1].lines.append(line)
        else:
            self.loose.append((number, line))

    def _resumes_steps(self, line: str) -> bool:
        """Whether this is step 2, after a result that was written under step 1."""
        if self.open_role not in ("expected", "data", "aside") or not (
            mark := re.match(r"\s*(\d{1,3})[.、)]", line)
        ):
            return False
        steps = next((part.text for part in reversed(self.parts) if part.role == "steps"), self._unlabelled)
        before, here = items(steps), items(self.parts[-1].text)
        follows = bool(before) and before[-1].number == int(mark[1]) - 1
        return follows and bool(here) and all(item.number is None for item in here)

    @property
    def _unlabelled(self) -> str:
        return textwrap.dedent("\n".join(line for _, line in self.loose)).strip()

    def value(self, role: str) -> str:
        return join(*(part.text for part in self.parts if part.role == role))

    def case(self, where: str, warnings: list[str]) -> Case:
        cells = {part.role: self.value(part.role) for part in self.parts if part.role not in BODY}
        cells = {"title": self.title, "module": self.module} | {
            role: text for role, text in cells.items() if text
        }
        assertion = cells.pop("assertion", "")
        case = make_case(cells, where, warnings)
        body = [part for part in self.parts if part.role in BODY]
        first = next((part.role for part in body if part.role != "data"), "")
        if first == "expected" and "url" not in case.api and (self._unlabelled or not self.has("steps")):
            body.insert(0, Part("steps", [self._unlabelled]))
        group: dict[str, str] = {}
        for part in body:
            text = part.text
            if part.role == "steps" and "steps" in group and len(group) > 1:
                extend(case, group)
                group = {}
            if part.number is not None and part.role != "data":
                # Whatever stands under "Step 2" is that one step.
                text = f"{part.number}. " + single(text).replace("\n", "\n    ")
            group[part.role] = join(group.get(part.role, ""), text)
        extend(case, group)
        if assertion:
            case.steps.append(Step("", assertion))
        return finish(case)


def feed(blocks: list[Block], number: int, line: str, columns: Mapping[str, str], *, after_gap: bool) -> None:
    """Add a line to the last block, or begin another with it."""
    block = blocks[-1]
    label = read_label(line, columns)
    if not label or not block.takes(label, after_gap=after_gap):
        block.add(number, line)
        return
    # Under a heading, an id or a module may also follow the steps.
    trailing = block.level and label.role != "title" and not block.has(label.role)
    if block.ends_at(label) and not trailing:
        module = block.value("module") or block.module
        blocks.append(block := Block(number, module=module, names=set(block.names)))
    elif not block.parts and not block.title:
        block.line = number
    block.open(label)
