"""The routes of jobs and tools."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import (
    APIRouter,
    Depends,
    File,
    Form,
    Header,
    HTTPException,
    Path,
    Query,
    Request,
    Response,
    UploadFile,
)
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel
from redis.exceptions import RedisError

from casewright.reports.html import to_html
from casewright.reports.junit import to_junit
from casewright.results import Report, StopReason
from casewright.service.broker import Broker
from casewright.service.inputs import check_allowed, gathered, safe_name
from casewright.service.schemas import Job, JobRequest, Place, Problem, ToolDescription, ToolRequest
from casewright.tools import READY_MADE

_POLL_SECONDS = 0.2
_MEANINGS = {
    400: "The body cannot be read.",
    401: "The token is missing or wrong.",
    404: "There is no such thing, or it has expired.",
    409: "The job is in the wrong state for this.",
    413: "The request or its files are too large.",
    422: "The request is invalid.",
    429: "The queue is full.",
    503: "Redis is down.",
}
# A task would end with the process that started it.
_TOOLS = {
    tool.name: tool
    for tool in READY_MADE
    if tool.name not in ("start_task", "get_process_status", "stop_task")
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


router = APIRouter(prefix="/v1", responses=problems(401, 422, 503))
_SUBMITTING = problems(400, 404, 409, 413, 429)


def _broker(request: Request) -> Broker:
    broker: Broker = request.app.state.broker
    return broker


Queue = Annotated[Broker, Depends(_broker)]


def _job(broker: Queue, job_id: Annotated[str, Path()]) -> Job:
    if not (job_id.replace("-", "_").replace("_", "").isalnum() and (job := broker.store.job(job_id))):
        raise HTTPException(404, "There is no such job, or its result has expired.")
    return job


Known = Annotated[Job, Depends(_job)]


def _finished(job: Known) -> Job:
    if not job.finished:
        raise HTTPException(409, f"The job is {job.state}. Ask again once it has finished.")
    return job


Finished = Annotated[Job, Depends(_finished)]


def _submit(broker: Broker, place: Place, uploads: Iterable[tuple[str, bytes]] = (), **more: Any) -> Job:
    store, earlier = broker.store, {}
    if place.git:
        check_allowed(place.git, store.settings.allow_git)
    if place.from_job is not None:
        job = _finished(_job(broker, place.from_job))
        earlier = store.files(job.id, "inputs") | store.files(job.id, "outputs")
        place.git = place.git or job.git
    texts = ((safe_name(name), text.encode(errors="replace")) for name, text in place.files.items())
    files = gathered([*earlier.items(), *uploads, *texts])
    return broker.submit(place.model_dump(exclude={"files"}) | more, files)


@router.post("/jobs", status_code=202, responses=_SUBMITTING)
def submit_job(request: JobRequest, broker: Queue) -> Job:
    """Once this has answered, the job will end with one result."""
    return _submit(broker, request)


@router.post("/jobs/upload", status_code=202, responses=_SUBMITTING)
def submit_job_with_files(
    job: Annotated[
        str,
        Form(
            description="The JSON that POST /v1/jobs takes.",
            examples=['{"kind": "generate", "sources": ["cart.py"]}'],
        ),
    ],
    files: Annotated[
        list[UploadFile], File(description="Those that end in .zip, .tar, .tar.gz or .tgz are unpacked.")
    ],
    broker: Queue,
) -> Job:
    return _submit(
        broker, JobRequest.model_validate_json(job), [(it.filename or "", it.file.read()) for it in files]
    )


@router.get("/jobs/{job_id}", responses=problems(404))
async def get_job(
    job: Known,
    broker: Queue,
    wait: Annotated[float, Query(ge=0, le=600, description="Seconds to wait for its end.")] = 0,
) -> Job:
    return await _awaited(broker, job, wait)


async def _awaited(broker: Broker, job: Job, seconds: float) -> Job:
    deadline = time.monotonic() + seconds
    while not (job.finished or broker.is_closing()) and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        job = await run_in_threadpool(_job, broker, job.id)
    return job


@router.post("/jobs/{job_id}/cancel", responses=problems(404, 409))
def cancel_job(job: Known, broker: Queue) -> Job:
    """A job that is running is stopped within a second or two."""
    report = Report.stopped(StopReason.INTERRUPTED, "The job was cancelled.")
    report.run_id = job.id
    if not broker.store.finish(job.id, report, cancelled=True) and job.state != "cancelled":
        raise HTTPException(409, "The job has finished already.")
    broker.store.discard(broker.store.parts(job.id))
    return _job(broker, job.id)


class _EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/jobs/{job_id}/events", response_class=_EventStream, responses=problems(404))
def stream_events(
    job: Known, broker: Queue, last_event_id: Annotated[str, Header(pattern=r"^\d{1,18}-\d{1,18}$")] = "0-0"
) -> _EventStream:
    """Server-sent events from the job's start. The last is named `end`, and holds the job."""

    async def stream() -> AsyncIterator[str]:
        after, quiet_since = last_event_id, time.monotonic()
        while True:
            with suppress(RedisError):  # it may be restarting
                now = await run_in_threadpool(broker.store.job, job.id)
                for after, event in await run_in_threadpool(broker.store.events, job.id, after):  # noqa: B020
                    yield f"id: {after}\ndata: {event}\n\n"
                if now is None or now.finished:
                    yield f"event: end\ndata: {(now or job).model_dump_json()}\n\n"
                    return
            if broker.is_closing():
                yield ": the server is stopping; connect again with Last-Event-ID\n\n"
                return
            if time.monotonic() - quiet_since > 15:  # a proxy would close a silent connection
                quiet_since = time.monotonic()
                yield ": waiting\n\n"
            await asyncio.sleep(_POLL_SECONDS)

    return _EventStream(stream(), headers={"Cache-Control": "no-cache"})


