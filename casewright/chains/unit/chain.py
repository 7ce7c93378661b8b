"""The model proposes calls; running them records the results."""

import ast
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from casewright import events
from casewright.chains.formatting import formatted
from casewright.code import Code, parse, was_cut_off, without_thinking
from casewright.errors import InputError
from casewright.models.model import Model
from casewright.options import RunOptions
from casewright.prompts import render
from casewright.results import Report
from casewright.runner.process import run_process
from casewright.runner.project import find_python
from casewright.runner.sandbox import Sandbox
from casewright.sources.python import Module


def unit_tests(module: Module, filename: str, workspace: Path, model: Model, options: RunOptions) -> Code:
    with events.metered() as usage:
        proposed = {name: _propose(function, model) for name, function in module.functions.items()}
    calls = [call for group in proposed.values() for call in group]
    first, second = (_record(order, module, workspace, options) for order in (calls, calls[::-1]))
    root = Path(os.path.relpath(module.import_root, (workspace / filename).parent)).as_posix()
    lines = [
        '"""Expected values were recorded by running the code."""',
        "import sys",
        "from pathlib import Path",
    ]
    lines += ["import pytest", f"sys.path.insert(0, str(Path(__file__).parent / {root!r}))"]
    lines += [f"from {module.name} import {name}" for name in proposed]
    for name, group in proposed.items():
        covered: set[int] = set()
        for number, call in enumerate(group, 1):
            if (
                first[call] == second[call]
                and set(first[call]["lines"]) - covered
                and (check := _check(call, first[call]))
            ):
                covered.update(first[call]["lines"])
                lines += [f"def test_{name}_{number}():", f"    {check}"]
    return Code.generated(formatted("\n".join(lines)), filename, offline=True, report=Report(usage=usage))


def _propose(function: ast.FunctionDef, model: Model) -> list[str]:
    events.emit(events.Step(f"Asking the model for calls to {function.name}"))
    reply = model.invoke(render("unit_calls", source=ast.unparse(function)), max_tokens=150)
    lines = [] if was_cut_off(reply) else without_thinking(reply.text).splitlines()
    nodes = (node for line in lines if (tree := parse(line.strip())) for node in ast.walk(tree))
    calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == function.name)
    return list(dict.fromkeys(map(ast.unparse, calls)))


def _record(calls: list[str], module: Module, workspace: Path, options: RunOptions) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(Path(folder), options.allow_write, network=bool(options.network))
        exchange = sandbox.scratch / "calls.json"
        exchange.write_text(json.dumps(calls))
        command = [
            find_python(workspace, options.python),
            "-m",
            "casewright_guest.calls",
            module.name,
            str(exchange),
        ]
        env = sandbox.environment(options.env, [module.import_root])
        done = run_process(sandbox.confine(command), sandbox.scratch, env, options.timeout)
        if done.exit_code:
            raise InputError(f"{module.name} could not be run: {done.output[-500:]}", "Check --python.")
        results: dict[str, Any] = json.loads(exchange.read_text())
    return results


def _check(call: str, result: dict[str, Any]) -> str | None:
    if "raised" in result:
        return f"with pytest.raises({result['raised']}): {call}"
    with suppress(KeyError, ValueError, SyntaxError):
        value = ast.literal_eval(result["returned"])
        return f"assert {call} == " + (
            f"pytest.approx({value!r})" if isinstance(value, float) else repr(value)
        )
    return None
