"""Jobs, their events and their results, in Redis. Celery's messages carry only a job's id."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any

from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from casewright.results import Report
from casewright.service.schemas import Job
from casewright.service.settings import ServiceSettings

FORMAT_VERSION = 1
PREFIX = f"casewright:v{FORMAT_VERSION}:"
OPEN, WORKERS, METRICS = (f"{PREFIX}{name}" for name in ("open", "workers", "metrics"))
WORKER_SILENCE_SECONDS = 10
_EVENTS_KEPT = 2_000
_KEYS = ("", ":inputs", ":outputs", ":events")


class QueueFull(Exception):
    pass


def key(job_id: str, part: str = "") -> str:
    return f"{PREFIX}job:{job_id}{part}"


def _cause(report: Report) -> str:
    return "".join(f"{test.id}: {test.message.partition(chr(10))[0]}" for test in report.problems[:1])


class Store:
    def __init__(self, settings: ServiceSettings, *, patient: bool = False) -> None:
        """A `patient` store waits up to ten minutes for Redis to come back."""
        self.settings = settings
        retry = Retry(ConstantBackoff(1), 600) if patient else Retry(ConstantBackoff(0), 1)
        self.redis: Any = Redis.from_url(
            settings.redis_url, retry=retry, socket_connect_timeout=2, socket_timeout=30 if patient else 5
        )

    def add(
        self, job: Job, request: Mapping[str, Any], files: Mapping[str, bytes], *, limited: bool = True
    ) -> bool:
        """False if a job with that id is there already."""

        def write(pipe: Any) -> bool:
            if pipe.exists(key(job.id)):
                return False
            if limited and pipe.zcard(OPEN) >= self.settings.max_queue:
                raise QueueFull
            pipe.multi()
            pipe.hset(
                key(job.id),
                mapping={"job": job.model_dump_json(), "request": json.dumps(request), "attempts": 0},
            )
            if files:
                pipe.hset(key(job.id, ":inputs"), mapping=files)
            pipe.zadd(OPEN, {job.id: time.time()})
            return True

        return bool(self.redis.transaction(write, key(job.id), value_from_callable=True))

    def job(self, job_id: str) -> Job | None:
        stored, attempts = self.redis.hmget(key(job_id), "job", "attempts")
        if stored is None:
            return None
        job = Job.model_validate_json(stored)
        job.attempts = int(attempts or 0)
        if job.state == "queued" and job.attempts and (self.is_leased(job_id) or self.parts(job_id)):
            job.state = "running"
        return job

    def is_leased(self, job_id: str) -> bool:
        return bool(self.redis.exists(key(job_id, ":lease")))

    def is_open(self, job_id: str) -> bool:
        return self.redis.zscore(OPEN, job_id) is not None

    def request(self, job_id: str) -> dict[str, Any]:
        return dict(json.loads(self.redis.hget(key(job_id), "request") or "{}"))

    def parts(self, job_id: str) -> list[str]:
        return [f"{job_id}.{number}" for number in range(int(self.redis.hget(key(job_id), "parts") or 0))]

    def report(self, job_id: str) -> Report | None:
        stored = self.redis.hget(key(job_id), "report")
        return Report.model_validate_json(stored) if stored else None

    def files(self, job_id: str, which: str) -> dict[str, bytes]:
        return {name.decode(): data for name, data in self.redis.hgetall(key(job_id, f":{which}")).items()}

    def output(self, job_id: str, name: str) -> bytes | None:
        data: bytes | None = self.redis.hget(key(job_id, ":outputs"), name)
        return data

    def finish(
        self,
        job_id: str,
        report: Report,
        files: Mapping[str, bytes] = {},
        *,
        output: str | None = None,
        cancelled: bool = False,
    ) -> bool:
        """Only the first result of a job is kept. Its request, which may hold secrets, is dropped."""

        def write(pipe: Any) -> bool:
            stored = pipe.hget(key(job_id), "job")
            if stored is None or (job := Job.model_validate_json(stored)).finished:
                return False
            job.state, job.finished, job.outcome = (
                "cancelled" if cancelled else "finished",
                time.time(),
                report.outcome,
            )
            job.message, job.output, job.files = report.message or _cause(report), output, sorted(files)
            pipe.multi()
            pipe.hset(key(job_id), mapping={"job": job.model_dump_json(), "report": report.to_json()})
            pipe.hdel(key(job_id), "request")
            if files:
                pipe.hset(key(job_id, ":outputs"), mapping=files)
            pipe.zrem(OPEN, job_id)
            if "." not in job_id:  # a part is no job of its own, and must last until it is merged
                pipe.hincrby(METRICS, f"jobs {job.kind} {'cancelled' if cancelled else report.outcome}")
                for part in _KEYS:
                    pipe.expire(key(job_id, part), self.settings.result_seconds)
            return True

        return bool(self.redis.transaction(write, key(job_id), value_from_callable=True))

    def discard(self, job_ids: Iterable[str]) -> None:
        for job_id in job_ids:
            self.redis.pipeline().zrem(OPEN, job_id).delete(*(key(job_id, part) for part in _KEYS)).execute()

    def add_event(self, job_id: str, event: Mapping[str, Any]) -> None:
        stream = key(job_id.partition(".")[0], ":events")
        if self.is_open(job_id):
            self.redis.xadd(stream, {"json": json.dumps(event, ensure_ascii=False)}, maxlen=_EVENTS_KEPT)

    def events(self, job_id: str, after: str) -> list[tuple[str, str]]:
        entries = self.redis.xrange(key(job_id, ":events"), f"({after}")
        return [(entry.decode(), fields[b"json"].decode()) for entry, fields in entries]

    def now(self) -> float:
        """Redis's, since the clocks of the machines may differ."""
        return float(self.redis.time()[0])

    def workers(self) -> int:
        return int(self.redis.zcount(WORKERS, self.now() - WORKER_SILENCE_SECONDS, "+inf"))

    def open_jobs(self) -> dict[str, bool]:
        """Each job with no result yet, and whether a worker holds it."""
        ids = [it.decode() for it in self.redis.zrange(OPEN, 0, -1)]
        leases = self.redis.mget([key(it, ":lease") for it in ids]) if ids else []
        return dict(zip(ids, map(bool, leases), strict=True))

    def queue_depth(self) -> int:
        jobs = self.open_jobs()
        split = {it.partition(".")[0] for it in jobs if "." in it}
        return sum(not held and it not in split for it, held in jobs.items())
