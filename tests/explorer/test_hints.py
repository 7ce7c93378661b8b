from typing import Literal

import pytest

from casewright.explorer.type_hints import UNKNOWN, conforms


@pytest.mark.parametrize(
    ("hint", "fitting", "other"),
    [
        (float, 1, "1"),
        (int | None, None, 1.5),
        (Literal["net", "gross"], "net", "tare"),
        (list[int], [1], [1, "2"]),
        (tuple[int, str], (1, "a"), (1,)),
        (dict[str, list[int]], {"a": []}, {"a": [None]}),
    ],
)
def test_a_value_is_checked_against_its_annotation(hint, fitting, other):
    assert conforms(fitting, hint)
    assert not conforms(other, hint)


def test_an_annotation_that_cannot_be_read_blames_no_value():
    assert conforms(object(), UNKNOWN)
