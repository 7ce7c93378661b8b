import os
from pathlib import Path

import psutil
import pytest

import casewright as cw
from casewright.errors import ModelError
from casewright.tools import all_tools, run_python_script
from tests.cases.programs.readers import ask_unreviewed, clause, reader, run
from tests.doubles import scripted

ORDER = "运行 rank.py，分数应该从高到低"
SORTED = "numbers(stdout(1)) == sorted(numbers(stdout(1)), reverse=True)"
REVIEW = [
    {"objection": "", "true": [{"seen_stdout_1": "98\n9"}], "false": [{"seen_stdout_1": "9\n85"}]},
]
ECHO = "import os, sys\nprint(sys.argv[1:], sys.stdin.read().split(), os.environ.get('MODE'))\n"


@pytest.mark.parametrize(
    ("printed", "outcome"), [("98 85 9", "passed"), ("98 9 85", "failed"), ("", "failed")]
)
def test_the_model_reads_once_before_anything_runs_and_never_sees_the_output(printed, outcome):
    Path("rank.py").write_text(f"print({printed!r})")
    chat = reader(clause(run("rank.py"), SORTED), review=REVIEW)
    report = cw.ask(ORDER, model=chat)
    assert (report.outcome, report.usage.model_calls, report.cases[0].usage.model_calls) == (outcome, 2, 2)
    assert report.rules[0].evidence == f"stdout(1) is '{printed}\\n'"
    assert "98 " not in "".join(chat.prompts)
    [sentence] = report.cases[0].sentences
    assert (sentence.words, sentence.reader, sentence.became[0]) == (ORDER, "model", "step 1: run rank.py")


@pytest.mark.parametrize("check", ["True", "stdout(1) == stdout(1)", "len(numbers(stdout(1))) > 1"])
def test_an_empty_check_is_refused_before_anything_runs(check):
    Path("rank.py").write_text("open('ran', 'w')\nprint(1, 2)")
    report = cw.ask(ORDER, model=reader(clause(run("rank.py"), check), review=REVIEW))
    assert (report.stop_reason, Path("ran").exists()) == ("not_understood", False)
    assert ORDER in report.warnings[0]
    assert report.cases[0].sentences[0].reader == "nobody"


def test_steps_with_no_check_are_not_taken():
    report = ask_unreviewed("Give a.py a go", clause(run("a.py")), files={"a.py": "open('ran', 'w')"})
    assert ("nothing to check" in report.message, Path("ran").exists()) == (True, False)


def test_arguments_input_and_variables_reach_only_their_step(monkeypatch):
    monkeypatch.setenv("MODE", "inherited")
    report = ask_unreviewed(
        "Feed e.py 3 and 1, with x as argument and MODE set to fast. Then once more, without MODE, and plainly.",
        clause(run("e.py", arguments=["x"], input="3\n1\n", env={"MODE": "fast"}), "not stdout(1)"),
        clause(run("e.py", 2, env={"MODE": None}), run("e.py", 3), "stdout(2) == stdout(3)"),
        files={"e.py": ECHO},
    )
    assert "['x'] ['3', '1'] fast" in report.rules[0].evidence
    assert report.rules[1].evidence == r"stdout(2) is '[] [] None\n'; stdout(3) is '[] [] inherited\n'"
    assert os.environ["MODE"] == "inherited"


def test_a_typed_command_may_set_a_variable_and_read_a_file():
    typed = "MODE=x python e.py -q < in.txt"
    report = ask_unreviewed(
        f"`{typed}` has to be silent",
        clause(run(typed), "not stdout(1)"),
        files={"e.py": ECHO, "in.txt": "a b"},
    )
    assert "['-q'] ['a', 'b'] x" in report.rules[0].evidence


def test_a_program_runs_in_the_folder_that_is_named():
    report = ask_unreviewed(
        "From inside sub, try a.py; it leaves x.txt there",
        clause(run("a.py", folder="sub")),
        clause("files('sub', 1) == ['a.py', 'x.txt']"),
        files={"sub/a.py": "open('x.txt', 'w')"},
    )
    assert report.outcome == "passed"


def test_a_script_that_is_missing_has_not_failed():
    step = run("gone.py", folder="sub")
    with pytest.raises(cw.CasewrightError, match="no file sub/gone"):
        ask_unreviewed("In sub, gone.py gives up", clause(step, "exit_code(1) != 0"), files={"sub/a.py": ""})


