"""Whole tests from a large model: ask, run what comes back, and ask again about what is still open."""

import ast
import contextvars
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from langchain_core.messages import AIMessage
from langchain_core.prompt_values import PromptValue

from casewright import events
from casewright.chains.unit.excerpts import Source
from casewright.chains.unit.gaps import Gap, gaps_in, in_parts
from casewright.chains.unit.large_model_questions import MOST_CHARACTERS, Question, concerns
from casewright.chains.unit.model_gate import ADDS_NOTHING, Gate
from casewright.chains.unit.model_tests import ModelTest
from casewright.chains.unit.secrets import secrets_of
from casewright.chains.unit.small_model_questions import cases_in
from casewright.code import as_code, parse
from casewright.errors import InputError, ModelError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import reply_text
from casewright.text import plural

PARTS_IN_EACH_ROUND = (3, 2, 1)
_INSTRUCTIONS = 2_000  # characters of the prompt's fixed text
_MOST_TESTS = 30


def patience(budget: float) -> float:
    """Seconds from the first question, after which no reply is awaited. By default, near two minutes a round."""
    return 2 * budget + 210


@dataclass
class ModelLoop:
    model: Model
    gate: Gate
    budget: float
    example: str = ""
    written: list[ModelTest] = field(default_factory=list)  # kept or not
    warnings: list[str] = field(default_factory=list)
    _pending: list[Future[AIMessage]] = field(default_factory=list)
    failed: list[ModelTest] = field(default_factory=list)
    complaint: str = ""  # about the last round's replies
    _most_tests: int = _MOST_TESTS
    _rounds: int = 0
    _quickest: float = 0  # of the replies so far, in seconds
    _asked: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.module, self.knowledge = self.gate.pool.setting.module, self.gate.knowledge
        self.source = Source(self.module.path)
        self.deadline = time.monotonic() + patience(self.budget)

    def ask(self) -> bool:
        """Send the next round's questions, and return at once. False if there are none."""
        # Answers that would come too late are not worth paying for.
        if self._rounds == len(PARTS_IN_EACH_ROUND) or time.monotonic() + self._quickest > self.deadline:
            return False
        parts = in_parts(self._gaps(), PARTS_IN_EACH_ROUND[self._rounds])
        prompts = [it for it in map(self._prompt, parts) if it.to_string() not in self._asked]
        self._asked.update(prompt.to_string() for prompt in prompts)
        self._rounds += 1
        if prompts:
            events.emit(events.Step(f"Asking the model for tests, in {plural(len(prompts), 'question')}"))
        self._pending = list(map(self._sent, prompts))
        return bool(prompts)

    def _gaps(self) -> list[Gap]:
        """The first round is about all that the project's tests miss, since a model's tests read best."""
        arcs, killed = self.gate.arcs, self.gate.killed
        if self._rounds and self.written:
            arcs, killed = arcs | self.knowledge.arcs, killed | self.knowledge.killed
        gaps = gaps_in(self.source.tree, self.knowledge, arcs, killed)
        # Many of the mutants that outlive two rounds cannot be killed.
        worthwhile = self._rounds < 2 or any(gap.lines or gap.gutted for gap in gaps)
        return gaps if worthwhile else []

    def _prompt(self, gaps: list[Gap]) -> PromptValue:
        survey, setting = self.knowledge.survey, self.gate.pool.setting
        spans = survey["functions"]
        failed = [test for test in self.failed if not test.arcs or concerns(test, gaps, spans)]
        passing = [test.source for test in self.gate.kept if concerns(test, gaps, spans)]
        example = min(passing, key=lambda source: abs(len(source) - 600), default=self.example)
        question = Question(
            self.module, self.source, survey, gaps, example, failed, self.complaint, self._most_tests
        )
        room = min(3 * self.model.prompt_room, MOST_CHARACTERS) - _INSTRUCTIONS
        return question.prompt(max(room, 1_000), secrets_of(setting, survey, self.knowledge.files_read))

    def _sent(self, prompt: PromptValue) -> Future[AIMessage]:
        reply: Future[AIMessage] = Future()

        def call() -> None:
            try:
                sent, message = time.monotonic(), self.model.invoke(prompt, long=True)
                seconds = time.monotonic() - sent
                self._quickest = min(self._quickest or seconds, seconds)
                reply.set_result(message)
            except BaseException as error:
                reply.set_exception(error)

        # An executor's thread would be waited for after Ctrl-C, and after the deadline.
        threading.Thread(target=contextvars.copy_context().run, args=[call], daemon=True).start()
        return reply

    def receive(self) -> list[list[str]]:
        """Wait for the replies, and judge their tests. Returns their calls, for the search to build on."""
        # One wait at a time would do, but for Ctrl-C on Windows.
        while (late := wait(self._pending, timeout=1).not_done) and time.monotonic() < self.deadline:
            pass
        if late:
            self.warnings.append(
                f"{self.model} had not answered about {self.module.name} after {patience(self.budget):.0f} s. "
                "A larger --budget waits longer."
            )
        tests: list[ModelTest] = []
        calls: list[list[str]] = []
        self.complaint = ""
        done = [reply for reply in self._pending if reply not in late]
        for reply in (it.result() for it in done if not isinstance(it.exception(), ModelError)):
            try:
                found = self._tests_in(reply)
            except (UnusableReply, InputError) as error:
                self.model.reject(reply)
                self.complaint, self._most_tests = str(error), _MOST_TESTS // 2
                continue
            tests += found
            calls += [it for test in found for it in _calls_of(test)] if found else cases_in(reply.text)
        if tests:
            events.emit(events.Step(f"Trying {plural(len(tests), 'test')} from the model"))
            self.gate.admit(tests, max(20, self.budget / 2))
        self.written += tests
        self.failed = [test for test in tests if test.problem not in ("", ADDS_NOTHING)]
        for it in done:
            it.result()  # a call that failed is raised only now, so that the other replies are not lost
        return calls

    def _tests_in(self, reply: AIMessage) -> list[ModelTest]:
        text = reply_text(reply)
        tests = self.gate.reader.tests_in(as_code(text))
        if not tests:
            self.complaint = "It held no test function."
        return tests


def _calls_of(test: ModelTest) -> list[list[str]]:
    """The test as a case, if it needs no fixture. Its inputs are of use even if it expected the wrong result."""
    tree = parse(test.definitions[-1])
    node = tree.body[0] if tree else None
    if not isinstance(node, ast.FunctionDef) or node.args.args or len(test.definitions) > 1:
        return []
    if "patch" in test.source or "Mock" in test.source:
        return []
    steps: list[str] = []
    for statement in node.body:
        raises = isinstance(statement, ast.With) and "pytest." in ast.unparse(statement.items[0])
        steps += map(
            ast.unparse, statement.body if raises and isinstance(statement, ast.With) else [statement]
        )
    return [steps]
