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
