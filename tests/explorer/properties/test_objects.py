import pytest

CODE = """
    class Code:
        def __init__(self, text):
            self.text = text

        def __eq__(self, other):
            return isinstance(other, Code) and self.text.lower() == other.text.lower()

        def __hash__(self):
            return hash(self.text{folded})

        def __lt__(self, other):
            return self.text{folded} < other.text{folded}

        def __str__(self):
            return self.text{written}
"""
STOCK = """
    from collections.abc import MutableMapping, Sequence

    class Stock(MutableMapping):
        "Keeps the three newest."

        def __init__(self):
            self._data = {}

        def __getitem__(self, key):
            return self._data[key]

        def __setitem__(self, key, value):
            self._data[key] = value
            if len(self._data) > 3:
                del self._data[next(iter(self._data))]

        def __delitem__(self, key):
            del self._data[key]

        def __iter__(self):
            return iter(self._data)

        def __len__(self):
            return len(self._data)

        def get(self, key, default=None):
            return self._data.get(key) or default

    class Row(Sequence):
        def __init__(self, items):
            self._items = list(items)

        def __len__(self):
            return len(self._items)

        def __getitem__(self, at):
            if isinstance(at, int) and at < 0:
                at += len(self)
            return self._items[at]
"""


def test_equality_hash_order_and_text_must_agree(broken):
    found = broken(CODE.format(folded="", written=".strip()"), "code = Code('ab')")
    assert sorted(found) == [
        ("Code.__hash__", "hash"),
        ("Code.__lt__", "order"),
        ("Code.__str__", "serialised"),
    ]


def test_a_sound_class_is_not_blamed(broken):
    assert broken(CODE.format(folded=".lower()", written=""), "code = Code('ab')") == {}


@pytest.mark.slow
def test_a_container_is_compared_with_the_built_in_but_may_evict(broken):
    found = broken(STOCK)
    assert sorted(found) == [("Row.__getitem__", "container"), ("Stock.get", "container")]
    assert found["Row.__getitem__", "container"]["actual"] == "nothing is raised"


def test_a_maker_and_a_reader_are_found_among_the_functions(broken):
    source = """
        import json

        class Text(str):
            def __new__(cls, value, raw):
                made = super().__new__(cls, value)
                made.raw = raw
                return made

            def __add__(self, other):
                return Text(str(self) + other, self.raw[:-1] + other + '"')

            def as_string(self):
                return self.raw

        def text(value):
            return Text(value, json.dumps(value))

        def read(raw):
            return Text(json.loads(raw), raw)
    """
    (found,) = broken(source, focus=["Text.__add__"]).values()
    assert found["test"][-2:] == ["written = the_text.as_string()", "twin = read(written)"]


def test_indexing_must_agree_with_iteration_only_where_numbers_index(broken):
    source = """
        class Point:
            def __init__(self, x, y):
                self._parts = (x, y)

            def __iter__(self):
                return iter(self._parts)

            def __getitem__(self, at):
                return self._parts[at] or None

        class Lookup:
            def __init__(self, keys=""):
                self._keys = dict.fromkeys(keys)

            def __iter__(self):
                return iter(self._keys)

            def __getitem__(self, key):
                return self._keys[key]
    """
    empties = ["it = Lookup()", "it = Lookup('')", "it = Lookup([])"]
    found = broken(source, "it = Point(3, 4)", *empties, "it = Lookup('ab')")
    assert list(found) == [("Point.__getitem__", "consistency")]
