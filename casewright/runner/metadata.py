"""Confining changes of mode, owner, times and extended attributes, which Landlock lets through.

A seccomp filter holds each such system call until a supervising process has looked at its path. Unlike a
read-only mount, this needs no namespace, and leaves a rename from the temporary folder possible.
The launcher imports this file on its own, so it uses the standard library alone.
"""

import ctypes
import errno
import fcntl
import os
import select
import signal
import struct
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

_PR_SET_NO_NEW_PRIVS = 38
_SET_MODE_FILTER, _SPEC_ALLOW, _NEW_LISTENER = 1, 4, 8
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _PATH_MAX = -100, 0x100, 4096

# How a call names its file: by a path, a link's own path, a descriptor, or a folder and a path.
_PATH, _LINK, _DESCRIPTOR, _AT = "path", "link", "descriptor", "at"
# For each call: its numbers on x86-64 and ARM64, its form, and which argument holds its flags.
_CALLS = {
    "chmod": (90, None, _PATH, None),
    "fchmod": (91, 52, _DESCRIPTOR, None),
    "fchmodat": (268, 53, _AT, None),
    "fchmodat2": (452, 452, _AT, 3),
    "chown": (92, None, _PATH, None),
    "fchown": (93, 55, _DESCRIPTOR, None),
    "lchown": (94, None, _LINK, None),
    "fchownat": (260, 54, _AT, 4),
    "utime": (132, None, _PATH, None),
    "utimes": (235, None, _PATH, None),
    "futimesat": (261, None, _AT, None),
    "utimensat": (280, 88, _AT, 3),
    "setxattr": (188, 5, _PATH, None),
    "lsetxattr": (189, 6, _LINK, None),
    "fsetxattr": (190, 7, _DESCRIPTOR, None),
    "setxattrat": (463, 463, _AT, 2),
    "removexattr": (197, 14, _PATH, None),
    "lremovexattr": (198, 15, _LINK, None),
    "fremovexattr": (199, 16, _DESCRIPTOR, None),
    "removexattrat": (466, 466, _AT, 2),
    "truncate": (76, 45, _PATH, None),  # Landlock covers it only from Linux 6.2
}
# The audit code of each architecture, and its number for seccomp itself.
_MACHINES = {"x86_64": (0xC000003E, 317), "aarch64": (0xC00000B7, 277)}


def _watched() -> dict[int, tuple[str, int | None]]:
    on_arm = os.uname().machine == "aarch64"
    calls = ((arm if on_arm else intel, form, flags) for intel, arm, form, flags in _CALLS.values())
    return {number: (form, flags) for number, form, flags in calls if number is not None}


def _listen() -> int:
    """Install the filter, and return the descriptor on which the held calls arrive."""
    architecture, seccomp = _MACHINES[os.uname().machine]
    numbers = list(_watched())
    program = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 0, len(numbers) + 1, architecture), (_LOAD, 0, 0, 0)]
    program += [(_JUMP_IF_EQUAL, len(numbers) - at, 0, number) for at, number in enumerate(numbers)]
    program += [(_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    listener: int = libc.syscall(seccomp, _SET_MODE_FILTER, _SPEC_ALLOW | _NEW_LISTENER, header)
    if listener < 0:
        raise OSError(ctypes.get_errno(), "seccomp refused the filter")
    return listener


def supervise(folders: Sequence[str]) -> None:
    """Fork, and return in the child. The parent answers for it, and then ends as the child did."""
    listener = _listen()
    if (child := os.fork()) == 0:
        os.close(listener)
        return
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a program may send these to its own group
    threading.Thread(target=_answer, args=[listener, folders], daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


def _answer(listener: int, folders: Sequence[str]) -> None:
    watched, starts = _watched(), tuple(f"{folder.rstrip('/')}/" for folder in folders)
    while select.select([listener], [], []):
        with suppress(OSError):  # the caller has been killed meanwhile
            fcntl.ioctl(listener, _RECEIVE, request := bytearray(_NOTIFICATION.size))
            key, process, _, number, _, _, *arguments = _NOTIFICATION.unpack(request)
            try:
                path = _target(process, *watched[number], arguments)
                # What has no name is a pipe or the like, or earns the kernel's own error.
                allowed = f"{path}/".startswith(starts) or not os.path.lexists(path)
            except (OSError, ValueError, OverflowError):
                allowed = False
            error, flags = (0, _CONTINUE) if allowed else (-errno.EACCES, 0)
            fcntl.ioctl(listener, _SEND, struct.pack("QqiI", key, 0, error, flags))


def _target(process: int, form: str, flags_at: int | None, arguments: Sequence[int]) -> str:
    descriptor = ctypes.c_int(arguments[0]).value if form in (_DESCRIPTOR, _AT) else _AT_FDCWD
    address = {_DESCRIPTOR: 0, _AT: arguments[1]}.get(form, arguments[0])
    name = ""
    if address:
        with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
            name = os.fsdecode(os.pread(memory.fileno(), _PATH_MAX, address).partition(b"\0")[0])
    for own, meant in (("/proc/self/", ""), ("/proc/thread-self/", ""), ("/dev/fd/", "fd/")):
        if name.startswith(own):
            name = f"/proc/{process}/{meant}{name.removeprefix(own)}"
    start = f"/proc/{process}/cwd" if descriptor == _AT_FDCWD else f"/proc/{process}/fd/{descriptor}"
    path = os.path.join(start, name)
    if name and (form == _LINK or (flags_at and arguments[flags_at] & _AT_SYMLINK_NOFOLLOW)):
        folder, last = os.path.split(path)
        return os.path.normpath(os.path.join(os.path.realpath(folder), last))
    return os.path.realpath(path)


if __name__ == "__main__":  # exits 0 if this system allows the whole exchange
    supervise([sys.argv[1]])
    os.utime(sys.argv[1])
