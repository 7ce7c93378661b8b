import pytest

from casewright.chains.unit.tables import Recorded, functions
from casewright.naming import Names
from casewright.sources.python import Module


def written(tmp_path, *raisings):
    (tmp_path / "codes.py").write_text("def check(code):\n    pass\n")
    tests = [
        Recorded([f"with pytest.raises({error}, match={message!r}):\n    check({code})"], ["check"])
        for error, message, code in raisings
    ]
    return "\n".join(functions(tests, Module("codes", tmp_path / "codes.py", tmp_path), Names()))


@pytest.mark.parametrize(
    ("error", "message", "name"),
    [
        ("InvalidChecksum", "The number's checksum is wrong", "invalid_checksum"),
        ("TypeError", "Don't know how to index a set by 20", "dont_know_how_to_index_set"),
        ("ValueError", "The code is too long to be read", "code_is_too_long"),
        ("ValueError", "-", "value_error"),
    ],
)
def test_the_name_says_what_is_raised(tmp_path, error, message, name):
    assert f"def test_check_raises_{name}():" in written(tmp_path, (error, message, 1))


def test_a_message_is_a_column_only_if_it_varies(tmp_path):
    assert "match='bad'" in written(tmp_path, ("ValueError", "bad", 1), ("ValueError", "bad", 2))
    assert "match=message" in written(tmp_path, ("ValueError", "bad", 1), ("ValueError", "worse", 2))
