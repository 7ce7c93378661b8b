"""Small questions for a small model: inputs, but never their results; and a test for code that needs mocks."""

import ast
import re
import textwrap
import time
from collections.abc import Iterator

from langchain_core.messages import AIMessage, HumanMessage

from casewright import events
from casewright.chains.unit.knowledge import Knowledge
from casewright.chains.unit.model_gate import Gate
from casewright.code import as_code, parse
from casewright.errors import InputError, UnusableReply
from casewright.explorer.origins import PROJECT
from casewright.models.model import Model
from casewright.models.replies import reply_text
from casewright.prompts import render
from casewright.sources.python import Module
from casewright.text import clip

_ATTEMPTS = 3
_SECONDS_FOR_MUTANTS = 20
_MOST_LINES = 5
_MOST_FOR_NATURALNESS = 4
_SOURCE_CHARACTERS = 1_600
_MARK = "  # NOT REACHED"


def worth_asking(knowledge: Knowledge, asked: list[str]) -> str | None:
    """The public function that leads to most of what is still open; else one that has no natural example."""
    missing, living = knowledge.missing, knowledge.living

    def value(name: str) -> float:
        reach, own = (
            set(knowledge.survey["reach"][name]),
            range(*knowledge.survey["functions"].get(name, (0, 0))),
        )
        weights = [3.0 if line in own else 1.0 for line in missing & reach] + [
            0.6 if line in own else 0.2 for line in living if line in reach
        ]
        return (
            sum(weights)
            / (1 + 3 * asked.count(name))
            * (asked.count(name) < 2 if missing & reach else name not in asked)
        )

    names: list[str] = [
        name for name in knowledge.survey["reach"] if "<" not in name and name not in knowledge.blocked
    ]
    if names and value(best := max(names, key=value)) > 0:
        return best
    examples = "\n".join(
        step for case in knowledge.cases.values() if case["origin"] <= PROJECT for step in case["steps"]
    )
    plain = (
        n
        for n in names
        if n in knowledge.survey["functions"]
        and n not in asked
        and "__" not in n
        and f"{n.rpartition('.')[2]}(" not in examples
    )
    return next(plain, None) if len(asked) < _MOST_FOR_NATURALNESS else None


def propose(model: Model, module: Module, name: str, knowledge: Knowledge, *, again: bool) -> list[list[str]]:
    events.emit(events.Step(f"Asking the model for inputs to {name}"))
    called = name.removesuffix(".__init__").rpartition(".")[2]
    working = (
        case
        for case in knowledge.cases.values()
        # A small model copies its example, so only a natural one is shown.
        if case["origin"] <= PROJECT and not case["odd"] and called.strip("_") in case["steps"][-1]
    )
    example = min(working, key=lambda case: (case["origin"], len("".join(case["steps"]))), default=None)
    hint = f"This works: {clip('; '.join(example['steps']), 200)}\n" if example else ""
    prompt = render(
        "unit_calls", source=context(module, name, knowledge), hint=hint, name=name.removesuffix(".__init__")
    )
    try:
        text = reply_text(model.invoke(prompt, max_lines=_MOST_LINES, fresh=again))
    except UnusableReply:
        return []
    return list(cases_in(text))


def ask_for_test(model: Model, name: str, gate: Gate, deadline: float) -> None:
    """A whole test with mocks, for one function that the search may not call."""
    module = gate.pool.setting.module
    source = context(module, name, gate.knowledge).replace(_MARK, "")
    messages = render("unit_functions", module=module.name, source=source, name=name).to_messages()
    for _ in range(_ATTEMPTS):
        if time.monotonic() > deadline:
            return
        events.emit(events.Step(f"Asking the model for a test of {name}"))
        reply = model.invoke(messages, max_tokens=350)
        try:
            tests = gate.reader.tests_in(as_code(reply_text(reply)))
        except (UnusableReply, InputError) as error:
            problems = str(error)
        else:
            gate.admit(tests, _SECONDS_FOR_MUTANTS)
            if any(not test.problem for test in tests):
                return
            problems = "\n".join(f"{test.name} {test.problem}" for test in tests)
        model.reject(reply)
        complaint = clip(problems or "There is no test function.", 700)
        messages += [AIMessage(clip(reply.text, 1500)), HumanMessage(complaint)]


def cases_in(text: str) -> Iterator[list[str]]:
    """A line is a case. A model may also spread one over several lines, so each is tried after those before it."""
    fenced = re.findall(r"```\w*\n(.*?)(?:```|\Z)", text, re.DOTALL)
    source = "\n".join(fenced) or text
    tree = parse(source)
    lines = [ast.unparse(node) for node in tree.body] if tree else source.splitlines()
    earlier: list[str] = []
    for line in [*source.splitlines()[:40], *lines[:40]]:
        line = re.sub(r"^\s*(>>>|[-*]|\d+[.)])\s+|`", "", line).strip()
        if (tree := parse(line)) and tree.body:
            yield [line]
            if earlier:
                yield [*earlier, line]
            if all(isinstance(node, ast.Assign | ast.Import | ast.ImportFrom) for node in tree.body):
                earlier = [*earlier[-4:], line]


def context(module: Module, name: str, knowledge: Knowledge) -> str:
    """The function, with its class's constructor and the helpers that hold code not yet reached."""
    lines, missing = module.path.read_text("utf-8", "replace").splitlines(), knowledge.missing
    spans = knowledge.survey["functions"]
    reach = set(knowledge.survey["reach"].get(name, ()))
    owner = name.rpartition(".")[0]
    helpers = [
        other for other, span in spans.items() if other != name and missing & reach & set(range(*span))
    ]

    def source(function: str) -> str:
        marked = (
            lines[number - 1] + (_MARK if number in missing and number - 1 not in missing else "")
            for number in range(*spans[function])
        )
        text = textwrap.dedent("\n".join(line for line in marked if line.strip()))
        # The first lines of a docstring say what the input is; the rest would crowd out the code.
        return (
            re.sub(r'(?s)"""(.{240}).*?"""', r'"""\1"""', text, count=1)
            if re.search(r'(?s)"""((?!""").){240}', text)
            else text
        )

    shown = [source(function) for function in dict.fromkeys((f"{owner}.__init__", name)) if function in spans]
    text = f"class {owner}:\n" + textwrap.indent("\n".join(shown), "    ") if owner else "\n".join(shown)
    return clip("\n\n".join([text, *map(source, helpers[:2])]), _SOURCE_CHARACTERS)
