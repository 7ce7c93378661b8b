"""Where each path leads, once files have been written or removed in the view."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Sequence
from os.path import dirname, isdir, isfile, islink, join, lexists, splitdrive


def is_within(path: str, folders: Sequence[str]) -> bool:
    return any(path == folder or path.startswith(folder.rstrip(os.sep) + os.sep) for folder in folders)


def error_for(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


class Copies:
    """Takes absolute, resolved paths. Those within `free` are used as they are."""

    def __init__(self, folder: str, free: Sequence[str]) -> None:
        self.folder, self._free = folder, free
        self.in_use = lexists(folder)
        self._removed: set[str] = set()

    def is_free(self, path: str) -> bool:
        return is_within(path, self._free)

    def copy_of(self, path: str) -> str:
        drive, rest = splitdrive(path)
        return join(self.folder, drive.strip(":\\"), rest.lstrip(os.sep))

    def has_original(self, path: str) -> bool:
        """Whether the user has something there that has not been removed in the view."""
        place = path
        while place not in self._removed and place != dirname(place):
            place = dirname(place)
        return place not in self._removed and lexists(path)

    def for_reading(self, path: str) -> str:
        if not self.in_use or self.is_free(path):
            return path
        copy = self.copy_of(path)
        if self.has_original(path):
            return copy if lexists(copy) and not isdir(path) else path
        return copy if lexists(copy) or lexists(path) else path

    def for_writing(self, path: str, *, with_contents: bool = True) -> str:
        if self.is_free(path):
            return path
        if not isdir(self.for_reading(dirname(path))):
            raise error_for(errno.ENOENT, path)
        copy, self.in_use = self.copy_of(path), True
        os.makedirs(dirname(copy), exist_ok=True)
        if self.has_original(path) and not lexists(copy):
            if islink(path) or (isfile(path) and with_contents):
                shutil.copy2(path, copy, follow_symlinks=False)
            elif isdir(path):
                os.mkdir(copy)
            else:
                os.close(os.open(copy, os.O_CREAT, 0o666))
        return copy

    def names_in(self, path: str) -> list[str]:
        names = set(os.listdir(self.for_reading(path)))
        if isdir(copy := self.copy_of(path)):
            names.update(os.listdir(copy))
        return sorted(name for name in names if lexists(self.for_reading(join(path, name))))

    def is_changed(self, folder: str) -> bool:
        return self.in_use and not self.is_free(folder) and lexists(self.copy_of(folder))

    def for_moving(self, path: str) -> str:
        """A copy with all that is in it."""
        copy = self.for_writing(path)
        if copy != path and isdir(copy) and not islink(copy):
            for name in self.names_in(path):
                self.for_moving(join(path, name))
        return copy

    def for_removing(self, path: str, *, folder: bool) -> str:
        """A copy on which the removal fails or succeeds as it would on the original."""
        if folder and not self.is_free(path) and self.names_in(path):
            raise error_for(errno.ENOTEMPTY, path)
        return self.for_writing(path, with_contents=False)

    def forget(self, path: str) -> None:
        self._removed.add(path)
