"""Where a missing name or module lives, which a model has no way of knowing."""

import re
import sys
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from casewright.runner.project import python_files

_SEARCHED_FILES = 2_000
_USUAL_NAMES = {
    "pathlib": "Path",
    "unittest.mock": "Mock MagicMock AsyncMock patch",
    "decimal": "Decimal",
    "datetime": "date timedelta",
    "collections": "Counter OrderedDict defaultdict deque",
}


def hint(message: str, faulty_line: str, root: Path) -> str:
    if fixture := re.search(r"fixture '(\w+)' not found.*?available fixtures: ([^\n]*)", message, re.S):
        near = get_close_matches(fixture[1], fixture[2].split(", "), 1, 0.8)
        return f"The fixture is spelt `{near[0]}`." if near else ""
    if not (missing := re.search(r"name '(\w+)'|No module named '(?:[\w.]*\.)?(\w+)'", message)):
        return ""
    imported = re.match(r"from \S+ import (\w[\w, ]*)", faulty_line)
    names = missing[1] or (imported[1] if imported else "")
    modules = _modules(root)
    if first := re.match(r"\w+", names):
        definition = re.compile(rf"^(?:def|async def|class) {first[0]}\b".encode(), re.MULTILINE)
        if home := next(
            (name for name, path in modules.items() if definition.search(path.read_bytes())), None
        ):
            return f"It can be imported with `from {home} import {names}`."
    if names in {*sys.stdlib_module_names, "pytest", "requests", *modules}:
        return f"It can be imported with `import {names}`."
    if home := next((name for name, usual in _USUAL_NAMES.items() if names in usual.split()), None):
        return f"It can be imported with `from {home} import {names}`."
    return f"The project's modules are: {', '.join(islice(modules, 30))}." if missing[2] and modules else ""


def _modules(root: Path) -> dict[str, Path]:
    return {
        ".".join(path.relative_to(root).with_suffix("").parts)
        .removeprefix("src.")
        .removesuffix(".__init__"): path
        for path in islice(python_files(root), _SEARCHED_FILES)
        if not path.name.startswith(("test_", "conftest"))
    }
