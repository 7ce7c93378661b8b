"""A release may add to the public surface. It may not take from it or change it."""

import json
from pathlib import Path

import pytest

from tests.release.surface import surface

RELEASES = sorted(Path(__file__).parent.glob("*/surface.json"))


def losses(released, current, place=""):
    if isinstance(released, dict):
        for name, value in released.items():
            if name in current:
                yield from losses(value, current[name], f"{place}/{name}")
            else:
                yield f"{place}/{name} is gone"
    elif isinstance(released, list):
        yield from (f"{place}/{name} is gone" for name in released if name not in current)
    elif released != current:
        yield f"{place} was {released}, and is {current}"


@pytest.mark.parametrize("pinned", RELEASES, ids=lambda path: path.parent.name)
def test_all_that_was_released_is_still_offered(pinned):
    assert list(losses(json.loads(pinned.read_text("utf-8")), surface())) == []


def test_a_loss_is_noticed_and_an_addition_is_not():
    released = {"names": ["run", "ask"], "run": {"code": {"place": 0}, "model": {}}}
    current = {"names": ["run", "new"], "run": {"code": {"place": 1}, "new": {}}}
    assert list(losses(released, current)) == [
        "/names/ask is gone",
        "/run/code/place was 0, and is 1",
        "/run/model is gone",
    ]
