"""What is tried only where no input gets further."""

import pytest

from casewright.explorer.standins.mock_assertions import idiomatic

PLUGIN = """
    class Plugin:
        def __init__(self):
            self.store = None

        def name(self) -> str:
            return self._title() + self.store.label()

        def misspelt(self):
            return self.stoer.label()

        def _title(self):
            return "pens"

        def _on_start(self):
            return 3
"""


def test_an_attribute_that_others_set_is_given_and_a_hook_is_called(found):
    tests = found(PLUGIN, tries=80)
    tests.one_with("plugin.store = store", "assert plugin.name() == 'pens")
    tests.one_with("assert plugin._on_start() == 3")
    assert not [test for test in tests if "stoer" in test or "._title(" in test]


def test_a_setting_of_the_module_is_turned_round(found):
    source = """
        HAS_COLOUR = True

        def paint() -> str:
            if HAS_COLOUR:
                return "red"
            return "grey"
    """
    found(source, "paint()").one_with(".HAS_COLOUR', False)", "assert paint() == 'grey'")


def test_standard_input_is_given(found):
    source = "import sys\n\ndef shout() -> str:\n    return sys.stdin.read().upper()"
    found(source, "shout()").one_with("monkeypatch.setattr('sys.stdin', io.StringIO('line'))", "== 'LINE'")


def test_no_result_depends_on_the_users_own_settings(found):
    source = """
        from pathlib import Path

        def is_set_up() -> bool:
            return (Path.home() / ".shop").exists()
    """
    tests = found(source, "is_set_up()")
    tests.one_with("is False")
    assert all("setenv('HOME', str(tmp_path))" in test for test in tests)


@pytest.mark.parametrize(
    ("recorded", "written"),
    [
        ("assert a.b.call_args_list == [mock.call(1, c=[2])]", "a.b.assert_called_once_with(1, c=[2])"),
        ("assert a.call_args_list == [mock.call(1), mock.call(2)]", None),
        ("a = mock.Mock()\n    a.return_value = (1, 2)", "a = mock.Mock(return_value=(1, 2))"),
        (
            "a = mock.MagicMock()\n    a.return_value.__enter__.return_value.size = 1",
            "a = mock.MagicMock()\n    opened = a.return_value.__enter__.return_value\n    opened.size = 1",
        ),
        ("a = mock.Mock()\n    b.return_value = 1", None),
    ],
)
def test_checks_of_mocks_are_written_as_people_write_them(recorded, written):
    assert idiomatic(f"    {recorded}") == f"    {written or recorded}"