@router.get(
    "/jobs/{job_id}/report",
    response_model=Report,
    responses=problems(404, 409) | {200: {"content": {"text/html": {}, "application/xml": {}}}},
)
def get_report(job: Finished, broker: Queue, format: Literal["json", "html", "junit"] = "json") -> Any:
    if not (report := broker.store.report(job.id)):
        raise HTTPException(404, "The result has expired.")
    if format == "html":
        return HTMLResponse(to_html(report, read_picture=lambda name: broker.store.output(job.id, name)))
    return Response(to_junit(report), media_type="application/xml") if format == "junit" else report


@router.get(
    "/jobs/{job_id}/files/{path:path}",
    response_class=Response,
    responses=problems(404, 409) | {200: {"content": {"application/octet-stream": {}}}},
)
def get_file(job: Finished, path: str, broker: Queue) -> Response:
    """One of the job's `files`."""
    if (data := broker.store.output(job.id, path)) is None:
        raise HTTPException(
            404, f"The job wrote no such file. It has: {', '.join(job.files[:20]) or 'none'}."
        )
    return Response(
        data, media_type="application/octet-stream", headers={"X-Content-Type-Options": "nosniff"}
    )


def _arguments_of(name: str) -> type[BaseModel]:
    schema = _TOOLS[name].args_schema
    assert isinstance(schema, type) and issubclass(schema, BaseModel)
    return schema


@router.get("/tools")
def list_tools() -> list[ToolDescription]:
    return [
        ToolDescription(
            name=name, description=tool.description, arguments=_arguments_of(name).model_json_schema()
        )
        for name, tool in _TOOLS.items()
    ]


@router.post(
    "/tools/{name}", responses=_SUBMITTING | {202: {"model": Job, "description": "It has not finished yet."}}
)
async def call_tool(
    name: Annotated[str, Path(json_schema_extra={"enum": [*_TOOLS]})],
    request: ToolRequest,
    response: Response,
    broker: Queue,
    wait: Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the answer.")] = 60,
) -> Job:
    """The call is a job of high priority, in a workspace of its own. The tool's answer is in `output`."""
    if name not in _TOOLS:
        raise HTTPException(404, f"There is no such tool. Choose from: {', '.join(_TOOLS)}.")
    _arguments_of(name).model_validate(request.arguments)
    job = await run_in_threadpool(_submit, broker, request, kind="tool", tool=name, priority="high")
    job = await _awaited(broker, job, wait)
    response.status_code = 200 if job.finished else 202
    return job
