from pathlib import Path

import pytest

from tests.cases.programs.readers import ask_unreviewed, clause, run


@pytest.mark.parametrize(
    ("printed", "expression", "received"),
    [
        ("id: 71", "number_after(stdout(1), 'id')", "71"),
        ("id: 7.5", "number_after(stdout(1), 'id')", "7.5"),
        ("-3", "stdout(1)", "-3"),
        ("made a1", "words(stdout(1))[-1]", "a1"),
        ("id: 71", "number_after(stdout(1), 'id') * 2", None),
        ("made a1", "stdout(1).upper()", None),
        ("--wipe", "stdout(1)", None),
        ("", "words(stdout(1))[-1]", None),
    ],
)
def test_a_later_step_receives_only_a_value_that_was_observed(printed, expression, received):
    ask_unreviewed(
        "Hand show.py the id from make.py, which it knows if it succeeds",
        clause(run("make.py"), run("show.py", 2, arguments=[{"value_of": expression}]), "exit_code(2) == 0"),
        files={
            "make.py": f"print({printed!r})",
            "show.py": "import sys\nopen('got', 'w').write(sys.argv[1])",
        },
    )
    got = Path("got")
    assert (got.read_text() if got.exists() else None) == received
