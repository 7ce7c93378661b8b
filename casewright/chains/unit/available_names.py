"""What a test of a module may use besides the module: fixtures, and the helpers that its file can define."""

import ast
from collections.abc import Iterable
from typing import Any

from casewright.explorer.fixture_names import fixtures_in
from casewright.explorer.syntax import defined_name, variables_in
from casewright.redaction import Redactor
from casewright.text import clip

Json = dict[str, Any]
_LONGEST_FIXTURE = 900


def names_used(source: str) -> set[str]:
    return variables_in(ast.parse(source))


def definitions_for(source: str, survey: Json) -> list[str]:
    """The fixtures and helpers that the source needs, directly or not, and does not define."""
    tree, offered = ast.parse(source), survey["definitions"]
    own = set(map(defined_name, tree.body))
    fixtures = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    helpers = names_used(source) - set(survey["fixtures"])
    pending = [*fixtures, *helpers]
    needed: set[str] = set()
    for name in pending:
        if name in offered and name not in needed | own:
            needed.add(name)
            pending += names_used(offered[name])
    return [text for name, text in offered.items() if name in needed]


def standing_alone(source: str, survey: Json) -> str:
    """The source, after the definitions that it needs and their imports."""
    definitions = definitions_for(source, survey)
    used = {name for text in definitions for name in names_used(text)}
    imports = [statement for name, statement in survey["imports"].items() if name in used]
    return "\n".join([*imports, *definitions, source])


def described(survey: Json, most_characters: int = 6_000) -> str:
    """For a prompt. Empty if there is nothing but pytest's own fixtures."""
    parts = [*survey["advice"]]
    if survey["definitions"]:
        parts += ["The test file already defines these. Use them, and do not repeat them:"]
        parts += survey["definitions"].values()
    if survey["project_fixtures"]:
        parts += ["The project's conftest.py has these fixtures:"]
        parts += (clip(text, _LONGEST_FIXTURE) for text in survey["project_fixtures"].values())
    text = "\n\n".join(parts)
    return clip(Redactor(text).hide(text), most_characters)


def with_fixtures(source: str, fixtures: Iterable[str]) -> str:
    """The test function with a parameter for each fixture that it names, and no line that only names one."""
    node, known = ast.parse(source).body[0], set(fixtures)
    assert isinstance(node, ast.FunctionDef)
    lines = list(map(ast.unparse, node.body))
    missing = [it for it in fixtures_in(lines, known) if it not in {arg.arg for arg in node.args.args}]
    if not missing and known.isdisjoint(lines):
        return source
    node.args.args += map(ast.arg, missing)
    node.body = [statement for statement, line in zip(node.body, lines, strict=True) if line not in known]
    return ast.unparse(node)


class _Awaits(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return ast.Await(node.args[0]) if ast.unparse(node.func) == "asyncio.run" else node


def awaiting(source: str, mark: str | None) -> str:
    """The test function as an async one, where it runs a coroutine and the project has such tests."""
    if mark is None or "asyncio.run(" not in source:
        return source
    node = _Awaits().visit(ast.parse(source).body[0])
    node.__class__ = ast.AsyncFunctionDef
    return (f"@pytest.mark.{mark}\n" if mark else "") + ast.unparse(node)
