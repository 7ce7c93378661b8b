"""A pytest plugin that runs the files and tests named in CASEWRIGHT_CHOSEN, in the order that it gives."""

from __future__ import annotations

import glob
import json
import os
import random
from pathlib import Path
from typing import Any

import pytest

_CHOSEN = json.loads(os.environ.pop("CASEWRIGHT_CHOSEN", "{}"))


def pytest_configure(config: Any) -> None:
    if _CHOSEN:
        # With no target, the suite is what a plain `pytest` would run.
        here = config.invocation_params.dir
        patterns = [str(config.rootpath / it) for it in config.getini("testpaths")]
        usual = [path for it in patterns for path in sorted(glob.glob(it, recursive=True))]  # noqa: PTH207
        inside = [path for path in usual if Path(path).is_relative_to(here)]
        config.args = _CHOSEN["targets"] or inside or config.args


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    order = _CHOSEN.get("order", "")
    if order == "reversed":
        items.reverse()
    elif order:
        random.Random(order).shuffle(items)
