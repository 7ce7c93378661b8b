"""The files that a job starts with: uploads, archives and git checkouts."""

import io
import os
import re
import stat
import subprocess
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from casewright.errors import InputError
from casewright.redaction import Redactor
from casewright.service.schemas import Git
from casewright.service.settings import MAX_FILES, MAX_FILES_BYTES
from casewright.text import MEGABYTE

_TAR = (".tar", ".tar.gz", ".tgz")
_GIT_SECONDS = 600


class TooLarge(InputError):
    """Past a limit of size."""


def gathered(uploads: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """Archives are unpacked here, in memory, so that nothing but plain files under safe names reaches a disk."""
    files: dict[str, bytes] = {}
    room = MAX_FILES_BYTES
    for upload, data in uploads:
        try:
            for count, (name, size, content) in enumerate(_members(upload, data)):
                if size > room or max(count, len(files)) >= MAX_FILES:
                    raise TooLarge(
                        f"The files are over the limit of {MAX_FILES:,} files or {MAX_FILES_BYTES // MEGABYTE} MB.",
                        "Use git.",
                    )
                room -= size
                if content:
                    files[safe_name(name)] = content.read(size)
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise InputError(
                f"{upload} cannot be unpacked: {str(error).splitlines()[0]}.",
                "Pack it again, with no password.",
            ) from None
    if clash := next(
        (name for name in files for it in PurePosixPath(name).parents if str(it) in files), None
    ):
        raise InputError(f"{clash} lies in a folder that is also a file.", "Rename one of them.")
    return files


def _members(upload: str, data: bytes) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    def refuse(name: str) -> InputError:
        return InputError(f"{name} in {upload} is a link or a device.", "Pack plain files only.")

    if upload.lower().endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.infolist():
                if stat.S_ISLNK(entry.external_attr >> 16):
                    raise refuse(entry.filename)
                yield entry.filename, entry.file_size, None if entry.is_dir() else archive.open(entry)
    elif upload.lower().endswith(_TAR):
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for member in tar:
                if not (member.isfile() or member.isdir()):
                    raise refuse(member.name)
                yield member.name, member.size, tar.extractfile(member)
    else:
        yield upload, len(data), io.BytesIO(data)


def safe_name(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    too_long = len(name) > 1_000 or any(len(part.encode(errors="replace")) > 250 for part in path.parts)
    if (
        not path.parts
        or too_long
        or ".." in path.parts
        or re.search(r"^/|^\w:|[\x00-\x1f\ud800-\udfff]", str(path))
    ):
        raise InputError(f"{name[:200]!r} is no path inside the workspace.", "Give one such as src/cart.py.")
    return str(path)


def check_allowed(git: Git, allowed: list[str]) -> None:
    if re.search(r"://[^/]*:[^/]*@", git.url):
        raise InputError(
            "The git URL holds a password.", "Give the workers a credential helper or an SSH key instead."
        )
    under = any(
        f"{git.url.removesuffix('.git')}/".startswith(f"{it.removesuffix('.git').rstrip('/')}/")
        for it in allowed
    )
    if not under or re.search(r"\.\.|[%\\\s\x00?#]|^-", git.url):
        raise InputError("That git URL is not on the allow-list.", "Have it added to CASEWRIGHT_ALLOW_GIT.")


def check_out(git: Git, folder: Path) -> str:
    """Gives the commit. The worker does this, so that its git credentials stay outside the job."""
    env = os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    fetch = [
        "-c",
        "http.followRedirects=false",
        "fetch",
        "--quiet",
        "--depth=1",
        "--no-recurse-submodules",
        "--",
        git.url,
        git.ref,
    ]
    for arguments in (
        ["init", "--quiet", "--template="],
        fetch,
        ["checkout", "--quiet", "FETCH_HEAD"],
        ["rev-parse", "HEAD"],
    ):
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=folder,
                env=env,
                capture_output=True,
                errors="replace",
                timeout=_GIT_SECONDS,
                stdin=subprocess.DEVNULL,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(
                f"git failed on the worker: {type(error).__name__}.",
                "Check that it is installed and reaches the server.",
            ) from None
        if done.returncode:
            cause = Redactor().hide(done.stderr.strip().partition("\n")[0])
            raise InputError(f"Cannot fetch {git.ref} of {git.url}: {cause}.", "Check the URL and the ref.")
    return done.stdout.strip()
