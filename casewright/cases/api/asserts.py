"""The checks of one reply as assert statements: each observation's code is put into the predicate."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from casewright.reading.api_matching import does, is_about
from casewright.reading.api_results import OUTCOMES
from casewright.reading.api_steps import is_negative
from casewright.reading.glossary import field_names, is_about_errors
from casewright.reading.steps import Check, Observation, Step
from casewright.targets.api.call import READS
from casewright.targets.api.helpers.comparing import holds
from casewright.targets.api.values import source

_CODE = {
    "status": "{response}.status_code",
    "succeeded": "succeeded({response})",
    "refused": "refused({response})",
    "seconds": "{response}.elapsed.total_seconds()",
    "rows": "rows_of({response})",
    "header": "{response}.headers.get({name!r}, '')",
    "field": "field({response}, {paths})",
    "has_field": "has_field({response}, {paths})",
    "has_value": "has_value({response}, {paths})",
    "lacks_field": "lacks_field({response}, {paths})",
    "json": "{response}.json()",
    "text": "readable({response})",
    "message": "message({response})",
    "body": "{response}.text",
}


def says(text: str, wanted: str) -> bool:
    """Whether the text has these words whole, and does not deny them."""
    before = r"(?<![A-Za-z0-9])" if re.match(r"[A-Za-z0-9]", wanted) else ""
    after = r"(?![A-Za-z0-9]|\.\d)" if re.search(r"[A-Za-z0-9]$", wanted) else ""
    denial = r"(?i)(?:(?:\b(?:not?|never|cannot)|n't)(?: be| been| yet)* |[不未没无非][能有法是]?)$"
    starts = [found.start() for found in re.finditer(before + re.escape(wanted) + after, text)]
    is_said = any(not re.search(denial, text[max(start - 20, 0) : start]) for start in starts)
    return is_said and holds(text, wanted)


@dataclass(frozen=True)
class Reply:
    """A response in a test, and the request that it answers."""

    name: str
    step: Step
    method: str
    path: str

    def agrees_with(self, check: Check) -> bool:
        """Only a request that creates an order can show that "the order is created"."""
        kind, of = check.observation.kind, check.observation.of
        if kind == "has_field":  # "returns a user" is about the whole reply of /users/7
            return not of.hints or self.path.endswith(f"/{of.name}") or not is_about(of.name, self.path)
        if kind not in ("succeeded", "refused", "rows"):
            return True
        if of.hints and not does(of.hints, self.method, self.path):
            return False
        # In PUT /shelves/top, the last segment is a name.
        return is_about(of.name, self.path, depth=1 if self.method == "POST" or kind == "rows" else 2)

    def asserts(self, checks: list[Check], stated: Callable[[str, Any], Any]) -> list[str]:
        """`stated` turns a value, under its field's name, into one that may stand in a test."""
        statuses = [check for check in checks if check.observation.kind == "status"]
        is_error = any(not _denies(check) and check.stated >= 400 for check in statuses)
        outcomes = [check for check in checks if check.observation.kind in ("succeeded", "refused")]
        others = [check for check in checks if check.observation.kind not in OUTCOMES]
        lines = [f"assert {self._test(check, stated)}, {self.name}.text" for check in statuses]
        for check in outcomes:
            is_refusal = check.observation.kind == "refused"
            if not (is_refusal and is_error):
                lines.append(f"assert {self._test(check, stated)}, {self.name}.text")
            # A request that went to the wrong place is refused too, and proves nothing.
            meant_to_miss = self.step.manner & {"absent", "unknown_path", "wrong_method"}
            if is_refusal and not (is_error or meant_to_miss or self.method in (*READS, "DELETE")):
                lines.append(f"assert {self.name}.status_code not in (404, 405)")
        if not outcomes and all(map(_denies, statuses)):
            lines += self._sound_reply(others)
        for check in others:
            shown = f", {self.name}.text" if check.observation.kind in ("has_field", "lacks_field") else ""
            lines += [*self._guards(check, stated), f"assert {self._test(check, stated)}{shown}"]
        return list(dict.fromkeys(lines))

    def _sound_reply(self, checks: list[Check]) -> list[str]:
        """With no status stated, an error page must not satisfy a check by accident."""
        name = self.name
        checks = [it for it in checks if _is_absence(it) or not is_about_errors(it.observation.of.name)]
        kinds = {check.observation.kind for check in checks}
        if not is_negative(self.step):
            if any(map(_denies, checks)):
                return [f"assert {name}.ok and not refused({name}), {name}.text"]
            if kinds & {"has_field", "rows", "seconds"} or any(
                "isinstance(json" in it.predicate for it in checks
            ):
                return [f"assert {name}.ok, {name}.text"]
        if any(map(_denies, checks)) or kinds - {"field", "body"}:
            return [f"assert {name}.status_code < 500, {name}.text"]
        return []

    def _guards(self, check: Check, stated: Callable[[str, Any], Any]) -> list[str]:
        observation, lines = check.observation, []
        if check.tentative:
            reason = f"Not understood: the reply has no field {observation.of.name}, so this may mean something else."
            lines.append(f"if not places({self.name}, {_paths(observation)}):\n    pytest.skip({reason!r})")
        if check.assumes:
            reason = f"Not understood: {observation.of.name} may be compared with another field. Put a text in quotes."
            word = source(stated(observation.of.name, check.assumes))
            lines.append(f"if places({self.name}, {word}):\n    pytest.skip({reason!r})")
        if observation.kind == "header" and (_denies(check)):
            lines.append(f"assert {observation.of.name!r} in {self.name}.headers")
        return lines

    def _code(self, observation: Observation) -> str:
        paths = _paths(observation) + (", in_rows=True" if observation.of.hints == "every" else "")
        kind = "has_value" if _needs_value(observation) else observation.kind
        return _CODE[kind].format(response=self.name, name=observation.of.name, paths=paths)

    def _test(self, check: Check, stated: Callable[[str, Any], Any]) -> str:
        codes = {observation.kind: self._code(observation) for observation in check.observations}
        name = check.observation.of.name if check.observation.kind == "field" else ""

        class Substitution(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.expr:
                return ast.parse(codes.get(node.id, node.id), mode="eval").body

            def visit_Constant(self, node: ast.Constant) -> ast.expr:
                return ast.parse(source(stated(name, node.value)), mode="eval").body

        return ast.unparse(Substitution().visit(ast.parse(check.predicate, mode="eval")))


def _paths(observation: Observation) -> str:
    name = observation.of.name
    # A capital may be only that of a sentence's first word.
    names = [name, *field_names(name.lower())] if name.isalpha() and name.istitle() else field_names(name)
    return ", ".join(map(repr, names))


def _needs_value(observation: Observation) -> bool:
    """A "coupon field" may be null, but "a coupon" may not, nor may an id or a token by any wording."""
    name = field_names(observation.of.name)[0].lower()
    is_essential = name.rpartition(".")[2] == "id" or name.endswith("token")
    return observation.kind == "has_field" and bool(observation.of.hints or is_essential)


def _is_absence(check: Check) -> bool:
    return check.negated or check.observation.kind == "lacks_field"


def _denies(check: Check) -> bool:
    denials = ast.Not | ast.NotEq | ast.NotIn | ast.IsNot
    return _is_absence(check) or any(
        isinstance(node, denials) for node in ast.walk(ast.parse(check.predicate))
    )
