"""An instruction to run something and check it, as tasks: each a step with the checks that follow it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from casewright.prose import NotUnderstood, Prose
from casewright.reading.phrasebook import Phrase, table
from casewright.reading.steps import Check, Observation, Reference, Step, Unread, Value

_SHELL_SYNTAX = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1", "&"}
_TEST_FILE = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py")
_FILE = re.compile(r"[^\s/][\w ./\\-]*\.\w{1,5}")
_TRACEBACK = "Traceback (most recent call last)"
_OF_THE_RUN = ("exit_code", "errors", "seconds", "running", "tests", "passed", "failed", "skipped")


@dataclass
class Task:
    """Its step is "script", "test", "command", "code", or "open" for words that name no program."""

    step: Step | None = None
    checks: list[Check] = field(default_factory=list)


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    side_by_side: bool = False


def read_instruction(instruction: str) -> Plan:
    reader = _Reader()
    for clause in table("programs", "clauses").clauses(Prose(instruction, verbatim=True)):
        try:
            reader.leave(clause.words) if isinstance(clause, Unread) else reader.take(clause)
        except NotUnderstood:
            reader.plan.unread.append(clause.words)
    return reader.plan


class _Reader:
    def __init__(self) -> None:
        self.plan = Plan()
        self._latest: list[Task] = []
        self._source = Observation("output")  # what the clause before was about

    def leave(self, words: str) -> None:
        """Words that order work are left to an agent with tools. Any others are not understood."""
        prose = Prose(words, verbatim=True)
        pieces = table("programs", "orders").clauses(prose)
        if any(task.checks for task in self._latest) or any(isinstance(it, Unread) for it in pieces):
            self.plan.unread.append(words)
        else:
            for piece in pieces:
                self._begin([Step(piece.words, "open")])

    def take(self, phrase: Phrase) -> None:
        if phrase.meaning == "run":
            self.plan.side_by_side |= "together" in phrase
            self._begin(list(_steps(phrase)))
        elif phrase.meaning == "arguments":
            for task in self._latest:
                task.step = task.step and _with_arguments(task.step, phrase)
        elif phrase.meaning == "again":
            if len(self._latest) != 1 or "implied" not in (self._latest[0].step or Step("", "")).manner:
                raise NotUnderstood("what to run")
        elif phrase.meaning != "aside":
            # Read before any task is touched, so that a refusal leaves nothing half done.
            list(self._checks(phrase, None))
            for task in self._subjects(phrase):
                task.checks += self._checks(phrase, task.step)
            self._source = self._source_in(phrase)

    def _begin(self, steps: list[Step]) -> None:
        self._latest = [Task(step) for step in steps]
        self.plan.tasks += self._latest
        self._source = Observation("output")

    def _subjects(self, phrase: Phrase) -> list[Task]:
        if "one" in phrase or "command" in phrase:
            named = _step(phrase["one"]) if "one" in phrase else _quoted_step(phrase["command"], marked=True)
            for task in reversed(self.plan.tasks):
                if task.step and task.step.object == named.object and named.values in ((), task.step.values):
                    return [task]
            self._begin([replace(named, manner=frozenset({"implied"}))])  # "a.py should exit 0" needs it run
        elif "all" in phrase or (phrase.meaning == "clean" and "it" not in phrase):
            return self.plan.tasks or self._subjects_of_nothing()
        return self._latest or self._subjects_of_nothing()

    def _subjects_of_nothing(self) -> list[Task]:
        self._latest = [Task()]
        self.plan.tasks += self._latest
        return self._latest

    def _source_in(self, phrase: Phrase) -> Observation:
        if files := phrase.all("file"):
            if not _FILE.fullmatch(files[-1].string):
                raise NotUnderstood("which file is meant")
            return Observation("file", Reference(files[-1].string))
        if stream := phrase.which("stderr", "stdout", "output"):
            return Observation(stream)
        goes_on = (
            "same" in phrase
            or phrase.meaning in ("json", "line")
            or ("it" in phrase and phrase.meaning != "says")
        )
        return self._source if goes_on and "one" not in phrase else Observation("output")

    def _checks(self, phrase: Phrase, step: Step | None) -> Iterator[Check]:
        source = self._source_in(phrase)
        if phrase.meaning in ("written", "exists"):
            for file in phrase.all("file"):
                observation = Observation(phrase.meaning, Reference(file.string))
                yield Check(phrase.words, phrase.denying(phrase.meaning), (observation,))
        elif phrase.meaning == "json":
            value = phrase.number if "number" in phrase else phrase["json_value"].value
            predicate = phrase.denying(f"compare(field, {phrase.sign!r}, {value!r})")
            observation = Observation(
                "field", Reference(phrase["key"].string, hints=source.of.name or source.kind)
            )
            is_json = "json" in phrase or source.of.name.endswith(".json")
            yield Check(phrase.words, predicate, (observation,), tentative=not is_json)
        elif predicates := _of_the_run(phrase, is_pytest=bool(step and step.operation == "test")):
            for predicate in predicates:
                kinds = dict.fromkeys(re.findall(r"[a-z_]+", re.sub("'.*'", "", predicate)))
                observed = (Observation(kind) for kind in kinds if kind in (*_OF_THE_RUN, "stderr"))
                yield Check(phrase.words, predicate, tuple(observed))
        else:
            # "The output" is stdout; but what must not be printed must not be on either stream.
            if source.kind == "output":
                is_absence = phrase.meaning in ("lacks", "traceback") or (
                    phrase.meaning == "matches" and "not" in phrase
                )
                source = Observation("output" if is_absence else "stdout")
            for text in phrase.all("text") or [phrase]:
                yield Check(phrase.words, _of_text(phrase, text, source.kind), (source,), "loose" in text)


def _of_the_run(phrase: Phrase, *, is_pytest: bool) -> list[str]:
    match phrase.meaning:
        case "seconds" | "limit":
            sign = "<" if phrase.meaning == "limit" else phrase.sign
            return [f"seconds {sign} {phrase.seconds:g}", *(["exit_code == 0"] if "fine" in phrase else [])]
        case "ends":
            return ["exit_code is not None"]
        case "running":
            return [phrase.denying("running")]
        case "exit" | "succeeds":
            return [phrase.denying(f"exit_code {phrase.sign} {phrase.number if 'number' in phrase else 0}")]
        case "clean":
            return ["exit_code == 0 and not errors"]
        case "fails":
            if "asks" in phrase and "error_name" not in phrase:
                raise NotUnderstood("whether a failure is wanted")
            return ["not exit_code == 0", *(f"says(stderr, {it.text!r})" for it in phrase.all("error_name"))]
        case "tests":
            return [_of_tests(phrase, phrase.which("passed", "failed", "skipped"), is_pytest=is_pytest)]
    return []


def _of_tests(phrase: Phrase, count: str, *, is_pytest: bool) -> str:
    if "number" in phrase:
        return f"{count} {phrase.sign} {phrase.number}"
    if "none" in phrase:
        return "exit_code == 0" if count == "failed" else f"{count} == 0"
    if ("every" in phrase or "all" in phrase) and (is_pytest or count != "passed"):
        return f"{count} == tests > 0"
    return "exit_code == 0" if count == "passed" else f"{count} > 0"


def _of_text(phrase: Phrase, text: Phrase, name: str) -> str:
    if "not" in phrase and "text" in phrase and "exact" not in text:
        raise NotUnderstood("an unquoted text that must not be there")
    wanted, is_number = text.string, isinstance(text.value, int | float)
    match phrase.meaning:
        case "empty":
            return f"{'' if 'not' in phrase else 'not '}lines({name})"
        case "lines":
            return f"len(lines({name})) {phrase.sign} {phrase.number}"
        case "line":
            return phrase.denying(f"{phrase.which('first', 'last')}_line({name}) == {wanted!r}")
        case "edge":
            return phrase.denying(
                f"{name}.strip().{'starts' if 'first' in phrase else 'ends'}with({wanted!r})"
            )
        case "matches":
            return phrase.denying(f"matches({name}, {phrase['quoted'].string!r})")
        case "equals":
            return phrase.denying(f"{name}.strip() == {wanted!r}")
        case "traceback":
            return f"not {_TRACEBACK!r} in {name}"
    whole_words = phrase.meaning == "says" or is_number
    found = f"says({name}, {wanted!r})" if whole_words else f"{wanted!r} in {name}"
    return f"not {found}" if phrase.meaning == "lacks" else found


def _steps(phrase: Phrase) -> Iterator[Step]:
    if "pytest" in phrase:
        steps = [Step("", "test", Reference(phrase["script"].text or phrase["folder"].text or "."))]
    elif "one" in phrase:
        steps = [_step(one, by_pytest="by_pytest" in phrase) for one in phrase.all("one")]
    elif "quoted" in phrase:
        steps = [_quoted_step(phrase["quoted"], marked=False)]
    else:
        steps = [_command(phrase["program"].text.split())]
    serves = "server" in phrase or "serve" in steps[0].object.name or "daemon" in steps[0].object.name
    manner = {"background"} if "background" in phrase or ("start" in phrase and serves) else set()
    own = {argument.span for one in phrase.all("one") for argument in one.all("argument")}
    for step in steps:
        yield replace(_with_arguments(step, phrase, own), words=phrase.words, manner=frozenset(manner))


def _with_arguments(step: Step, phrase: Phrase, taken: set[tuple[int, int]] | None = None) -> Step:
    more = [it for it in phrase.all("argument") if it.span not in (taken or ())]
    if more and (step.operation != "script" or any(re.match(r"[A-Z_]+=", it.text) for it in more)):
        raise NotUnderstood("what the arguments are for")
    return replace(step, values=(*step.values, *map(Value, _arguments(more))))


def _arguments(parts: list[Phrase]) -> list[str]:
    return [word for it in parts for word in (_split(it.string) if it.words[0] == "`" else [it.string])]


def _step(one: Phrase, *, by_pytest: bool = False) -> Step:
    words = [one["script"].text, *_arguments(one.all("argument"))]
    return replace(_command(["pytest", *words] if by_pytest else words), words=one.words)


def _quoted_step(quoted: Phrase, *, marked: bool) -> Step:
    """With `marked`, only code marks make it a command: "Total" shows 42 names none."""
    text = quoted.string
    if marked and not quoted.words.startswith("`"):
        raise NotUnderstood("what to run")
    programs = table("programs", "clauses")
    if quoted.words.startswith("```") and not programs.finds("starts_command", text):
        return Step(quoted.words, "code", values=(Value(text),))
    is_script = text.endswith(".py") and _FILE.fullmatch(text) and not programs.finds("starts_command", text)
    return replace(_command([text] if is_script else _split(text)), words=quoted.words)


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command.strip().removeprefix("$ "))
    except ValueError:
        raise NotUnderstood("a quote that is not closed") from None


def _command(words: list[str]) -> Step:
    if not words or _SHELL_SYNTAX & set(words):
        raise NotUnderstood("a command for a shell")
    if len(words) == 1 and _TEST_FILE.fullmatch(words[0]):
        words = ["pytest", *words]
    program, *rest = words[2:] if words[1:3] == ["-m", "pytest"] else words
    targets = [word for word in rest if word not in ("-q", "-v")]
    if program == "pytest" and len(targets) < 2 and not re.search(r"^-|::", "".join(targets)):
        return Step("", "test", Reference("".join(targets) or "."))
    if program in ("python", "python3", "py") and rest and rest[0].endswith(".py"):
        program, *rest = rest
    return Step(
        "", "script" if program.endswith(".py") else "command", Reference(program), tuple(map(Value, rest))
    )
