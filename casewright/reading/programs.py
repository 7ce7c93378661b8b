"""An instruction to run something and check it, as tasks: each a step with the checks that follow it."""

import re
import shlex
from dataclasses import dataclass, field, replace

from casewright.prose import NotUnderstood, Prose
from casewright.reading.phrasebook import Phrase, table
from casewright.reading.program_checks import checks_in, file_of, source_in
from casewright.reading.steps import Check, Reference, Step, Unread, Value

_SHELL_SYNTAX = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1", "&"}
_TEST_FILE = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py")
_SCRIPT = re.compile(r"[^\s/][\w ./\\-]*\.py")


@dataclass
class Task:
    """Its step is "script", "test", "command", "code", or "open" for words that name no program."""

    step: Step | None = None
    checks: list[Check] = field(default_factory=list)
    beside_previous: bool = False
    looks_at: int | None = None  # with no step, the earlier task whose program is still in the background

    @property
    def words(self) -> str:
        return self.step.words if self.step else ""

    @property
    def is_open(self) -> bool:
        return bool(self.step and self.step.operation == "open")

    @property
    def in_background(self) -> bool:
        return bool(self.step and "background" in self.step.manner)


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def checks(self) -> list[Check]:
        return [check for task in self.tasks for check in task.checks]

    def together(self, at: int) -> list[Task]:
        """That task, and those after it that run side by side with it."""
        end = at + 1
        while end < len(self.tasks) and self.tasks[end].beside_previous:
            end += 1
        return self.tasks[at:end]


def read_instruction(instruction: str) -> Plan:
    try:
        clauses = table("programs", "clauses").clauses(Prose(instruction, verbatim=True))
    except NotUnderstood as problem:
        return Plan(unread=[str(problem)])
    reader = _Reader()
    for clause in clauses:
        try:
            if isinstance(clause, Unread):
                reader.take_orders(clause.words)
            else:
                reader.take(clause)
        except NotUnderstood:
            reader.plan.unread.append(clause.words)
    return reader.plan


class _Reader:
    def __init__(self) -> None:
        self.plan = Plan()
        self._latest: list[Task] = []  # what "it" stands for
        self._source = "output"  # the stream or file that the clause before was about

    def take_orders(self, words: str) -> None:
        """Words that order work are left to the user's own functions. Any others are not understood."""
        if any(task.checks for task in self._latest):
            raise NotUnderstood("what may be one more check")
        for step in [_order(it) for it in table("programs", "orders").clauses(Prose(words, verbatim=True))]:
            self._begin([step])

    def take(self, phrase: Phrase) -> None:
        if phrase.meaning == "run":
            self._begin(_steps(phrase))
            if "together" in phrase:
                self._put_side_by_side()
        elif phrase.meaning == "arguments":
            for task in self._latest:
                if task.step:
                    task.step = _with_arguments(task.step, phrase.all("argument"))
        elif phrase.meaning == "again":  # as in "a.py should exit 0; run it"
            if not any(task.step and "implied" in task.step.manner for task in self._latest):
                raise NotUnderstood("what to run")
        elif phrase.meaning != "aside":
            self._add_checks(phrase)

    def _begin(self, steps: list[Step]) -> None:
        self._latest = [Task(step) for step in steps]
        self.plan.tasks += self._latest
        self._source = "output"

    def _put_side_by_side(self) -> None:
        # One program on its own runs beside the one before it.
        tasks = self._latest if len(self._latest) > 1 else self.plan.tasks[-2:]
        if len(tasks) < 2 or not tasks[0].step:
            raise NotUnderstood("what runs side by side")
        if not any(task.in_background for task in tasks):
            for task in tasks[1:]:
                task.beside_previous = True

    def _add_checks(self, phrase: Phrase) -> None:
        source = source_in(phrase, self._source)
        tasks = self._subjects(phrase)
        if "all" in phrase and "text" in phrase and len(tasks) == 1:
            raise NotUnderstood('what "all" or "each" stands for')
        checks = [checks_in(phrase, source, task.step) for task in tasks]
        if file_of(checks[0][0]) and self._waits_for_all(phrase, tasks):
            self.plan.tasks.append(Task(checks=checks[0]))
        else:
            for task, its_checks in zip(tasks, checks, strict=True):
                self._as_of_now(task).checks += its_checks
        self._source = source

    def _waits_for_all(self, phrase: Phrase, tasks: list[Task]) -> bool:
        """A file is looked at once all before have run, unless the words say which program writes it."""
        if phrase.meaning == "written":
            return len(tasks) > 1 and "all" not in phrase
        return len(tasks) > 1 or tasks[0] is not self.plan.tasks[-1] or tasks[0].beside_previous

    def _subjects(self, phrase: Phrase) -> list[Task]:
        if "one" in phrase or "command" in phrase:
            self._latest = [self._named(phrase)]
        elif not self._latest:
            self._latest = [Task()]
            self.plan.tasks += self._latest
        elif "all" in phrase or (phrase.meaning == "clean" and "it" not in phrase):
            return [task for task in self.plan.tasks if task.step] or self._latest
        return self._latest

    def _named(self, phrase: Phrase) -> Task:
        if "one" in phrase:
            named = _script_step(phrase["one"])
        elif phrase["command"].words.startswith("`"):
            named = _quoted_step(phrase["command"])
        else:
            raise NotUnderstood("what to run")  # "Total" shows 42 names no command
        for task in reversed(self.plan.tasks):
            if task.step and task.step.object == named.object and named.values in ((), task.step.values):
                return task
        self._begin([replace(named, manner=frozenset({"implied"}))])  # "a.py should exit 0" needs it run
        return self._latest[0]

    def _as_of_now(self, task: Task) -> Task:
        """A program in the background is looked at again, if something else has run since it started."""
        if task.in_background and task is not self.plan.tasks[-1]:
            at = next(at for at, other in enumerate(self.plan.tasks) if other is task)
            self.plan.tasks.append(Task(looks_at=at))
            return self.plan.tasks[-1]
        return task


