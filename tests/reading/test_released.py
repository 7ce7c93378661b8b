"""Every wording that the first release read rightly is a promise: it still gives the same steps and checks."""

import re

import pytest

from tests.reading.notation import NOTATIONS, RECORDED, on_a_screen

SCREEN_KINDS = ["precondition", "step", "result"]
KINDS = ["run", "ask", "api", *SCREEN_KINDS]
ROWS = [row for row in RECORDED if row["kind"] in KINDS]


def loosened(line):
    """Two checks are stricter than they were: text is found as whole words, and "all pass" allows no skip."""
    line = re.sub(r"says\((\w+), (.*)\)", r"\2 in \1", line).replace("rows_of(", "rows(")
    return re.sub("passed == tests > 0|the tests pass", "exit_code == 0", line)


def is_kept(released, current):
    """Today's reading may add checks, but has all the released lines, in their order."""
    lines = map(loosened, current or [])
    return all(loosened(line) in lines for line in released)


def is_kept_on_a_screen(released, current):
    """Today's reading may add checks, and may name the row of one that had none."""
    lines = [on_a_screen(line) for line in current]
    lines += [line.partition(" @")[0] for line in lines if line.startswith("text")]
    wanted = list(filter(None, map(on_a_screen, released)))
    has_checks = any(re.match("(not )?(text|stays|count)", line) for line in lines)
    return set(wanted) <= set(lines) if has_checks else wanted == lines


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['kind']}-{ROWS.index(row)}")
def test_a_released_wording_is_kept_unless_it_was_misread(row):
    current = NOTATIONS[row["kind"]](row.get("words", row))
    if "misread" in row:
        assert current != row["reading"]
    elif row["kind"] == "run":
        assert current == row["reading"]
    elif row["kind"] in SCREEN_KINDS:
        assert current is not None
        assert is_kept_on_a_screen(row["reading"], current), current
    else:
        assert is_kept(row["reading"], current), current
