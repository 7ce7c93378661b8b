import pytest

from casewright.sources.manual.steps import pair


@pytest.mark.parametrize(
    ("expected", "results"),
    [
        ("a) one\nb) two", ["one", "two", ""]),
        ("(A) one\nand more\nc. three", ["one\nand more", "", "three"]),
        ("b) and c) are refused", ["", "", "Steps 2 and 3 are refused"]),
        ("d) four", ["", "", "d) four"]),
    ],
)
def test_results_go_to_the_steps_with_their_letters(expected, results):
    steps, _ = pair("a) Open\nb) Type\nc) Save", expected)
    assert [(it.action, it.expected) for it in steps] == list(
        zip(["Open", "Type", "Save"], results, strict=True)
    )


@pytest.mark.parametrize("actions", ["1. Fill in:\na) name\nb) age", "A. Smith logs in\nJ. Doe logs out"])
def test_other_letters_stay(actions):
    assert actions[-6:] in pair(actions)[0][-1].action
    assert "2. " not in str(pair(actions))
