"""How well casewright's own tests hold four of its folders: branch coverage, and the share of mutants killed.

python -m benchmarks.own_tests [--seed N] [--mutants N] [--details FILE] [FOLDER ...]

The tests counted are those in tests/FOLDER for the folders named, those that need Chromium included. The mutants
are a seeded sample of all that `casewright.explorer` makes, so one on a line that no test runs is a survivor, and
so is one that changes nothing. A kill counts only if the same test passes without the mutant.

Child processes are measured too, but for those that start with `python -S`, run in another environment, are
killed, or have their writes redirected. What only they run counts as not covered.

It needs Linux and bubblewrap: a mutant of code that deletes files and ends processes must not run loose.
"""

import argparse
import ast
import json
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import coverage
import greenlet
import pytest
from _pytest.runner import runtestprotocol

from casewright.explorer.mutation.mutants import mutants_of
from casewright.explorer.mutation.patching import Patcher, swapped

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("reading", "cases", "runner", "tools")
PYTEST = ["-q", "-n", "0", "-m", "not real_model", "-p", "no:cacheprovider", "--tb=line"]
SHARED = Path("/dev/shm/own-tests")  # where a test inside casewright's sandbox may still write
AT_IMPORT = "import"
NEVER_MUTATED = "ProcessTree.end"  # its mutants end every process, this one included
COVERAGE_SETTINGS = """\
[run]
branch = true
parallel = true
concurrency = thread,greenlet
patch = _exit
data_file = {shared}/coverage
context = ${{OWN_TEST}}
disable_warnings = no-data-collected,module-not-imported,module-not-measured
source_dirs = {sources}
[report]
exclude_also = if __name__ == .__main__.:
"""


def run_confined(arguments):
    """Start again in a copy of the tree, with no network, and no other file or process in reach."""
    with tempfile.TemporaryDirectory() as work:
        copy, scratch = Path(work, "tree"), Path(work, "tmp")
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*"))
        scratch.mkdir()
        mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", scratch, "/tmp"]
        mounts += ["--bind", copy, ROOT, "--ro-bind", sys.prefix, sys.prefix, "--chdir", ROOT]
        if arguments.details:
            arguments.details.touch()
            mounts += ["--bind", arguments.details.resolve(), arguments.details.resolve()]
        walls = ["--unshare-pid", "--unshare-net", "--die-with-parent"]
        again = [sys.executable, "-m", "benchmarks.own_tests", "--confined", *sys.argv[1:]]
        env = os.environ | {"HOME": "/tmp", "TMPDIR": "/tmp", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(["bwrap", *mounts, *walls, *again], env=env).returncode


def run_pytest(folders, plugin):
    return pytest.main([*PYTEST, "-p", "xdist", *(f"tests/{it}" for it in folders)], plugins=[plugin])


class Timing:
    """A pytest plugin that files what is covered under the test that ran it, and times each test."""

    def __init__(self, measuring):
        self.measuring = measuring
        self.seconds = Counter()
        self.failed = set()

    def pytest_runtest_logstart(self, nodeid):
        self.measuring.switch_context(nodeid)
        os.environ["OWN_TEST"] = nodeid  # for its children

    def pytest_runtest_logreport(self, report):
        self.seconds[report.nodeid] += report.duration
        if report.failed:
            self.failed.add(report.nodeid)


def record_coverage(folders, settings, answer):
    # Coverage's tracer can spin for ever when one of Playwright's greenlets is collected, so all are kept.
    kept = set()
    greenlet.settrace(lambda _, pair: kept.update(pair))
    measuring = coverage.Coverage(config_file=settings)
    measuring.start()
    measuring.switch_context(AT_IMPORT)
    os.environ["COVERAGE_PROCESS_START"] = str(settings)
    run_pytest(folders, timing := Timing(measuring))
    measuring.stop()
    measuring.save()
    answer.send({test: it for test, it in timing.seconds.items() if test not in timing.failed})


def measure_coverage(folders):
    """The combined measurement, and the seconds of each test that passed."""
    SHARED.mkdir()
    settings = SHARED / "settings"
    sources = ",".join(str(ROOT / "casewright" / it) for it in folders)
    settings.write_text(COVERAGE_SETTINGS.format(shared=SHARED, sources=sources))
    with forked(record_coverage, folders, settings) as answers:
        seconds = answers.recv()
    measured = coverage.Coverage(config_file=settings)
    measured.combine()
    return measured, seconds


@contextmanager
def forked(function, *arguments):
    """Call a function in a fork, with one end of a pipe as its last argument. Yields the other end."""

    def in_own_group():
        os.setsid()
        function(*arguments, sending)

    receiving, sending = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=in_own_group)
    process.start()
    sending.close()
    try:
        yield receiving
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
        receiving.close()


def sample_mutants(folder, size, seed):
    """Each as its file and its place among that file's mutants; and how many there are in all."""
    everything = [
        (str(path), place)
        for path in sorted((ROOT / "casewright" / folder).rglob("*.py"))
        for place, mutant in enumerate(mutants_of(Patcher(str(path))))
        if mutant.unit.name != NEVER_MUTATED
    ]
    return sorted(random.Random(seed).sample(everything, size)), len(everything)


