"""Keeping what was on the screen when a test failed."""

import ast
import hashlib
import json
from contextlib import suppress
from pathlib import Path

from casewright.code import parse
from casewright.errors import InputError
from casewright.results import Report
from casewright.settings import home
from casewright.text import MEGABYTE, read_bytes

_LIMIT = 20 * MEGABYTE


def _statement(source: str, line: int | None) -> str:
    nodes = ast.walk(tree) if (tree := parse(source)) else ()
    found = (
        it for it in nodes if isinstance(it, ast.Expr) and it.lineno <= (line or 0) <= (it.end_lineno or 0)
    )
    return next(map(ast.unparse, found), "")


def keep_screens(report: Report, scratch: Path, source: str, *, pictures: bool) -> None:
    """Before this, a test's `screenshot` is the stem of its files in `scratch`."""
    for test in report.tests:
        stem, test.screenshot = Path(test.screenshot).name, ""
        picture, elements = (scratch / f"{stem}{suffix}" for suffix in (".png", ".json"))
        if not stem or picture.is_symlink() or elements.is_symlink():
            continue
        # Playwright adds the whole page, with what was typed into it, which the picture shows better.
        said, _, log = test.message.partition("\nCall log:")
        if log and (statement := _statement(source, test.line)):
            test.message = f"{statement}\n{said.strip()}"
        with suppress(OSError, InputError, ValueError, RecursionError):  # the verdict stands without them
            test.screen = json.loads(read_bytes(elements, _LIMIT))
            if pictures:
                data = read_bytes(picture, _LIMIT)
                path = home() / "screenshots" / f"{hashlib.sha256(data).hexdigest()[:16]}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                test.screenshot = str(path)
