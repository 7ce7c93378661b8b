"""The HTTP server: its errors, its health and its metrics."""

from contextlib import suppress
from functools import partial

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from redis.exceptions import RedisError, ResponseError

from casewright import __version__
from casewright.errors import InputError
from casewright.service import metrics
from casewright.service.broker import Broker, create_celery
from casewright.service.inputs import TooLarge
from casewright.service.middleware import Guard
from casewright.service.routes import problems, router
from casewright.service.schemas import Health
from casewright.service.settings import ServiceSettings
from casewright.service.store import OPEN, PREFIX, QueueFull, Store


def create_app(settings: ServiceSettings) -> FastAPI:
    if not settings.token:
        raise InputError(
            "The service runs code, so it needs a token.", "Set CASEWRIGHT_TOKEN to a long random text."
        )
    store = Store(settings)
    app = FastAPI(
        title="casewright",
        version=__version__,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.broker = Broker(store, create_celery(settings))
    app.add_middleware(Guard, token=settings.token.get_secret_value())
    documented = [Depends(HTTPBearer(auto_error=False))]  # the guard enforces it
    app.include_router(router, dependencies=documented)

    for kind in (RequestValidationError, ValidationError, QueueFull, RedisError, InputError):
        app.add_exception_handler(kind, partial(_error_response, settings))

    @app.get("/health", responses={503: {"model": Health, "description": "It cannot take jobs."}})
    def health(response: Response) -> Health:
        state = _health(store, settings)
        response.status_code = 200 if state.ok else 503
        return state

    @app.get(
        "/metrics", response_class=PlainTextResponse, dependencies=documented, responses=problems(401, 503)
    )
    def get_metrics() -> Response:
        return Response(metrics.exposition(store), media_type=CONTENT_TYPE_LATEST)

    _describe_errors_as_json(app)
    return app


def _describe_errors_as_json(app: FastAPI) -> None:
    # FastAPI files every error under the media type of the route's success.
    for operation in (it for path in app.openapi()["paths"].values() for it in path.values()):
        for status, described in operation["responses"].items():
            if int(status) >= 400:
                described["content"] = {"application/json": next(iter(described["content"].values()))}


def _redis_trouble(settings: ServiceSettings, error: Exception) -> str:
    return f"Redis at {settings.redis_place} cannot be used: {str(error).rstrip('.')}. Start it, or check CASEWRIGHT_REDIS_URL."


def _error_response(settings: ServiceSettings, _: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError | ValidationError):
        # Without the values, which may be secrets.
        causes = (
            f"{'.'.join(map(str, it['loc']))}: {it['msg'].removeprefix('Value error, ')}"
            for it in error.errors()[:5]
        )
        status, detail = 422, "; ".join(cause.removeprefix(": ") for cause in causes)
        if error.errors()[0]["type"] == "json_invalid":
            detail = "The job is not valid JSON. Check its quotes and commas."
    elif isinstance(error, QueueFull):
        status, detail = 429, f"The queue has its limit of {settings.max_queue} jobs. Try later."
    elif isinstance(error, RedisError):
        status, detail = 503, _redis_trouble(settings, error)
    else:
        status, detail = 413 if isinstance(error, TooLarge) else 422, str(error)
    retry = {"Retry-After": "5"} if status in (429, 503) else None
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, retry)


def _health(store: Store, settings: ServiceSettings) -> Health:
    try:
        store.redis.set(f"{PREFIX}health", 1, ex=60)  # one that is full or read-only still answers a ping
        state = Health(ok=False, detail="", redis=True, workers=store.workers(), queued=store.queue_depth())
        with suppress(ResponseError):
            state.persistent = bool(store.redis.info("persistence").get("aof_enabled"))
        is_full = store.redis.zcard(OPEN) >= settings.max_queue
    except RedisError as error:
        return Health(ok=False, detail=_redis_trouble(settings, error), redis=False)
    if is_full:
        state.detail = "The queue is full."
    elif not state.workers:
        state.detail = "No worker is running. Start one: casewright worker"
    else:
        state.ok, state.detail = True, "Ready."
    return state
