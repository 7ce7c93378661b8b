"""The base revision, copied out of git. Nothing of the repository is written: no stash, work tree or index."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from casewright.errors import InputError
from casewright.text import clip

_BUILT = (".py", ".so", ".pyd")
_LONGEST_MESSAGES = 12_000


@dataclass(frozen=True)
class Repository:
    root: Path
    base: str  # a commit

    @classmethod
    def around(cls, folder: Path, revision: str) -> Self:
        remedy = "Run it inside the project's clone, or name that with --workspace."
        root = Path(_git(folder, "rev-parse", "--show-toplevel", remedy=remedy).strip()).resolve()
        remedy = f"{revision!r} must be a branch, tag or commit. In a shallow clone, fetch it first."
        named = f"{revision}^{{commit}}"
        return cls(
            root, _git(root, "rev-parse", "--verify", "--end-of-options", named, remedy=remedy).strip()
        )

    def changed_files(self) -> list[Path]:
        """Relative to the root. Uncommitted, new and deleted files are among them."""
        tracked = self._listed("diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", self.base)
        return sorted({*tracked, *self._listed("ls-files", "--others", "--exclude-standard", "-z")})

    def messages(self) -> str:
        """Those of the commits since the base."""
        return clip(
            _git(self.root, "log", "--format=%B", f"{self.base}..HEAD", "--").strip(), _LONGEST_MESSAGES
        )

    def commits_behind(self) -> int:
        return int(_git(self.root, "rev-list", "--count", f"HEAD..{self.base}", "--"))

    def copy_base(self, folder: Path) -> Path:
        copy, index = folder / self.root.name, {"GIT_INDEX_FILE": str(folder / "index")}
        copy.mkdir()
        _git(self.root, "read-tree", "--no-sparse-checkout", self.base, env=index)
        _git(self.root, "checkout-index", "--all", f"--prefix={copy}/", env=index)
        # A build leaves files in a package, such as _version.py, that git ignores and an import needs.
        for file in self._listed(
            "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"
        ):
            if file.suffix in _BUILT and (copy / file).parent.is_dir() and not (copy / file).exists():
                shutil.copy(self.root / file, copy / file)
        return copy.resolve()

    def _listed(self, *arguments: str) -> list[Path]:
        return [Path(name) for name in _git(self.root, *arguments).split("\0") if name]


def _git(folder: Path, *arguments: str, remedy: str = "", env: dict[str, str] | None = None) -> str:
    quiet = ["-c", "diff.autoRefreshIndex=false", "-c", "core.splitIndex=false"]
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"} | (env or {})
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.", remedy)
    try:
        done = subprocess.run(["git", *quiet, *arguments], cwd=folder, env=environment, capture_output=True)
    except OSError:
        raise InputError("A review needs git.", "Install it.") from None
    if done.returncode:
        raise InputError(f"git says: {done.stderr.decode(errors='replace').strip().rstrip('.')}.", remedy)
    return done.stdout.decode(errors="replace")
