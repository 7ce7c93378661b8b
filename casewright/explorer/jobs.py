"""The jobs that casewright sends to this process. Each imports the module afresh, and takes and gives JSON."""

from __future__ import annotations

import atexit
import os
import random
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from random import Random
from typing import Any

from .constants import Reader
from .docstring_examples import Examples, as_steps
from .execution import Runner
from .goals import Candidate, goal_of
from .guest import is_project_code, redirection
from .judge import Case, Judge
from .mutation.tracing import lines_of
from .oracle import Oracle
from .origins import DOCUMENTED
from .other_environment import change_secrets, move_clock, move_machine
from .search import Search
from .selection import Selection
from .session import Session, hosted
from .subject import Subject

Json = dict[str, Any]
_MEMORY_BYTES = 3 << 30


def judged(job: Json, work: Callable[[Json, Judge], Any]) -> Any:
    """pytest starts first, as it will for the written file: a conftest.py may prepare the import."""
    if not job.get("in_pytest"):
        return work(job, _judge(job, None))
    return hosted(lambda session: work(job, _judge(job, session)))


def _judge(job: Json, session: Session | None) -> Judge:
    subject = Subject(job["module"], job["path"], job["prelude"], job["focus"])
    with suppress(ImportError, ValueError, OSError):  # a huge input then fails alone, with a MemoryError
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    return Judge(Runner(subject, job["network"], session), job["marker"], job["banned"])


def survey(job: Json) -> Any:
    atexit._clear()  # the handlers so far are pytest's
    return judged(job, _survey)


def _survey(job: Json, judge: Judge) -> Json:
    subject, examples = judge.runner.subject, Examples(judge.runner)
    if judge.may_run(["examples"]):
        examples.read()
    reader = Reader(subject)
    operations = judge.runner.operations.by_place.values()
    found = {
        "cases": [asdict(case) for case in examples.cases],
        "suspicions": [asdict(suspicion) for suspicion in examples.suspicions],
        "imports": subject.imports,
        "fixtures": sorted(judge.runner.fixtures.names),
        "definitions": judge.runner.fixtures.definitions,
        "project_fixtures": judge.runner.fixtures.described(),
        "advice": [text for extension in judge.runner.extensions if (text := extension.advice())],
        "entry_points": sum(len(framework.entry_points) for framework in judge.runner.frameworks),
        "obstacles": judge.runner.obstacles,
        "environment": sorted(os.environ),
        "async_mark": judge.runner.fixtures.session and judge.runner.fixtures.session.async_mark(),
        "clocked": [module.__name__ for module in judge.runner.clocked],
        "functions": {unit.name: [unit.lines.start, unit.lines.stop] for unit in subject.units},
        "reach": {op.function.__qualname__: sorted(reader.constants(op.function).lines) for op in operations},
        "import_can_remove": judge.runner.hazards.import_can_remove(),
        "hazardous": [
            op.function.__qualname__ for op in operations if judge.runner.hazards.can_change(op.function)
        ],
        "loaded": [it for it in map(_file_of, list(sys.modules.values())) if it],
        "statements": sorted(judge.statements),
        "mutants": {index: [mutant.node.lineno, str(mutant)] for index, mutant in judge.mutants.items()},
        "read": _files_read(),
    }
    # What the import left for the end of the process is one of its effects, and so runs under the module's name.
    exec(compile("atexit._run_exitfuncs()", subject.filename, "exec"), {"atexit": atexit})
    return found


def _files_read() -> list[str]:
    return sorted(filter(is_project_code, redirection.current().witness.read))


def _file_of(module: Any) -> str | None:
    # Not getattr, which would load a lazy module.
    return vars(module).get("__file__") if type(module) is type(sys) else None


def _timed(job: Json) -> Json:
    return job | {"deadline": time.monotonic() + job["seconds"]}


def search(job: Json) -> Any:
    return judged(_timed(job), _search)


