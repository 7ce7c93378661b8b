"""A reader's terminal: one bash that takes commands in turn, in a stand-in for a clone."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.docs.pages import ROOT

SAMPLE_PORT = "8765"
_END = "the command ended with "


def copy_sample(name, to, port):
    """Tests run side by side, so each has a port of its own in place of the manual's."""
    shutil.copytree(ROOT / "examples" / name, to, dirs_exist_ok=True)
    if (profile := to / "pyproject.toml").exists():
        profile.write_text(profile.read_text().replace(SAMPLE_PORT, str(port)))


class Terminal:
    def __init__(self, process):
        self.process = process

    def run(self, command):
        """The exit code, and stdout with stderr."""
        self.process.stdin.write(f"{{ {command}\n}} </dev/null; printf '\\n{_END}%s\\n' $?\n")
        self.process.stdin.flush()
        output = ""
        for line in self.process.stdout:
            if line.startswith(_END):
                return int(line.removeprefix(_END)), output
            output += line
        raise AssertionError(f"bash ended at `{command}`:\n{output}")

    @property
    def folder(self):
        return Path(self.run("pwd")[1].strip().splitlines()[-1])


@contextmanager
def terminal(folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with subprocess.Popen(
        ["bash"],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            yield Terminal(process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # with the servers that it started
