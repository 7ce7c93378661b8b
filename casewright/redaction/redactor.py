"""Swapping secrets for placeholders, and back."""

import json
import os
import re
import threading
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path

from casewright.redaction import in_code, in_prose
from casewright.redaction.forms import SHORTEST_SECRET, Index, Span, forms, readings
from casewright.redaction.names import holds_secret, is_ordinary
from casewright.redaction.project import dotenv_variables

_PLACEHOLDER = re.compile(r"<secret-\d+>")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) ")
_SHORTEST_IN_PLACE = 3
_model_keys: set[str] = set()
# A context variable follows LangChain into its threads and tasks, so parallel jobs stay apart.
of_the_job: ContextVar["Redactor | None"] = ContextVar("secrets", default=None)


def protect_model_key(key: str) -> None:
    _model_keys.add(key)


def is_model_key(value: str) -> bool:
    return value in _model_keys


def labelled(text: str, labels: Mapping[str, str]) -> str:
    """`text` with each value, however short, under its label. A test may send "wrong", which stays a word."""
    values = sorted((it for it in labels if it and it in text and not is_ordinary(it)), key=len, reverse=True)
    if not values:
        return text
    pattern = rf"(?<![A-Za-z0-9$_])(?<!<secret-)(?:{'|'.join(map(re.escape, values))})(?![A-Za-z0-9])"
    return re.sub(pattern, lambda match: labels[match[0]], text)


class Redactor:
    """Knows the secrets of the environment, of the current job, of `texts` and of the workspace's .env files.

    What it learns is its own. Its placeholders are the job's, so that one number means one secret throughout.
    """

    def __init__(
        self, *texts: str, env: Mapping[str, str] | None = None, workspace: Path | None = None
    ) -> None:
        job = of_the_job.get()
        self._index, self._known = Index(), set[str]()
        self._indexes: list[Index] = [self._index, *(job._indexes if job else ())]
        self._placeholders: dict[str, str] = job._placeholders if job else {}
        self._lock: threading.RLock = job._lock if job else threading.RLock()
        if not job:
            self.add_variables(os.environ.items())
        self.add_variables((env or {}).items())
        if workspace is not None:
            self.add_variables(dotenv_variables(workspace))
        for text in texts:
            self.add_code(text)

    def add(self, secret: str) -> None:
        if secret in self._known or len(secret) < SHORTEST_SECRET:
            return
        if _PLACEHOLDER.search(secret) or is_ordinary(secret) or secret.isspace():
            return
        with self._lock:
            for form in forms(secret):
                self._index.add(form)
            self._known.add(secret)
        if scheme := _SCHEME.match(secret):
            self._add_found([in_code.Found("secret", secret[scheme.end() :][:4_096], 0)])

    def add_variables(self, variables: Iterable[tuple[str, str]]) -> None:
        for name, value in variables:
            if holds_secret(name):
                self.add(value)
            if name != "PYTEST_CURRENT_TEST":  # a test's name, with its parameters
                self._add_found(in_code.in_settings(value))

    def add_code(self, text: str) -> None:
        self._add_found(in_code.literals(text))
        self._add_found(in_code.self_evident(text))

    def add_words(self, text: str) -> None:
        """Learn from a case or an instruction, with any code or data that it quotes."""
        self.add_code(text)
        self._add_found(in_code.assignments(text))
        self._add_found(in_prose.stated(text))

    def spans(self, text: str) -> list[Span]:
        """Where secrets stand in `text`, in order. Two that overlap are one."""
        for key in tuple(_model_keys):  # a model is set up after its job has begun
            self.add(key)
        self._add_found(in_code.self_evident(text))
        # So that a password such as "secret-1" is not found inside a placeholder.
        searched = _PLACEHOLDER.sub(lambda match: "\0" * len(match[0]), text)
        found = [span for index in self._indexes for span in index.find(searched)]
        spans: list[Span] = []
        for span in sorted(found, key=lambda it: (it.start, -it.end)):
            if not spans or span.start >= spans[-1].end:
                spans.append(span)
            elif span.end > spans[-1].end:
                spans[-1] = Span(spans[-1].start, span.end, "")
        return [it if it.secret else it._replace(secret=text[it.start : it.end]) for it in spans]

    def hide(self, text: str) -> str:
        pieces, position = [], 0
        for span in self.spans(text):
            pieces += [text[position : span.start], self._placeholder(span.secret)]
            position = span.end
        return "".join(pieces) + text[position:]

    def hide_assignments(self, text: str) -> str:
        """Also hide the unquoted values of a settings file, as in `PASSWORD=hunter2`."""
        self._add_found(it._replace(doubtful=False) for it in in_code.assignments(text))
        return self.hide(text)

    def hide_remnants(self, text: str) -> str:
        """For text that was cut after it was hidden."""
        return self.hide(text)

    def placeholders_in(self, text: str) -> dict[str, str]:
        """Each placeholder that `hide` would put into the text, with what it stands for."""
        return {self._placeholder(it.secret): text[it.start : it.end] for it in self.spans(text)}

    def restore(self, text: str, original: str, *, in_json: bool = False) -> str:
        """Put back only what `original` held, so that a model cannot pull in a secret by its number."""
        held = self.placeholders_in(original)
        if in_json:
            held = {placeholder: json.dumps(secret)[1:-1] for placeholder, secret in held.items()}
        return _PLACEHOLDER.sub(lambda match: held.get(match[0], match[0]), text)

    def _placeholder(self, secret: str) -> str:
        with self._lock:
            return self._placeholders.setdefault(secret, f"<secret-{len(self._placeholders) + 1}>")

    def _add_found(self, found: Iterable[in_code.Found]) -> None:
        for it in found:
            if not it.doubtful and len(it.value) >= SHORTEST_SECRET:
                for value in () if it.value in self._known else readings(it.value):
                    self.add(value)
            elif it.lead and len(it.value) >= _SHORTEST_IN_PLACE:
                with self._lock:
                    self._index.add(it.value, it.lead)
