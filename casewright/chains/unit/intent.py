"""What a model expects of code whose body it has not seen, and a second look at each disagreement."""

import re
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from langchain_core.messages import AIMessage

from casewright import events
from casewright.chains.unit.background import in_background
from casewright.chains.unit.doc_expectations import Expectation, expectations_in
from casewright.chains.unit.documentation import Outline, passages_on, readme_of
from casewright.chains.unit.knowledge import Json, Knowledge
from casewright.chains.unit.model_loop import patience
from casewright.chains.unit.secrets import secrets_of
from casewright.chains.unit.workers import WorkerPool
from casewright.code import as_code
from casewright.errors import InputError, ModelError, UnusableReply
from casewright.explorer.origins import MODEL
from casewright.explorer.properties.ranks import HIGH, LOW, MEDIUM, lowered
from casewright.models.model import Model
from casewright.models.replies import ask_json, ask_until_usable, reply_text
from casewright.prompts import render
from casewright.redaction import Redactor
from casewright.runner.warm import JobFailed
from casewright.sources.requirements.document import read_document
from casewright.text import clip, plural

MOST_QUESTIONS = 3
_MOST_CHARACTERS = 30_000
_INSTRUCTIONS, _NEIGHBOURS = 3_000, 1_200  # characters
_SUBJECTS, _README, _REQUIREMENTS = 0.45, 0.15, 0.4  # shares of the room
_MOST_CHECKED_AGAIN = 24
_LONGEST_TEST = 700
_VERDICTS = {
    "type": "object",
    "required": ["verdicts"],
    "properties": {
        "verdicts": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["number", "reason", "verdict"],
                "properties": {
                    "number": {"type": "integer"},
                    "reason": {"type": "string"},
                    "same_as": {"type": ["integer", "null"]},
                    "verdict": {"enum": ["contradicts", "bug", "unclear", "fine"]},
                },
            },
        }
    },
}
_RANKS = {"contradicts": HIGH, "bug": MEDIUM, "unclear": LOW}


