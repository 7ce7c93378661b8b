"""The instruction beside supplied code, as the steps "write", "run" and "hold", which forbids the run."""

import re
from collections.abc import Iterator

from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.prose import NotUnderstood, Prose
from casewright.reading.phrasebook import Phrase, table
from casewright.reading.steps import Check, Reading, Reference, Step, Unread

_WISH = {
    "type": "object",
    "properties": {"asks": {"enum": ["run", "wait", "save", "nothing"]}},
    "required": ["asks"],
    "additionalProperties": False,
}


def read_instruction(instruction: str) -> Reading:
    reading: Reading = []
    for part in table("supplied_code", "clauses").read(Prose(instruction, verbatim=True), _steps):
        if reading and (whole := _with_its_condition(reading[-1], part, instruction)):
            reading[-1] = Unread(whole)
        else:
            reading.append(part)
    return reading


def _with_its_condition(before: Step | Check | Unread, part: Step | Check | Unread, instruction: str) -> str:
    """In "X 再跑", X says when to run. If X was not read, neither is the whole."""
    if not (isinstance(before, Unread) and isinstance(part, Step) and part.operation == "run"):
        return ""
    joint = r"\s*(?:[之以]?后)?再\s*"
    whole = re.search(re.escape(before.words) + joint + re.escape(part.words), instruction)
    return whole[0] if whole else ""


def _steps(phrase: Phrase) -> Iterator[Step]:
    file = Reference(phrase["file"].string)
    if file.name and not file.name.endswith(".py"):
        raise NotUnderstood("a file that is not Python")
    if phrase.meaning == "only_write":
        yield Step(phrase.words, "write", file)
        yield Step(phrase.words, "hold")
    elif phrase.meaning == "run_chosen":
        yield Step(phrase.words, "run", Reference(hints=phrase["test"].words))
    elif phrase.meaning != "aside":
        yield Step(phrase.words, phrase.meaning, file)


def named_file(instruction: str) -> str | None:
    """The file to write. In "run cart.py" there is none, since cart.py is no test file."""
    for step in read_instruction(instruction):
        if isinstance(step, Step):
            stem = step.object.name.replace("\\", "/").rpartition("/")[2]
            if stem and (step.operation == "write" or stem.startswith("test_") or stem.endswith("_test.py")):
                return step.object.name
        else:
            prose = Prose(step.words, verbatim=True)
            names = (part["file"].string for part in table("supplied_code", "file").parts(prose, prose.text))
            if name := next((name for name in names if name.endswith(".py")), None):
                return name
    return None


def leaning(words: str) -> str:
    """Whether words that were not read could bear out "run" or "hold". Nothing if they speak of neither."""
    clauses = table("supplied_code", "clauses")
    if clauses.finds("dangling", words):  # as in "Don't, for any reason, run it"
        return "hold"
    if not clauses.finds("running", words):
        return ""
    _, reversals = clauses.marked("reversing", clauses.marked("neutral", words, " ")[0], "")
    return "hold" if reversals % 2 or clauses.finds("deferring", words) else "run"


def pieces(words: str) -> list[str]:
    """Unread words, parted at their punctuation."""
    return [piece.strip() for piece in re.split(r"[,，;；。\n]|\. ", words) if piece.strip()]


def may_postpone(words: str) -> bool:
    return table("supplied_code", "clauses").finds("postponing", words)


def may_forbid(words: str) -> bool:
    clauses = table("supplied_code", "clauses")
    return clauses.finds("reversing", words) or clauses.finds("deferring", words)


def speaks_of_results(words: str) -> bool:
    return table("supplied_code", "clauses").finds("reporting", words)


def is_a_question(words: str) -> bool:
    return table("supplied_code", "clauses").finds("asking", words)


def asks_to_be_told(words: str) -> bool:
    return table("supplied_code", "clauses").finds("telling", words)


def sets_a_condition(words: str) -> bool:
    """Whether a run is to follow something else, which may be the saving or may be days away."""
    return table("supplied_code", "clauses").finds("conditional", words)


def speaks_of_a_folder(words: str) -> bool:
    return table("supplied_code", "clauses").finds("placing", words)


def may_ask_for_more(instruction: str) -> bool:
    """Whether it has several parts, and none says that one thing is enough."""
    clauses = table("supplied_code", "clauses")
    has_parts = len(pieces(instruction)) > 1 or clauses.finds("joining", instruction)
    return has_parts and not clauses.finds("sufficing", instruction)


def wish_in(clause: str, model: Model) -> str:
    """What a model takes one clause to ask for: "run", "wait", "save" or "nothing"."""
    return str(ask_json(model, render("instruction_clause", clause=clause), _WISH)["asks"])


def states_a_demand(words: str) -> bool:
    return table("supplied_code", "clauses").finds("demanding", words)


def retold(reading: Reading) -> str:
    """The instruction with its set wordings in plain English, which small models read best."""
    plain = {"write": "Save the file", "run": "Run the tests and give me the results"}
    return ". ".join(plain[it.operation] if isinstance(it, Step) else it.words for it in reading)
