"""Flows that Celery beat submits at set times, and the notices of their results."""

import json
import logging
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import apprise
from celery.schedules import ParseException, crontab
from pydantic import BeforeValidator, Field, JsonValue, ValidationError

from casewright.errors import InputError
from casewright.flows import read_flow
from casewright.options import one_or_many
from casewright.results import Report
from casewright.service import metrics
from casewright.service.inputs import check_allowed
from casewright.service.schemas import Git, JobRequest, Priority, Strict
from casewright.service.settings import ServiceSettings
from casewright.service.store import PREFIX, Store
from casewright.text import MEGABYTE, clip, decode, read_bytes

TASK = "casewright.schedule"


class Schedule(Strict):
    name: str = Field(pattern=r"^[\w-]{1,60}$")
    cron: str
    flow: str
    git: Git | None = None
    priority: Priority = "low"
    options: dict[str, JsonValue] = Field(default={})
    notify: Annotated[list[str], BeforeValidator(one_or_many)] = Field(default=[])
    when: Literal["always", "change"] = "always"


class _File(Strict):
    schedules: list[Schedule] = Field(min_length=1, max_length=1_000)


def beat_entries(path: Path, settings: ServiceSettings) -> dict[str, Any]:
    try:
        schedules = _File.model_validate(tomllib.loads(decode(read_bytes(path, MEGABYTE), path))).schedules
        entries = {it.name: _entry(it, path, settings) for it in schedules}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "Correct it.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path}, {'.'.join(map(str, first['loc']))}: {first['msg'].rstrip('.')}.",
            f"Each [[schedules]] table takes: {', '.join(Schedule.model_fields)}.",
        ) from None
    if len(entries) < len(schedules):
        raise InputError(f"Two schedules of {path} share a name.", "Rename one.")
    return entries


def _entry(schedule: Schedule, path: Path, settings: ServiceSettings) -> dict[str, Any]:
    try:
        times = crontab.from_string(schedule.cron)
    except (ValueError, ParseException):
        raise InputError(
            f"The cron of {schedule.name} is invalid.", 'Give five fields, as in "0 2 * * 1-5".'
        ) from None
    if not all(apprise.Apprise().add(url) for url in schedule.notify):
        raise InputError(f"A notify URL of {schedule.name} is not one that Apprise knows.", "Correct it.")
    job = JobRequest(kind="flow", **schedule.model_dump(include={"flow", "git", "priority", "options"}))
    if schedule.git:
        check_allowed(schedule.git, settings.allow_git)
    else:
        read_flow(file := path.parent / schedule.flow)
        job.flow, job.files = file.name, {file.name: decode(file.read_bytes(), file)}
    request = job.model_dump() | {"schedule": schedule.model_dump(include={"name", "notify", "when"})}
    return {
        "task": TASK,
        "schedule": times,
        "args": [request],
        "options": {"priority": 0, "argsrepr": schedule.name},
    }


def notify(store: Store, schedule: dict[str, Any], job_id: str, report: Report) -> None:
    broken = [*(it.id for it in report.problems), *(it.rule for it in report.rules if not it.holds)]
    result = json.dumps([report.outcome, sorted(broken), sorted(it.where for it in report.findings)])
    last = f"{PREFIX}schedule:{schedule['name']}"
    if not schedule["notify"] or (schedule["when"] == "change" and store.redis.get(last) == result.encode()):
        return
    title, body = f"{schedule['name']}: {report.verdict}", f"{clip(str(report), 3_000)}\nJob: {job_id}"
    if apprise.Apprise(schedule["notify"]).notify(
        title=title, body=body, body_format=apprise.NotifyFormat.TEXT
    ):
        store.redis.set(last, result)  # only now, so that a change that was not delivered is sent again
    else:
        metrics.count_error(store, "notification")
        logging.getLogger(__name__).warning("The result of %s could not be sent.", schedule["name"])
