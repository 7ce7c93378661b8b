"""`--update` for unit tests: record again what we recorded, and leave alone all that a person wrote or stated."""

import ast
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from casewright import events
from casewright.chains.formatting import formatted
from casewright.chains.merging import split
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Json
from casewright.chains.unit.measuring import rerecord
from casewright.chains.unit.new_values import (
    CannotUpdate,
    Replacement,
    applied,
    examples_in,
    replacements,
    truthful_name,
)
from casewright.chains.unit.recorded_marker import digest_of, digests_in, unedited_tests, with_digests
from casewright.chains.unit.secrets import holds_no_secret, secret_variables, secrets_of
from casewright.chains.unit.workers import WorkerPool
from casewright.code import MAX_CODE_BYTES, Code, parse
from casewright.errors import InputError
from casewright.explorer.syntax import variables_in
from casewright.options import GenerateOptions
from casewright.redaction import Redactor
from casewright.results import Report, StopReason
from casewright.runner.project import python_files
from casewright.runner.warm import JobFailed
from casewright.sources.python import Function, Module, require_sound
from casewright.text import clip, plural, read_bytes
from casewright.tools import ledger

_SECOND_RUN = (1, 200.3)  # another hash seed and time zone, and days ahead
_HEADING = re.compile(r"Tests for ([\w.]+)\.\s")
_BOM = "\ufeff"


def generated_files(modules: list[Module], folder: Path) -> Iterator[tuple[Module, Path]]:
    """The modules' test files that hold recorded tests, whatever they are called now."""
    for path in sorted(python_files(folder)):
        text = path.read_text("utf-8", "replace")
        named = _HEADING.findall(text)[:1]
        for module in (it for it in modules if it.name in named):
            if digests_in(text) is not None or _is_unedited_old_file(path, text):
                yield module, path


def _is_unedited_old_file(path: Path, text: str) -> bool:
    """Earlier releases wrote no record."""
    return "# Lets casewright see that there is nothing to add" in text and ledger.is_ours(path)


def updated_tests(module: Module, filename: str, workspace: Path, options: GenerateOptions) -> Code:
    path = workspace / filename
    data = read_bytes(path, MAX_CODE_BYTES)
    text = data.decode("utf-8", "replace")
    if text.encode() != data or parse(text) is None:
        raise InputError(
            f"{filename} is not valid Python in UTF-8, so it cannot be updated.", "Mend it first."
        )
    if text.count("\r") not in (0, text.count("\n")) or text.count("\r") != text.count("\r\n"):
        raise InputError(
            f"{filename} mixes kinds of line end, so it cannot be updated.", "Give it one kind first."
        )
    events.emit(events.Step(f"Recording the values in {filename} again"))
    source = text.removeprefix(_BOM).replace("\r\n", "\n")
    update = _Update(ImportSetUp.of(require_sound(module), workspace, options, path.parent), path, source)
    try:
        new, report = update.new_source(), Report()
    except JobFailed as failure:
        cause = Redactor(env=options.env).hide(str(failure).strip().splitlines()[-1])
        report = Report.stopped(StopReason.CRASHED, f"{filename} could not be run, and is unchanged: {cause}")
        return Code.generated("", filename, offline=True, report=report)
    report.warnings = [f"{name} was left as it is: it {why}" for name, why in update.left.items()]
    verb = "would record" if options.dry_run else "recorded"
    report.notes = [f"{filename}: {verb} {plural(update.count, 'value')} again."]
    report.notes += update.not_ours()
    if new != source:
        lines = (it.splitlines(keepends=True) for it in (source, new))
        report.updates = [
            "".join(difflib.unified_diff(next(lines), next(lines), f"a/{filename}", f"b/{filename}"))
        ]
        new = new.replace("\n", "\r\n") if "\r\n" in text else new
        text = _BOM + new if text.startswith(_BOM) else new
    code = Code.generated(text, filename, offline=True, report=report)
    code.replaces = data
    return code


