"""A warm interpreter: import the slow things once, then do each job in a fork.

It never imports the user's code itself, so every job sees that code as it is now.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Any

PR_SET_PDEATHSIG = 1


def _do(line: bytes) -> dict[str, Any]:
    request = json.loads(line)
    module, _, name = request["function"].partition(":")
    importlib.invalidate_caches()
    try:
        return {"result": getattr(importlib.import_module(module), name)(request["payload"])}
    except BaseException:
        return {"failure": traceback.format_exc()[-4000:]}


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def reply(message: dict[str, Any]) -> None:
        replies.write(b"\n" + json.dumps(message).encode() + b"\n")
        replies.flush()

    for module in sys.argv[2:]:
        with suppress(Exception):  # the job that needs it will say so
            getattr(importlib.import_module(module), "warm_up", lambda: None)()
    gc.freeze()  # or each fork would copy the whole heap when it first collects
    if sys.platform == "linux":
        import ctypes

        prctl = ctypes.CDLL(None).prctl
    for line in requests:
        if sys.argv[1] != "fork":
            reply(_do(line))
            os._exit(0)
        if (child := os.fork()) == 0:
            os.setpgid(0, 0)
            if sys.platform == "linux":
                prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            me, outcome = os.getpid(), _do(line)
            if os.getpid() == me:  # the job may have forked too
                reply(outcome)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        reply({"ended": status})


if __name__ == "__main__":
    main()
