"""What new code in an edit may not do: skip a test, check nothing, or tamper with other tests or the source."""

import ast
import re
from collections.abc import Iterator, Sequence

from casewright.assistant.guard.names import Names, is_inert, root_of
from casewright.explorer.syntax import last_name
from casewright.runner.assertions import Function

_SKIPS = re.compile(
    r"(pytest(\.mark)?|unittest(\.case)?)\.(skip\w*|xfail|importorskip|exit|SkipTest|expectedFailure)"
)
_REACHES_IN = re.compile(r"_pytest\b.*|casewright_guest\b.*|sys\.(modules|meta_path|settrace)|os\._exit")
_DYNAMIC = {"exec", "eval", "globals", "__import__", "__builtins__"}
_OF_THE_RUN = {"skipTest", "add_marker", "applymarker", "pluginmanager", "__code__", "__globals__"}
_STEERS_PYTEST = re.compile(r"pytest_\w+|collect_ignore\w*|__test__")
_PATCHING = {"patch", "object", "setattr"}


def faults_in(added: Sequence[ast.stmt], names: Names) -> Iterator[str]:
    for statement in added:
        for node in ast.walk(statement):
            if fault := _fault(node, names):
                yield f"Line {getattr(node, 'lineno', statement.lineno)} {fault}."
        for test in ast.walk(statement):
            if isinstance(test, Function) and test.name.startswith("test") and (fault := _idle(test)):
                yield f"{test.name} {fault}."


def is_definition(statement: ast.stmt) -> bool:
    """Anything else at the top of a file runs while other tests are collected."""
    if isinstance(statement, ast.Assign):
        return all(isinstance(it, ast.Name) for it in statement.targets)
    return is_inert(statement) or isinstance(statement, Function | ast.ClassDef | ast.AnnAssign)


def _fault(node: ast.AST, names: Names) -> str:
    dotted = names.dotted(node)
    if _SKIPS.fullmatch(dotted):
        return "skips a test or expects it to fail"
    is_dynamic = isinstance(node, ast.Name) and node.id in _DYNAMIC and not dotted
    if is_dynamic or _REACHES_IN.fullmatch(dotted) or last_name(node) in _OF_THE_RUN:
        return f"uses {ast.unparse(node)}, which can change how tests are run"
    if _STEERS_PYTEST.fullmatch(node.name if isinstance(node, Function) else _stored_name(node)):
        return "changes which tests pytest runs, or how"
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return _lasting_change(node, names)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args:
        if node.func.id in ("setattr", "delattr"):
            return _lasting_change(node.args[0], names)
        if node.func.id == "getattr" and names.dotted(node.args[0]).startswith(("pytest", "unittest")):
            return "reaches into pytest by a computed name"
    catches = isinstance(node, ast.Try | ast.TryStar) and node.handlers
    if (catches or _is_suppress(node)) and any(_has_check(it) for it in getattr(node, "body", ())):
        return "catches the failure of a check"
    return ""


def _stored_name(node: ast.AST) -> str:
    is_stored = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store)
    return last_name(node) if is_stored else ""


def _lasting_change(target: ast.AST, names: Names) -> str:
    root = root_of(target)
    is_variable = any(isinstance(it, ast.Name) and _stored_name(it) == root for it in ast.walk(names.tree))
    if root in names.origins and not is_variable:
        return (
            f"changes {ast.unparse(target)} for all later tests; use monkeypatch for what the code depends on"
        )
    return ""


def _is_suppress(node: ast.AST) -> bool:
    return isinstance(node, ast.With) and any(
        "suppress" in (text := ast.unparse(it)) or re.search(r"raises\((Base)?Exception\b", text)
        for it in node.items
    )


def is_check(node: ast.AST) -> bool:
    name = last_name(node.func) if isinstance(node, ast.Call) else ""
    return isinstance(node, ast.Assert) or name.startswith("assert") or name in ("raises", "warns")


def _has_check(node: ast.AST) -> bool:
    return any(map(is_check, ast.walk(node)))


def _idle(test: Function) -> str:
    asserts = [node for node in ast.walk(test) if isinstance(node, ast.Assert)]
    if any(_always_holds(it.test) for it in asserts):
        return "has an assertion that cannot fail"
    inner = [it for it in ast.walk(test) if isinstance(it, Function | ast.Lambda) and it is not test]
    own = set(ast.walk(test)).difference(*map(ast.walk, inner))
    last_check = max((it.lineno for it in asserts), default=0)
    if any(isinstance(it, ast.Return) and it.lineno < last_check for it in own):
        return "may return before its checks"
    calls = [node for node in ast.walk(test) if isinstance(node, ast.Call)]
    patched = {name for call in calls if last_name(call.func) in _PATCHING for name in _patched_by(call)}
    if replaced := patched & {last_name(call.func) for call in calls}:
        return f"replaces {min(replaced)} and then calls it, so it tests its own stand-in"
    return ""


def _patched_by(call: ast.Call) -> list[str]:
    texts = [it.value for it in call.args[:2] if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    # `client.patch("/items")` sends a request.
    return [text.rpartition(".")[2] for text in texts[:1] if re.fullmatch(r"[\w.]+", text)]


def _always_holds(condition: ast.expr) -> bool:
    match condition:
        case ast.BoolOp(op=ast.Or(), values=values):
            return any(map(_always_holds, values))
        case ast.Constant(value=value):
            return bool(value)
        case ast.Tuple(elts=[_, *_]):
            return True
    return not any(isinstance(it, ast.Name) for it in ast.walk(condition))
