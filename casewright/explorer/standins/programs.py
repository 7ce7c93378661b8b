"""Other programs, stood in for at `subprocess.Popen`, so that `run` and `check_output` behave as ever."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..literals import literal
from .canned_answers import CannedAnswers
from .placeholders import CONTENT, Placeholder, Placeholders

if TYPE_CHECKING:
    from ..execution import Runner

_PROGRAMS = '''
class {kind}:
    """Answers in turn for the programs that the code starts, and keeps their commands."""

    def __init__(self):
        self.answers, self.commands, self.options = [], [], []

    def answer(self, stdout="", *, stderr="", returncode=0, error=None):
        self.answers.append(error or (returncode, stdout, stderr))

    def start(self, args, **options):
        self.commands.append(args)
        self.options.append(options)
        assert len(self.commands) <= len(self.answers), f"unexpected command: {{args}}"
        answer = self.answers[len(self.commands) - 1]
        if isinstance(answer, Exception):
            raise answer
        process = {mock}.MagicMock(args=args, returncode=answer[0], pid=None, stdout=None, stderr=None)
        is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))
        outputs = {{"stdout": None, "stderr": None}}
        for name, text in zip(outputs, answer[1:]):
            if options.get(name) == {subprocess}.PIPE:
                outputs[name] = text if is_text else text.encode()
                setattr(process, name, {io}.StringIO(text) if is_text else {io}.BytesIO(bytes(text, "utf-8")))
        process.communicate.return_value = tuple(outputs.values())
        process.poll.return_value = process.wait.return_value = process.returncode
        process.__enter__.return_value = process
        return process
'''
_FIXTURE = """
@pytest.fixture
def {name}(monkeypatch):
    programs = {kind}()
    monkeypatch.setattr({subprocess}, "Popen", programs.start)
    return programs
"""


class Programs(CannedAnswers):
    library = "subprocess"

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.name = self.fixtures.free_name("programs", "fake_programs")
        names = {"name": self.name, "kind": self.fixtures.free_name("FakePrograms")}
        names |= {module: self.imported(f"import {module}") for module in ("io", "subprocess")}
        names["mock"] = self.imported("from unittest import mock")
        self.fixtures.define(_PROGRAMS.format(**names))
        self.fixtures.define(_FIXTURE.format(**names))
        self.imported("from subprocess import CalledProcessError")
        self._timeout = f"{names['subprocess']}.TimeoutExpired('program', 1)"

    def advice(self) -> str:
        return (
            f"For subprocess, call `{self.name}.answer(stdout, returncode=0)` once for each program started."
        )

    def answer(self, placeholders: Placeholders) -> str:
        output = placeholders.source(Placeholder("output", CONTENT))
        choices = (output, "stderr='failed', returncode=1", f"{output}, returncode=1")
        errors = ("error=FileNotFoundError('not installed')", f"error={self._timeout}")
        return f"{self.name}.answer({placeholders.source(Placeholder('answer', choices=choices + errors))})"

    def asked(self, programs: Any) -> int:
        return len(programs.commands)

    def is_possible(self, answer: Any) -> bool:
        return isinstance(answer, Exception) or -64 <= answer[0] <= 255

    def trouble(self, answer: Any) -> str:
        if isinstance(answer, Exception):
            return "when program is missing" if isinstance(answer, OSError) else "when program hangs"
        return "when program fails" if answer[0] else ""

    def checks(self, programs: Any) -> Iterator[str]:
        if source := literal(programs.commands, self.subject):
            yield f"assert {self.name}.commands == {source}"
        for at, options in enumerate(programs.options[:3]):
            for name in ("cwd", "shell", "env"):
                if options.get(name) and (source := literal(options[name], self.subject)):
                    yield f"assert {self.name}.options[{at}][{name!r}] == {source}"
