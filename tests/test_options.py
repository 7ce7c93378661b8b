from pathlib import Path

import pytest

import casewright as cw
from casewright.errors import InputError
from casewright.options import GenerateOptions, RunOptions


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


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("127.0.0.1:8000", "does not begin with http://"),
        ("ada:hunter2@localhost", "does not begin with http://"),
        ("http://localhost:80a", "port"),
        ("http://[::1", "host"),
        ("http:///items", "no host"),
    ],
)
def test_the_fault_of_a_base_url_is_named(url, cause):
    with pytest.raises(InputError, match=cause) as caught:
        GenerateOptions.of({"base_url": url})
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("out", ["taken", "taken/tests"])
def test_an_out_that_is_a_file_is_refused_before_any_source_is_read(out):
    Path("taken").touch()
    with pytest.raises(InputError, match="taken is a file"):
        cw.generate("missing.har", out)