@pytest.mark.parametrize(
    ("printed", "expression", "outcome"),
    [
        ("made 71", "words(stdout(1))[-1]", "passed"),
        ("id: 71", "number_after(stdout(1), 'id')", "passed"),
        ("made 72", "words(stdout(1))[-1]", "failed"),
        ("--wipe", "stdout(1)", "error"),
        ("made", "stdout(1)[:0] + '71'", "error"),
        ("", "words(stdout(1))[-1]", "error"),
    ],
)
def test_a_carried_value_is_a_part_of_what_was_printed_and_no_option(printed, expression, outcome):
    report = ask_unreviewed(
        "Hand show.py the id from make.py, which it knows if it succeeds",
        clause(run("make.py"), run("show.py", 2, arguments=[{"value_of": expression}]), "exit_code(2) == 0"),
        files={
            "make.py": f"print({printed!r})",
            "show.py": "import sys\nopen('ran', 'w')\nsys.exit(sys.argv[1] != '71')",
        },
    )
    assert (report.outcome, Path("ran").exists()) == (outcome, outcome != "error")


def test_programs_run_side_by_side_and_none_is_left():
    meet = (
        "import os, time\nopen('{}', 'w')\nwhile not os.path.exists('{}'): time.sleep(0.01)\nprint('met')\n"
    )
    report = ask_unreviewed(
        "With server.py up once it says ready, race a.py against b.py for the same output",
        clause(
            run("server.py", do="start", ready="ready"),
            run("a.py", 2, do="start"),
            run("b.py", 3),
            {"do": "wait", "number": 4, "of": 2},
            {"do": "look", "number": 5, "of": 1},
            "stdout(3) == stdout(4) != '' and exit_code(4) == 0 and running(5)",
        ),
        files={
            "server.py": "import time\nprint('ready')\ntime.sleep(60)",
            "a.py": meet.format("a", "b"),
            "b.py": meet.format("b", "a"),
        },
    )
    assert report.outcome == "passed"
    assert not [it for it in psutil.Process().children(recursive=True) if "server.py" in it.cmdline()]


def test_a_server_that_never_gets_ready_fails():
    steps = [run("s.py", do="start", ready="ready"), run("a.py", 2)]
    files = {"s.py": "", "a.py": ""}
    report = ask_unreviewed(
        "Once s.py is ready, a.py works", clause(*steps, "exit_code(2) == 0"), files=files
    )
    assert (report.outcome, report.rules[0].rule) == ("failed", "python s.py: it prints 'ready'")


@pytest.mark.parametrize(("check", "outcome"), [("seconds(1) < 0.1", "failed"), ("stdout(1)", "timeout")])
def test_a_hang_never_passes(check, outcome):
    files = {"a.py": "import time\nprint(1)\ntime.sleep(60)"}
    report = ask_unreviewed("a.py is snappy", clause(run("a.py"), check), files=files, timeout=0.8)
    assert report.outcome == outcome


def test_tests_take_options_and_variables():
    source = "import os\n\ndef test_a():\n    assert os.environ['MODE']\n\ndef test_b():\n    assert 0\n"
    report = ask_unreviewed(
        "With MODE on, test_a alone is green in test_x.py",
        clause(
            run("test_x.py", arguments=["-k", "test_a"], env={"MODE": "1"}),
            "tests(1) == {'test_x.py::test_a': 'passed'}",
        ),
        files={"test_x.py": source},
    )
    assert (report.outcome, report.counts.passed) == ("passed", 1)


def test_the_users_functions_are_steps_too():
    def save(path: str) -> None:
        """Save the names."""
        Path(path).write_text("a\nb")

    call = {"do": "call", "number": 1, "program": "save", "values": {"path": "n.txt"}}
    check = "lines(text('n.txt', 1)) == sorted(lines(text('n.txt', 1)))"
    assert (
        ask_unreviewed("Names saved to n.txt are sorted", clause(call, check), tools=[save]).outcome
        == "passed"
    )


def test_a_doubtful_set_wording_goes_to_the_model_and_back_if_that_fails():
    def unreachable(_):
        raise ModelError("It is down.")

    instruction, files = "Run a.py and confirm total is 3", {"a.py": "print('total: 3')"}
    check = "number_after(stdout(1), 'total') == 3"
    assert ask_unreviewed(instruction, clause(run("a.py"), check), files=files).outcome == "passed"
    Path("a.py").write_text("""print('{"total": 3}')""")
    assert cw.ask(instruction, model=scripted("no idea")).outcome == "passed"
    assert cw.ask(instruction, model=scripted(unreachable)).outcome == "passed"


def test_another_agent_can_take_over_from_the_steps():
    Path("rank.py").write_text("print(1, 2)")
    executor = cw.create_executor(reader(clause(run("rank.py"), SORTED), review=REVIEW))
    steps = executor.invoke({"input": ORDER})["intermediate_steps"]
    finish = cw.create_agent("none", all_tools()).invoke({"input": ORDER, "intermediate_steps": steps})
    assert finish.return_values["report"].outcome == "failed"


def test_no_model_can_set_the_conditions_of_a_tool():
    Path("a.py").touch()
    assert list(run_python_script.args) == ["path", "args", "timeout"]
    assert "bad arguments" in run_python_script.invoke({"path": "a.py", "conditions": {"env": {"A": "1"}}})
