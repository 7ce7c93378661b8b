import pytest

from casewright.runner import assertions


@pytest.mark.parametrize(
    ("source", "empty"),
    [
        ("def test_a(): return True", ["test_a"]),
        ("class TestA:\n  async def test_a(self): print('assert')", ["TestA::test_a"]),
        ("def test_a(): assert 1", []),
        ("def test_a():\n  with pytest.raises(E): f()", []),
        ("def test_a(): mock.assert_called_once()", []),
        ("def same(a): assert a\ndef test_a(): same(1)", []),
        ("@pytest.fixture()\ndef test_data(): return 1", []),
        ("def test_a(:", []),
    ],
)
def test_tests_that_check_nothing_are_found(source, empty):
    assert assertions.tests_without_assertions(source) == empty
