"""Steps that are lettered a), b), c), as numbered ones."""

import re
from string import ascii_lowercase

_MARK = r"[(（]?([A-Za-z])[)）]"
_LEADING = re.compile(rf"(?m)^(?:{_MARK}|([A-Za-z])[.、](?=\s|[^\x00-\x7f]))[ \t]*")
_MORE = re.compile(rf"(?:,|，|、|and|&|和|与)[ \t]*(?:and )?{_MARK}[ \t]*")


def numbered(actions: str, expected: str) -> tuple[str, str]:
    """Both as they are, unless the first line and each later mark of the steps follow the alphabet."""
    letters = "".join(map(_letter, _LEADING.finditer(actions)))
    if len(letters) < 2 or not (ascii_lowercase.startswith(letters) and _LEADING.match(actions)):
        return actions, expected
    actions = _LEADING.sub(lambda it: f"{letters.index(_letter(it)) + 1}. ", actions)
    return actions, "\n".join(_result(line, letters) for line in expected.split("\n"))


def _letter(mark: re.Match[str]) -> str:
    return mark[mark.lastindex or 0].lower()


def _result(line: str, letters: str) -> str:
    """One about several steps, as in "b) and c) are refused", goes to the last of them."""
    marks = []
    mark = _LEADING.match(line)
    while mark:
        marks.append(mark)
        mark = _MORE.match(line, mark.end())
    numbers = [letters.find(_letter(it)) + 1 for it in marks]
    if not marks or not all(numbers):
        return line
    subject = f"Steps {' and '.join(map(str, numbers))} " if len(numbers) > 1 else ""
    return f"Step {max(numbers)}: {subject}{line[marks[-1].end() :]}"