@dataclass
class Intent:
    model: Model
    pool: WorkerPool
    knowledge: Knowledge
    budget: float
    warnings: list[str] = field(default_factory=list)
    _pending: list[Future[list[Expectation]]] = field(default_factory=list)
    _asked_at: float = 0

    def __post_init__(self) -> None:
        self.module, path = self.pool.setting.module, self.pool.setting.options.requirements
        self._is_able = self.model.available and not self.model.is_small
        if path and not self._is_able:
            raise InputError(
                "Only a large model can compare code with --requirements.", "Choose one with --model."
            )
        self._requirements = read_document(path).text if path else ""

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self.module)

    @cached_property
    def _room(self) -> int:
        return max(min(3 * self.model.prompt_room, _MOST_CHARACTERS) - _INSTRUCTIONS - _NEIGHBOURS, 2_000)

    def _redactor(self) -> Redactor:
        return secrets_of(self.pool.setting, self.knowledge.survey, self.knowledge.files_read)

    def _docs(self, names: list[str], room: int) -> str:
        readme = passages_on(names, readme_of(self.module), int(_README * room), by_name=True)
        wanted = passages_on(names, self._requirements, int(_REQUIREMENTS * room), by_name=False)
        sections = [
            f"```python\n{self._outline.text(names, room - len(readme) - len(wanted))}\n```",
            self._neighbours(),
            readme and f"From the README:\n<readme>\n{readme}\n</readme>",
            wanted
            and f"The requirements, which outrank the rest:\n<requirements>\n{wanted}\n</requirements>",
        ]
        return self._redactor().hide("\n\n".join(filter(None, sections)))

    def _neighbours(self) -> str:
        """The names in the package's other modules, with which the module's own may have to be used."""
        package = self.module.name.partition(".")[0]
        homes = {name: line.split()[1] for name, line in self.knowledge.survey["imports"].items()}
        others = [f"{home}.{name}" for name, home in homes.items() if f"{home}.".startswith(f"{package}.")]
        others = [
            it for it in others if it.rpartition(".")[0] != self.module.name and it != f"{package}.{package}"
        ]
        return f"Elsewhere in the package: {clip(', '.join(sorted(others)), _NEIGHBOURS)}" if others else ""

    def ask(self) -> None:
        """Send the questions, and return at once. Where nothing is said in words, there is none."""
        parts = self._outline.parts(int(_SUBJECTS * self._room)) if self._is_able else []
        if not parts:
            return
        mentions = passages_on(
            [name for part in parts for name in part], readme_of(self.module), 9_000, by_name=True
        )
        if not (self._requirements or mentions or self._outline.is_documented()):
            return
        if left := [name for part in parts[MOST_QUESTIONS:] for name in part]:
            self.warnings.append(
                f"The docs of {plural(len(left), 'function')} of {self.module.name}, from {left[0]} on, were not "
                "compared with the code. Name them as FILE::NAME."
            )
        if len(self._requirements) > _REQUIREMENTS * self._room:
            self.warnings.append(
                f"The requirements are too long to be read whole for {self.module.name}. "
                "Paragraphs that name its functions came first."
            )
        self._asked_at = time.monotonic()
        for names in parts[:MOST_QUESTIONS]:
            docs = self._docs(names, self._room)
            prompt = render("unit_intent", module=self.module.name, docs=docs, names=", ".join(names))
            read = partial(self._read, docs=docs, names=names)
            self._pending.append(
                in_background(partial(ask_until_usable, self.model, prompt, read, long=True))
            )

    def _read(self, reply: AIMessage, docs: str, names: list[str]) -> list[Expectation]:
        try:
            source = as_code(reply_text(reply))
        except InputError as error:
            raise UnusableReply(str(error)) from None
        package = self.module.name.partition(".")[0]
        return expectations_in(source, docs, names, self.knowledge.survey["imports"], package)

    def _awaited(self, reply: Future[Any], since: float, otherwise: str) -> Any:
        while wait([reply], timeout=1).not_done and time.monotonic() < since + patience(self.budget):
            pass
        try:
            if reply.done():
                return reply.result()
            cause = f"{self.model} had not answered after {patience(self.budget):.0f} s."
        except (ModelError, UnusableReply) as error:
            cause = str(error)
        self.warnings.append(f"{otherwise}: {cause}")
        return None

    def compare(self) -> tuple[list[Json], list[Json]]:
        """The disagreements, as suspicions with no rank yet; and the calls that agreed, as cases."""
        otherwise = f"The docs of {self.module.name} were not compared with its code"
        stated = [
            it for reply in self._pending for it in self._awaited(reply, self._asked_at, otherwise) or ()
        ]
        if not stated:
            return [], []
        events.emit(events.Step(f"Trying {plural(len(stated), 'expectation')} from the docs"))
        try:
            payload = {
                "expectations": [it.lines for it in stated],
                "functions": [it.function for it in stated],
            }
            results = self.pool.one("properties.doc_expectations:compare", payload, max(20, self.budget / 2))
        except JobFailed as failure:
            self.warnings.append(f"{otherwise}: {str(failure).strip().splitlines()[-1]}")
            return [], []
        pairs = list(zip(stated, results, strict=True))
        agreed = [result["steps"] for result in results if "steps" in result]
        return (
            [self._suspicion(it, result) for it, result in pairs if "test" in result],
            [{"steps": steps, "origin": MODEL} for steps in agreed if steps],
        )

    def _suspicion(self, stated: Expectation, result: Json) -> Json:
        function = stated.function if self.module.covers(stated.function) else self.module.focus[0]
        return result | {
            "function": function,
            "name": stated.name,
            "kind": "hang" if result["hangs"] else "intent",
            "topic": "" if result["hangs"] else stated.topic,
            "expected": f'"{clip(stated.quote, 300)}"',
            "cost": len("".join(result["test"])),
        }

    def checked_again(self, disagreements: list[Json], others: list[Json]) -> list[Json]:
        """The disagreements that survive, ranked. The `others` move above or below the fold, unless they are sure."""
        is_sure = not disagreements and all(it["rank"] == HIGH for it in others)
        items = [*others[: _MOST_CHECKED_AGAIN // 2], *sorted(disagreements, key=lambda it: it["cost"])]
        items = items[:_MOST_CHECKED_AGAIN] if self._pending and not is_sure else []
        if not items:
            return []
        events.emit(events.Step(f"Checking {plural(len(items), 'suspicion')} against the docs"))
        listed = "\n\n".join(
            f"{number}. In {it['function']}. The promise: {it['expected']}\n"
            f"```python\n{clip(chr(10).join(it['test']), _LONGEST_TEST)}\n```\nWhat happens: {it['actual']}"
            for number, it in enumerate(items, 1)
        )
        docs = self._docs([it["function"] for it in items], max(self._room - len(listed), self._room // 3))
        prompt = render(
            "unit_disagreements", module=self.module.name, docs=docs, items=self._redactor().hide(listed)
        )
        otherwise = (
            f"What differs from the docs of {self.module.name} was not checked again, and is among the nits"
        )
        asking = in_background(partial(ask_json, self.model, prompt, _VERDICTS, long=True))
        reply = self._awaited(asking, time.monotonic(), otherwise) or {"verdicts": []}
        return _as_judged(items, disagreements, {it["number"]: it for it in reply["verdicts"]})


def _as_judged(items: list[Json], disagreements: list[Json], verdicts: dict[int, Json]) -> list[Json]:
    for item in disagreements:
        item["rank"] = LOW  # unless it has a verdict
    for number, item in enumerate(items, 1):
        if verdict := verdicts.get(number):
            rank, is_stated = _RANKS.get(verdict["verdict"]), item in disagreements
            first = items[verdict["same_as"] - 1] if 0 < (verdict.get("same_as") or 0) < number else None
            if is_stated:
                # A signature alone promises little.
                rank = lowered(rank) if rank and re.match(r'"(async )?def ', item["expected"]) else rank
                item["rank"] = rank
                item["repeats"] = bool(first and first["rank"] in (rank, HIGH))
            elif item["rank"] != HIGH:
                item["rank"] = rank or LOW
    return [item for item in disagreements if item["rank"]]