def _search(job: Json, judge: Judge) -> Json:
    memory = job.get("invocations", {}) | {"share": job.get("share", (0, 1))}
    run = Search(judge, Random(job["seed"]), set(job["killed"]), memory=memory)
    for probed in job.get("probed", ()):
        run.standins.remember(probed)
    run.oracle.facts.update(job["facts"])
    seeds = [
        Case([s for line in seed["steps"] for s in as_steps(line)], seed["origin"]) for seed in job["seeds"]
    ]
    run.run(
        [Case(**case) for case in job["cases"]],
        [seed for seed in seeds if seed.steps],
        job["count"],
        job["deadline"],
    )
    return {
        "cases": [asdict(case) for case in run.found],
        "killed": sorted(run.killed),
        "arcs": sorted(run.covered),
        "suspicions": [asdict(suspicion) for suspicion in run.oracle.suspicions.values()],
        "facts": sorted(run.oracle.facts),
        "blocked": run.blocked,
        "invocations": run.invocations.memory,
        "probed": run.standins.memory,
        "obstacles": run.obstacles.found,
        "read": _files_read(),
    }


def _selection(job: Json, judge: Judge) -> Selection:
    oracle = Oracle(judge.runner, Reader(judge.runner.subject))
    oracle.facts.update(job["facts"])
    judge.counts_outcomes = not job["had_arcs"]  # which of them the existing tests have is not known
    had = {*job["had_arcs"], *map(goal_of, job["had_killed"])}
    suspect = [set(arcs) for arcs in job["suspect"]]
    return Selection(judge, oracle, set(job["killed"]), had, suspect, job["deadline"])


def select(job: Json) -> Any:
    return judged(_timed(job), _select)


def _select(job: Json, judge: Judge) -> list[Json]:
    chosen = _selection(job, judge).choose([Case(**case) for case in job["cases"]], job["most"])
    return [{**asdict(found), "goals": sorted(found.goals)} for found in chosen]


def polish(job: Json) -> Any:
    return judged(_timed(job), _polish)


def _polish(job: Json, judge: Judge) -> list[Json]:
    selection = _selection(job, judge)
    chosen = [
        Candidate(Case(**it["case"]), it["test"], it["seconds"], set(it["goals"])) for it in job["chosen"]
    ]
    selection.polish(chosen)
    return [
        {
            "lines": found.test,
            "calls": [
                (call.operation.builds or call.operation.function).__qualname__
                for call in selection.judge.runner.trial(found.case.steps).calls
            ],
            "documented": found.case.origin == DOCUMENTED,
            **selection.traits(found),
        }
        for found in chosen
    ]


def verify(job: Json) -> Any:
    """Run each test in unusual surroundings. Gives what is left of it, and what it needs from fixtures."""
    if job["days_ahead"]:
        move_clock(job["days_ahead"])
    if job["moves"] == "before the import":
        change_secrets(job["secrets"])
        move_machine(job["unset"], job["given"], job["wholly"])
    return judged(job, _verify)


def _verify(job: Json, judge: Judge) -> list[Json]:
    runner, results = judge.runner, []
    if job["moves"] == "after the import":
        change_secrets(job["secrets"])
        move_machine(job["unset"], job["given"], job["wholly"])
    for lines in job["tests"]:
        runner.changed, runner.clock.reads = set(), 0
        steady = lines if judge.may_run(lines) else []
        if steady and runner.can_set_up(lines):  # like an import, a fixture may need the project's folder
            steady = judge.steadied(lines, runs=1 if runner.frameworks else 3)  # invocations are slow
        if random.getstate() != Random(0).getstate():  # every run starts from that seed
            runner.changed.add("random")
        results.append({"lines": steady, "changes": sorted(runner.changed), "clock": runner.clock.reads > 0})
    return results


def score(job: Json) -> Any:
    """Which of the `killed` mutants the finished tests still kill, and which of those that invocations had no time for."""
    return judged(_timed(job), _score)


def _score(job: Json, judge: Judge) -> list[int]:
    killed: set[int] = set()
    runs = []
    for lines in job["tests"]:
        started = time.monotonic()
        reached = judge.mutants_on(lines_of(judge.arcs_of(lines) or set()))
        runs.append((lines, reached, time.monotonic() - started))
    has_entry_points = any(framework.entry_points for framework in judge.runner.frameworks)
    for wanted in (set(job["killed"]), set(judge.mutants) if has_entry_points else set()):
        for lines, reached, seconds in runs:
            for index in sorted(wanted.intersection(reached) - killed):
                if time.monotonic() < job["deadline"] and judge.kills(lines, index, seconds):
                    killed.add(index)
    return sorted(killed)
