"""A small project, and a scripted model that works on it."""

import json
from pathlib import Path

from tests.doubles import action, scripted

CART = """\
class CouponError(ValueError):
    pass


def total(prices, discount=0):
    if discount > 100:
        raise CouponError(discount)
    return sum(prices) - discount
"""
BROKEN_CART = CART.replace("- discount", "+ discount")
TESTS = """\
from cart import total


def test_total():
    assert total([10, 5], discount=3) == 12
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def shop(cart=CART):
    write({"cart.py": cart, "tests/test_cart.py": TESTS})


def snapshot():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def edit(old, new, path="tests/test_cart.py"):
    return action("edit_test_file", path=path, replace=[{"old": old, "new": new}])


def create(code, path="tests/test_new.py"):
    return action("edit_test_file", path=path, append=code)


def finish(answer="All done, and all tests pass.", done=True, **more):
    return action("finish", answer=answer, done=done, **more)


def driver(*turns, objection="", **goal):
    """It takes its turns, each a call or a list of them, and then claims success for ever."""
    left = ["\n".join(it) if isinstance(it, list) else it for it in turns]

    def reply(prompt):
        if prompt.startswith("You sort a request"):
            return json.dumps({"jobs": [], **goal})
        if prompt.startswith("A user asked for a test"):
            return json.dumps({"objection": objection})
        turn = left.pop(0) if left else finish()
        return turn() if callable(turn) else turn

    return scripted(reply)
