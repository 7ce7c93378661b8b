"""The question that asks a large model for the tests of one part of a module."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from langchain_core.prompt_values import PromptValue

from casewright.chains.unit.available_names import described
from casewright.chains.unit.excerpts import NEVER_FALSE, NOT_RUN, Source, definitions, module_excerpt
from casewright.chains.unit.gaps import Gap, guts
from casewright.chains.unit.knowledge import Json
from casewright.chains.unit.model_tests import ModelTest
from casewright.explorer.mutation.tracing import lines_of
from casewright.explorer.syntax import names_in
from casewright.prompts import render
from casewright.redaction import Redactor
from casewright.sources.python import Module
from casewright.text import clip

MOST_CHARACTERS = 26_000
_MOST_MUTANTS = 45
_LINES_A_TEST = 11
# The shares of the room. The module's own source gets what the others leave.
_FIXTURES, _DEFINITIONS, _FAILURES, _EXAMPLE, _MUTANTS = 0.2, 0.25, 0.22, 0.06, 0.14


@dataclass
class Question:
    module: Module
    source: Source
    survey: Json
    gaps: list[Gap]
    example: str = ""
    failed: list[ModelTest] = field(default_factory=list)
    complaint: str = ""  # about the last reply as a whole
    most_tests: int = 30

    def prompt(self, room: int, redactor: Redactor) -> PromptValue:
        """`room` is in characters."""
        spans = self.survey["functions"]
        needed = definitions(self.module, self.source, self.gaps, spans, int(_DEFINITIONS * room))
        sections = [
            _block("From the project's other modules:", needed),
            described(self.survey, int(_FIXTURES * room)),
            _block("This test passes already:", clip(self.example, int(_EXAMPLE * room))),
            self._failures(int(_FAILURES * room)),
            *self._task(int(_MUTANTS * room)),
        ]
        text = "\n\n".join(filter(None, sections))
        return render(
            "unit_tests",
            module=self.module.name,
            source=redactor.hide(
                module_excerpt(self.source, self.gaps, spans, max(room - len(text), room // 4))
            ),
            sections=redactor.hide(text),
            most=self.most_tests,
            lines=_LINES_A_TEST * self.most_tests,
        )

    def _task(self, room: int) -> Iterator[str]:
        if self.complaint:
            yield f"Your last reply could not be used: {self.complaint}"
        if names := [gap.function for gap in self.gaps if gap.untouched]:
            yield f"No test runs these yet. Test every branch of each: {', '.join(names)}."
        started = [gap for gap in self.gaps if not gap.untouched and (gap.lines or gap.never_false)]
        if names := [gap.function for gap in started]:
            marks = f"{NOT_RUN.strip(' #')} or {NEVER_FALSE.strip(' #')}"
            yield f"Reach the lines marked {marks} in: {', '.join(names)}."
        # One from each function before a second from any.
        ranked = sorted((not guts(it), n, it) for gap in self.gaps for n, it in enumerate(gap.mutants))
        if mutants := [f"- {text}" for *_, text in ranked[:_MOST_MUTANTS]]:
            heading = "No test fails after these changes. Write tests that would, unless a change makes no difference:"
            yield "\n".join([heading, *mutants])[:room]

    def _failures(self, room: int) -> str:
        """Each helper is shown once."""
        shown: list[str] = []
        for test in self.failed:
            problem = "\n".join(f"# {line}" for line in f"{test.name} {test.problem}".splitlines())
            new = [it for it in (*test.imports, *test.definitions) if it not in shown] + [problem]
            if len("".join(shown + new)) <= room:
                shown += new
        shown.sort(key=lambda text: not text.startswith(("import ", "from ")))
        heading = "These tests of yours were not kept. Mend those that would still add something:"
        return _block(heading, "\n".join(shown))


def concerns(test: ModelTest, gaps: list[Gap], spans: dict[str, list[int]]) -> bool:
    """Whether the test ran or names one of these functions."""
    names = names_in(ast.parse(test.source))
    ran = lines_of(test.arcs)
    return any(
        not ran.isdisjoint(range(*spans[gap.function]))
        if ran
        else names.intersection(gap.function.split("."))
        for gap in gaps
    )


def _block(heading: str, code: str) -> str:
    return f"{heading}\n```python\n{code}\n```" if code else ""
