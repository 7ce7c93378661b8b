import json
from pathlib import Path

import pytest

import casewright as cw

FLOW = """
[[steps]]
name = "flaky"
command = "python flaky.py"
retries = 1
retry_seconds = 0

[[steps]]
command = ["python", "build.py"]

[[steps]]
test = "."

[[steps]]
report = "report.json"
"""


def test_a_flow_retries_stops_with_a_log_and_resumes_from_the_failed_step():
    Path("flow.toml").write_text(FLOW)
    Path("flaky.py").write_text("f = open('tries', 'a'); f.write('x'); raise SystemExit(f.tell() < 2)\n")
    Path("build.py").write_text("print(*range(1, 101), sep='\\n'); raise SystemExit(1)\n")
    Path("test_a.py").write_text("def test_a():\n    assert 1\n")
    report = cw.flow("flow.toml")
    assert (report.outcome, [rule.holds for rule in report.rules], report.tests) == (
        "failed",
        [True, False],
        [],
    )
    assert report.rules[1].evidence.splitlines()[1:] == [str(n) for n in range(51, 101)]
    assert json.loads(Path("report.json").read_text())["outcome"] == "failed"

    Path("build.py").write_text("")
    again = cw.resume(report.run_id)
    assert (again.outcome, again.counts.passed, Path("tries").read_text()) == ("passed", 1, "xx")


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ('comand = "ls"', "step 2 comand: there is no such key"),
        ('command = "ls"\ntest = "."', "exactly one"),
        ('command = "ls | wc"', "no shell"),
        ('test = "."\noptions = { budget = 3 }', "no option named 'budget'"),
        ("command = [", "not valid TOML"),
    ],
)
def test_the_whole_file_is_validated_before_any_step(step, cause):
    Path("flow.toml").write_text(f'[[steps]]\ncommand = "touch made"\n[[steps]]\n{step}\n')
    with pytest.raises(cw.CasewrightError, match=cause):
        cw.flow("flow.toml")
    assert not Path("made").exists()
