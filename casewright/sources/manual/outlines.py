"""Cases with no labels: one line each, or a title above a list that holds its own checks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from casewright.sources.kinds import Case, Step
from casewright.sources.manual.assembly import finish
from casewright.sources.manual.sentences import REQUEST, as_check, one_line_case, split
from casewright.sources.manual.steps import items, join, unmarked

Line = tuple[int, str]


@dataclass
class Entry:
    """A line, with the lines that are indented under it or the list that it heads."""

    head: Line
    under: list[Line] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        return [self.head, *self.under]


def is_listed(line: str) -> bool:
    return unmarked(line.strip()) != line.strip()


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def outline(lines: Sequence[Line]) -> list[Entry]:
    found: list[Entry] = []
    for line in lines:
        head = found[-1].head[1] if found else ""
        if found and (_indent(line[1]) > _indent(head) or (is_listed(line[1]) and not is_listed(head))):
            found[-1].under.append(line)
        else:
            found.append(Entry(line))
    return found


def listed_steps(lines: Sequence[Line]) -> list[Step]:
    """A step for each entry of a list. A check is a step with no action."""
    margin = min((_indent(line) for _, line in lines), default=0)
    text = join(*(" " * (_indent(line) - margin) + line.lstrip() for _, line in lines))
    return [as_check(item.text) or split(item.text) or Step(item.text) for item in items(text) if item.text]


def titled_list(entry: Entry, where: str) -> Case | None:
    """The case, if the entry is a title above steps and checks rather than above cases of one line."""
    title = unmarked(entry.head[1].strip())
    if not entry.under or not is_listed(entry.under[0][1]) or REQUEST.match(title):
        return None
    steps = listed_steps(entry.under)
    if not steps or not steps[0].action or not any(step.expected for step in steps):
        return None
    if all(step.action and step.expected for step in steps):
        return None
    return finish(Case(title.strip("*").rstrip(":："), where, steps))


def _ungrouped(entries: Sequence[Entry]) -> Iterator[Entry]:
    """A line above several titled lists names the group, and is no title of a case."""
    for entry in entries:
        inner = outline(entry.under)
        titled = [it for it in inner if titled_list(it, "")]
        if titled and (len(titled) == len(inner) > 1 or not titled_list(entry, "")):
            yield Entry(entry.head)
            yield from inner
        else:
            yield entry


def loose_cases(
    lines: Sequence[Line], name: str, *, only_requests: bool = False
) -> Iterator[tuple[Case | None, list[Line]]]:
    """Each case with the lines under it that it does not use, and no case with the lines outside any."""
    case, rest = None, list[Line]()
    head, latest = "", 0  # the line of that case, and the number of the last line that stands with it
    for entry in _ungrouped(outline(lines)):
        if not only_requests and (titled := titled_list(entry, f"{name}, line {entry.head[0]}")):
            yield case, rest
            case, rest, head, latest = titled, [], entry.head[1], entry.lines[-1][0]
            continue
        for number, line in entry.lines:
            bare = unmarked(line.strip())
            wanted = REQUEST.match(bare) or not (only_requests or as_check(bare))
            own = one_line_case(line, f"{name}, line {number}") if wanted else None
            runs_on = number == latest + 1 and not (
                REQUEST.match(bare) or (is_listed(line) and is_listed(head))
            )
            if own or not (runs_on or _indent(line) > _indent(head) or as_check(bare)):
                yield case, rest
                case, rest, head = own, [], line
            if not own:
                rest.append((number, line))
            latest = number + line.count("\n")
    yield case, rest


def is_sequence(lines: Sequence[Line]) -> bool:
    return any(re.match(r"\s*+\d{1,3}[.、)）]", line) for _, line in lines)
