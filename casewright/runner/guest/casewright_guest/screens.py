"""What a browser or a device showed when a test failed."""

from __future__ import annotations

import json
import os
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path


def capture(error: BaseException, test_file: str) -> str:
    """The stem of a .png and a .json in the temporary folder, or "" if the test held no page or app."""
    frames = [
        frame for frame, _ in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == test_file
    ]
    for value in (value for frame in frames for value in frame.f_locals.values()):
        kind = type(value).__module__.split(".")[:2], type(value).__name__
        with suppress(Exception):  # the failure may be that the browser is gone
            if kind == (["playwright", "sync_api"], "Page"):
                elements = value.aria_snapshot_json(mode="ai") if hasattr(value, "aria_snapshot_json") else []
                return _save(value.screenshot(timeout=5_000), elements)
            if kind == (["appium", "webdriver"], "WebDriver"):
                return _save(value.get_screenshot_as_png(), value.page_source)
    return ""


def _save(picture: bytes, elements: object) -> str:
    descriptor, stem = tempfile.mkstemp(prefix="screen")
    os.close(descriptor)
    Path(f"{stem}.png").write_bytes(picture)
    Path(f"{stem}.json").write_text(json.dumps(elements), encoding="utf-8")
    return Path(stem).name
