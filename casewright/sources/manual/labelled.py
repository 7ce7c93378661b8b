"""Cases written as labelled parts. Each line is in a part or is loose, and a loose line is used or named."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from casewright.sources.kinds import Case, Step
from casewright.sources.manual.assembly import extend, finish, make_case
from casewright.sources.manual.header_words import API_ROLES, meaning
from casewright.sources.manual.labels import Label, read_label
from casewright.sources.manual.outlines import Line, is_listed, listed_steps
from casewright.sources.manual.steps import join, single
from casewright.sources.manual.unused_text import Leftover, Weight, is_verdict, leave, line_left, named_left

NAMING = ("id", "title", "module")
BODY = ("steps", "data", "expected")
# The asides that could not be a field of a form or of a reply.
_NEVER_A_FIELD = re.compile(
    r"severity|notes|remarks?|actual \w+|test results?|post-?conditions?|objective"
    r"|重要级别|用例\w+|实际\w+|测试\w+|后置条件",
    re.IGNORECASE,
)
_MOSTLY_AN_ASIDE = re.compile(r"priority|comments|优先级|备注", re.IGNORECASE)
_NUMBERED = re.compile(r"\s*(\d{1,3})[.、)]")
_ID = re.compile(r"[A-Z][A-Za-z]*[-_ ]?\d[\w.-]*|[A-Z]+(?:[-_][A-Za-z]+)+[-_]?\d[\w.-]*", re.A)
_ID_AND_TITLE = re.compile(r"([A-Z][A-Za-z_-]*\d[\w-]*+)(?:[:.]?\s++(?:[-–—]\s++)?|：)(.+)", re.A)


@dataclass
class Part:
    label: Label
    line: int
    more: list[Line] = field(default_factory=list)

    @property
    def role(self) -> str:
        return self.label.role

    @property
    def is_filled(self) -> bool:
        return bool(self.label.value or self.more)

    @property
    def text(self) -> str:
        return join(self.label.value, textwrap.dedent("\n".join(line for _, line in self.more))).strip()

    @property
    def is_full(self) -> bool:
        """Whether it holds one value, and has it."""
        if self.role == "aside":
            return bool(self.label.value)
        return self.role in (*NAMING, "method", "url", "run", "skip") and self.is_filled


@dataclass
class Block:
    """The lines of one case, or of a section that may prove to hold none."""

    line: int
    title: str = ""
    module: str = ""
    level: int = 0  # of its heading
    part_level: int = 0  # of the headings of its parts
    adjoins: bool = False  # whether it began in the midst of the block before
    loose: list[Line] = field(default_factory=list)  # lines under no label
    parts: list[Part] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # of the labels for id, title and module
    steps: list[Step] = field(default_factory=list)  # from a list with no label
    unread: list[str] = field(default_factory=list)  # from a table of its steps
    _roles: set[str] = field(default_factory=set)
    _titles: set[str] = field(default_factory=set)
    _last_step: int | None = None

    def has(self, *roles: str) -> bool:
        return not self._roles.isdisjoint(roles)

    @property
    def is_case(self) -> bool:
        return bool(self.steps) or self.has("steps", "expected", "url")

    @property
    def open_role(self) -> str:
        return self.parts[-1].role if self.parts else ""

    def takes(self, label: Label, *, after_gap: bool) -> bool:
        """Inside steps and results, "name: Ann" and "body: {}" are content."""
        name = label.name.lower()
        if self.open_role not in BODY:
            return True
        if label.role == "aside":
            opener = self.parts[-1]
            beside = label.lead == opener.label.lead and opener.is_filled
            if _NEVER_A_FIELD.fullmatch(name) or is_verdict(label.value):
                return True
            # "Actual" could be a field too, unless it is laid out as the "Expected" above it is.
            mirrors = name in ("actual", "实际") and bool(label.value) == bool(opener.label.value)
            mirrors = mirrors and opener.role == "expected"
            return beside and (label.marked or mirrors or bool(_MOSTLY_AN_ASIDE.fullmatch(name)))
        if label.marked:
            return True
        if label.role in NAMING:
            return bool(after_gap or re.search(r"test|case|用例|测试", name) or name in self.names)
        if label.role in (*API_ROLES, "parameters"):
            return label.role == "status" and self.open_role != "expected"
        return name not in ("data", "input", "输入", "数据") and not (
            self.open_role == "expected" and name == "result" and not is_verdict(label.value)
        )

    def ends_at(self, label: Label) -> bool:
        if label.role == "title":
            return self.is_case or label.name.lower() in self._titles
        if label.role in NAMING:
            return self.is_case or (label.role == "id" and self.has("id"))
        return label.role in ("method", "url") and self.has(label.role)

    def open(self, label: Label, number: int) -> None:
        if label.role in NAMING:
            self.names.add(label.name.lower())
            self._titles.add(label.name.lower())
        if label.role == "status" and self.has("steps"):
            label = label._replace(role="expected")
        elif label.name.lower() == "result" and is_verdict(label.value):
            label = label._replace(role="aside", weight=Weight.IRRELEVANT)
        elif label.role == "title" and label.number is not None and not label.value:
            label = label._replace(value=f"{label.name} {label.number}")
        self.parts.append(Part(label, number))
        self._roles.add(label.role)
        self._count(label.value)

    def add(self, number: int, line: str) -> None:
        if self._resumes_steps(line):
            self.open(Label("steps", "", line.strip()), number)
            return
        if self.parts and not self.parts[-1].is_full:
            self.parts[-1].more.append((number, line))
        else:
            self.loose.append((number, line))
        self._count(line)

    def _count(self, line: str) -> None:
        if not (mark := _NUMBERED.match(line)):
            return
        if self.open_role == "steps" or not self.parts or self.parts[-1].is_full:
            self._last_step = int(mark[1])
        else:
            self._last_step = None  # the open part has a list of its own

    def _resumes_steps(self, line: str) -> bool:
        """Whether this is step 2, after a result that was written under step 1."""
        if self.open_role not in ("expected", "data", "aside") or not self.parts[-1].is_filled:
            return False
        mark = _NUMBERED.match(line)
        return bool(self.has(*BODY) and mark and self._last_step == int(mark[1]) - 1)

    def value(self, role: str) -> str:
        return join(*(part.text for part in self.parts if part.role == role))

    def read_list(self) -> None:
        """Take a list that holds its own checks for the steps, where no label names any."""
        after = self.parts[0].line if self.parts and not self.level else 0
        start = next((at for at, (n, line) in enumerate(self.loose) if n > after and is_listed(line)), None)
        if start is not None and not self.is_case:
            steps = listed_steps(self.loose[start:])
            if any(step.expected for step in steps):
                self.steps, self.loose = steps, self.loose[:start]

    def leftovers(self, *used: str) -> Iterator[Leftover]:
        """The loose lines, and the parts of other roles than those `used`."""
        yield from (line_left(*line) for line in self.loose)
        for part in self.parts:
            if part.role == "aside":
                yield from _aside(part)
            elif part.role not in used:
                yield line_left(part.line, f"{part.label.name}: {part.label.value}" if part.is_filled else "")
                yield from (line_left(*line) for line in part.more)

    def case(self, name: str, warnings: list[str]) -> Case:
        cells = {role: self.value(role) for role in self._roles - {*BODY, "aside"}}
        cells = {"module": self.module} | {role: text for role, text in cells.items() if text}
        other_titles = self._name(cells)
        assertion = cells.pop("assertion", "")
        case = make_case(cells, f"{name}, line {self.line}", warnings)
        case.steps += self.steps
        case.unread += self.unread
        group: dict[str, list[str]] = {}
        for label, text in self._body("url" in case.api):
            if label.role == "steps" and "steps" in group and len(group) > 1:
                extend(case, {role: join(*texts) for role, texts in group.items()})
                group = {}
            if label.number is not None and label.role != "data":
                # Whatever stands under "Step 2" is that one step.
                text = f"{label.number}. " + single(text).replace("\n", "\n    ")
            group.setdefault(label.role, []).append(text)
        extend(case, {role: join(*texts) for role, texts in group.items()})
        if assertion:
            case.steps.append(Step("", assertion))
        leave([*self.leftovers(*self._roles), *other_titles], case, name, warnings)
        return finish(case)

    def _body(self, has_url: bool) -> list[tuple[Label, str]]:
        """The steps, data and results in order. Loose lines above the first result are steps."""
        parts = [part for part in self.parts if part.role in BODY]
        body = [(part.label, part.text) for part in parts]
        first = next((part for part in parts if part.role != "data"), None)
        if first and first.role == "expected" and not has_url:
            above = [line for number, line in self.loose if number < first.line]
            self.loose = self.loose[len(above) :]
            if above or not self.has("steps"):
                body.insert(0, (Label("steps", "", ""), textwrap.dedent("\n".join(above)).strip()))
        return body

    def _name(self, cells: dict[str, str]) -> list[Leftover]:
        """Choose among the heading and the labelled titles, and give those that were not chosen."""
        titles = [part for part in self.parts if part.role == "title" and part.is_filled]
        titles.sort(key=lambda part: meaning(part.label.name, {}) or ("title", 0))
        both = id_and_title(self.title)
        if titles and not (self.title and (both or _ID.fullmatch(titles[0].text))):
            cells["title"] = titles.pop(0).text
            if self.title:
                cells.setdefault("id" if _ID.fullmatch(self.title) else "module", self.title)
                cells["module"] = cells["module"] or self.title
        elif both and cells.get("id", both[0]) == both[0]:
            cells["id"], cells["title"] = both
        else:
            cells["title"] = self.title
        return [named_left("part", part.label.name, part.text, Weight.BACKGROUND) for part in titles]


def _aside(part: Part) -> Iterator[Leftover]:
    """Only the first line under a label is surely about it."""
    label = part.label
    lines = part.more
    if label.weight is not Weight.UNKNOWN:
        first = named_left("part", label.name, label.value, label.weight)
        if lines and not label.value:
            below, lines = line_left(*lines[0]), lines[1:]
            first = first._replace(what=f"{first.what} ({below.what})", text=below.text)
        yield first
        weight = Weight.NOTE if label.weight is Weight.NOTE or not label.marked else Weight.BACKGROUND
        for number, line in lines:
            yield line_left(number, line, Weight.NOTE if is_listed(line) else weight)
    else:
        yield named_left("part", label.name, part.text, label.weight)


def id_and_title(heading: str) -> tuple[str, str] | None:
    both = _ID_AND_TITLE.fullmatch(heading)
    # "OAuth2 login" and "S3 upload" begin with no id.
    return (both[1], both[2]) if both and re.search(r"[-_]|^(?:TC|C|T)\d", both[1]) else None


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
        blocks.append(block := Block(number, module=module, names=set(block.names), adjoins=not after_gap))
    elif not block.parts and not block.title:
        block.line = number
    block.open(label, number)
