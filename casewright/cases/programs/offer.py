"""What a model is offered for reading an instruction: the steps that it may take, and the files at hand."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from casewright.cases.programs.coherence import MOST_STEPS, vet_whole
from casewright.cases.programs.grounding import OPERATIONS, Grounds
from casewright.cases.programs.observables import OBSERVABLES
from casewright.errors import InputError
from casewright.prompts import render
from casewright.reading.model import MAX_PREDICATE_CHARACTERS
from casewright.reading.offer import Offer
from casewright.reading.program_words import Wording
from casewright.tools.reading import files_in
from casewright.tools.workspace import Workspace

_SEARCHED_FILES, _LISTED_FILES, _LISTED_FLAGS = 5_000, 100, 30
# Neither has room for a sentence, with which a hostile project could address the model.
_FILE_NAME = re.compile(r"[\w./-]{1,80}")
_FLAG = re.compile(r"""["'](--?[A-Za-z][\w-]{0,30})["']""", re.ASCII)
_CALL = (
    '\n- {"do": "call", "number": 4, "program": "name", "values": {"parameter": "x"}} calls one of the '
    "user's functions. Only the files that it leaves can be observed. The functions: "
)


def offer_for(instruction: str, workspace: Workspace, own_tools: Sequence[BaseTool] = ()) -> Offer:
    wording = Wording(instruction)
    files = _listing(wording, workspace)
    flags = {name: found for name in wording.scripts if (found := _declared_flags(name, workspace))}
    functions = [convert_to_openai_function(tool) for tool in own_tools]
    grounds = Grounds(wording, workspace, files, flags, {it["name"]: it["parameters"] for it in functions})
    prompt = render(
        "program_steps",
        functions=_CALL + json.dumps(functions, ensure_ascii=False) if functions else "",
        files=", ".join(files) or "none",
        flags="".join(f"\nThe flags of {name}: {' '.join(found)}" for name, found in flags.items()),
    )
    guide = prompt.to_messages()[0].text
    return Offer(guide, _step_schema(), grounds.vet_step, OBSERVABLES, vet_whole=partial(vet_whole, grounds))


def _listing(wording: Wording, workspace: Workspace) -> list[str]:
    """Of many files, those that the words name, and then the least deep."""
    paths = islice(files_in(workspace.root), _SEARCHED_FILES)
    names = filter(_FILE_NAME.fullmatch, (path.relative_to(workspace.root).as_posix() for path in paths))
    ranked = sorted(names, key=lambda it: (PurePosixPath(it).stem not in wording.text, it.count("/")))
    return sorted(ranked[:_LISTED_FILES])


def _declared_flags(script: str, workspace: Workspace) -> list[str]:
    with suppress(InputError):
        return list(dict.fromkeys(_FLAG.findall(workspace.read(script))))[:_LISTED_FLAGS]
    return []


def _step_schema() -> dict[str, Any]:
    def text(most: int) -> dict[str, Any]:
        return {"type": "string", "maxLength": most}

    carried = {
        "type": "object",
        "properties": {"value_of": text(MAX_PREDICATE_CHARACTERS)},
        "required": ["value_of"],
        "additionalProperties": False,
    }
    number = {"type": "integer", "minimum": 1, "maximum": MOST_STEPS}
    variable = {"anyOf": [text(1_000), carried, {"type": "null"}]}
    properties = {
        "do": {"type": "string", "enum": list(OPERATIONS)},
        "number": number,
        "program": text(4_000),
        "arguments": {"type": "array", "items": {"anyOf": [text(1_000), carried]}, "maxItems": 20},
        "input": {"anyOf": [text(4_000), carried]},
        "env": {"type": "object", "additionalProperties": variable, "maxProperties": 10},
        "folder": text(200),
        "ready": text(200),
        "of": number,
        "values": {"type": "object", "maxProperties": 20},
        "words": text(4_000),
    }
    return {"type": "object", "properties": properties, "required": ["do"], "additionalProperties": False}
