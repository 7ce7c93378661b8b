"""Keeping what was on the screen when a test failed."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from casewright.errors import InputError
from casewright.results import Report
from casewright.settings import home
from casewright.text import MEGABYTE, read_bytes

_LIMIT = 20 * MEGABYTE


def keep_screens(report: Report, scratch: Path, *, pictures: bool) -> None:
    """Before this, a test's `screenshot` is the stem of its files in `scratch`."""
    for test in report.tests:
        stem, test.screenshot = Path(test.screenshot).name, ""
        picture, elements = (scratch / f"{stem}{suffix}" for suffix in (".png", ".json"))
        if not stem or picture.is_symlink() or elements.is_symlink():
            continue
        with suppress(OSError, InputError, ValueError, RecursionError):  # the verdict stands without them
            test.screen = json.loads(read_bytes(elements, _LIMIT))
            if pictures:
                data = read_bytes(picture, _LIMIT)
                path = home() / "screenshots" / f"{hashlib.sha256(data).hexdigest()[:16]}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                test.screenshot = str(path)
