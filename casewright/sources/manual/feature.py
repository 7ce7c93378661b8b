"""Gherkin feature files, in any of its languages."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gherkin.errors import CompositeParserException
from gherkin.parser import Parser
from gherkin.pickles.compiler import Compiler
from gherkin.token_matcher import TokenMatcher

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases, Step
from casewright.sources.manual.files import load_text, unfenced
from casewright.sources.manual.header_words import meaning
from casewright.sources.manual.steps import join
from casewright.sources.manual.unused_text import (
    Leftover,
    Weight,
    excerpt,
    leave,
    line_left,
    named_left,
    weight_of,
)

_SKIP_TAGS = {"@skip", "@ignore", "@disabled"}
MAX_FAULTY_LINES = 100
_REMEDY = "begin it with a keyword such as When or Then, or with # for a comment"


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    document, faults = _parse(unfenced(load_text(path)), path)
    found = Cases(path.stem, [])
    feature = document.get("feature", {})
    nodes = {node["id"]: node for node in _nodes(feature)}
    cases: dict[str, list[Case]] = {}  # by the id of their scenario
    background = {
        step["id"] for node in nodes.values() if "examples" not in node for step in node.get("steps", [])
    }
    pickles: list[Any] = Compiler().compile(document | {"uri": path.name})
    for pickle in pickles:
        scenario, *example = (nodes[name] for name in pickle["astNodeIds"])
        where = f"{path.name}, line {(example[0] if example else scenario)['location']['line']}"
        case = Case(pickle["name"] or feature["name"], where, [], module=feature["name"])
        if example and case.title == scenario["name"]:
            case.title += f" ({', '.join(cell['value'] for cell in example[0]['cells'])})"
        case.disabled = any(tag["name"].lower() in _SKIP_TAGS for tag in pickle["tags"])
        tags = [tag["name"].removeprefix("@") for tag in pickle["tags"]]
        case.priority = next((it for it in reversed(tags) if re.fullmatch(r"[Pp]\d", it)), "")
        case.requirement = ", ".join(it for it in tags if re.match(r"(?i)req[-_]?\d", it))
        for step in pickle["steps"]:
            _add(case, "Context" if step["astNodeIds"][0] in background else step["type"], _text(step))
        found.cases.append(case)
        cases.setdefault(scenario["id"], []).append(case)
        if example:
            leave(_unused_examples(scenario, example[0], columns), case, path.name, found.warnings)
    _account(feature, faults, cases, path.name, found.warnings)
    found.warnings += [
        f"Skipped {path.name}, line {node['location']['line']}: the outline has no examples."
        for node in nodes.values()
        if "examples" in node and node["id"] not in cases
    ]
    return found


def _parse(text: str, path: Path) -> tuple[Any, dict[int, str]]:
    """The document, and the lines that had to be left out of it, by number."""
    if re.search(r"(?m)^[ \t]*功能[:：]", text):
        # Typed with a Chinese keyboard: full-width colons, and often no language line.
        text = re.sub(r"(?m)^([ \t]*(?:功能|背景|规则|场景大纲|场景|剧本大纲|剧本|例子))：", r"\1:", text)
        language = "zh-CN"
    else:
        language = "en"
    source = text.split("\n")
    faults: dict[int, str] = {}
    cause = ""
    while len(faults) <= MAX_FAULTY_LINES:
        try:
            document = Parser().parse("\n".join(source), TokenMatcher(language))
        except CompositeParserException as error:
            cause = cause or str(error.errors[0])[:400]
            numbers = [_faulty_line(one.location["line"], source) for one in error.errors]
            if not (fresh := {n: source[n - 1] for n in numbers if n and source[n - 1].strip()}):
                break
            faults |= fresh
            source = ["" if number in fresh else line for number, line in enumerate(source, 1)]
        else:
            if "feature" in document or not faults:
                return document, faults
            break
    raise InputError(
        f"{path} is not valid Gherkin. {cause}.", "Mend that line, or name the language: '# language: fr'."
    )


def _faulty_line(number: int, source: list[str]) -> int:
    """An error at the end of the file is that of a doc string that is never closed, or of a last tag."""
    if number <= len(source) and source[number - 1].strip():
        return number
    for marks in (('"""', "```"), ("@",)):
        marked = [at for at, line in enumerate(source, 1) if line.lstrip().startswith(marks)]
        if marked and (len(marked) % 2 or marks == ("@",)):
            return marked[-1]
    return 0


def _sections(parent: Any) -> Iterator[tuple[Any, list[str] | None]]:
    """Each part of the file in order, with the ids of the scenarios that it bears on."""
    yield parent, None
    within = [node["id"] for node in _nodes(parent)]
    for child in parent.get("children", []):
        if "rule" in child:
            yield from _sections(child["rule"])
        elif "background" in child:
            yield child["background"], within
        else:
            for node in (child["scenario"], *child["scenario"]["examples"]):
                yield node, [child["scenario"]["id"]]


def _account(
    feature: Any, faults: Mapping[int, str], cases: Mapping[str, list[Case]], name: str, warnings: list[str]
) -> None:
    """To the parser, a mistyped first step is a description, and any later one is an error."""
    if not feature:
        return
    sections = list(_sections(feature))
    starts = [node["location"]["line"] for node, _ in sections]
    leftovers: list[list[Leftover]] = []
    for node, scenarios in sections:
        texts = [line.strip() for line in node["description"].split("\n")]
        weight = Weight.UNKNOWN if scenarios else Weight.BACKGROUND
        leftovers.append([Leftover(f"the line {excerpt(text)}", text, weight, _REMEDY) for text in texts])
    for number, line in sorted(faults.items()):
        at = max(bisect_right(starts, number) - 1, 0)
        leftovers[at].append(
            line_left(number, line)._replace(text="error", remedy="it is not valid Gherkin there")
        )
    for (_, scenarios), left in zip(sections, leftovers, strict=True):
        owners: list[Case | None] = [case for key in scenarios or [] for case in cases.get(key, [])]
        for owner in owners or [None]:
            leave(left, owner, name, warnings)


def _unused_examples(scenario: Any, row: Any, columns: Mapping[str, str]) -> Iterator[Leftover]:
    line = row["location"]["line"]
    examples = next(one for one in reversed(scenario["examples"]) if one["location"]["line"] < line)
    wording = scenario["name"] + str(scenario["steps"])
    for header, cell in zip(examples["tableHeader"]["cells"], row["cells"], strict=True):
        name = header["value"]
        if f"<{name}>" not in wording:
            role = meaning(name, {})
            weight = Weight.BACKGROUND if role and role[0] in ("id", "title", "number") else None
            left = named_left("column", name, cell["value"], weight_of(name, columns) or weight)
            yield left._replace(
                remedy=f'use <{name}> in a step, or pass it over with --column "ignore={name}"'
            )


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
