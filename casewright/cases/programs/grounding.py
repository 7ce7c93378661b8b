"""Holding a model's steps to the user's words, so that it runs nothing that was not asked for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from casewright.cases.programs.observables import OBSERVABLES
from casewright.cases.vetting.allowed import Checks
from casewright.cases.vetting.grounded import quoted_values
from casewright.errors import InputError, UnusableReply
from casewright.models.replies import validate
from casewright.prose import NotUnderstood
from casewright.reading.offer import Clause
from casewright.reading.program_words import Wording
from casewright.reading.programs import command_line
from casewright.reading.steps import Reference, Step, Value
from casewright.redaction import Redactor
from casewright.tools.workspace import Workspace

_OF_A_PROGRAM = {"number", "program", "arguments", "input", "env", "folder"}
_FIELDS = {
    "run": _OF_A_PROGRAM,
    "start": _OF_A_PROGRAM | {"ready"},
    "wait": {"number", "of"},
    "look": {"number", "of"},
    "stop": {"number", "of"},
    "call": {"number", "program", "values"},
    "nothing": {"words"},
}
OPERATIONS = tuple(_FIELDS)
_SWITCH_VALUES = ("0", "1", "true", "false")
_PLAIN = re.compile(r"(?!/|.*\.\.)[\w .,:@+=/-]{1,60}")
_HOST = re.compile(
    r"//|localhost|\d+(?:\.\d+){3}|\w\.(?!(?:txt|csv|json|log|toml|ya?ml|ini|xml|invalid)\b)[a-z]{2}",
    re.IGNORECASE,
)
_LONGEST_EXAMPLE = 200


@dataclass(frozen=True)
class Grounds:
    """Where a step's program and values may come from."""

    wording: Wording
    workspace: Workspace
    files: Sequence[str]
    flags: Mapping[str, Sequence[str]]  # that each named script declares
    functions: Mapping[str, dict[str, Any]]  # the schema of the arguments of each of the user's own tools

    def vet_step(self, clause: Clause, given: dict[str, Any]) -> Step:
        operation = given["do"]
        given = {name: value for name, value in given.items() if value not in (None, "", [], {})}
        if extra := given.keys() - {"do", *_FIELDS[operation]}:
            raise UnusableReply(f'A "{operation}" step has no "{min(extra)}".')
        try:
            if operation in ("run", "start"):
                step = self._program(clause, given)
            elif operation == "call":
                step = self._call(clause, given)
            else:
                step = Step(clause.words, operation, values=(Value(given.get("of"), "of"),))
        except (NotUnderstood, InputError) as error:
            raise UnusableReply(f"This cannot be run: {error}") from None
        return replace(step, values=(*step.values, Value(given.get("number"), "number")))

    def _program(self, clause: Clause, given: dict[str, Any]) -> Step:
        typed, folder = given.get("program", ""), given.get("folder", ".")
        if folder != "." and not self.wording.states(folder.rstrip("/")):
            raise UnusableReply(f"The words name no folder {folder}.")
        self.workspace.locate(folder)
        if self.wording.has_fenced(typed) and not typed.lstrip().startswith(("python", "pytest", "$ ")):
            step = Step(clause.words, "command", Reference("python"), _arguments(["-c", typed]))
        else:
            step = command_line(clause.words, typed)
            if not self.wording.states(typed):
                self._vet_unstated(step, folder)
        values = [*map(self._from_file, step.values), *self._added(step, given)]
        if step.operation == "test":
            step, values = self._tests(step, values)
            unsets = any(it.place == "env" and it.value is None for it in values)
            if given["do"] == "start" or folder != "." or unsets or any(it.place == "input" for it in values):
                raise UnusableReply("Tests take no input, folder or unset variable, and run to their end.")
        self._vet_secrets(step.object.name, values)
        ready = given.get("ready", "")
        if ready not in self.wording.text:
            raise UnusableReply(f"The words do not say that it prints {ready!r}.")
        values += [Value(folder, "folder"), Value(ready, "ready")]
        manner = frozenset({"background"} if given["do"] == "start" else ())
        return replace(step, values=tuple(values), manner=manner)

    def _vet_unstated(self, step: Step, folder: str) -> None:
        """What is not copied from the words is pytest or one file, with values that are vetted one by one."""
        name = step.object.name
        if step.operation == "command" or any(it.place != "argument" for it in step.values):
            raise UnusableReply("A command line must be copied from the words, exactly and whole.")
        for argument in step.values:
            self._value(step, argument.value, "argument")
        if step.operation == "test" or self.wording.states(name):
            return
        path = PurePosixPath(folder, name)
        if str(path) not in self.files or self.wording.forbids(path.name) or self.wording.forbids(name):
            raise UnusableReply(f"The words do not ask to run {name}.")
        if harm := self.wording.unasked_harm(name):
            raise UnusableReply(f'The words do not ask to "{harm}", so {name} may not be run.')

    def _tests(self, step: Step, values: list[Value]) -> tuple[Step, list[Value]]:
        """One argument is the file or folder, and the others are options."""
        arguments = [it.value for it in values if it.place == "argument"]
        if not all(isinstance(it, str) for it in arguments):
            raise UnusableReply("No value can be carried into the arguments of tests.")
        targets = [
            word
            for before, word in zip(["", *arguments], arguments, strict=False)
            if not word.startswith("-")
            and before not in ("-k", "-m", "--deselect", "--ignore")
            and (".py" in word or self.workspace.locate(word).exists())
        ]
        if len(targets) > 1 or "::" in "".join(targets):
            raise UnusableReply('Run one file or folder of tests in a step, and select in it with "-k".')
        options = [it for it in values if not (it.place == "argument" and it.value in targets)]
        return replace(step, object=Reference(targets[0] if targets else ".")), options

    def _from_file(self, value: Value) -> Value:
        if value.place != "input":
            return value
        return replace(value, value=Checks(OBSERVABLES).make("", f"text({value.value!r}, 0)"))

    def _added(self, step: Step, given: dict[str, Any]) -> list[Value]:
        values = [self._value(step, it, "argument") for it in given.get("arguments", [])]
        values += [self._value(step, given["input"], "input")] if "input" in given else []
        # To a bare interpreter or to git, an argument or an input could be code.
        is_module = step.object.name.startswith("python") and [it.value for it in step.values[:1]] == ["-m"]
        is_own = (is_module and len(step.values) > 1) or step.object.name.startswith("./")
        if values and step.operation == "command" and not is_own:
            raise UnusableReply("Nothing can be added to a command line. Copy all of it from the words.")
        for name, value in given.get("env", {}).items():
            is_named = self.wording.states(name) or (value is None and self.wording.forbids(name))
            if not (is_named and re.fullmatch(r"\w+", name, re.ASCII)):
                raise UnusableReply(f"The words name no variable {name}.")
            is_switch = value is None or value in _SWITCH_VALUES
            values.append(Value(value, name, "env") if is_switch else self._value(step, value, "env", name))
        return values

    def _value(self, step: Step, given: Any, place: str, name: str = "") -> Value:
        if isinstance(given, dict):
            return Value(Checks(OBSERVABLES).make("", given["value_of"]), name, place)
        if "\0" in given:
            raise UnusableReply("A value may not hold a null character.")
        if place == "input":
            pieces = [it for line in given.splitlines() if not self._is_stated(line) for it in line.split()]
            is_stated = self._is_stated(given) or all(self._is_stated(it.strip(",")) for it in pieces)
        else:
            is_stated = self._is_stated(given)
        if is_stated:
            return Value(given, name, place, words=given)
        if (
            self.wording.forbids(given)
            or self.wording.unasked_harm(given)
            or not self._may_choose(step, given, place)
        ):
            raise UnusableReply(f"{given!r} does not come from the words.")
        return Value(given, name, place)

    def _is_stated(self, text: str) -> bool:
        is_quoted = text in quoted_values(self.wording.text) and not self.wording.forbids(text)
        return not text.strip() or is_quoted or self.wording.states(text.strip())

    def _may_choose(self, step: Step, text: str, place: str) -> bool:
        if step.operation == "test" and place == "argument":
            return text in ("-k", "-m", "-x", "-q", "-v") or any(
                PurePosixPath(file).is_relative_to(text) for file in self.files
            )
        if text in self.flags.get(step.object.name, ()) or (text in self.files and place == "argument"):
            return True
        if re.fullmatch(r"[-\d.\s]+", text) and self.wording.spells_a_number:
            return True
        is_small = len(text) <= _LONGEST_EXAMPLE if place == "input" else bool(_PLAIN.fullmatch(text))
        return is_small and not _HOST.search(text) and self.wording.describes_a_value

    def _vet_secrets(self, program: str, values: Sequence[Value]) -> None:
        """A secret goes only to the program that the words give it to, and in the way that they say."""
        secrets = Redactor()
        secrets.add_words(self.wording.text)
        stated = [self.wording.text[it.start : it.end] for it in secrets.spans(self.wording.text)]
        others = [*self.wording.scripts, *filter(self.wording.states, self.functions)]
        for value in (it for it in values if isinstance(it.value, str)):
            for secret in (it for it in stated if it in value.value):
                receivers = self.wording.receivers(secret, [program, *others])
                if program not in receivers and (receivers or others):
                    raise UnusableReply(f"The words do not give that secret to {program}.")
                variables = re.findall(rf"\b([A-Z_][A-Z_\d]*)=\W?{re.escape(secret)}", self.wording.text)
                if variables and value.name not in variables and f"={secret}" not in value.value:
                    raise UnusableReply(f"The words give that secret as the variable {variables[0]}.")

    def _call(self, clause: Clause, given: dict[str, Any]) -> Step:
        name, arguments = given.get("program", ""), given.get("values", {})
        if name not in self.functions:
            raise UnusableReply(f"There is no function {name!r}.")
        if harm := self.wording.unasked_harm(name):
            raise UnusableReply(f'The words do not ask to "{harm}".')
        validate(arguments, self.functions[name] | {"additionalProperties": False})
        step = Step(clause.words, "call", Reference(name))
        texts = [self._value(step, text, "argument") for text in _texts_in(arguments)]
        self._vet_secrets(name, texts)
        return replace(step, values=(Value(arguments, "values"),))


def _arguments(texts: Sequence[str]) -> tuple[Value, ...]:
    return tuple(Value(text, place="argument", words=text) for text in texts)


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for it in (value.values() if isinstance(value, dict) else value) for text in _texts_in(it)
        ]
    return [value] if isinstance(value, str) else []
