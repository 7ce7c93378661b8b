import pytest

from casewright.explorer.properties.functions import reads, undoes

PAIRS = r"""
    def escape(text):
        return text.replace("\n", "\\n").replace(";", ",")

    def unescape(text):
        return text.replace("\\n", "\n")

    def to_hex(data):
        return data.hex()

    def from_hex(text):
        return bytes.fromhex(text)

    def encode_length(text):
        return len(text)

    def decode_length(length):
        return "?" * length

    def normalize(text):
        return text.replace("  ", " ")

    def double(text):
        return text * 2

    def spread(iterable):
        return max(iterable, default=0) - min(iterable, default=0)
"""
EXAMPLES = ["escape('one two')", "to_hex(b'abc')", "encode_length('abc')", "normalize('a  b')", "double('a')"]


@pytest.mark.parametrize(
    ("second", "first", "expected"),
    [
        ("b64decode", "b64encode", True),
        ("unquote_value", "quote_value", True),
        ("fromRoman", "toRoman", True),
        ("hex_to_rgb", "rgb_to_hex", True),
        ("hex2rgb", "rgb2hex", True),
        ("encode", "decode", False),
        ("decode_body", "encode_header", False),
        ("to_hex", "to_hex", False),
    ],
)
def test_inverses_are_told_by_their_names(second, first, expected):
    assert undoes(second, first) is expected


def test_a_parser_reads_only_the_format_of_the_same_thing():
    assert reads("parse_size", "format_size")
    assert not reads("parse_size", "format_date")
    assert not reads("parse_size", "size")


def test_only_what_names_and_ordinary_inputs_support_is_held_against_the_code(broken):
    found = broken(PAIRS, *EXAMPLES, "spread([1, 2, 4])")
    assert {function for function, _ in found} == {"escape", "unescape", "normalize", "spread"}
    assert found["escape", "round-trip"]["test"][0] in ("written = escape(';')", r"written = escape('\\n')")


def test_a_bug_outside_the_focus_is_left_out_but_either_half_of_a_pair_finds_it(broken):
    assert list(broken(PAIRS, *EXAMPLES, focus=["unescape"])) == [("unescape", "round-trip")]


@pytest.mark.slow
def test_a_property_that_holds_for_any_value_becomes_a_hypothesis_test(check):
    (test,) = check(PAIRS, *EXAMPLES, hypothesis=True)["hypothesis"]
    assert test["source"].splitlines()[1:] == [
        "@hypothesis.given(value=st.binary())",
        "def test_from_hex_undoes_to_hex(value):",
        "    written = to_hex(value)",
        "    assert from_hex(written) == value",
    ]


def test_methods_pair_up_too_and_so_do_a_diff_and_its_patch(broken):
    source = """
        class Codec:
            def encode(self, text):
                return text.replace(" ", "+")

            def decode(self, text):
                return text.replace("+", " ")

        def diff(old, new):
            return None if old == new else new

        def patch(change, old):
            return old if change is None else change
    """
    found = broken(source, "codec = Codec(); codec.encode('a b')")
    assert found["Codec.encode", "round-trip"]["test"][1] == "written = codec.encode('+')"
    assert sorted(found) == [("Codec.encode", "round-trip"), ("diff", "round-trip")]


def test_a_broken_round_trip_casts_doubt_on_each_half_alone(broken):
    source = """
        def format_cents(cents):
            return f"{cents // 100}.{cents % 100}"

        def parse_cents(text):
            return round(float(text) * 100)
    """
    found = broken(source, "format_cents(1250)", "parse_cents('12.50')", "parse_cents('3.25')")
    assert {len(it["paths"]) for (_, kind), it in found.items() if kind == "round-trip"} == {2}
