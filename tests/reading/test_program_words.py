import pytest

from casewright.reading.program_words import Wording, expects_something, sentences_in


@pytest.mark.parametrize(
    "sentences",
    [
        ["Run a.py on 2.5, e.g. twice. ", 'It prints "a. b; c". ', "Thanks!"],
        ["It exits 0. ", "Then run b.py"],
        ["1. Run a.py\n", "2. Check it"],
        ["Do this: 1. run a.py 2. check it"],
        ["运行 a.py；", "输出“好。”就行。"],
        ["Feed a.py:\n3\n1\n", "It sorts them"],
    ],
)
def test_an_instruction_is_cut_into_sentences(sentences):
    assert sentences_in("".join(sentences)) == [sentence.strip() for sentence in sentences]


@pytest.mark.parametrize(
    ("sentence", "expects"),
    [
        ("It should be quick", True),
        ("输出不能为空", True),
        ("You should run check.py", False),
        ('Pass it "must"', False),
        ("运行检查脚本，启动应用", False),
    ],
)
def test_an_expectation_is_told_from_an_order(sentence, expects):
    assert expects_something(sentence) == expects


def test_a_value_is_stated_only_if_it_is_whole_and_not_forbidden():
    wording = Wording("Run tools/ab.py -n 30 --dry-run, without --force, and never run b.py. 参数为3和4")
    values = ["tools/ab.py", "30", "4", "--dry-run", "0", "--dry", "ab.py", "--force", "b.py"]
    assert list(filter(wording.states, values)) == values[:4]
    assert wording.flags_after("tools/ab.py") == [["-n", "--dry-run"]]


@pytest.mark.parametrize(
    ("words", "is_asked"),
    [
        ("分别运行 a.py 和 b.py", True),
        ("能不能运行 a.py", True),
        ("不带参数运行 a.py", True),
        ("不传参数时a.py要报错", True),
        ("Without API_KEY set a.py fails", True),
        ("Don't run b.py but a.py", True),
        ("别运行 a.py", False),
        ("不能执行 a.py", False),
        ("Run b.py instead of a.py", False),
        ("Check it without running a.py", False),
    ],
)
def test_only_a_refusal_to_run_it_forbids_a_script(words, is_asked):
    assert (Wording(words).states("a.py"), Wording(words).forbids("a.py")) == (is_asked, not is_asked)
