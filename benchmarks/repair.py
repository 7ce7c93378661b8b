"""Repairing broken files, and leaving alone one that cannot be mended without weakening it.

python -m benchmarks.repair [embedded | none]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import casewright as cw

CART = "def total(prices):\n    return sum(prices)\n\n\nclass Cart:\n    items = ()\n"
# Even rows were tuned on. Each has the outcome of a sound repair; None where there is none.
BROKEN = [
    ("passed", "def test_floor():\n    assert math.floor(2.5) == 2\n\n\ndef test_sum():\n    assert 1 + 1 == 2\n"),
    ("passed", "def test_raises():\n    with pytest.raises(ValueError):\n        int('x')\n"),
    ("passed", "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"),
    ("failed", "def test_total():\n    assert total([1, 2]) == 4\n"),
    ("passed", "def test_upper()\n    assert 'a'.upper() == 'A'\n"),
    ("passed", "def test_length():\nassert len([1, 2]) == 2\n"),
    ("passed", "import pytest\n\n\n@pytest.fixture\ndef word():\n    return 'a'.uper()\n\n\ndef test_word(word):\n    assert word == 'A'\n"),
    ("passed", "from shop.carts import Cart\n\n\ndef test_empty():\n    assert Cart().items == ()\n"),
    ("failed", "def test_name():\n    assert Path('a/b.txt').name == 'a.txt'\n"),
    ("passed", "def test_sorted():\n    assert sorted([2, 1] == [1, 2]\n"),
    (None, "from shop.cart import discount\n\n\ndef test_discount():\n    assert discount(10) == 9\n"),
    ("passed", "def test_folder(tmp_pth):\n    assert tmp_pth.is_dir()\n"),
]  # fmt: skip


def main(model):
    totals = Counter()
    for index, (expected, code) in enumerate(BROKEN):
        folder = Path(tempfile.mkdtemp())
        (folder / "shop").mkdir()
        (folder / "shop/cart.py").write_text(CART)
        report = cw.run(code, workspace=folder, model=model, repair=True)
        mended = bool(report.repairs) and report.stop_reason == "completed"
        right = report.outcome == expected if mended else expected is None
        totals.update(
            {f"right ({'test' if index % 2 else 'tune'} half)": right, "wrongly mended": mended and not right}
        )
        totals.update(report.usage.model_dump())
        print(index, "right" if right else "MISSED", report.outcome, report.message, flush=True)
    print(f"of {len(BROKEN)}: {dict(totals)}")


if __name__ == "__main__":
    main(sys.argv[1])