@contextmanager
def written(mutant):
    """The mutant in its file, for the processes that the tests start."""
    path = Path(mutant.patcher.filename)
    original = path.read_bytes()
    with mutant._in_tree():
        path.write_text(ast.unparse(mutant.patcher.tree), "utf-8")
    try:
        yield
    finally:
        path.write_bytes(original)


class Trials:
    """A pytest plugin that collects once, and then tries each mutant in a fork."""

    def __init__(self, samples, data, seconds):
        self.samples, self.data, self.seconds = samples, data, seconds
        self.survivors = defaultdict(list)
        self.items = {}
        self.passes_alone = {}

    def pytest_runtestloop(self, session):
        self.items = {item.nodeid: item for item in session.items if item.nodeid in self.seconds}
        for folder, sample in self.samples.items():
            for path, place in sample:
                mutant = mutants_of(Patcher(path))[place]
                name = f"{Path(path).relative_to(ROOT)}, {mutant}"
                killed = self.is_killed(mutant)
                print("killed  " if killed else "SURVIVED", name, flush=True)
                if not killed:
                    self.survivors[folder].append(name)
        return True

    def is_killed(self, mutant):
        by_line = self.data.contexts_by_lineno(mutant.patcher.filename)
        contexts = {it for line in mutant.lines for it in by_line.get(line, ())}
        if AT_IMPORT in contexts:  # its result is already in this process, so swapping code is too late
            contexts = {it for line in by_line.values() for it in line}
            if self.fails_afresh(mutant, self.fastest_first(contexts)):
                return True
        tests = self.fastest_first(contexts)
        while tests:
            with written(mutant), swapped(mutant.swap):
                failed = self.first_failure(tests)
            if failed is None:
                return False
            if failed not in self.passes_alone:
                self.passes_alone[failed] = self.first_failure([failed]) is None
            if self.passes_alone[failed]:
                return True
            tests = tests[tests.index(failed) + 1 :]
        return False

    def fastest_first(self, contexts):
        return sorted(contexts & self.items.keys(), key=self.seconds.get)

    def time_limit(self, tests):
        """So far beyond the tests' own time that load cannot explain it."""
        return 60 + 10 * sum(self.seconds[test] for test in tests)

    def fails_afresh(self, mutant, tests):
        files = dict.fromkeys(test.partition("::")[0] for test in tests)
        if not files:
            return False
        command = [sys.executable, "-m", "pytest", *PYTEST, "-p", "xdist", "-x", *files]
        limit = self.time_limit([test for test in self.items if test.partition("::")[0] in files])

        def fails():
            try:
                return subprocess.run(command, capture_output=True, timeout=limit).returncode != 0
            except subprocess.TimeoutExpired:
                return True

        with written(mutant):
            failed = fails()
        return failed and not fails()

    def first_failure(self, tests):
        """The first test that fails, hangs or ends its process."""
        with forked(self.run_tests, tests) as answers:
            for test in tests:
                try:
                    if not (answers.poll(self.time_limit([test])) and answers.recv()):
                        return test
                except EOFError:
                    return test
        return None

    def run_tests(self, tests, answer):
        items = [self.items[test] for test in tests]
        for item, following in zip(items, [*items[1:], None], strict=True):
            reports = runtestprotocol(item, log=False, nextitem=following)
            answer.send(not any(report.failed for report in reports))


def coverage_by_file(measured):
    measured.json_report(outfile=str(SHARED / "report.json"))
    return json.loads((SHARED / "report.json").read_text())["files"]


def summary(folder, files):
    totals = Counter()
    for path, file in files.items():
        if path.startswith(f"casewright/{folder}/"):
            totals.update({name: it for name, it in file["summary"].items() if isinstance(it, int)})
    branches = totals["covered_branches"] / totals["num_branches"]
    lines = totals["covered_lines"] / totals["num_statements"]
    return f"{folder}: {branches:.1%} of {totals['num_branches']} branches, {lines:.1%} of lines"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", default=FOLDERS, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mutants", type=int, default=40, help="how many in each folder")
    parser.add_argument("--details", type=Path, help="a JSON file for the lines missed and each test's time")
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not shutil.which("bwrap"):
        sys.exit("This benchmark needs bubblewrap. Install it, so that `bwrap` is on PATH.")
    if not arguments.confined:
        sys.exit(run_confined(arguments))

    folders, size = arguments.folders, arguments.mutants
    measured, seconds = measure_coverage(folders)
    files = coverage_by_file(measured)
    if arguments.details:
        arguments.details.write_text(json.dumps({"files": files, "seconds": seconds}))
    print(*(summary(folder, files) for folder in folders), sep="\n", flush=True)
    if not size:
        return
    samples, totals = {}, {}
    for folder in folders:
        samples[folder], totals[folder] = sample_mutants(folder, size, arguments.seed)
    run_pytest(folders, trials := Trials(samples, measured.get_data(), seconds))
    print(f"{len(seconds)} tests, seed {arguments.seed}")
    for folder in folders:
        killed = size - len(trials.survivors[folder])
        print(f"{summary(folder, files)}; {killed} of {size} mutants killed, from {totals[folder]}")


if __name__ == "__main__":
    main()
