import pytest

EDGES = '''
    def capitalised(text):
        return text[0].upper() + text[1:]

    def initial(text):
        """The text must not be empty."""
        return text[0]

    def checked(text):
        if not text:
            raise IndexError("no text")
        return text[0]

    def mean(values):
        return sum(values) / len(values)

    def share(part, whole):
        return part / whole

    def scaled(value, low, high):
        return (value - low) / (high - low)

    def pairs(items):
        rest = iter(items)
        last = next(rest)
        for item in rest:
            yield last, item
            last = item

    def size(count):
        return f"{count / 1000:.1f} kB" if count < 10**6 else f"{count / 10**6:.1f} MB"

    def grouped(count):
        return f"{count / 1000:,.1f}"
'''


def test_a_crash_at_an_edge_counts_only_where_there_is_an_obvious_answer(broken):
    examples = ["capitalised('abc')", "initial('abc')", "checked('abc')", "mean([1, 2])", "share(1, 4)"]
    found = broken(EDGES, *examples, "scaled(5, 2, 10)", "list(pairs([1, 2]))", "size(1500)", "grouped(1500)")
    assert {function: it["rank"] for (function, _), it in found.items()} == {
        "capitalised": "medium",
        "scaled": "medium",
        "pairs": "high",
        "size": "medium",
    }
    assert found["size", "rounding"]["test"] == ["assert size(999999) == size(1000000)"]
    assert (
        found["capitalised", "boundary"]["test"][-1]
        == "with contextlib.suppress(ValueError):\n    capitalised('')"
    )


@pytest.mark.slow
def test_a_hang_at_an_edge_is_found(broken):
    source = """
        def steps(stop, step):
            at = 0
            while at < stop:
                at += step
            return at
    """
    assert list(broken(source, "steps(10, 2)")) == [("steps", "hang")]


def test_a_function_that_takes_nearly_any_text_must_take_all_under_each_option(broken):
    source = """
        def last_word(text, loud=False):
            return text.split()[-1].upper() if loud and text else text.rpartition(" ")[2]

        def minutes(text):
            return int(text.split(":")[1])
    """
    found = broken(source, "last_word('one two')", "minutes('10:30')")
    assert list(found) == [("last_word", "boundary")]


@pytest.mark.parametrize(
    ("statement", "is_blamed"), [("import an_optional_package", False), ("{}[text]", True)]
)
def test_a_package_that_is_not_installed_is_no_bug(broken, statement, is_blamed):
    source = f"""
        def plain(text):
            if not text.isascii():
                {statement}
            return text.lower()
    """
    assert bool(broken(source, "plain('Abc def')")) == is_blamed
