"""One attempt at a job: its workspace, its process, and the model calls that are made for it."""

import base64
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, messages_from_dict
from redis.exceptions import LockError, RedisError
from redis.lock import Lock

from casewright import events
from casewright.errors import CasewrightError, InputError
from casewright.models.model import Model
from casewright.models.providers import endpoint
from casewright.results import Report, StopReason
from casewright.runner.process import ProcessTree
from casewright.service import isolation, metrics
from casewright.service.inputs import TooLarge, check_allowed, check_out
from casewright.service.schemas import Git
from casewright.service.settings import MAX_FILES_BYTES
from casewright.service.store import PREFIX, Store
from casewright.text import clip

LEASE_SECONDS = 20
FOLDER_PREFIX = "cwj"
_SHARED_SETTINGS = {"model", "context_size", "max_tokens", "vision"}


@dataclass
class Result:
    report: Report = field(default_factory=Report)
    files: dict[str, bytes] = field(default_factory=dict)
    output: str | None = None
    parts: int = 0  # if not 0, the job is to be split into so many
    commit: str = ""


class Abandoned(Exception):
    """The job was cancelled, or another worker has taken it over."""


class Attempt:
    def __init__(self, job_id: str, store: Store, model: Model, lease: Lock, *, isolated: bool) -> None:
        self._id, self._store, self._model, self._isolated = job_id, store, model, isolated
        self._lease, self._slot = lease, None
        self._tree: ProcessTree | None = None
        self._over, self._abandoned, self._timed_out = threading.Event(), False, False

    def run(self, request: dict[str, Any]) -> Result:
        result = Result()
        threading.Thread(target=self._watch, daemon=True).start()
        # Short, since Chromium makes Unix sockets in it.
        with tempfile.TemporaryDirectory(
            prefix=f"{FOLDER_PREFIX}{os.getpid()}-", ignore_cleanup_errors=True
        ) as name:
            folder = Path(name).resolve()
            try:
                isolation.lay_out(folder)
                if request.get("git"):
                    check_allowed(git := Git(**request["git"]), self._store.settings.allow_git)
                    result.commit = check_out(git, folder / "work")
                self._converse(request, folder, result)
            except CasewrightError as error:
                result = Result(Report.refused(error))
            finally:
                self._over.set()
        if self._abandoned:
            raise Abandoned
        return result

    def _watch(self) -> None:
        deadline = time.monotonic() + self._store.settings.job_seconds
        while not self._over.wait(1):
            with suppress(RedisError):
                self._abandoned |= not (self._store.is_open(self._id) and _renewed(self._lease))
                if slot := self._slot:
                    with suppress(LockError):
                        slot.reacquire()
            self._timed_out = time.monotonic() > deadline
            if (self._abandoned or self._timed_out) and self._tree:
                self._tree.child.kill()

    def _converse(self, request: dict[str, Any], folder: Path, result: Result) -> None:
        # With -P, a module of the workspace cannot take the place of one of ours.
        command = [sys.executable, "-P", "-m", "casewright.service.job_process"]
        if self._isolated:
            command = isolation.confined(command, folder, self._store.settings)
        inputs = self._store.files(self._id.partition(".")[0], "inputs")
        given = {
            "request": request,
            "files": {name: base64.b64encode(data).decode() for name, data in inputs.items()},
            "model": self._model.settings.model_dump(include=_SHARED_SETTINGS),
        }
        with (
            tempfile.TemporaryFile() as errors,
            ProcessTree(
                command, folder / "work", isolation.environment(folder), subprocess.PIPE, errors.fileno()
            ) as self._tree,
        ):
            child = self._tree.child
            assert child.stdin and child.stdout
            with suppress(BrokenPipeError), child.stdin, child.stdout:
                reply: Any = given
                while not (result.parts or reply is False):
                    if reply:
                        child.stdin.write(json.dumps(reply).encode() + b"\n")
                        child.stdin.flush()
                    if not (line := child.stdout.readline(MAX_FILES_BYTES)).endswith(b"\n"):
                        break
                    reply = self._answer(json.loads(line), result)
                else:
                    return
            errors.seek(0)
            last = errors.read()[-2_000:].decode(errors="replace").strip().rpartition("\n")[2]
        seconds = self._store.settings.job_seconds
        result.report = (
            Report(
                outcome="timeout",
                stop_reason=StopReason.TIME_LIMIT,
                message=f"The job took over {seconds} s. Raise CASEWRIGHT_JOB_SECONDS.",
            )
            if self._timed_out
            else Report.stopped(
                StopReason.CRASHED, f"The job's process ended without a result. {clip(last, 300)}"
            )
        )

    def _answer(self, message: dict[str, Any], result: Result) -> Any:
        """What to send back, if anything; False once the job is over."""
        match message["kind"]:
            case "event":
                self._store.add_event(self._id, message["event"])
            case "model":
                return self._call_model(message)
            case "reject":
                self._model.reject(AIMessage("", response_metadata={"cache_key": message["cache_key"]}))
            case "split":
                result.parts = message["parts"]
            case "file":
                result.files[message["name"]] = base64.b64decode(message["data"])
                if sum(map(len, result.files.values())) > MAX_FILES_BYTES:
                    raise TooLarge("The job's files are over the limit of 100 MB.", "Split the job.")
            case "result":
                result.report, result.output = Report.model_validate(message["report"]), message["output"]
                return False
        return None

    def _call_model(self, message: dict[str, Any]) -> dict[str, Any]:
        call = message["call"]
        if "image" in call:
            call["image"] = base64.b64decode(call["image"])
        try:
            with self._model_slot(), events.metered() as usage:
                started = time.monotonic()
                reply = self._model.invoke(messages_from_dict(message["messages"]), **call)
                seconds = time.monotonic() - started
        except CasewrightError as error:
            metrics.count_error(self._store, type(error).__name__)
            return {"error": str(error), "bad_input": isinstance(error, InputError)}
        if usage.model_calls:
            metrics.count_model_call(self._store, usage, seconds)
        fields = reply.model_dump(
            mode="json", include={"content", "tool_calls", "additional_kwargs", "response_metadata"}
        )
        return {"reply": fields, "usage": usage.model_dump(), "seconds": seconds}

    @contextmanager
    def _model_slot(self) -> Iterator[None]:
        """One of the few places at the model's endpoint, which all workers share."""
        if not (url := endpoint(self._model.settings)):
            yield
            return
        place = url.rpartition("@")[2].split("//")[-1].partition("/")[0]
        slots = [
            self._store.redis.lock(
                f"{PREFIX}slot:{place}:{number}", LEASE_SECONDS, blocking=False, thread_local=False
            )
            for number in range(self._store.settings.model_calls)
        ]
        while not (slot := next((it for it in slots if it.acquire()), None)):
            if self._abandoned or self._timed_out:
                raise InputError("The job was stopped while it waited for the model.")
            time.sleep(0.1)
        self._slot = slot
        try:
            yield
        finally:
            self._slot = None
            with suppress(LockError):
                slot.release()


def _renewed(lease: Lock) -> bool:
    """A lease lapses while Redis is down, and is ours again unless another worker was quicker."""
    with suppress(LockError):
        return bool(lease.reacquire())
    return bool(lease.acquire())
