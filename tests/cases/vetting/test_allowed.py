import pytest

from casewright.cases.vetting.allowed import Checks, function_sources
from casewright.errors import UnusableReply
from casewright.reading.offer import Observable
from casewright.reading.steps import Reference

OBSERVABLES = [Observable("field", "any JSON", ("name",), ("step",)), Observable("text", "str")]


def make(expression):
    return Checks(OBSERVABLES).make("words", expression)


def test_an_observation_becomes_a_variable_that_code_fills():
    check = make("field('count', step=1) == field('count') + 1 > field(name='count')")
    assert check.predicate == "as_amount(seen_count_1) == as_amount(seen_count) + 1 > as_amount(seen_count)"
    assert [(it.kind, it.of, it.step) for it in check.observations] == [
        ("field", Reference("count"), 1),
        ("field", Reference("count"), None),
    ]


def test_a_dict_can_be_filtered():
    check = make("{k: v for k, v in field('a').items() if k != 'id'}")
    assert check.predicate == "{k: v for k, v in seen_a.items() if k != 'id'}"


def test_what_holds_over_nothing_is_guarded():
    assert (
        make("all(x > 0 for x in field('a'))").predicate
        == "all(nonempty((as_amount(x) > 0 for x in seen_a)))"
    )
    assert (
        make("sorted(field('a')) == field('a')").predicate
        == "sorted(strict(nonempty(seen_a))) == strict(seen_a)"
    )


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os').system('id') or text()",
        "text().__class__",
        "text().format(1)",
        "text().split.__self__",
        "open('.env').read() in text()",
        "api.get('http://elsewhere.invalid') and text()",
        "[x for x in text()] and x",
        "[api for _ in text() for api in api]",
        "(x for x in text()).gi_frame",
        "{x: x.__class__ for x in text()}",
        "{open(x): x for x in text()}",
        "[strict for strict in [text()]]",
        "[len for len in [text()]]",
        "[1 for text()[0] in [1]]",
        "[seen_text for seen_text in ['ok'] if text()]",
        "(lambda: 1)() and text()",
        "f'{text()}'",
        "(y := text())",
        "9 ** 9 ** 9 > len(text())",
        "max(text(), key=eval)",
        "dict(**field('a'))",
        "field('a').get('b') is None",
        "text()\nimport os",
        "field(text())",
        "field('a', 'b')",
        "field('a', name='b')",
        "field()",
        "text",
        "True",
        "(" * 300 + "text()" + ")" * 300,
    ],
)
def test_anything_else_is_rejected(expression):
    with pytest.raises(UnusableReply):
        make(expression)


def test_a_file_gets_only_the_functions_that_it_needs():
    heads = [source.partition("(")[0] for source in function_sources(["number_after(seen, 'a') > 1"])]
    assert heads == ["class Unclear", "def one", "def numbers", "def number_after"]
