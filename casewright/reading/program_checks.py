"""The checks in one clause about a program: its ending, its output and its files."""

import ast
import re

from casewright.prose import NotUnderstood
from casewright.reading.phrasebook import Phrase
from casewright.reading.steps import Check, Observation, Reference, Step

STREAMS = ("output", "stdout", "stderr")  # "output" is both of the others
TRACEBACK = "Traceback (most recent call last)"
ENDS = "exit_code is not None"
_FILE = re.compile(r"[^\s/][\w ./\\-]*\.\w{1,5}")


def file_of(check: Check) -> str:
    """The file that a check is about, if any."""
    kind, of = check.observation.kind, check.observation.of
    if kind == "field":
        return "" if of.hints in STREAMS else of.hints
    return of.name


def source_in(phrase: Phrase, earlier: str) -> str:
    """The stream or file that the phrase is about. `earlier` is that of the clause before."""
    if files := phrase.all("file"):
        if not all(_FILE.fullmatch(file.string) for file in files):
            raise NotUnderstood("which file is meant")
        return files[-1].string
    if stream := phrase.which(*STREAMS):
        return stream
    if "one" in phrase:
        return "output"
    is_about_trouble = phrase.meaning in ("clean", "traceback")
    if earlier not in ("output", "stdout") and (
        "of_either" in phrase or (is_about_trouble and earlier.endswith(".log"))
    ):
        raise NotUnderstood(f"whether the program is meant, or {earlier}")
    goes_on = "same" in phrase or phrase.meaning in ("json", "line")
    return earlier if goes_on and "printing" not in phrase else "output"


def checks_in(phrase: Phrase, source: str, step: Step | None) -> list[Check]:
    # A file must be the run's own work, unless nothing is run or the words say that it "still" is so.
    is_new = step is not None and "still" not in phrase
    if phrase.meaning in ("written", "exists"):
        files = [Reference(file.string, refers_back=is_new) for file in phrase.all("file")]
        return [
            Check(phrase.words, phrase.denying(phrase.meaning), (Observation(phrase.meaning, it),))
            for it in files
        ]
    if phrase.meaning == "json":
        return [_of_field(phrase, source, is_new=is_new)]
    if predicates := _of_the_run(phrase, step):
        return [Check(phrase.words, predicate, _observations(predicate)) for predicate in predicates]
    if "in_turn" in phrase and "check" not in phrase and phrase.meaning in ("says", "contains"):
        raise NotUnderstood("the order of what is printed")
    if source not in STREAMS:
        observation = Observation("file", Reference(source, refers_back=is_new))
    else:
        # "The output" is stdout; but what must not be printed must not be on either stream.
        is_absence = phrase.meaning in ("lacks", "traceback") or (
            phrase.meaning == "matches" and "not" in phrase
        )
        on_either = is_absence or "logs" in phrase
        observation = Observation("stdout" if source == "output" and not on_either else source)
    return [
        Check(
            phrase.words,
            _of_text(phrase, text, observation.kind),
            (observation,),
            _may_describe(phrase, text),
        )
        for text in phrase.all("text") or [phrase]
    ]


def _may_describe(phrase: Phrase, text: Phrase) -> bool:
    """In "prints a greeting" and "the output is numeric", the unquoted words are not the text itself."""
    follows_is = phrase.meaning in ("equals", "line") and "exactly" not in phrase
    return "loose" in text or ("plain" in text and follows_is)


def _observations(predicate: str) -> tuple[Observation, ...]:
    names = (node.id for node in ast.walk(ast.parse(predicate)) if isinstance(node, ast.Name))
    return tuple(Observation(name) for name in dict.fromkeys(names) if name != "says")


def _of_field(phrase: Phrase, source: str, *, is_new: bool) -> Check:
    value = phrase.number if "number" in phrase else phrase["json_value"].value
    try:
        ast.literal_eval(repr(value))
    except ValueError:
        raise NotUnderstood("a value with NaN or infinity in it") from None
    predicate = phrase.denying(f"compare(field, {phrase.sign!r}, {value!r})")
    key = Reference(phrase["key"].string, hints=source, area=phrase.which("whole"), refers_back=is_new)
    is_json = "json" in phrase or source.endswith(".json")
    if "assigns" in phrase and not (is_json or "check" in phrase):
        raise NotUnderstood("what may be a setting for the run, as DEBUG=1 is")
    return Check(phrase.words, predicate, (Observation("field", key),), tentative=not is_json)


def _of_the_run(phrase: Phrase, step: Step | None) -> list[str]:
    match phrase.meaning:
        case "limit":
            return [f"seconds < {phrase.seconds:g}"]
        case "seconds":
            duration = f"seconds {phrase.sign} {phrase.seconds:g}"
            return [duration, "exit_code == 0"] if "fine" in phrase else [duration]
        case "ends":
            return [ENDS]
        case "running":
            return [phrase.denying("running")]
        case "exit" | "succeeds":
            return [phrase.denying(f"exit_code {phrase.sign} {phrase.number if 'number' in phrase else 0}")]
        case "clean":
            return ["exit_code == 0 and not errors"]
        case "fails" if "error_name" in phrase:
            return ["not exit_code == 0", f"says(exception, {phrase['error_name'].text!r})"]
        case "fails" if "asks" in phrase:
            raise NotUnderstood("whether a failure is wanted")
        case "fails":
            return ["not exit_code == 0"]
        case "tests":
            return [_of_tests(phrase, step)]
    return []


def _of_tests(phrase: Phrase, step: Step | None) -> str:
    if not (step and step.operation == "test"):
        raise NotUnderstood("tests of which there is no record")
    count = phrase.which("passed", "failed", "skipped")
    if "number" in phrase:
        return f"{count} {phrase.sign} {phrase.number}"
    if "none" in phrase:
        return "exit_code == 0" if count == "failed" else f"{count} == 0"
    if "every" in phrase or "all" in phrase:
        return f"{count} == tests > 0"
    return "exit_code == 0" if count == "passed" else f"{count} > 0"


def _of_text(phrase: Phrase, text: Phrase, name: str) -> str:
    if "not" in phrase and "text" in phrase and "exact" not in text:
        raise NotUnderstood("an unquoted text that must not be there")
    wanted = text.string
    match phrase.meaning:
        case "empty":
            return f"lines({name})" if "not" in phrase else f"not lines({name})"
        case "lines":
            return f"len(lines({name})) {phrase.sign} {phrase.number}"
        case "line":
            return phrase.denying(f"{phrase.which('first', 'last')}_line({name}) == {wanted!r}")
        case "equals":
            return phrase.denying(f"{name}.strip() == {wanted!r}")
        case "matches":
            return phrase.denying(f"matches({name}, {phrase['quoted'].string!r})")
        case "traceback":
            return f"not {TRACEBACK!r} in {name}"
    if not wanted:
        raise NotUnderstood("an empty text, which every output holds")
    if phrase.meaning == "edge":
        method = "startswith" if "first" in phrase else "endswith"
        return phrase.denying(f"{name}.strip().{method}({wanted!r})")
    is_number = isinstance(text.value, int | float)
    if phrase.meaning == "lacks":
        return f"not says({name}, {wanted!r})" if is_number else f"not {wanted!r} in {name}"
    is_quoted = text.prose.is_literal(text.text)
    as_typed = phrase.meaning == "contains" and is_quoted and "says" not in phrase
    return f"{wanted!r} in {name}" if as_typed else f"says({name}, {wanted!r})"
