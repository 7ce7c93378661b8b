"""Run as a script on Linux: confine this process, then become the command.

Landlock is applied here, in our interpreter, so that the user's needs nothing but pytest.
"""

import ctypes
import importlib
import json
import os
import signal
import sys

PR_SET_PDEATHSIG = 1
CAPABILITY_VERSION = 0x20080522


def main() -> None:
    rules = json.loads(sys.argv[1])
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if rules["metadata"]:
        sys.path.append(os.path.dirname(__file__))  # noqa: PTH120
        importlib.import_module("metadata").supervise(rules["metadata"])
        sys.path.pop()
    sys.path.append(rules["library"])
    from py_landlock import AccessFs, Landlock, Scope

    read = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
    write_file = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
    write_folder = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)
    landlock = Landlock(strict=False)
    for path in rules["readable"] or ["/"]:
        landlock.add_path_rule(path, access=read if os.path.isdir(path) else AccessFs.READ_FILE)  # noqa: PTH112
    if rules["ports"]:
        landlock.allow_network(*rules["ports"], bind=False)
    for path in rules["writable"]:
        landlock.add_path_rule(path, access=write_folder if os.path.isdir(path) else write_file)  # noqa: PTH112
    if rules["network"]:
        landlock.allow_all_network()
    # Signals stay scoped, so a test cannot kill us; X11 and D-Bus need abstract sockets.
    (landlock if rules["readable"] else landlock.allow_scope(Scope.ABSTRACT_UNIX_SOCKET)).apply()
    # Root could read the environment of any process in /proc, Landlock or not.
    if rules["readable"] and libc.capset(
        (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    ):
        sys.exit("Cannot give up the capabilities of this process.")
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # again, since a fork loses it
    os.execv(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