@dataclass
class _Update:
    setting: ImportSetUp
    path: Path
    source: str
    left: dict[str, str] = field(default_factory=dict)  # recorded tests that no new value mends, and why
    count: int = 0

    def not_ours(self) -> Iterator[str]:
        """So that nobody wonders why such a test still fails."""
        ours = unedited_tests(self.source, self._digests())
        others = [it for it in split(self.source) if it.is_test and it.name not in ours]
        if names := [it.name for it in others if "xfail" not in it.decorators]:
            yield f"Left alone, since you wrote or edited them: {clip(', '.join(names), 300)}"
        if any("xfail" in it.decorators for it in others):
            yield "Tests marked xfail are left alone. If you have mended such a bug, remove its test's mark."

    def _digests(self) -> list[str]:
        digests = digests_in(self.source)
        if digests is None:  # a finding's test is the only kind that has a mark other than its table
            digests = [
                digest_of(it) for it in split(self.source) if it.is_test and "xfail" not in it.decorators
            ]
        return digests

    def new_source(self) -> str:
        digests = self._digests()
        ours = unedited_tests(self.source, digests)
        tests = {name: test for name, test in _functions(self.source).items() if name in ours}
        changes, imports = self._changes({name: it for name, it in tests.items() if self._in_focus(it)})
        if not changes:
            return self.source
        self.count = sum(map(len, changes.values()))
        source = applied(self.source, [change for found in changes.values() for change in found])
        names = list(changes)
        for at, name in enumerate(changes):
            functions = _functions(source)
            names[at] = truthful_name(tests[name], functions[name], set(functions))
            source = re.sub(rf"(?m)^((?:async )?def ){name}\(", rf"\g<1>{names[at]}(", source)
        source = _with_imports(source, imports)
        if formatted(self.source) == self.source:  # else the layout is the user's
            source = formatted(source)
        before, after = ({it.name: digest_of(it) for it in split(text)} for text in (self.source, source))
        renewed = {before[old]: after[new] for old, new in zip(changes, names, strict=True)}
        return with_digests(source, [renewed.get(it, it) for it in digests])

    def _in_focus(self, test: Function) -> bool:
        named = variables_in(test) | {it.attr for it in ast.walk(test) if isinstance(it, ast.Attribute)}
        focus = self.setting.module.focus
        return not focus or any(name.rpartition(".")[2] in named for name in focus)

    def _changes(self, tests: dict[str, Function]) -> tuple[dict[str, list[Replacement]], dict[str, str]]:
        first = self._run(list(tests), 0, 0)
        self.left = {
            name: f"fails in a way that no new value mends. {why}" for name, why in first["failures"].items()
        }
        changed = list(dict.fromkeys(it["test"] for it in first["notes"] if it["source"] is not None))
        changed = [name for name in changed if name not in self.left]
        second = self._run(changed, *_SECOND_RUN) if changed else first
        redactor = secrets_of(self.setting, first, first["read"])
        examples = list(examples_in(ast.parse(self.setting.module.path.read_bytes())))
        changes = {}
        imports: dict[str, str] = {}
        for name in changed:
            notes, again = ([it for it in run["notes"] if it["test"] == name] for run in (first, second))
            try:
                if sorted(map(repr, notes)) != sorted(map(repr, again)):
                    raise CannotUpdate("has a result that now differs from run to run.")
                if not holds_no_secret([it["source"] for it in notes if it["source"]], redactor):
                    raise CannotUpdate("would have to hold a secret.")
                changes[name] = replacements(
                    tests[name], notes, lambda held: any(it <= held for it in examples)
                )
                imports |= {key: line for note in notes for key, line in note["imports"].items()}
            except CannotUpdate as refusal:
                self.left[name] = str(refusal)
        self.left = {name: clip(redactor.hide(why), 300) for name, why in self.left.items()}
        return changes, imports

    def _run(self, tests: list[str], seed: int, days_ahead: float) -> Json:
        with WorkerPool(self.setting, [seed], []) as pool:
            job = {"tests": tests, "days_ahead": days_ahead, "secrets": secret_variables(self.setting)}
            found: Json = rerecord(pool.workers[0], self.path, self.setting.module, **job)
        return found


def _functions(source: str) -> dict[str, Function]:
    return {node.name: node for node in ast.parse(source).body if isinstance(node, Function)}


def _with_imports(source: str, imports: dict[str, str]) -> str:
    """After the file's last import, since those of the project may need a path or settings first."""
    present = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
    bound = {alias.asname or alias.name for node in present for alias in node.names}
    lines, end = source.split("\n"), present[-1].end_lineno if present else 0
    lines[end:end] = [line for name, line in sorted(imports.items()) if name not in bound]
    return "\n".join(lines)
