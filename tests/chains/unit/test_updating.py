import ast
from pathlib import Path

import pytest

import casewright as cw
from casewright.chains.formatting import formatted
from casewright.chains.merging import split
from casewright.chains.unit.new_values import CannotUpdate, applied, examples_in, replacements, truthful_name
from casewright.chains.unit.recorded_marker import digests_in, unedited_tests, with_record
from casewright.code import Code
from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.tools import ledger
from casewright.tools.workspace import Workspace

CHANGED = '''
import os
from decimal import Decimal

API_TOKEN = "tok-93f1c07be2a84d55"

def fee(weight):
    if weight < 0:
        raise ValueError("A weight cannot be negative")
    return 3 * weight

def is_free(weight):
    return weight < 2

def tax():
    return Decimal("0.2")

def half(number):
    """
    >>> half(4)
    2
    """
    return number // 4

def label():
    return API_TOKEN

def serial():
    return os.getpid()

def name():
    return missing
'''
RECORDED = """
@pytest.mark.parametrize(("weight", "expected"), [(0, 0), (2, 4)])
def test_fee(weight, expected):
    assert fee(weight) == expected

def test_fee_refuses():
    with pytest.raises(ValueError, match="Too light"):
        fee(-1)

def test_is_free_returns_false():
    assert is_free(1) is False

def test_tax():
    assert tax() is None

def test_edited():
    assert fee(5) == 10

def test_half():
    assert half(4) == 2

def test_label():
    assert label() == "a"

def test_serial():
    assert serial() == 0

def test_name():
    assert name() == "a"
"""
OTHERS = """
@pytest.mark.xfail(strict=True, reason="Suspected bug")
def test_finding():
    assert fee(1) == 7

def test_mine():
    assert fee(10) == 20  # as agreed
"""
HEAD = '"""Tests for post.\n\nRecorded."""\nimport pytest\nfrom post import fee, half, is_free, label, name, serial, tax\n'


def recorded(tests, others=""):
    return with_record(formatted(HEAD + tests + others), [part.text for part in split(tests)])


@pytest.mark.slow
def test_only_recorded_values_are_recorded_again():
    Path("post.py").write_text(CHANGED)
    (path := Path("tests/test_post.py")).parent.mkdir()
    before = recorded(RECORDED, OTHERS).replace("fee(5) == 10", "fee(6)  ==  12")
    path.write_bytes(before.replace("\n", "\r\n").encode())

    report = cw.generate("post.py", model="none", update=True)

    expected = before
    for old, new in {
        "(2, 4)": "(2, 6)",
        "Too light": "A weight cannot be negative",
        "false():\n    assert is_free(1) is False": "true():\n    assert is_free(1) is True",
        "is None": '== Decimal("0.2")',
        "serial, tax\n": "serial, tax\nfrom decimal import Decimal\n",
    }.items():
        expected = expected.replace(old, new)
    after = path.read_bytes().decode()
    assert after.partition("# Lets")[0] == expected.partition("# Lets")[0].replace("\n", "\r\n")
    assert "-    assert is_free(1) is False\n" in report.updates[0]
    left = {warning.split()[0]: warning for warning in report.warnings if "left as it is" in warning}
    why = {
        "test_half": "docstring",
        "test_label": "secret",
        "test_serial": "run to run",
        "test_name": "NameError",
    }
    assert {name: words for name, words in why.items() if words in left[name]} == why
    assert {it.id.rpartition("::")[2] for it in report.problems} == {*why, "test_edited", "test_mine"}
    assert "Left alone, since you wrote or edited them: test_edited, test_mine" in report.notes
    assert not ledger.is_ours(path.resolve())
    assert "test_is_free_returns_true" in unedited_tests(path.read_text(), digests_in(path.read_text()))


@pytest.mark.parametrize(
    ("old", "new", "is_ours"),
    [
        ("== 2", "==  (2)", True),
        ("== 2", "== 3", False),
        ("== 2", "== 2  # by law", False),
        ("test_a", "test_b", False),
    ],
)
def test_any_edit_but_layout_makes_a_test_the_users(old, new, is_ours):
    source = recorded("def test_a():\n    assert fee(1) == 2\n").replace(old, new)
    assert bool(unedited_tests(source, digests_in(source))) is is_ours


def test_a_file_with_no_recorded_test_says_so():
    assert digests_in(recorded("", OTHERS)) == []


def test_a_record_of_a_later_format_is_refused():
    with pytest.raises(InputError, match="newer casewright"):
        digests_in(recorded(RECORDED).replace("(v1)", "(v2)"))


def test_without_recorded_tests_there_is_nothing_to_update():
    Path("post.py").write_text(CHANGED)
    with pytest.raises(InputError, match="leave out --update"):
        cw.generate("post.py", model="none", update=True)


@pytest.mark.parametrize(
    ("damage", "why"), [(b"x = 1\ry = 2\n", "line end"), (b"def (\n", "not valid"), (b"# \xff\n", "UTF-8")]
)
def test_a_file_that_could_be_damaged_is_refused(damage, why):
    Path("post.py").write_text(CHANGED)
    Path("tests").mkdir()
    Path("tests/test_post.py").write_bytes(data := recorded(RECORDED).encode() + damage)
    with pytest.raises(InputError, match=why):
        cw.generate("post.py", model="none", update=True)
    assert Path("tests/test_post.py").read_bytes() == data


def test_an_edit_made_during_the_update_stops_the_write():
    Path("test_a.py").write_text("edited = 1\n")
    code = Code("new = 1\n")
    code.replaces = b"old = 1\n"
    with pytest.raises(InputError, match="changed meanwhile"):
        Workspace(".", RunOptions(overwrite=True)).write("test_a.py", code)
    assert Path("test_a.py").read_text() == "edited = 1\n"


def updated(source, *values):
    test = ast.parse(source).body[0]
    expected = test.body[-1].test.comparators[0]
    place = [expected.lineno, expected.col_offset]
    notes = [{"place": place, "row": n, "source": it, "is_identical": False} for n, it in enumerate(values)]
    return applied(source, replacements(test, notes, lambda _: False))


TABLE = "@pytest.mark.parametrize('x', [1, 2])\ndef test_a(x):\n    "


def test_columns_count_bytes():
    assert updated("def test_a():\n    assert f('重量') == '重'  # 注\n", "'轻'").endswith(
        "'重量') == \"轻\"  # 注\n"
    )


@pytest.mark.parametrize(
    ("body", "values", "why"),
    [
        ("assert f(x) == 0", [None, "5"], "results that now differ"),
        ("assert f(x) == x", ["5", "6"], "no recorded value"),
        ("assert f(x) == g(x)", ["5", "5"], "no recorded value"),
        ("assert f(1) == g(2)", ["5", "5"], "no recorded value"),
        ("assert get(x).status_code == 200", ["500", "500"], "a crash is not recorded"),
    ],
)
def test_what_no_new_value_can_mend_is_refused(body, values, why):
    with pytest.raises(CannotUpdate, match=why):
        updated(TABLE + body, *values)


def test_a_name_loses_a_result_that_is_no_longer_true():
    old, new = (
        ast.parse(f"def test_f_returns_zero_with_x():\n assert f(1) == {it}").body[0] for it in (0, 75)
    )
    assert truthful_name(old, new, set()) == "test_f_with_x"


def test_examples_are_read_with_their_results():
    assert list(examples_in(ast.parse(CHANGED))) == [{"half", "4", "gives 2"}]
