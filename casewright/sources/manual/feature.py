"""Gherkin feature files, in any of its languages."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gherkin.errors import ParserError
from gherkin.parser import Parser
from gherkin.pickles.compiler import Compiler
from gherkin.token_matcher import TokenMatcher

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases, Step
from casewright.sources.manual.files import load_text
from casewright.sources.manual.steps import join

_SKIP_TAGS = {"@skip", "@ignore", "@disabled"}


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    document = _parse(load_text(path), path)
    found = Cases(path.stem, [])
    feature = document.get("feature", {})
    nodes = {node["id"]: node for node in _nodes(feature)}
    background = {
        step["id"] for node in nodes.values() if "examples" not in node for step in node.get("steps", [])
    }
    expanded = set()
    pickles: list[Any] = Compiler().compile(document | {"uri": path.name})
    for pickle in pickles:
        scenario, *example = (nodes[name] for name in pickle["astNodeIds"])
        expanded.add(scenario["id"])
        where = f"{path.name}, line {(example[0] if example else scenario)['location']['line']}"
        case = Case(pickle["name"] or feature["name"], where, [], module=feature["name"])
        if example and case.title == scenario["name"]:
            case.title += f" ({', '.join(cell['value'] for cell in example[0]['cells'])})"
        case.disabled = any(tag["name"].lower() in _SKIP_TAGS for tag in pickle["tags"])
        for step in pickle["steps"]:
            _add(case, "Context" if step["astNodeIds"][0] in background else step["type"], _text(step))
        found.cases.append(case)
    found.warnings += [
        f"Skipped {path.name}, line {node['location']['line']}: the outline has no examples."
        for node in nodes.values()
        if "examples" in node and node["id"] not in expanded
    ]
    return found


def _parse(text: str, path: Path) -> Any:
    if re.search(r"(?m)^[ \t]*功能[:：]", text):
        # Typed with a Chinese keyboard: full-width colons, and often no language line.
        text = re.sub(r"(?m)^([ \t]*(?:功能|背景|规则|场景大纲|场景|剧本大纲|剧本|例子))：", r"\1:", text)
        language = "zh-CN"
    else:
        language = "en"
    try:
        return Parser().parse(text, TokenMatcher(language))
    except ParserError as error:
        cause = " ".join(str(error).splitlines()[:2])[:400]
        raise InputError(
            f"{path} is not valid Gherkin. {cause}.",
            "Mend that line, or name the language: '# language: fr'.",
        ) from None


def _nodes(parent: Any) -> Iterator[Any]:
    """Backgrounds, scenarios and rows of examples."""
    for child in parent.get("children", []):
        if "rule" in child:
            yield from _nodes(child["rule"])
        else:
            yield (node := child.get("scenario") or child["background"])
            for examples in node.get("examples", []):
                yield from examples.get("tableBody", [])


def _text(step: Any) -> str:
    argument = step.get("argument", {})
    rows = [
        "| " + " | ".join(cell["value"].replace("|", "\\|") for cell in row["cells"]) + " |"
        for row in argument.get("dataTable", {}).get("rows", [])
    ]
    return join(step["text"].strip(), argument.get("docString", {}).get("content", ""), *rows)


def _add(case: Case, kind: str, text: str) -> None:
    if kind == "Outcome":
        if not case.steps:
            # With no When, the last Given is what is being checked.
            case.steps.append(Step(case.preconditions.pop() if case.preconditions else case.title))
        case.steps[-1].expected = join(case.steps[-1].expected, text)
    elif kind == "Context" and not case.steps:
        case.preconditions.append(text)
    else:
        case.steps.append(Step(text))
