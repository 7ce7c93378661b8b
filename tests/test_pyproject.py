import tomllib

import pytest

from casewright.errors import InputError
from casewright.pyproject import with_settings


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '[tool.casewright]\nmodel = "none"\n'),
        ("a = nan # why", 'a = nan # why\n\n[tool.casewright]\nmodel = "none"\n'),
        ("\ufeff[a]\r\n", '\ufeff[a]\r\n\r\n[tool.casewright]\r\nmodel = "none"\r\n'),
        ("[tool.casewright] # ours\nb = 1\n[c]\n", '[tool.casewright] # ours\nmodel = "none"\nb = 1\n[c]\n'),
        ("\ufeff[tool.casewright]\n", '\ufeff[tool.casewright]\nmodel = "none"\n'),
        (
            "[tool.casewright.profiles.a]\n",
            '[tool.casewright.profiles.a]\n\n[tool.casewright]\nmodel = "none"\n',
        ),
        (
            'a = """\n[tool.casewright]\n"""\n',
            'a = """\n[tool.casewright]\n"""\n\n[tool.casewright]\nmodel = "none"\n',
        ),
    ],
)
def test_all_that_was_there_is_kept(before, after):
    assert with_settings(before, {"model": "none"}) == after


def test_any_path_is_quoted_rightly():
    settings = {"python": 'C:\\用户\\"a" 😀'}
    assert tomllib.loads(with_settings("", settings))["tool"]["casewright"] == settings


@pytest.mark.parametrize("text", ["[tool]\ncasewright = {retries = 1}\n", "tool = 1\n"])
def test_a_table_that_cannot_be_extended_is_left_to_the_user(text):
    with pytest.raises(InputError, match='yourself: model = "none"'):
        with_settings(text, {"model": "none"})
