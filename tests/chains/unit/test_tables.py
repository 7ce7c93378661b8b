import ast
import runpy
import sys

import pytest

from casewright.chains.unit.phrases import gist, purposes, refusal
from casewright.chains.unit.tables import Recorded, functions
from casewright.explorer.mutation.tracing import Tracer
from casewright.naming import Names
from casewright.sources.python import read_module

SOURCE = '''
class InvalidChecksum(Exception):
    pass

def price(weight, express=False):
    """Compute the price of a parcel."""
    if weight < 0:
        raise ValueError("no such parcel")
    tmp = weight * 2
    if tmp > 8:
        tmp = 8
    if express:
        return tmp + 10
    return tmp

def check(code):
    digits = code[1:]
    if not digits:
        raise ValueError("The code is too short")
    raise InvalidChecksum("The sum is wrong")
'''


@pytest.fixture
def written(tmp_path):
    path = tmp_path / "post.py"
    path.write_text(SOURCE)

    def recorded(text):
        scope, tracer, before = (
            runpy.run_path(str(path)) | {"pytest": pytest},
            Tracer(str(path)),
            sys.gettrace(),
        )
        sys.settrace(tracer)
        try:
            exec(text, scope)
        finally:
            sys.settrace(before)
        lines, arcs = list(map(ast.unparse, ast.parse(text).body)), sorted(tracer.arcs)
        return Recorded(
            lines, ["price" if "price" in text else "check"], arcs=arcs, last_arcs=arcs, last_calls=1
        )

    return lambda *texts: "\n".join(functions(list(map(recorded, texts)), read_module(path), Names()))


@pytest.mark.parametrize(
    ("test", "name"),
    [
        ("assert price(1) == 2", "price_computes_price_of_parcel"),
        ("assert price(5) == 8", "price_computes_price_of_parcel"),  # `tmp` means nothing to a caller
        ("assert price(0) == 0", "price_returns_zero_with_zero_weight"),
        ("assert price(1, express=True) == 12", "price_with_express"),
        ("with pytest.raises(ValueError): price(-1)", "price_raises_value_error_when_weight_is_negative"),
        (
            "with pytest.raises(ValueError, match='The code is too short'): check('a')",
            "check_raises_when_code_is_too_short",
        ),
        (
            "with pytest.raises(InvalidChecksum, match='The sum'): check('ab')",
            "check_raises_invalid_checksum",
        ),
    ],
)
def test_the_name_says_the_behaviour(written, test, name):
    assert f"def test_{name}():" in written(test)


def test_tests_that_differ_only_in_values_share_a_table(written):
    source = written("assert price(1) == 2", "assert price(2) == 4")
    assert "parametrize(('weight', 'expected'), [(1, 2), (2, 4)])" in source
    assert "assert price(weight) == expected" in source


def test_a_named_argument_shares_a_table_with_a_positional_one(written):
    source = written("assert price(1) == 2", "assert price(weight=2) == 4")
    assert "[(1, 2), (2, 4)]" in source


def test_an_input_that_passes_through_is_no_row_among_others(written):
    assert "def test_price_returns_input_unchanged" in written("assert price(1) == 2", "assert price(8) == 8")


def test_a_value_that_never_varies_is_no_column(written):
    source = written("assert price(5) == 8", "assert price(6) == 8")
    assert "assert price(weight) == 8" in source


def test_like_tests_are_not_told_apart_by_a_number(written):
    source = written("assert price(1) == 2", "assert price(1.5) == 3", "assert price(2) + 1 == 5")
    names = [node.name for node in ast.parse(source).body]
    assert len(set(names)) == 2
    assert not any(name[-1].isdigit() for name in names)


def test_a_long_run_of_one_letter_is_written_as_a_product(written):
    assert "check('a' * 300)" in written(f"with pytest.raises(InvalidChecksum): check({'a' * 300!r})")


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Expected a Version type but got", "expected version type"),
        ("The size of the first part should never be more than that", ""),
        ("-", ""),
    ],
)
def test_a_message_is_never_cut_in_mid_phrase(message, words):
    assert gist(message) == words


def test_a_docstring_is_offered_whole_and_cut_at_its_joints():
    definition = ast.parse("def f():\n    'Copy the `rows` in a table.'").body[0]
    assert purposes(definition) == ["copies rows in table", "copies rows"]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("hello is not a valid token", "rejects invalid token"),
        ("is negative", "rejects value that is negative"),
        ("The size must be positive", "requires size to be positive"),
        ("An index cannot be negative", "index cannot be negative"),
        ("Oh dear", ""),
    ],
)
def test_a_message_is_turned_into_what_the_function_does(message, words):
    assert refusal(message) == words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Remove tags and build data.", "removes tags and build data"),
        ("Sort and join the rows.", "sorts and joins rows"),
    ],
)
def test_only_verbs_are_conjugated(text, words):
    assert purposes(ast.parse(f"def f():\n    {text!r}").body[0])[0] == words
