"""From a base revision to the list of what the work tree does differently."""

import ast
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from casewright import events
from casewright.chains.review.comparison import Comparison, NotImportable, compare
from casewright.chains.review.impact import Impact, impacts
from casewright.chains.review.intent import mark_intent
from casewright.chains.review.own_tests import spans, try_own_tests
from casewright.chains.review.revision import Repository
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.code import parse
from casewright.errors import ModelError, UnusableReply
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.results import Change, Report, StopReason
from casewright.runner.project import find_python, require_module
from casewright.runner.warm import JobFailed
from casewright.sources.python import Module, read_module
from casewright.text import plural

DEFAULT_BUDGET_SECONDS = 30
MOST_CALLING_MODULES = 8
_FEW_CALLS = 5


def review_changes(revision: str, workspace: Path, model: Model, options: GenerateOptions) -> Report:
    repository = Repository.around(workspace, revision)
    options = options.model_copy(update={"python": find_python(workspace, options.python)})
    require_module(str(options.python))
    inside = workspace.relative_to(repository.root)
    with tempfile.TemporaryDirectory(prefix="casewright-base-") as temporary:
        review = _Review(repository.root, repository.copy_base(Path(temporary)), inside, options)
        found = impacts(review.root, review.base, repository.changed_files())
        found = [
            it for it in found if it.file.is_relative_to(inside) and not options.excludes(it.file.as_posix())
        ]
        report = review.of_all(found)
    if behind := repository.commits_behind():
        report.warnings.append(
            f"{revision} has {plural(behind, 'commit')} that this branch lacks, and their changes show too. "
            f"To leave them out, pass --base $(git merge-base HEAD {repository.base[:12]})."
        )
    if report.changes and model.available and not model.is_small and (messages := repository.messages()):
        with events.metered() as usage:
            try:
                mark_intent(model, report.changes, messages)
            except (ModelError, UnusableReply) as error:
                report.warnings.append(f"The changes were not weighed against the commit messages. {error}")
        report.usage = usage
    return report


