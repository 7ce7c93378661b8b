"""Whole test functions from the model, for code that needs mocks or fixtures. Each is judged alone."""

import ast
import time
from dataclasses import dataclass, field

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from casewright import events
from casewright.chains.unit.effects import described
from casewright.chains.unit.knowledge import Knowledge
from casewright.chains.unit.measuring import measure
from casewright.chains.unit.proposals import context
from casewright.chains.unit.setting import Setting
from casewright.code import as_code, parse
from casewright.errors import InputError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import reply_text
from casewright.prompts import render
from casewright.runner.assertions import Function, called_name, tests_without_assertions
from casewright.runner.guest.casewright_guest.view import SEARCHES
from casewright.runner.throwaway import Effect
from casewright.runner.warm import JobFailed, Warm
from casewright.text import clip

ATTEMPTS = 3
_SECONDS = 20


@dataclass
class ModelTest:
    """A test function with the imports and fixtures that it needs."""

    name: str
    imports: list[str]
    definitions: list[str]  # the test itself comes last
    killed: set[int] = field(default_factory=set)

    @property
    def source(self) -> str:
        return "\n".join([*self.imports, *self.definitions])


@dataclass
class ModelTestWriter:
    model: Model
    setting: Setting
    knowledge: Knowledge
    warm: Warm
    arcs: set[int]  # what is achieved already, like `killed`
    killed: set[int]
    kept: list[ModelTest] = field(default_factory=list)

    def write_for(self, name: str, deadline: float) -> None:
        module = self.setting.module
        source = context(module, name, self.knowledge).replace("  # NOT REACHED", "")
        messages: list[BaseMessage] = render(
            "unit_functions", module=module.name, source=source, name=name
        ).to_messages()
        for _ in range(ATTEMPTS):
            if time.monotonic() > deadline:
                return
            events.emit(events.Step(f"Asking the model for a test of {name}"))
            reply = self.model.invoke(messages, max_tokens=350)
            try:
                problems = [self._judge(test) for test in self._split(as_code(reply_text(reply)))]
            except (UnusableReply, InputError) as error:
                problems = [str(error)]
            if "" in problems:
                return
            self.model.reject(reply)
            messages += [
                AIMessage(clip(reply.text, 1500)),
                HumanMessage(clip("\n".join(problems) or "There is no test function.", 700)),
            ]

    def _split(self, source: str) -> list[ModelTest]:
        if (tree := parse(source)) is None:
            raise UnusableReply("That is not valid Python.")
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        others = {node.name: node for node in tree.body if isinstance(node, Function | ast.ClassDef)}
        known = self.knowledge.survey["imports"] | {
            name: f"from unittest.mock import {name}" for name in ("patch", "Mock", "MagicMock", "mock_open")
        }
        tests = []
        for test in (
            node for name, node in others.items() if name.startswith("test") and isinstance(node, Function)
        ):
            # A copy of the code under test is left out, so that the real one is what runs.
            needed = [
                node
                for name, node in others.items()
                if name in names_in(test) and name not in known and node is not test
            ]
            used = {name for node in (*needed, test) for name in names_in(node)}
            given = {
                (alias.asname or alias.name).partition(".")[0]: _alone(node, alias)
                for node in imports
                for alias in node.names
            }
            statements = [(given | known)[name] for name in sorted(used) if name in given | known]
            tests.append(ModelTest(test.name, statements, [ast.unparse(node) for node in (*needed, test)]))
        return tests

    def _judge(self, test: ModelTest) -> str:
        """Why the test is not kept, or an empty string if it is."""
        if tests_without_assertions(test.source) or not _checks_a_result(test.definitions[-1]):
            return f"{test.name} asserts nothing about the result."
        path = self.warm.scratch / "test_by_model.py"
        path.write_text("\n".join([*self.setting.prelude, test.source]), encoding="utf-8")
        living = [index for index in self.knowledge.mutants if index not in self.killed]
        try:
            # First with no mutants, whose effects are not the test's.
            found = measure(self.warm, [path], self.setting.module.path, _SECONDS, [])
            effects = self._effects(test)
            if found.report.outcome == "passed" and not effects:
                found = measure(self.warm, [path], self.setting.module.path, _SECONDS, living)
        except JobFailed as failure:
            return f"{test.name} did not finish: {failure}"
        if found.report.outcome != "passed" or not found.report.counts.passed:
            return f"{test.name} failed: {next((it.message for it in found.report.problems), found.report.message)}"
        if effects:
            return f"{test.name} {described(effects, self.setting.workspace)} for real. Mock that, or use tmp_path."
        if found.arcs <= self.arcs and not found.killed:
            return f"{test.name} runs nothing new of the real code."
        test.killed = found.killed
        self.arcs |= found.arcs
        self.killed |= test.killed
        self.kept.append(test)
        return ""

    def _effects(self, test: ModelTest) -> list[Effect]:
        """What its last run did, beyond the import, that the user's own pytest must not repeat."""
        effects = [effect for effect in self.warm.effects() if effect not in self.knowledge.import_effects]
        called = {
            called_name(node) for node in ast.walk(ast.parse(test.source)) if isinstance(node, ast.Call)
        }
        hazardous = any(called.intersection(name.split(".")) for name in self.knowledge.survey["hazardous"])
        return [effect for effect in effects if hazardous or effect.kind != SEARCHES]


def names_in(node: ast.AST) -> set[str]:
    parts = (part for part in ast.walk(node) if isinstance(part, ast.Name | ast.arg))
    return {part.id if isinstance(part, ast.Name) else part.arg for part in parts}


def _alone(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    start = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
    return f"{start}import {ast.unparse(alias)}"


def _checks_a_result(test: str) -> bool:
    nodes = list(ast.walk(ast.parse(test)))
    return any(isinstance(node, ast.Assert) and names_in(node.test) for node in nodes) or any(
        isinstance(node, ast.Call) and called_name(node).startswith(("raises", "assert_")) for node in nodes
    )
