"""A scripted model that reads an instruction as a test says."""

import json
from pathlib import Path
from unittest.mock import patch

import casewright as cw
from tests.doubles import scripted


def run(program, number=1, do="run", **fields):
    return {"do": do, "number": number, "program": program, **fields}


def clause(*parts):
    """Each part is a step or a check."""
    steps = [part for part in parts if isinstance(part, dict)]
    return {"steps": steps, "checks": [part for part in parts if isinstance(part, str)], "unclear": ""}


def reader(*clauses, review=None):
    def answer(prompt):
        if prompt.startswith("You sort a request"):
            return json.dumps({"jobs": ["verify"]})
        if not prompt.startswith("You review"):
            return json.dumps({"clauses": clauses})
        entries = map(json.loads, prompt.rpartition("The clauses:\n")[2].splitlines()[: len(clauses)])
        worlds = [[dict.fromkeys(entry["variables"])] for entry in entries]
        agreed = [{"objection": "", "true": it, "false": it} for it in worlds]
        return json.dumps({"clauses": review or agreed})

    return scripted(answer)


def ask_unreviewed(instruction, *clauses, files=None, **options):
    """As if the model's second call agreed with whatever its first one said."""
    for name, text in (files or {}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    with patch("casewright.cases.reader.disagreement", return_value=""):
        return cw.ask(instruction, model=reader(*clauses), **options)
