import os
import sys

import psutil
import pytest

from casewright.errors import InputError
from casewright.results import StopReason
from casewright.runner.process import run_process

FAMILY = """
import subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
for extra in ({}, {"start_new_session": True}):
    print(subprocess.Popen(sleep, **extra).pid, flush=True)
time.sleep(float(sys.argv[1]))
"""


def alive(pid):
    try:
        process = psutil.Process(pid)
        for _ in range(100):
            if process.status() == psutil.STATUS_ZOMBIE:
                return False
            psutil.wait_procs([process], 0.05)
    except psutil.NoSuchProcess:
        return False
    return True


@pytest.mark.parametrize(("sleep", "timeout", "limit"), [("60", 1.5, StopReason.TIME_LIMIT), ("0", 30, None)])
def test_no_child_or_daemon_is_left_behind(tmp_path, sleep, timeout, limit):
    done = run_process([sys.executable, "-c", FAMILY, sleep], tmp_path, os.environ, timeout)
    assert done.limit is limit
    assert [alive(int(pid)) for pid in done.output.split()] == [False, False]


def test_input_is_closed_and_any_bytes_may_be_printed(tmp_path):
    script = "import os, sys; os.write(2, b'\\xff' + sys.stdin.buffer.read()); sys.exit(4)"
    done = run_process([sys.executable, "-c", script], tmp_path, os.environ, 30)
    assert (done.exit_code, done.output) == (4, "\ufffd")


def test_a_missing_program_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="Cannot start"):
        run_process([str(tmp_path / "missing")], tmp_path, {}, 30)
