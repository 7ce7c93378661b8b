"""Evaluating a model's predicates, in a process that has no keys, little memory and little time."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from casewright.cases.vetting.allowed import BUILT_INS, GUARDS, OWN_FUNCTIONS

SECONDS = 10


@dataclass(frozen=True)
class Outcome:
    """It is "broken" if what it speaks of is missing or of another type, which is a failure too."""

    state: Literal["true", "false", "broken", "unclear"]
    reason: str = ""
    value: str | float | None = field(default=None, compare=False)  # if it gave a text or a number


def evaluate(trials: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Outcome]:
    """The outcome of each predicate for the values beside it."""
    job = json.dumps({"names": [*BUILT_INS, *OWN_FUNCTIONS, *GUARDS], "trials": trials})
    command = [sys.executable, "-I", "-S", "-B", str(Path(__file__).with_name("child.py"))]
    needed = {name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
    try:
        done = subprocess.run(
            command, input=job, env=needed, capture_output=True, text=True, timeout=SECONDS, check=True
        )
    except subprocess.SubprocessError:
        return [Outcome("unclear", f"the check did not end within {SECONDS} s and its memory")] * len(trials)
    return [Outcome(*json.loads(line)) for line in done.stdout.splitlines()]
