import pytest

from casewright.targets.screen.patterns import exactly, found_in, like, pattern_for, phrase


@pytest.mark.parametrize(
    ("text", "shown"),
    [("42", "Total: 42."), ("saved", "Profile SAVED"), ("It didn't", "It  didn’t work"), ("保存", "已保存")],
)
def test_a_phrase_is_found_in_any_case_spacing_and_quotes(text, shown):
    assert phrase(text).search(shown)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        *[("42", shown) for shown in ("142", "420", "42.5", "1,42", "0.42", "-42", "42万")],
        *[("saved", shown) for shown in ("unsaved", "Not saved", "wasn't saved", "could not be saved")],
        *[("保存", shown) for shown in ("未保存", "没有保存", "无法保存", "不能保存")],
        *[(text, f"Total: 30{gap}000") for text in ("Total: 30", "000") for gap in " \xa0\u2009\u202f'’"],
        ("1 200", "1 200 000"),
        ("200 €", "1 200 €"),
        ("bob", "bobby"),
    ],
)
def test_a_phrase_is_not_found_in_a_longer_number_or_word_or_behind_a_negation(text, shown):
    assert not phrase(text).search(shown)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("30 000", "Total: 30\u202f000"),
        ("30", "30 12 items"),
        ("30", "May 30 2024"),
        ("30", "30\n000"),
        ("2024", "2024 100 items"),
        ("100 items", "2024 100 items"),
    ],
)
def test_a_number_is_found_beside_another_that_is_no_group_of_it(text, shown):
    assert phrase(text).search(shown)


def test_a_start_and_a_whole_text_are_anchored():
    assert [bool(phrase("Enter", at_start=True).search(it)) for it in ("Enter a name", "Do enter")] == [
        True,
        False,
    ]
    assert [bool(exactly("bob").search(it)) for it in (" Bob ", "bob smith")] == [True, False]


@pytest.mark.parametrize(
    "shape, fitting, other",
    [
        ("# results", "1,200 results", "No results"),
        ("Order ##", "Order #7", "Order"),
        ("Code: …", "Code: K7", "Code:"),
    ],
)
def test_a_shape_fits_any_value_in_its_gaps(shape, fitting, other):
    assert like(shape).search(fitting)
    assert not like(shape).search(other)


@pytest.mark.parametrize(
    "value, text, later, noted",
    [
        ("SO-1041", "Order SO-1041 has 2 items", "Order SO-77 has 3 items", "SO-77"),
        ("12", "3 of 12 left", "4 of 1,200 left", "1,200"),
        ("999", "Total: 999", "Total: 1 000", "1 000"),
        ("Ada Byron", "Hello\nOwner: Ada Byron", "Hello\nOwner: Bo", "Bo"),
    ],
)
def test_what_was_noted_is_found_again_when_it_is_another(value, text, later, noted):
    assert found_in(later, pattern_for(value, text)) == noted