def _order(clause: Phrase | Unread) -> Step:
    orders = table("programs", "orders")
    if isinstance(clause, Unread) or orders.finds("named_run", clause.text):
        raise NotUnderstood("what to do")
    files = orders.find_all("file", clause.words)
    return Step(clause.words, "open", Reference(files[0] if len(files) == 1 else ""))


def _steps(phrase: Phrase) -> list[Step]:
    if "pytest" in phrase:
        steps = [Step(phrase.words, "test", Reference(phrase["script"].text or phrase["folder"].text or "."))]
    elif "one" in phrase:
        steps = [_script_step(one, by_pytest="by_pytest" in phrase) for one in phrase.all("one")]
    elif "quoted" in phrase:
        steps = [_quoted_step(phrase["quoted"])]
    else:
        steps = [_command(phrase["program"].words, phrase["program"].text.split())]
    serves = "server" in phrase or "serve" in steps[0].object.name or "daemon" in steps[0].object.name
    if "background" in phrase or ("start" in phrase and serves):
        if any(step.operation in ("test", "code") for step in steps):
            raise NotUnderstood("tests or code in the background")
        steps = [replace(step, manner=frozenset({"background"})) for step in steps]
    after_a_script = {argument.span for one in phrase.all("one") for argument in one.all("argument")}
    for_all = [it for it in phrase.all("argument") if it.span not in after_a_script]
    return [_with_arguments(step, for_all) for step in steps]


def _with_arguments(step: Step, arguments: list[Phrase]) -> Step:
    is_variable = any(re.match(r"[A-Z_]+=", it.text) for it in arguments)
    if is_variable or (arguments and step.operation != "script"):
        raise NotUnderstood("what the arguments are for")
    return replace(step, values=(*step.values, *map(Value, _words_of(arguments))))


def _words_of(arguments: list[Phrase]) -> list[str]:
    words = []
    for argument in arguments:
        words += _split(argument.string) if argument.words.startswith("`") else [argument.string]
    return words


def _script_step(one: Phrase, *, by_pytest: bool = False) -> Step:
    command = [one["script"].text, *_words_of(one.all("argument"))]
    return _command(one.words, ["pytest", *command] if by_pytest else command)


def _quoted_step(quoted: Phrase) -> Step:
    text = quoted.string
    if not _starts_command(text):
        if quoted.words.startswith("```"):
            return Step(quoted.words, "code", values=(Value(text),))
        if _SCRIPT.fullmatch(text):  # its name may have spaces
            return _command(quoted.words, [text])
    return _command(quoted.words, _split(text))


def command_line(words: str, typed: str) -> Step:
    """A file's name, or a command that may set variables before it and take its input from a file."""
    is_name = _SCRIPT.fullmatch(typed) and typed.count(".py") == 1 and not _starts_command(typed)
    command = [typed] if is_name else _split(typed)  # a name may have spaces
    values = []
    while command and (variable := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", command[0], re.DOTALL)):
        values.append(Value(variable[2], variable[1], "env"))
        command = command[1:]
    if command[-2:-1] == ["<"]:
        values.append(Value(command[-1], place="input"))
        command = command[:-2]
    step = _command(words, command)
    arguments = [it.value for it in step.values]
    if step.operation == "test" and step.object.name != ".":
        arguments = [step.object.name]
    elif step.object.name == "pytest" and "::" not in typed:
        step = replace(step, operation="test")
    return replace(step, values=(*(Value(it, place="argument") for it in arguments), *values))


def _starts_command(text: str) -> bool:
    return table("programs", "clauses").finds("starts_command", text)


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command.strip().removeprefix("$ "))
    except ValueError:
        raise NotUnderstood("a quote that is not closed") from None


def _command(words: str, command: list[str]) -> Step:
    if not command or _SHELL_SYNTAX & set(command):
        raise NotUnderstood("a command for a shell")
    if len(command) == 1 and _TEST_FILE.fullmatch(command[0]):
        command = ["pytest", *command]
    program, *rest = command[2:] if command[1:3] == ["-m", "pytest"] else command
    targets = [word for word in rest if word not in ("-q", "-v")]
    if program == "pytest" and len(targets) < 2 and not re.search(r"^-|::", "".join(targets)):
        return Step(words, "test", Reference(targets[0] if targets else "."))
    if program in ("python", "python3", "py") and rest and rest[0].endswith(".py"):
        program, *rest = rest
    operation = "script" if program.endswith(".py") else "command"
    return Step(words, operation, Reference(program), tuple(map(Value, rest)))
