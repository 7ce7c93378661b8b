from pathlib import Path

import pytest

from casewright.errors import InputError, installer, needing_extra


def test_a_missing_extra_comes_with_its_command():
    with (
        pytest.raises(InputError, match=r'no_such_module.*pip install .*"casewright\[web\]'),
        needing_extra("web"),
    ):
        import no_such_module  # noqa: F401


def test_an_environment_of_uv_gets_uvs_command():
    Path("pyvenv.cfg").write_text("home = /usr/bin\nuv = 0.9\n")
    assert installer("bin/python").startswith("uv pip install")
