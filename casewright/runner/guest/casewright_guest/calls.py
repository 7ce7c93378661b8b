"""Run as a script: make each call in a JSON file, and write back its result and the lines it took."""

from __future__ import annotations

import importlib
import json
import sys
import traceback
from pathlib import Path
from typing import Any


def observe(call: str, module: Any) -> dict[str, Any]:
    lines: set[int] = set()

    def trace(frame: Any, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename == module.__file__:
            lines.add(frame.f_lineno)
            return trace
        return None

    sys.settrace(trace)
    try:
        result = {"returned": repr(eval(call, vars(module)))}
    except Exception as error:
        deliberate = (traceback.extract_tb(error.__traceback__)[-1].line or "").startswith("raise ")
        result = (
            {"raised": type(error).__name__} if deliberate and type(error).__module__ == "builtins" else {}
        )
    finally:
        sys.settrace(None)
    return {**result, "lines": sorted(lines)}


if __name__ == "__main__":
    exchange = Path(sys.argv[2])
    subject = importlib.import_module(sys.argv[1])
    exchange.write_text(
        json.dumps({call: observe(call, subject) for call in json.loads(exchange.read_text())})
    )
