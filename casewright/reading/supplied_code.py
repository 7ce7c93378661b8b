"""The instruction beside supplied code, as the steps "write", "run" and "hold", which forbids the run."""

from collections.abc import Iterator

from casewright.prose import NotUnderstood, Prose
from casewright.reading.phrasebook import Phrase, table
from casewright.reading.steps import Reading, Reference, Step


def read_instruction(instruction: str) -> Reading:
    return table("supplied_code", "clauses").read(Prose(instruction, verbatim=True), _steps)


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
    if not clauses.finds("running", words):
        return ""
    _, reversals = clauses.marked("reversing", clauses.marked("neutral", words, " ")[0], "")
    return "hold" if reversals % 2 else "run"


def states_a_demand(words: str) -> bool:
    return table("supplied_code", "clauses").finds("demanding", words)


def retold(reading: Reading) -> str:
    """The instruction with its set wordings in plain English, which small models read best."""
    plain = {"write": "Save the file", "run": "Run the tests and give me the results"}
    return ". ".join(plain[it.operation] if isinstance(it, Step) else it.words for it in reading)
