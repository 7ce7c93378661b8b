"""Taking from a proposed repair only its imports and set-up. Small models also change what was right."""

import ast

from casewright.code import parse
from casewright.explorer.syntax import first_line
from casewright.results import TestResult
from casewright.runner.assertions import Function, is_fixture

_IMPORT = ast.Import | ast.ImportFrom


def graft(source: str, proposal: str, fault: TestResult) -> str | None:
    """`source` with the proposal's new imports and its version of the faulty fixture, if it has any."""
    old, new = parse(source), parse(proposal)
    if old is None or new is None:
        return None
    lines = source.splitlines(keepends=True)
    known = {ast.dump(node) for node in old.body}
    fresh = [node for node in new.body if ast.dump(node) not in known]
    added = [ast.unparse(node) + "\n" for node in fresh if isinstance(node, _IMPORT)]
    fixtures = {node.name: node for node in fresh if isinstance(node, Function) and is_fixture(node)}
    faulty = next((node for node in old.body if (fault.line or 0) - 1 in _span(node)), None)

    def text_of(function: Function) -> str:
        return "".join(f"{proposal.splitlines()[index]}\n" for index in _span(function))

    if isinstance(faulty, _IMPORT) and added:
        lines[_span(faulty).start : _span(faulty).stop], added = added, []
    elif isinstance(faulty, Function) and faulty.name in fixtures:
        lines[_span(faulty).start : _span(faulty).stop] = [text_of(fixtures[faulty.name])]
    else:
        lines += [f"\n\n{text_of(node)}" for name, node in fixtures.items() if f"'{name}'" in fault.message]
    at = _place_for_imports(old)
    gap = ["\n\n"] if added and not any(isinstance(node, _IMPORT) for node in old.body) else []
    grafted = "".join([*lines[:at], *added, *gap, *lines[at:]])
    return None if grafted == source else grafted


def _span(node: ast.stmt) -> range:
    first = first_line(node)
    return range(first - 1, node.end_lineno or first)


def _place_for_imports(tree: ast.Module) -> int:
    """After the docstring and the imports that open the file."""
    for index, node in enumerate(tree.body):
        if not (isinstance(node, _IMPORT) or (index == 0 and ast.get_docstring(tree))):
            return _span(tree.body[index - 1]).stop if index else _span(node).start
    return _span(tree.body[-1]).stop if tree.body else 0
