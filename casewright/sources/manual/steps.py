"""Cutting text into steps, and giving each its expected result."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from casewright.prose import masked
from casewright.sources.kinds import Step
from casewright.sources.manual.lettered_steps import numbered

_NUMBER = re.compile(
    r"(?:(?:step|步骤|预期)\s*(\d{1,3})\s*[.:：、)）]|[(（\[【](\d{1,3})[)）】]|(\d{1,3})\\?[.．、)）]|([①-⑳]))[ \t]*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"[-*+]\s+(?:\[[ xX]\] +(?=\S))?|[•·]\s*")
_INLINE_NUMBER = re.compile(r"(?<=[\s;；。])(\d{1,3})(?:[.．](?!\d)|[、)）])")
# A line that says more about the request above it.
_DETAIL = re.compile(
    r"[{\[|]|```|~~~|--?[A-Za-z]|(?:[A-Za-z]+(?:-[A-Za-z]+)+|authorization|accept|cookie|headers?|body|json|data"
    r"|params|query|payload|请求头|请求体|请求参数|参数)\s*[:：=]",
    re.IGNORECASE,
)
_NAMED_STEP = re.compile(
    r"(?:after step ?(\d{1,3})\b[,:]?|(?:(?:at|in|for) )?step ?(\d{1,3}) ?[,:：.)](?!\d)"
    r"|第 ?(\d{1,3}) ?步(?![和与及、的])(?:之?后|时)?[，,：:]?|步骤 ?(\d{1,3}) ?(?:(?:之?后|时)[，,：:]?|[，,：:]))",
    re.IGNORECASE,
)


_CLEAN_UP = re.compile(
    r"[(\[【（]?(?:clean[ -]?up|tear[ -]?down|post-?conditions?|(?:数据|环境)?清理(?:数据|环境)?|后置(?:操作|处理|步骤)?|恢复环境|收尾)"
    r" ?(?:[)\]】）][:：]?|[:：]|[-\u2013\u2014] )\s*",
    re.IGNORECASE,
)


class Item(NamedTuple):
    number: int | None
    text: str


def tidy(text: str) -> str:
    """Uniform line ends, and none of the invisible characters that pasting leaves."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return text.replace("\u200b", "").replace("\ufeff", "").replace("\0", "").strip()


def join(*parts: str) -> str:
    return "\n".join(part for part in parts if part)


def unmarked(line: str) -> str:
    """A line without its bullet or number."""
    mark = _BULLET.match(line) or _NUMBER.match(line)
    return line[mark.end() :] if mark and not _decimal(line) else line


def without_clean_up_label(action: str) -> str:
    found = _CLEAN_UP.match(action)
    return action[found.end() :] if found else action


def before_clean_up(actions: Sequence[str]) -> int:
    """How many steps precede those at the end that begin with a label such as "Clean-up:"."""
    count = len(actions)
    while count > 1 and _CLEAN_UP.match(actions[count - 1]):
        count -= 1
    return count


def named_step(text: str) -> tuple[int, str] | None:
    """The number and the rest of a text that begins "Step 2:" or "After step 2"."""
    found = _NAMED_STEP.match(text)
    return (int(next(filter(None, found.groups()))), text[found.end() :].strip()) if found else None


def lines(text: str) -> list[tuple[int, str]]:
    """Numbered lines, where a fenced block or JSON over several lines counts as one."""
    found, at, number = [], 0, 1
    for piece in masked(text).split("\n"):
        line = text[at : at + len(piece)]
        found.append((number, line))
        at += len(piece) + 1
        number += line.count("\n") + 1
    return found


def _decimal(line: str) -> bool:
    return bool(re.match(r"\d+[.、]\d", line))


def _number(mark: re.Match[str]) -> int:
    return ord(mark[4]) - ord("①") + 1 if mark[4] else int(mark[1] or mark[2] or mark[3])


def _run_on(line: str) -> list[str]:
    """Split "1. Open it 2. Close it"."""
    if not ((first := _NUMBER.match(line)) and _number(first) == 1):
        return [line]
    starts = [0]
    for found in _INLINE_NUMBER.finditer(masked(line)):
        if int(found[1]) == len(starts) + 1 and line[found.end() :].strip():
            starts.append(found.start())
    return [line[start:end] for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]


