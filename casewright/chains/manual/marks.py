"""A case's id, module, priority and requirement, as pytest marks, JUnit properties and Allure labels."""

import ast
import json

from casewright.chains.formatting import with_tidy_imports
from casewright.chains.merging import IMPORTS, Part, joined, split
from casewright.redaction import hidden
from casewright.sources.kinds import Case
from casewright.sources.manual.traits import requirement_ids

_LONGEST = 80
_WIDTH = 100
_IMPORTS = "import re\nfrom contextlib import suppress\n"
# A file cannot register a mark before it is imported, so its decorators cannot be marks themselves.
# The prefixes keep a module called "skip" or "timeout" from meaning something to pytest.
_HELPERS = '''

def case(**labels):
    """Ties a test to its manual case."""

    def tie(test):
        test.case = {"case" if name == "id" else name: text for name, text in labels.items()}
        return test

    return tie


def pytest_generate_tests(metafunc):
    """Marks each test, for -m "priority_P0 and module_Login", and labels it for Allure."""
    for name, text in getattr(metafunc.function, "case", {}).items():
        for value in text.split(", ") if name == "requirement" else [text]:
            mark = name + "_" + re.sub(r"[^\\w.-]+", "_", value).strip("_")
            metafunc.config.addinivalue_line("markers", mark)
            getattr(pytest.mark, mark)(metafunc.function)
            with suppress(ImportError):
                import allure

                kind = {"module": "feature", "requirement": "story"}.get(name, name)
                allure.label(kind, value)(metafunc.function)


@pytest.fixture(scope="session", autouse=True)
def case_properties(request):
    """For --junitxml. It runs before any other fixture can fail."""
    for item in request.session.items:
        function = getattr(item, "function", None)
        if getattr(function, "__module__", None) == __name__:
            item.user_properties.extend(getattr(function, "case", {}).items())
'''


def labels_of(case: Case) -> dict[str, str]:
    requirement = ", ".join(requirement_ids(case.requirement))
    labels = {"id": case.id, "module": case.module, "priority": case.priority, "requirement": requirement}
    lines = {name: " ".join(_printable(hidden(text)).split()) for name, text in labels.items()}
    return {name: text if name == "requirement" else text[:_LONGEST] for name, text in lines.items() if text}


def _printable(text: str) -> str:
    return "".join(it if it.isprintable() else " " for it in text)


def _decorator_of(test: Part) -> ast.Call | None:
    nodes = test.node.decorator_list if isinstance(test.node, ast.FunctionDef) else []
    return next((it for it in nodes if isinstance(it, ast.Call) and ast.unparse(it.func) == "case"), None)


def labels_on(test: Part) -> dict[str, object]:
    given = decorator.keywords if (decorator := _decorator_of(test)) else []
    return {str(it.arg): it.value.value for it in given if isinstance(it.value, ast.Constant)}


def marked(test: Part, labels: dict[str, str]) -> Part:
    """With a decorator that has these labels, in place of any that it had."""
    if labels == labels_on(test) or not isinstance(test.node, ast.FunctionDef):
        return test
    start = end = min([test.node.lineno, *(it.lineno for it in test.node.decorator_list)]) - 1
    if old := _decorator_of(test):
        start, end = old.lineno - 1, old.end_lineno or old.lineno
    arguments = [f"{name}={json.dumps(text, ensure_ascii=False)}" for name, text in labels.items()]
    decorator = f"@case({', '.join(arguments)})"
    if len(decorator) > _WIDTH:
        decorator = "\n".join(["@case(", *(f"    {it}," for it in arguments), ")"])
    lines = test.text.split("\n")
    lines[start:end] = [decorator] if labels else []
    return Part("\n".join(lines))


def with_helpers(parts: list[Part]) -> list[Part]:
    """With what the decorators need, above the first test."""
    if not any(map(_decorator_of, parts)):
        return parts
    below_imports = max(at for at, part in enumerate(parts) if part.name == IMPORTS) + 1
    first = next(at for at, part in enumerate(parts) if part.is_test)
    sections = [joined(parts[:below_imports]), _IMPORTS, joined(parts[below_imports:first]), _HELPERS]
    return split(with_tidy_imports("".join([*sections, joined(parts[first:])])))
