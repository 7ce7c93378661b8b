import sys
from pathlib import Path

import pytest

from casewright.options import RunOptions
from casewright.runner.warm import JobFailed, Warm


@pytest.fixture
def warm():
    with Warm(sys.executable, RunOptions(), [Path.cwd()]) as warm:
        yield warm


def test_an_edit_is_seen_by_the_next_job(warm):
    for number in (1, 2):
        Path("job.py").write_text(f"def answer(_):\n    return {number}\n")
        assert warm.call("job:answer", None, 10) == number


@pytest.mark.parametrize(
    ("body", "cause"),
    [("os._exit(3)", "abruptly"), ("time.sleep(60)", "did not finish"), ("1 / 0", "ZeroDivision")],
)
def test_a_job_that_fails_leaves_the_interpreter_ready(warm, body, cause):
    Path("job.py").write_text(f"import os, time\ndef bad(_):\n    {body}\ndef good(it):\n    return it\n")
    with pytest.raises(JobFailed, match=cause):
        warm.call("job:bad", None, 2)
    assert warm.call("job:good", "fine", 10) == "fine"


def test_where_there_is_no_fork_each_job_has_an_interpreter_of_its_own(monkeypatch):
    monkeypatch.setattr("casewright.runner.warm.CAN_FORK", False)
    Path("job.py").write_text(
        "import os\ndef parent(_):\n    open('made', 'w').close()\n    return os.getppid()\n"
    )
    with Warm(sys.executable, RunOptions(), [Path.cwd()], cwd=Path.cwd(), preload=["json", "absent"]) as warm:
        assert warm.call("job:parent", None, 30) > 0
        assert warm.call("json:dumps", [1], 30) == "[1]"
    assert not Path("made").exists()
    with pytest.raises(JobFailed, match="it was stopped"):
        warm.call("json:dumps", [1], 30)


def test_a_job_that_takes_too_much_memory_is_ended(warm, monkeypatch):
    monkeypatch.setattr("casewright.runner.warm.MEMORY_LIMIT", 1)
    with pytest.raises(JobFailed, match="too much memory"):
        warm.call("time:sleep", 30, 30)
