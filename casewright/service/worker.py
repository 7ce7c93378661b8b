"""A Celery worker, and what it does with each job that it is handed."""

import logging
import os
import shutil
import socket
import tempfile
import threading
import time
import uuid
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from celery import signals
from celery.exceptions import CPendingDeprecationWarning
from redis.exceptions import LockError, RedisError
from redis.lock import Lock

from casewright.errors import InputError
from casewright.models.model import Model, ModelLike
from casewright.results import Report, StopReason
from casewright.service import isolation, metrics, schedules
from casewright.service.attempt import FOLDER_PREFIX, LEASE_SECONDS, Abandoned, Attempt, Result
from casewright.service.broker import TASK, Broker, create_celery
from casewright.service.settings import ServiceSettings
from casewright.service.store import WORKER_SILENCE_SECONDS, WORKERS, QueueFull, Store, key

MOST_ATTEMPTS = 3
_PULSE_SECONDS = 2
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: ServiceSettings, model: Model, *, isolated: bool) -> None:
        self._store, self._model, self._isolated = Store(settings, patient=True), model, isolated
        self._name, self._leaving = f"{socket.gethostname()}-{uuid.uuid4().hex[:6]}", threading.Event()
        self._broker = Broker(self._store, create_celery(settings))

    def take(self, job_id: str) -> None:
        """A message may come twice. The lease lets one worker go on, and the store keeps one result."""
        lease = self._store.redis.lock(
            key(job_id, ":lease"), LEASE_SECONDS, blocking=False, thread_local=False
        )
        if self._store.is_open(job_id) and lease.acquire():
            try:
                with suppress(Abandoned):
                    self._work_on(job_id, lease)
            finally:
                with suppress(LockError):
                    lease.release()
        self._merge(job_id.partition(".")[0])

    def _work_on(self, job_id: str, lease: Lock) -> None:
        if not (request := self._store.request(job_id)) or self._store.parts(job_id):
            return
        if (attempts := self._store.redis.hincrby(key(job_id), "attempts")) > 1:
            metrics.count_error(self._store, "worker_lost")
            self._store.add_event(
                job_id, {"type": "Notice", "text": f"A worker was lost; this is attempt {attempts}."}
            )
        if attempts > MOST_ATTEMPTS:
            result = Result(Report.stopped(StopReason.CRASHED, f"{MOST_ATTEMPTS} workers died on this job."))
        else:
            try:
                result = Attempt(job_id, self._store, self._model, lease, isolated=self._isolated).run(
                    request
                )
            except OSError as error:
                result = Result(
                    Report.stopped(StopReason.CRASHED, f"The worker failed: {error}. Check its disk.")
                )
        if result.parts:
            git = request["git"] and request["git"] | {"ref": result.commit}  # a branch may move meanwhile
            for number in range(result.parts):
                self._broker.submit(request | {"part": number, "git": git}, {}, f"{job_id}.{number}")
            self._store.redis.hset(key(job_id), "parts", result.parts)
            return
        result.report.run_id = job_id
        if self._store.finish(job_id, result.report, result.files, output=result.output):
            log.info("Job %s: %s", job_id, result.report.outcome)
            if result.report.stop_reason not in (StopReason.COMPLETED, StopReason.WRITE_ONLY):
                metrics.count_error(self._store, result.report.stop_reason)
            if "schedule" in request:
                schedules.notify(self._store, request["schedule"], job_id, result.report)

    def _merge(self, job_id: str) -> None:
        parts = self._store.parts(job_id)
        if parts and self._store.is_open(job_id):
            if any(map(self._store.is_open, parts)):
                return
            reports = [report for part in parts if (report := self._store.report(part))]
            files = {
                name: data for part in parts for name, data in self._store.files(part, "outputs").items()
            }
            self._store.finish(job_id, Report.merge(reports).model_copy(update={"run_id": job_id}), files)
        self._store.discard(parts)

    def submit_scheduled(self, request: dict[str, Any]) -> None:
        # Named for the minute, so that two workers with the same schedules make one job.
        job_id = (
            f"{request['schedule']['name']}-{time.strftime('%Y%m%dT%H%M', time.gmtime(self._store.now()))}"
        )
        try:
            self._broker.submit(
                request, {name: it.encode() for name, it in request.pop("files").items()}, job_id
            )
        except QueueFull:
            metrics.count_error(self._store, "queue_full")
            log.warning("The queue is full, so %s was left out.", job_id)

    def _pulse(self) -> None:
        while not self._leaving.is_set():
            with suppress(RedisError):
                now = self._store.now()
                self._store.redis.zadd(WORKERS, {self._name: now})
                self._store.redis.zremrangebyscore(WORKERS, 0, now - WORKER_SILENCE_SECONDS)
                self._broker.resend_lost()
            self._leaving.wait(_PULSE_SECONDS)

    def _leave(self, **_: Any) -> None:
        self._leaving.set()
        with suppress(RedisError):
            Store(self._store.settings).redis.zrem(WORKERS, self._name)

    def run(self, concurrency: int, beat: dict[str, Any]) -> int:
        app = self._broker.celery

        # Celery cannot take a method as a task.
        def take(job_id: str) -> None:
            self.take(job_id)

        def submit_scheduled(request: dict[str, Any]) -> None:
            self.submit_scheduled(request)

        app.task(take, name=TASK)
        app.task(submit_scheduled, name=schedules.TASK)
        app.conf.update(beat_schedule=beat, beat_scheduler="celery.beat:Scheduler", timezone="UTC")
        signals.worker_ready.connect(
            lambda **_: threading.Thread(target=self._pulse, daemon=True).start(), weak=False
        )
        signals.worker_shutdown.connect(self._leave, weak=False)
        log.setLevel(logging.INFO)
        quiet = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True, "quiet": True}
        worker = app.Worker(
            hostname=self._name, concurrency=concurrency, beat=bool(beat), loglevel="WARNING", **quiet
        )
        worker.start()
        return int(worker.exitcode or 0)


def work(model: ModelLike, concurrency: int, schedules_file: Path | None, *, isolated: bool) -> int:
    settings, jobs_folder = ServiceSettings(), Path(tempfile.gettempdir())
    if isolated:
        isolation.check_enforceable(settings, jobs_folder)
    beat = schedules.beat_entries(schedules_file, settings) if schedules_file else {}
    described = str(chosen := Model.of(model))
    try:
        Store(settings).redis.ping()
    except RedisError as error:
        raise InputError(
            f"Redis at {settings.redis_place} does not answer ({type(error).__name__}).",
            "Start it, or set CASEWRIGHT_REDIS_URL.",
        ) from None
    for left in jobs_folder.glob(f"{FOLDER_PREFIX}[0-9]*-*"):  # by a worker that was killed
        owner = left.name.removeprefix(FOLDER_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(left, ignore_errors=True)
    os.environ.setdefault("C_FORCE_ROOT", "1")
    warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)  # about a setting that is set
    print(f"Taking jobs from Redis at {settings.redis_place}, with the model {described}.", flush=True)
    return Worker(settings, chosen, isolated=isolated).run(concurrency, beat)
