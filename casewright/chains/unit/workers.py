"""Warm interpreters that do the search's jobs side by side."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Self

from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.runner.throwaway import HOME_VARIABLES
from casewright.runner.warm import JobFailed, Warm

JOBS = "casewright_explorer.jobs"
PRELOADED = ["casewright_explorer.suite", JOBS]
_MOST_WORKERS = 8
_MOST_CRASHES = 12
_IMPORT_SECONDS = 60
# Its worker reads the real home folder, as the user's own pytest will. What it writes there is thrown away.
_SEED_AT_HOME = 2


def cores() -> int:
    return min(
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1,
        _MOST_WORKERS,
    )


class WorkerPool:
    """One worker for each hash seed. Leaving the `with` block ends them all, also in the middle of a job."""

    def __init__(self, setting: ImportSetUp, hash_seeds: Sequence[int], banned: list[str]) -> None:
        self.setting, self.banned = setting, banned
        self.slack: float = _IMPORT_SECONDS  # what a job may take beyond its own time
        self._stack = ExitStack()
        self._threads = self._stack.enter_context(ThreadPoolExecutor(cores()))
        self.workers = [self._stack.enter_context(self._worker(seed)) for seed in hash_seeds]

    def _worker(self, hash_seed: int) -> Warm:
        setting = self.setting
        env = {"PYTHONHASHSEED": str(hash_seed)} | ({"TZ": "XXX-9:30"} if hash_seed % 2 else {})
        if hash_seed == _SEED_AT_HOME:
            env |= {name: os.environ[name] for name in HOME_VARIABLES if name in os.environ}
        options = setting.options.model_copy(update={"env": setting.env | env})
        return Warm(
            setting.python,
            options,
            setting.import_paths,
            cwd=setting.workspace,
            preload=["pytest", JOBS] if hash_seed else PRELOADED,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def one(self, job: str, payload: dict[str, Any], seconds: float = 0) -> Any:
        result = self.each(job, [payload], seconds)[0]
        if isinstance(result, JobFailed):
            raise result
        return result

    def each(self, job: str, payloads: Sequence[dict[str, Any]], seconds: float = 0) -> list[Any]:
        """A result, or the JobFailed, for each payload."""
        pairs = zip(self.workers, payloads, strict=False)
        futures = [
            self._threads.submit(self._run, worker, job, payload, seconds) for worker, payload in pairs
        ]
        return [future.result() for future in futures]

    def _run(self, worker: Warm, job: str, payload: dict[str, Any], seconds: float) -> Any:
        module, marker = self.setting.module, worker.scratch / "marker"
        payload = payload | {
            "module": module.name,
            "path": str(module.path),
            "focus": module.focus,
            "prelude": self.setting.prelude,
            "in_pytest": self.setting.in_pytest,
            "network": self.setting.options.network,
            "seconds": seconds,
            "marker": str(marker),
            "banned": self.banned,
        }
        function = f"casewright_explorer.{job}" if ":" in job else f"{JOBS}:{job}"
        while True:
            marker.unlink(missing_ok=True)
            try:
                return worker.call(function, payload, 1.5 * seconds + self.slack)
            except JobFailed as failure:
                # A case or a mutant took the process down: go on without it.
                culprit = marker.read_text().strip() if marker.exists() else ""
                if not culprit or culprit in self.banned or len(self.banned) >= _MOST_CRASHES:
                    return failure
                self.banned.append(culprit)
