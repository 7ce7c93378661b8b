import pytest

from casewright.reading.programs import read_instruction


@pytest.mark.parametrize(
    "clause",
    [
        'it prints "a", then prints "b"',
        'it prints "a" and then it prints "b"',
        'it prints "a" and finally prints "b"',
        "打印“a”然后打印“b”",
        "打印“a”后输出“b”",
        "输出“a”，再输出“b”",
        "输出都包含“a”",
        'out.txt contains "a" and says "b"',
        "out.log exists and has no errors",
        "out.log 存在，且没有报错",
        "all tests pass",
        'it prints ""',
        "n is [NaN]",
    ],
)
def test_a_clause_that_says_more_than_its_checks_would_is_not_read(clause):
    assert read_instruction(f"Run a.py, confirm {clause}").unread


@pytest.mark.parametrize(
    ("instruction", "stages"),
    [
        ("Run a.py, then run b.py and c.py in parallel, then run d.py", ["a", "bc", "d"]),
        ("Run a.py and at the same time run b.py", ["ab"]),
        ("Start a.py in the background and at the same time run b.py", ["a", "b"]),
    ],
)
def test_only_the_programs_that_are_named_run_side_by_side(instruction, stages):
    plan = read_instruction(instruction)
    firsts = [at for at, task in enumerate(plan.tasks) if not task.beside_previous]
    assert ["".join(task.words[0] for task in plan.together(at)) for at in firsts] == stages
