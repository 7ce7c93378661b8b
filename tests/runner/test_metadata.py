"""Which file a held system call is about, and what the supervisor answers."""

import ctypes
import errno
import os
import struct
import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("seccomp is Linux's", allow_module_level=True)

from casewright.runner import metadata

HERE, NO_FOLLOW = 2**64 - 100, 0x100


@pytest.fixture(autouse=True)
def folder():
    Path("inside").mkdir()
    Path("inside-too").touch()
    Path("inside/file").touch()
    Path("inside/link").symlink_to("../inside-too")
    descriptor = os.open("inside", os.O_RDONLY)
    yield descriptor
    os.close(descriptor)


@pytest.fixture
def address():
    """Of a text in this process's memory, which is how a call names its path."""
    kept = []

    def address(text):
        kept.append(ctypes.create_string_buffer(text.encode(), 8192))
        return ctypes.addressof(kept[-1])

    return address


def test_each_form_of_call_leads_to_its_file(folder, address):
    calls = [
        ("path", None, [address("inside/link")], "inside-too"),
        ("link", None, [address("inside/link")], "inside/link"),
        ("descriptor", None, [folder, 0o600], "inside"),
        ("at", None, [folder, address("file")], "inside/file"),
        ("at", 3, [folder, 0, 0, NO_FOLLOW], "inside"),
        ("at", 3, [HERE, address("inside/link"), 0, 0], "inside-too"),
        ("at", 3, [HERE, address("inside/link"), 0, NO_FOLLOW], "inside/link"),
        ("path", None, [address(f"/dev/fd/{folder}/file")], "inside/file"),
        ("path", None, [address("/proc/self/cwd/inside")], "inside"),
        ("path", None, [address("/proc/thread-self/cwd/inside")], "inside"),
    ]
    targets = [
        metadata._target(os.getpid(), form, flags, [*arguments, 0]) for form, flags, arguments, _ in calls
    ]
    assert targets == [str(Path.cwd() / call[-1]) for call in calls]


def test_only_a_file_in_the_writable_folders_may_be_changed(monkeypatch, address):
    truncate = 45 if os.uname().machine == "aarch64" else 76
    names = ["inside", "inside/file", "absent", "inside-too", "inside/link"]
    held, answers = [*map(address, names), 1], []

    def kernel(listener, command, data):
        if command == metadata._RECEIVE:
            arguments = [held.pop(0), 0, 0, 0, 0, 0]
            data[:] = metadata._NOTIFICATION.pack(len(answers), os.getpid(), 0, truncate, 0, 0, *arguments)
        else:
            answers.append(struct.unpack("QqiI", data))

    monkeypatch.setattr(metadata.fcntl, "ioctl", kernel)
    monkeypatch.setattr(metadata.select, "select", lambda *_: held)
    metadata._answer(-1, [f"{Path.cwd()}/inside/"])
    assert answers[:3] == [(key, 0, 0, metadata._CONTINUE) for key in (0, 1, 2)]
    assert answers[3:] == [(key, 0, -errno.EACCES, 0) for key in (3, 4, 5)]


@pytest.mark.parametrize(("machine", "fchmodat", "count"), [("x86_64", 268, 21), ("aarch64", 53, 15)])
def test_each_architecture_watches_its_own_numbers(monkeypatch, machine, fchmodat, count):
    monkeypatch.setattr(metadata.os, "uname", lambda: os.uname_result(["", "", "", "", machine]))
    watched = metadata._watched()
    assert (watched[fchmodat], len(watched)) == (("at", None), count)
