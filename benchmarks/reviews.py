"""What `review` shows between two releases of a package.

python -m benchmarks.reviews TABLE.tsv [--budget 30] [--only NAME]

With the table of shipped bugs, the base is the mended release, and the work tree has the buggy release's
file of the bug's function or, where that is unchanged, all its changed files. Files that only the buggy
release has are added. A bug counts as shown if a change is in its function or is reached through it;
read the listed changes to confirm that. With refactorings.tsv, no change should be listed at all.
"""

import argparse
import csv
import filecmp
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import casewright as cw

RELEASES = Path.home() / ".cache/casewright-bench/releases"


def release(package: str, version: str, extras: str = "") -> Path:
    """A folder with that release's files, and those of the extra requirements."""
    folder = RELEASES / f"{package}-{version}"
    if not folder.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*install, "--target", folder, f"{package}=={version}", *extras.split()], check=True)
    return folder


def file_of_the_bug(row: dict[str, str], folder: Path) -> Path:
    name = row["target"].partition(".")[0]
    locate = (
        f"import inspect, {row['module']} as module; it = module.{name}; "
        f"print(inspect.getfile(inspect.getmodule(inspect.unwrap(it))))"
    )
    found = subprocess.run(
        [sys.executable, "-Bc", locate], cwd=folder, capture_output=True, text=True, check=True
    )
    return Path(found.stdout.strip()).relative_to(folder)


def files_to_take(row: dict[str, str], base: Path, new: Path) -> list[Path]:
    if "buggy" not in row:
        return list(map(Path, row["files"].split()))
    modules = [it.relative_to(new) for it in sorted(new.rglob("*.py"))]
    added = [it for it in modules if not (base / it).exists()]
    changed = [
        it for it in modules if it not in added and not filecmp.cmp(base / it, new / it, shallow=False)
    ]
    own = file_of_the_bug(row, new)
    return added + ([own] if own in changed else changed)


def review(base: Path, new: Path, files: list[Path], budget: float) -> cw.Report:
    with tempfile.TemporaryDirectory() as temporary:
        project = Path(shutil.copytree(base, Path(temporary, "project")))
        author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        for command in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "base"]):
            subprocess.run(["git", *command], cwd=project, check=True)
        for file in files:
            (project / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(new / file, project / file)
        return cw.review("HEAD", project, model="none", python=sys.executable, budget=budget)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--budget", type=float, default=30)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    for row in csv.DictReader(options.table.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        if options.only not in f"{row['package']} {row.get('target', '')}":
            continue
        versions = (row["fixed"], row["buggy"]) if "buggy" in row else (row["before"], row["after"])
        base, new = (release(row["package"], it, row.get("extra_requirements", "")) for it in versions)
        report = review(base, new, files_to_take(row, base, new), options.budget)
        print(f"== {row['package']} {row.get('target', '')}: {report.summary} {report.message}", flush=True)
        for change in report.changes:
            print(f"   {change.where}: {change.call!r}\n      {change.before}\n      {change.after}")
        for warning in report.warnings:
            print(f"   warning: {warning}", flush=True)


if __name__ == "__main__":
    main()