def items(text: str) -> list[Item]:
    """The entries of a numbered or bulleted list or, where there is no list, the lines."""
    rows = [line.rstrip() for _, line in lines(text) if line.strip()]
    if len(rows) == 1:
        rows = _run_on(rows[0])
    found: list[tuple[int | None, list[str]]] = []
    depth: int | None = None  # indentation of the list, once one has begun
    for at, row in enumerate(rows):
        line = row.lstrip()
        indent = len(row) - len(line)
        mark = _NUMBER.match(line)
        last = found[-1][0] if found else None
        # "1.200" is a value, unless it is followed by "2.404" or follows its own predecessor.
        if mark and _decimal(line):
            opens = _number(mark) == 1 and last is None and at + 1 < len(rows)
            if not (last == _number(mark) - 1 or (opens and re.match(r"\s*2[.、]", rows[at + 1]))):
                mark = None
        if mark and _number(mark) >= 100 and last != _number(mark) - 1:  # a status, as in "404. It says so"
            mark = None
        nested = depth is not None and indent > depth + 1
        if mark and not nested:
            found.append((_number(mark), [line[mark.end() :]]))
            depth = indent
        elif (bullet := _BULLET.match(line)) and not nested and last is None:
            found.append((None, [line[bullet.end() :]]))
            depth = indent
        elif found and (
            depth is not None or indent or _DETAIL.match(line) or rows[at - 1].endswith((":", "：", "\\"))
        ):
            found[-1][1].append(line)
        else:
            found.append((None, [line]))
    return [Item(number, "\n".join(parts).strip()) for number, parts in found]


def entries(text: str) -> list[str]:
    return [item.text for item in items(text) if item.text] if text else []


def _spread(steps: list[Item], text: str) -> list[str] | None:
    """One text for each step, if the numbers in `text` are those of the steps."""
    notes = items(text)
    ours = [step.number for step in steps if step.number is not None]
    theirs = [note.number for note in notes]
    if not notes or len(set(ours)) < len(ours) or len(set(theirs)) < len(theirs) or set(theirs) - set(ours):
        return None
    # Results 1 and 2 for three steps are a list of their own, whereas 2 and 3 can only name steps.
    if len(theirs) < before_clean_up([it.text for it in steps if it.number is not None]) and theirs == list(
        range(1, len(theirs) + 1)
    ):
        return None
    by_number = dict(notes)
    return [by_number.get(step.number, "") for step in steps]


def _unquoted(text: str) -> str:
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(text, strict=False))
    return text


def _by_named_step(steps: list[Item], text: str) -> list[str] | None:
    """One text for each step, if any result says which step it follows."""
    positions = {step.number: at for at, step in enumerate(steps) if step.number is not None}
    if len(positions) < len(steps):
        positions = {at + 1: at for at in range(len(steps))}
    headed = {named[0] for _, line in lines(text) if (named := named_step(line.strip()))}
    notes = items(text)
    placed: list[tuple[int | None, str]] = [
        named_step(note.text) or (note.number if note.number in headed else None, note.text) for note in notes
    ]
    numbers = {number for number, _ in placed if number is not None}
    if not numbers or numbers - positions.keys():
        return None
    paired = [note.number for note in notes] == list(positions)
    results: list[list[str]] = [[] for _ in steps]
    last = before_clean_up([it.text for it in steps]) - 1
    for at, (number, words) in enumerate(placed):
        unnamed = at if paired else last
        results[unnamed if number is None else positions[number]].append(words)
    return [join(*texts) for texts in results]


def pair(actions: str, expected: str = "", data: str = "", *, quoted: bool = False) -> tuple[list[Step], str]:
    """The steps, and the data that is beside no one of them.

    `quoted` is for exports that write each entry as a JSON string.
    """
    actions, expected = numbered(actions, expected)
    found = items(actions) or [Item(None, "")]
    blanks = [""] * len(found)
    on_last = list(blanks)
    on_last[before_clean_up([it.text for it in found]) - 1] = single(expected)
    results = _by_named_step(found, expected) or _spread(found, expected) or on_last
    values = [single(data)] if len(found) == 1 else None
    # Rows of data are numbered too, so numbers name steps only in an export or where some are left out.
    if (spread := _spread(found, data)) and (quoted or not all(spread)):
        values = spread
    read = _unquoted if quoted else str
    steps = [
        Step(read(item.text), read(result), read(value))
        for item, value, result in zip(found, values or blanks, results, strict=True)
    ]
    return [step for step in steps if step != Step("")], "" if values else single(data)


def single(text: str) -> str:
    """A list of one needs no number."""
    found = items(text)
    return found[0].text if len(found) == 1 and unmarked(text) != text else text


def settle(steps: list[Step], fallback: str) -> list[Step]:
    """Give a result with no action to the step before it, or else make `fallback` its action."""
    settled: list[Step] = []
    for step in steps:
        if step.action or not settled:
            settled.append(Step(step.action or fallback, step.expected, step.data))
        else:
            settled[-1].expected = join(settled[-1].expected, step.expected)
            settled[-1].data = join(settled[-1].data, step.data)
    return settled
