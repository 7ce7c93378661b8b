"""New locators for the actions of a test whose page has changed. No assertion is touched."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from casewright.code import parse
from casewright.explorer.syntax import last_name
from casewright.models.model import Model
from casewright.prose import NotUnderstood
from casewright.reading.choosing import asked, matched, shortlist
from casewright.reading.steps import Reference
from casewright.results import Report, TestResult
from casewright.sources.screens import FIELDS, LISTS, SWITCHES, Element, Screen, read_screen
from casewright.targets.screen.locators import app_locator, web_locators

_ROLES = {
    **dict.fromkeys(("fill", "press", "type", "clear"), FIELDS),
    **dict.fromkeys(("check", "uncheck"), SWITCHES),
    **dict.fromkeys(("click", "dblclick", "hover"), None),
    "select_option": LISTS,
}
_NAMING = ("get_by_label", "get_by_text", "get_by_placeholder", "get_by_test_id")


def lost_elements(result: Report) -> list[TestResult]:
    return [
        test for test in result.problems if test.screen and test.exception in ("TimeoutError", "LookupError")
    ]


def relocated(model: Model, source: str, result: Report) -> str | None:
    tree, edits = parse(source), dict[ast.expr, str]()
    for test in lost_elements(result) if tree else ():
        assert tree
        screen, is_app = read_screen(test.screen), isinstance(test.screen, str)
        actions = list(_actions_from(tree, test.line or 0))
        # An element that another of the lines finds is spoken for.
        taken = {found for _, locator in actions if (found := _present(screen, locator))}
        for verb, locator in actions:
            if locator in edits or _present(screen, locator):
                continue
            free = Screen([it for it in screen.elements if it not in taken], screen.title)
            if element := _successor(model, free, verb, locator):
                taken.add(element)
                edits[locator] = f"find(app, {app_locator(element)})" if is_app else _web(element, locator)
    return _edited(source, edits) if edits else None


def _actions_from(tree: ast.Module, line: int) -> Iterator[tuple[str, ast.Call]]:
    """The action that failed, and those after it that work on the same screen."""
    blocks = (node.body for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.With))
    for block in blocks:
        simple = [it for it in block if (it.end_lineno or 0) >= line]
        if not simple or simple[0].lineno > line or not isinstance(simple[0], ast.Expr):
            continue
        for statement in simple:
            if not (isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call)):
                return
            verb = last_name(call.func)
            locator = call.func.value if isinstance(call.func, ast.Attribute) else next(iter(call.args), None)
            if verb not in _ROLES or not isinstance(locator, ast.Call) or not _name(locator):
                return
            yield verb, locator
            if verb in ("click", "dblclick", "press"):
                return


def _name(locator: ast.Call) -> str:
    called = last_name(locator.func)
    named = [keyword.value for keyword in locator.keywords if keyword.arg == "name"]
    by_position = locator.args if called in (*_NAMING, "find") else []
    last = next(reversed(named or by_position), None)
    text = last.value if isinstance(last, ast.Constant) and isinstance(last.value, str) else ""
    return (text.split('"')[1] if '="' in text else text.rpartition(":id/")[2]) if called == "find" else text


def _role(locator: ast.Call) -> str:
    first = locator.args[0] if last_name(locator.func) == "get_by_role" and locator.args else None
    return str(first.value) if isinstance(first, ast.Constant) else ""


def _present(screen: Screen, locator: ast.Call) -> Element | None:
    name, role = _name(locator), _role(locator)
    same = (
        it
        for it in screen.elements
        if role in ("", it.role)
        and it.role != "text"
        and (name == it.name or (not role and name in it.aliases))
    )
    return next(same, None)


def _successor(model: Model, screen: Screen, verb: str, locator: ast.Call) -> Element | None:
    roles, name = _ROLES[verb], _name(locator)
    with suppress(NotUnderstood):
        if (found := matched(screen, Reference(name), roles)) and found.clickable:
            return found
    alike = [it for it in screen.elements if it.role in (roles or {_role(locator) or it.role})]
    choices = shortlist(alike, name)
    return choices[0] if len(choices) == len(alike) == 1 else asked(model, choices, f"{verb} {name}")


def _web(element: Element, old: ast.Call) -> str:
    scope = ast.unparse(old.func.value if isinstance(old.func, ast.Attribute) else old)
    return next(web_locators(element, scope), ast.unparse(old))


def _edited(source: str, edits: dict[ast.expr, str]) -> str:
    lines = source.encode().splitlines(keepends=True)  # the tree counts in bytes
    for node in sorted(edits, key=lambda node: -node.lineno):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        text = edits[node] if '"' in edits[node] or "\\" in edits[node] else edits[node].replace("'", '"')
        lines[first : last + 1] = [
            lines[first][: node.col_offset] + text.encode() + lines[last][node.end_col_offset :]
        ]
    return b"".join(lines).decode()
