"""What the executor was asked to do."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, Self

from casewright.code import Code, as_code
from casewright.errors import InputError
from casewright.reading.supplied_code import named_file

MAX_INSTRUCTION_CHARACTERS = 4_000
_FENCED = re.compile(r"```.*```", re.DOTALL)


def _text_of(inputs: Mapping[str, Any]) -> str:
    given = inputs.get("input") or ""
    return str(getattr(given, "text", given))


def instruction_in(inputs: Mapping[str, Any]) -> str:
    if len(instruction := _text_of(inputs)) > MAX_INSTRUCTION_CHARACTERS:
        raise InputError(
            f"The instruction is over the limit of {MAX_INSTRUCTION_CHARACTERS:,} characters.", "Shorten it."
        )
    return instruction


@dataclass(frozen=True)
class Task:
    instruction: str
    code: Code
    filename: str

    @classmethod
    def from_inputs(cls, inputs: Mapping[str, Any]) -> Self:
        instruction = _text_of(inputs)
        if inputs.get("code") is not None:
            code = as_code(inputs["code"])
        elif "```" in instruction:
            code = as_code(instruction)
        else:
            raise InputError(
                "There is no code.", "Pass it as `code`, as in RunnablePassthrough.assign(code=...)."
            )
        instruction = instruction_in({"input": _FENCED.sub(" ", instruction)})
        named = inputs.get("filename")
        filename = str(
            named_file(instruction) or code.filename or code.derived_filename if named is None else named
        )
        if not filename.endswith(".py"):
            raise InputError(
                f"The file name {filename!r} does not end in .py.", "pytest runs no other files."
            )
        stem = PureWindowsPath(filename).stem
        if "." in stem or stem in {*sys.stdlib_module_names, "pytest"}:
            problem = "has a second full stop" if "." in stem else f"would hide the module {stem}"
            raise InputError(
                f"The file name {filename!r} {problem}.",
                f"Use test_{stem.removeprefix('test_').replace('.', '_')}.py.",
            )
        return cls(instruction.strip(), code, filename)
