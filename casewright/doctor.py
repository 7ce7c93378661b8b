"""Checks of everything that a run depends on, each with a remedy."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from casewright.errors import CasewrightError, needing_extra
from casewright.models.dialect import ran_out_while_thinking
from casewright.models.download import OWN_MODEL
from casewright.models.embedded import require_engine
from casewright.models.model import Model, ModelLike
from casewright.models.providers import ModelName
from casewright.models.weights import cache_folder
from casewright.runner.process import run_process
from casewright.runner.project import find_python, require_module
from casewright.runner.sandbox import Sandbox
from casewright.settings import configured_python

Status = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str


def examine(model: ModelLike, python: str | None) -> list[Check]:
    return [
        _check("model", lambda: _model(Model.of(model))),
        _check("interpreter", lambda: _interpreter(python)),
        _check("sandbox", _sandbox),
        _check("browser", _browser),
    ]


def _check(name: str, probe: Callable[[], tuple[Status, str]]) -> Check:
    try:
        return Check(name, *probe())
    except CasewrightError as error:
        return Check(name, "problem", str(error))


def _model(model: Model) -> tuple[Status, str]:
    name = ModelName.parse(model.settings)
    if not model.available:
        return "ok", "none; only what needs no model is done."
    if name.provider == "embedded":
        require_engine()
        if not cache_folder(name.name).is_dir():
            return "warning", f"{name} will be fetched and quantized on first use. {OWN_MODEL}"
    reply = model.invoke("Reply with the one word: ready", max_tokens=4, fresh=True)
    if ran_out_while_thinking(reply):
        return "problem", f"{model} spends its whole reply on thought. Raise LLM_MAX_TOKENS."
    return "ok", f"{model} answers."


def _interpreter(named: str | None) -> tuple[Status, str]:
    python = find_python(Path.cwd(), named or configured_python(Path.cwd()))
    return "ok", f"{python} ({require_module(python)})"


def _browser() -> tuple[Status, str]:
    """Only web tests need one, so its absence is no problem."""
    try:
        with needing_extra("web"):
            from casewright.targets.web.driver import launched
        with launched("", []) as browser:
            return "ok", f"Chromium {browser.version} starts."
    except CasewrightError as error:
        return "warning", f"Web tests cannot run. {error}"


def _sandbox() -> tuple[Status, str]:
    with tempfile.TemporaryDirectory() as inside, tempfile.TemporaryDirectory() as outside:
        sandbox = Sandbox(Path(inside), [], network=False)
        probe = "import sys; open('inside', 'w'); open(sys.argv[1] + '/outside', 'w')"
        done = run_process(
            sandbox.confine([sys.executable, "-c", probe, outside]), Path(inside), sandbox.environment({}), 30
        )
        if not Path(inside, "inside").exists():
            return "problem", f"A confined process could not start: {done.output[-300:]}"
        if Path(outside, "outside").exists():
            return (
                "warning",
                "Tests can write wherever you can. Confinement needs Linux 5.13 or later, or a container.",
            )
    if not sandbox.protection.network_closed:
        return "warning", "Landlock confines writes. Closing the network needs Linux 6.7 or later."
    return "ok", "Landlock confines writes and can close the network."
