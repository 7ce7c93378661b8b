"""Options under which Python code gets a home folder of its own, and writes to copies of the user's files."""

import json
import os
import re
import shutil
import site
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from casewright.options import RunOptions
from casewright.runner import sandbox
from casewright.runner.guest.casewright_guest.view import VARIABLE
from casewright.runner.guest.casewright_guest.view.copies import Copies

_HOME_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
}
HOME_VARIABLES = ("HOME", "USERPROFILE", *_HOME_FOLDERS)


@dataclass(frozen=True)
class Effect:
    """Something that the project's code did, or would have done, beyond its temporary folder."""

    kind: str  # one of those that the guest's view names
    target: str


class Throwaway:
    def __init__(self, options: RunOptions) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="cw", ignore_cleanup_errors=True)
        folder = Path(self._folder.name).resolve()
        self._home, self._copies, self._journal = folder / "home", folder / "copies", folder / "journal"
        for place in _HOME_FOLDERS.values():
            (self._home / place).mkdir(parents=True, exist_ok=True)
        rules = {
            "folder": str(folder),
            "allowed": [str(path.resolve()) for path in options.allow_write],
            # Only the kernel can confine a program that is not Python.
            "programs": None if sandbox.landlock_abi() else list(options.allow_programs),
        }
        env = dict.fromkeys(("HOME", "USERPROFILE"), str(self._home))
        env |= {name: str(self._home / place) for name, place in _HOME_FOLDERS.items() if name in os.environ}
        env["PYTHONUSERBASE"] = site.getuserbase()  # packages installed with --user stay within reach
        paths = [str(sandbox.GUEST_PATH / "startup"), (os.environ | options.env).get("PYTHONPATH", "")]
        env |= options.env | {VARIABLE: json.dumps(rules), "PYTHONPATH": os.pathsep.join(filter(None, paths))}
        env.pop("TMPDIR", None)  # the view takes all that is in that folder for temporary
        self.options = options.model_copy(update={"env": env, "allow_write": (*options.allow_write, folder)})

    def effects(self) -> list[Effect]:
        lines = self._journal.read_text("utf-8").split("\n")[:-1] if self._journal.exists() else []
        entries = map(json.loads, dict.fromkeys(lines))
        return [Effect(kind, target.replace(str(self._home), "~")) for kind, target in entries]

    def keep_reports(self, workspace: Path) -> None:
        """Save what pytest wrote where the user's own arguments told it to, as with --junitxml=report.xml."""
        of_the_project = {Path(effect.target) for effect in self.effects()}
        names = {re.split("[=:]", word)[-1] for word in self.options.pytest_args}
        places = [Path(os.path.realpath(workspace / name)) for name in names if name]
        root = Path(Copies(str(self._copies), []).copy_of(str(workspace)))
        for copy in root.rglob("*"):
            path = workspace / copy.relative_to(root)
            if copy.is_file() and path not in of_the_project and any(map(path.is_relative_to, places)):
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(copy, path)

    def reset(self) -> None:
        """The home folder stays, since libraries keep caches there that are slow to build."""
        shutil.rmtree(self._copies, ignore_errors=True)
        self._journal.unlink(missing_ok=True)

    def close(self) -> None:
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
