"""Celery, set up so that a long job is neither lost nor run twice at once, and submitting to it."""

import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError

from casewright.service.schemas import Job
from casewright.service.settings import ServiceSettings
from casewright.service.store import Store, key

QUEUE, TASK = "casewright", "casewright.job"
_PRIORITIES = {"high": 0, "normal": 3, "low": 6}  # on Redis, a lower number goes first
_SEPARATOR = ":"
_RESEND_SECONDS = 15


def create_celery(settings: ServiceSettings) -> Celery:
    app = Celery("casewright", broker=settings.redis_url, set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        # By default a message is acknowledged before its job starts, and dropped when its process dies.
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        # A job that a worker has fetched ahead can be overtaken by none.
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            # After this, by default an hour, a job that is still running is delivered again.
            "visibility_timeout": settings.job_seconds + 1_200,
            "priority_steps": [*_PRIORITIES.values()],
            "sep": _SEPARATOR,
            "queue_order_strategy": "priority",
            "socket_connect_timeout": 2,
        },
    )
    return app


class Broker:
    def __init__(self, store: Store, celery: Celery) -> None:
        self.store, self.celery = store, celery
        self.is_closing: Callable[[], bool] = lambda: False  # then nobody should go on waiting

    def submit(self, request: Mapping[str, Any], files: Mapping[str, bytes], job_id: str = "") -> Job:
        job = Job(
            id=job_id or uuid.uuid4().hex,
            kind=request["kind"],
            state="queued",
            priority=request["priority"],
            git=request["git"],
            submitted=time.time(),
        )
        if self.store.add(job, request, files, limited="." not in job.id):
            self._send(job)
        return job

    def _send(self, job: Job) -> None:
        with suppress(OperationalError):  # the job is stored, so `resend_lost` will find it
            self.celery.send_task(TASK, [job.id], priority=_PRIORITIES[job.priority], retry=False)

    def resend_lost(self) -> None:
        """Redis has no acknowledgements: a message can vanish as it is taken, and a dead worker's comes
        back only after the visibility time-out. A second message for a job does no harm."""
        redis = self.store.redis
        lists = [f"{QUEUE}{_SEPARATOR}{step}" if step else QUEUE for step in _PRIORITIES.values()]
        drained = not redis.exists(*lists)
        for job_id, held in self.store.open_jobs().items():
            job = None if held else self.store.job(job_id)
            abandoned = job and job.attempts and job.state == "queued"
            if (
                job
                and (drained or abandoned)
                and redis.set(key(job_id, ":resent"), 1, nx=True, ex=_RESEND_SECONDS)
            ):
                self._send(job)
