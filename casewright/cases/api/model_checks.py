"""A model's vetted checks as assert statements."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from casewright.cases.api.offer import OBSERVATIONS
from casewright.cases.api.permission import Request
from casewright.cases.api.placeholders import Placeholders, paths_of, response_of
from casewright.errors import UnusableReply
from casewright.reading.api_cues import states
from casewright.reading.api_steps import values_in
from casewright.reading.steps import Check, Observation
from casewright.redaction import is_ordinary
from casewright.targets.api.values import source, text

OUTCOMES = ("status", "statuses", "succeeded", "refused")
_CODE = {observable.kind: code for observable, code in OBSERVATIONS.items()}
_PARSED = ("rows", "record", "json")


@dataclass
class CheckWriter:
    placeholders: Placeholders
    requests: Sequence[Request]  # those sent so far
    secrets: Sequence[str]

    def lines(self, check: Check) -> list[str]:
        numbers = sorted({it.step for it in check.observations if it.step is not None})
        if not numbers:
            raise UnusableReply(f"{check.predicate!r} observes no reply.")
        if numbers[0] < 1 or numbers[-1] > len(self.requests):
            raise UnusableReply(
                f'The check of "{check.words}" observes a request that is not sent before it.'
            )
        statement = f"assert {self._test(check)}"
        responses = ", ".join(map(response_of, numbers))
        if {it.kind for it in check.observations} == {"status"} and len(numbers) == 1:
            return [f"{statement}, observed({responses})"]
        inside = [*dict.fromkeys(self._guards(check)), statement]
        return ["\n    ".join([f"with showing({responses}):", *inside])]

    def _code(self, observation: Observation) -> str:
        name, number = observation.of.name, observation.step
        if number is None:
            if name != "unique" and name not in self.placeholders.variables:
                raise UnusableReply(f"There is no variable {name!r}.")
            return source(self.placeholders.value(name))
        response = response_of(number)
        is_repeated = values_in(self.requests[number - 1].step, "sending").get("times", 1) > 1
        responses = f"responses_{number}" if is_repeated else f"[{response}]"
        code = _CODE[observation.kind]
        return code.format(response=response, responses=responses, name=name, paths=paths_of(name))

    def _test(self, check: Check) -> str:
        codes = {it.variable: ast.parse(self._code(it), mode="eval").body for it in check.observations}
        tree = ast.parse(check.predicate, mode="eval")
        read = {it.id for code in codes.values() for it in ast.walk(code) if isinstance(it, ast.Name)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in read:
                raise UnusableReply(f"The loop variable {node.id} needs another name.")
            if isinstance(node, ast.Constant) and "{{" in str(node.value) and not self._is_stated(node.value):
                raise UnusableReply(f"In a check, {node.value!r} is only a text.", "Use an observation.")

        shielded = self._shielded

        class Substitution(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.expr:
                return codes.get(node.id, node)

            def visit_Constant(self, node: ast.Constant) -> ast.expr:
                return ast.parse(source(shielded(node.value)), mode="eval").body

        return ast.unparse(Substitution().visit(tree))

    def _shielded(self, value: object) -> object:
        """With a variable for each secret, however short, that stands whole in a text or a pattern."""
        credentials = self.placeholders.memory.server.credentials
        sent = [
            it for it in credentials.values.values() if len(it) > 2 and states(self.placeholders.case, it)
        ]
        secrets = [it for it in [*self.secrets, *sent] if not is_ordinary(it)]
        if not (isinstance(value, str) and secrets):
            return value
        secret = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
        pieces = re.split(rf"(?:(?<![A-Za-z0-9])|(?<=\\b))({secret})(?![A-Za-z0-9])", value)
        variable = partial(credentials.variable, "secret", replaceable=False)
        if len(pieces) == 3 and pieces[1] == value:
            return variable(value)
        return text(*(variable(it) if at % 2 else it for at, it in enumerate(pieces)))

    def _is_stated(self, value: object) -> bool:
        return (
            str(value) in self.placeholders.case
            and str(value).strip("{} ") not in self.placeholders.variables
        )

    def _guards(self, check: Check) -> Iterator[str]:
        subscripts = [
            it.slice for it in ast.walk(ast.parse(check.predicate)) if isinstance(it, ast.Subscript)
        ]
        keys = [it.value for it in subscripts if isinstance(it, ast.Constant) and isinstance(it.value, str)]
        for observation in check.observations:
            is_outcome = observation.kind in ("succeeded", "refused")
            if is_outcome and observation.step and check.predicate != observation.variable:
                yield f"needs_verdict({response_of(observation.step)})"
            if observation.step is None or observation.kind not in (*_PARSED, "field", "column"):
                continue
            for name in filter(None, [observation.of.name, *keys]):
                yield from self.field_guard(observation.step, name)

    def field_guard(self, number: int, name: str) -> list[str]:
        """A field that neither the words nor the operation names was guessed, so its absence is no fault."""
        known = self.requests[number - 1].known
        named = f"{self.placeholders.case}\n{known.outline() if known else ''}"
        paths = [[it for it in path.split(".") if not it.isdecimal()] for path in name.split("|")]
        if any(all(states(named, it) for it in path) for path in paths):
            return []
        return [f"needs_field({response_of(number)}, {paths_of(name)})"]