@dataclass(frozen=True)
class _Review:
    root: Path
    base: Path
    inside: Path  # the workspace, below either of them
    options: GenerateOptions

    @property
    def seconds(self) -> float:
        return self.options.budget or DEFAULT_BUDGET_SECONDS

    def of_all(self, found: list[Impact]) -> Report:
        # The changed package's own modules come before scripts and benchmarks beside it.
        packages = {it.file.parts[0] for it in found if not it.distance}
        callers = sorted(
            (it for it in found if it.distance),
            key=lambda it: (it.file.parts[0] not in packages, it.distance),
        )
        examined = [*(it for it in found if not it.distance), *callers[:MOST_CALLING_MODULES]]
        parts = [Report(outcome="passed", compared=0)]
        for done, impact in enumerate(examined):
            events.emit(events.Progress("Modules", done, len(examined)))
            parts.append(self._of_file(impact))
        report = Report.merge(parts)
        report.compared = sum(part.compared or 0 for part in parts)
        if left := [it.file.as_posix() for it in callers[MOST_CALLING_MODULES:]]:
            report.warnings.append(f"These further callers were not compared: {', '.join(left[:20])}.")
        if report.changes:
            report.outcome = "failed"
        elif not found:
            report.message = "No Python code has changed, other than tests, comments and docstrings."
        elif report.outcome == "passed" and not report.compared and any(map(self._had_code, found)):
            report.outcome, report.message = "no_tests", "No call could be compared, so nothing is known."
        return report

    def _had_code(self, impact: Impact) -> bool:
        old = self.base / impact.file
        return old.is_file() and not impact.functions.isdisjoint(read_module(old).definitions)

    def _of_file(self, impact: Impact) -> Report:
        old, new = (self._module(root, impact) for root in (self.base, self.root))
        if new is None:
            return _removed(old)
        events.emit(events.Step(f"Comparing {new.name}"))
        setting = ImportSetUp.of(new, self.root / self.inside, self.options)
        try:
            if new.problem:
                raise NotImportable(old.problem if old else "", new.problem)
            earlier = ImportSetUp.of(old, self.base / self.inside, self.options) if old else None
            sides = (earlier, self.base) if earlier else None
            comparison = compare(sides, (setting, self.root), _public_names(old), self.seconds)
            tested = try_own_tests(setting, earlier, comparison.survey, impact.lines, self.seconds / 2)
        except NotImportable as problem:
            return _not_importable(new, problem, is_changed=not impact.distance, existed=old is not None)
        except JobFailed as failure:
            cause = str(failure).strip().splitlines()[-1]
            return Report.stopped(StopReason.CRASHED, f"{new.name} could not be compared: {cause}")
        report = Report(outcome="passed", compared=comparison.calls, changes=_changes(new, comparison))
        file = impact.file.as_posix()
        report.changes += [
            Change(where=new.name, call=f"pytest {test}", before="passes", after=f"fails: {message}")
            for test, message in tested.broken.items()
        ]
        report.unnoticed = [f"{file}:{spans(tested.unnoticed)}"] if tested.unnoticed else []
        if tested.has_failures:
            report.warnings.append(
                f"Some tests of {new.name} fail, so it is not known which lines no test would notice."
            )
        lines = _comparable_lines(impact, old, comparison) if old else set()
        if missed := {line for line in lines if not comparison.reached[line]}:
            report.warnings.append(
                f"No compared call reached {file}:{spans(missed)}, so a difference there would not show."
            )
        if rare := {line for line in lines - missed if comparison.reached[line] < _FEW_CALLS}:
            report.warnings.append(
                f"Fewer than {_FEW_CALLS} compared calls reached {file}:{spans(rare)}. Raise --budget."
            )
        return report

    def _module(self, root: Path, impact: Impact) -> Module | None:
        if not (root / impact.file).is_file():
            return None
        module = read_module(root / impact.file)
        # A method is reached through its object, which the class's other methods build and show.
        focus = {name.partition(".")[0] for name in impact.functions if name in module.definitions}
        return replace(module, focus=tuple(sorted(focus)) or ("<nothing>",))


def _changes(module: Module, comparison: Comparison) -> list[Change]:
    return [
        Change(
            where=f"{module.name}.{it.function}".rstrip("."),
            call="\n".join(it.steps),
            before=it.before,
            after=it.after,
        )
        for it in comparison.differences
    ]


def _comparable_lines(impact: Impact, old: Module, comparison: Comparison) -> set[int]:
    """The changed lines of functions that were there before. A new one has nothing to differ from."""
    functions = comparison.survey["functions"]
    lines = {line for name in old.definitions if name in functions for line in range(*functions[name])}
    return impact.lines & lines & set(comparison.survey["statements"])


def _public_names(module: Module | None) -> set[str]:
    if module is None or any(part.startswith("_") for part in module.name.split(".")):
        return set()
    names = {name for name in (*module.definitions, *module.classes) if not name.startswith("_")}
    for node in ast.walk(parse(module.path.read_text("utf-8", "replace")) or ast.Pass()):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return names & {it.value for it in ast.walk(node.value) if isinstance(it, ast.Constant)}
    return names


def _removed(old: Module | None) -> Report:
    if old is None or not _public_names(old):
        return Report(outcome="passed")
    change = Change(where=old.name, call=f"import {old.name}", before="works", after="the module is gone")
    return Report(outcome="passed", changes=[change])


def _not_importable(module: Module, problem: NotImportable, *, is_changed: bool, existed: bool) -> Report:
    if problem.after and existed and not problem.before:
        change = Change(where=module.name, call=f"import {module.name}", before="works", after=problem.after)
        return Report(outcome="passed", changes=[change])
    place = "" if problem.after else " at the base revision"
    message = (
        f"{module.name} cannot be imported{place}, so it was not compared: {problem.after or problem.before}"
    )
    return Report.stopped(StopReason.CRASHED, message) if is_changed else Report(warnings=[message])
