"""The confined process that does one job. It speaks to its worker in JSON lines, on stdin and stdout."""

import base64
import json
import os
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, messages_to_dict
from langchain_core.runnables import RunnableConfig

from casewright import events, jobs
from casewright.assistant.executor import ask
from casewright.errors import CasewrightError, InputError, ModelError
from casewright.flows import flow
from casewright.history.recording import journaled
from casewright.models.model import Model
from casewright.results import Report, StopReason, Usage
from casewright.settings import Settings
from casewright.text import MEGABYTE, read_bytes
from casewright.tools import all_tools
from casewright.tools.observation import Observation

_LARGEST_FILE = 20 * MEGABYTE


class Channel:
    def __init__(self) -> None:
        # Stray output must not pass for a message.
        self._out, self._lock = os.fdopen(os.dup(1), "w", encoding="ascii"), threading.RLock()
        os.dup2(2, 1)

    def send(self, kind: str, **fields: Any) -> None:
        with self._lock:
            print(json.dumps({"kind": kind, **fields}), file=self._out, flush=True)

    def ask(self, kind: str, **fields: Any) -> Any:
        with self._lock:
            self.send(kind, **fields)
            return json.loads(sys.stdin.readline())


class RelayedModel(Model):
    """The worker makes the call, so that the job needs neither the model's key nor its port."""

    def __init__(self, channel: Channel, settings: dict[str, Any]) -> None:
        super().__init__(Settings.model_construct(**settings))
        self._channel = channel

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        if "image" in kwargs:
            kwargs["image"] = base64.b64encode(kwargs["image"]).decode()
        answer = self._channel.ask("model", messages=messages_to_dict(self._prepare(input)), call=kwargs)
        if "error" in answer:
            raise (InputError if answer["bad_input"] else ModelError)(answer["error"])
        if answer["usage"]["model_calls"]:
            events.emit(events.ModelCalled(Usage(**answer["usage"]), answer["seconds"]))
        return AIMessage(**answer["reply"])

    def reject(self, reply: AIMessage) -> None:
        self._channel.send("reject", cache_key=reply.response_metadata.get("cache_key"))


@journaled
def _generate(request: dict[str, Any], model: Model, channel: Channel) -> Report:
    plan = jobs.plan(request["sources"], request["out"], ".", model, request["options"])
    if "part" in request:
        return plan.carry_out(plan.files[request["part"] : request["part"] + 1])
    if len(plan.files) > 1 and plan.is_independent:
        channel.ask("split", parts=len(plan.files))  # the worker ends this process
    return plan.carry_out(plan.files)


def _do(request: dict[str, Any], model: Model, channel: Channel) -> tuple[Report, str | None]:
    options = request["options"]
    match request["kind"]:
        case "run":
            given = request["code"], request["instruction"], request["filename"]
            return jobs.run(*given, ".", model, repair=request["repair"], **options), None
        case "generate":
            return _generate(request, model, channel), None
        case "ask":
            return ask(request["instruction"], ".", model, **options), None
        case "flow":
            return flow(request["flow"], ".", model, **options), None
    tool = next(tool for tool in all_tools(".", **options) if tool.name == request["tool"])
    seen = tool.invoke(request["arguments"])
    return seen.report if isinstance(seen, Observation) else Report(), str(seen)


def _sent(path: str, name: str, channel: Channel) -> str:
    channel.send("file", name=name, data=base64.b64encode(read_bytes(Path(path), _LARGEST_FILE)).decode())
    return name


def main() -> None:
    channel, given = Channel(), json.loads(sys.stdin.readline())
    output, root = None, Path.cwd()

    def relay(event: events.Event) -> None:
        if not (isinstance(event, events.Notice) and "casewright resume" in event.text):
            fields = asdict(event) | (
                {"usage": event.usage.model_dump()} if isinstance(event, events.ModelCalled) else {}
            )
            channel.send("event", event={"type": type(event).__name__, **fields})

    try:
        for name, data in given["files"].items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(base64.b64decode(data))
        with events.displayed_by(relay):
            report, output = _do(given["request"], RelayedModel(channel, given["model"]), channel)
        report.files = [
            _sent(it, os.path.relpath(it), channel) for it in report.files if Path(it).is_relative_to(root)
        ]
        for test in report.tests:
            if test.screenshot:
                test.screenshot = _sent(test.screenshot, f"screenshots/{Path(test.screenshot).name}", channel)
            if test.trace:
                # A trace may be larger than a job's file, and the verdict stands without it.
                trace = Path(test.trace)
                is_small = trace.stat().st_size <= _LARGEST_FILE
                test.trace = _sent(test.trace, f"traces/{trace.name}", channel) if is_small else ""
    except CasewrightError as error:
        report = Report.refused(error)
    except OSError as error:
        report = Report.stopped(StopReason.BAD_INPUT, f"{error}. A job may use only its own workspace.")
    channel.send("result", report=report.model_dump(mode="json"), output=output)


if __name__ == "__main__":
    main()
