from pathlib import Path

import pytest

from casewright.errors import InputError
from casewright.options import RunOptions


def test_convenient_forms_are_accepted():
    options = RunOptions.of(
        {
            "python": Path("py"),
            "timeout": None,
            "env": {"PORT": 80},
            "pytest_args": "-k 'a or b'",
            "allow_write": "~/out",
        }
    )
    assert options == RunOptions(
        python="py", env={"PORT": "80"}, pytest_args=("-k", "a or b"), allow_write=(Path.home() / "out",)
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("timeout", 0),
        ("timeout", float("nan")),
        ("pytest_args", "-k 'a"),
        ("env", "KEY=hunter2"),
        ("timout", 1),
    ],
)
def test_a_bad_option_is_named_without_its_value(name, value):
    with pytest.raises(InputError, match=name) as caught:
        RunOptions.of({name: value})
    assert "hunter2" not in str(caught.value)
