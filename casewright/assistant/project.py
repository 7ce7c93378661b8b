"""What the Python files of a workspace define, found without running them."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from casewright.code import parse
from casewright.runner.assertions import Function, functions
from casewright.runner.project import python_files
from casewright.text import MEGABYTE

MOST_FILES = 5_000
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|tests\.py")
_GIT_SECONDS = 20


def is_test_file(name: str) -> bool:
    return bool(_TEST_FILE.fullmatch(PurePosixPath(name).name))


def is_test_support(name: str) -> bool:
    """A conftest.py, or a helper in a folder of tests."""
    path = PurePosixPath(name)
    among_tests = "tests" in path.parts[:-1] or path.parts[:1] == ("test",)
    return path.suffix == ".py" and not is_test_file(name) and (path.name == "conftest.py" or among_tests)


def bound_in(scope: ast.AST) -> Iterator[str]:
    """The names that a module, class or function binds in its own scope."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, Function | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        else:
            yield from bound_in(node)


class Project:
    """It remembers what it has read, so make another after a file has changed. Paths are relative to the root."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = [path.relative_to(root).as_posix() for path in islice(python_files(root), MOST_FILES)]
        self.tests = [name for name in self.files if is_test_file(name)]
        self.sources = [name for name in self.files if not (is_test_file(name) or is_test_support(name))]
        self._trees: dict[str, ast.Module] = {}

    def tree(self, file: str) -> ast.Module:
        if file not in self._trees:
            path = self.root / file
            try:
                text = path.read_text("utf-8", "replace") if path.stat().st_size < MEGABYTE else ""
            except OSError:
                text = ""
            self._trees[file] = parse(text) or ast.Module([], [])
        return self._trees[file]

    @cached_property
    def modules(self) -> dict[str, str]:
        """Each name under which a source file may be imported."""
        found: dict[str, str] = {}
        packages = {PurePosixPath(name).parent.parts for name in self.files if name.endswith("/__init__.py")}
        for file in sorted(self.sources, key=lambda name: name.count("/")):
            parts = PurePosixPath(file.removesuffix(".py").removesuffix("/__init__")).parts
            for start, first in enumerate(parts):
                is_inside = parts[:start] in packages and parts[:start] != ("src",)
                if not is_inside and first not in sys.stdlib_module_names:
                    found.setdefault(".".join(parts[start:]), file)
        return found

    def owns(self, dotted: str) -> bool:
        top = dotted.partition(".")[0]
        return any(name.partition(".")[0] == top for name in self.modules)

    def split(self, dotted: str) -> tuple[str, list[str]]:
        """The project's module with which the name begins, if any, and the parts after it."""
        parts = dotted.split(".")
        for end in range(len(parts), 0, -1):
            if (module := ".".join(parts[:end])) in self.modules:
                return module, parts[end:]
        return "", parts

    def may_export(self, module: str, name: str) -> bool:
        return bool({name, "*", "__getattr__"} & set(bound_in(self.tree(self.modules[module]))))

    @cached_property
    def definitions(self) -> dict[str, list[str]]:
        """The source files that define each function, class, constant and attribute."""
        found: dict[str, list[str]] = defaultdict(list)
        for file in self.sources:
            for name in sorted(defined_in(self.tree(file))):
                found[name].append(file)
        return dict(found)

    @cached_property
    def parameters(self) -> dict[str, set[str]]:
        """Those of every function or class that has the name. "**" stands for any."""
        found: dict[str, set[str]] = defaultdict(set)
        for node in (node for file in self.sources for node in ast.walk(self.tree(file))):
            if isinstance(node, Function):
                found[node.name] |= _parameters(node)
            elif isinstance(node, ast.ClassDef):
                makers = [it for it in node.body if isinstance(it, Function) and it.name == "__init__"]
                found[node.name] |= _parameters(makers[0]) if makers else set(bound_in(node))
        return dict(found)

    def qualified(self, file: str, name: str) -> list[str]:
        """The functions, methods and classes of that name in the file, as in "Cart.total"."""
        found = (it.split("::") for it, _ in functions(self.tree(file)))
        return list(dict.fromkeys(".".join(it[: it.index(name) + 1]) for it in found if name in it))

    def tests_named(self, name: str) -> list[str]:
        """pytest's ids for the test functions or classes of that name."""
        return [
            f"{file}::{it.replace('.', '::')}" for file in self.tests for it in self.qualified(file, name)
        ]

    def git(self, *arguments: str) -> str | None:
        """None where there is no git, no repository or no such revision."""
        command = ["git", "-c", "core.fsmonitor=", "-c", "core.quotepath=", "--no-optional-locks", *arguments]
        try:
            done = subprocess.run(command, cwd=self.root, capture_output=True, timeout=_GIT_SECONDS)
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return None
        return None if done.returncode else done.stdout.decode("utf-8", "replace")

    def former_neighbours(self, name: str) -> set[str]:
        """All that was defined by a source file in git's history when it last defined the name."""
        pattern = rf"(def|class) +{name}[(:]|^[[:space:]]*(self\.)?{name} *[:=]"
        options = ("--no-textconv", "--no-renames", "--relative", "--name-only", "--format=%H")
        log = self.git("log", "-n", "3", *options, f"-G{pattern}", "--", "*.py") or ""
        commit = ""
        for line in filter(None, log.splitlines()):
            if not line.endswith(".py"):
                commit = line
            elif not (is_test_file(line) or is_test_support(line)):
                for revision in ("HEAD", f"{commit}^"):
                    tree = parse(self.git("show", f"{revision}:./{line}") or "")
                    if tree and name in (names := defined_in(tree)):
                        return names
        return set()


def defined_in(tree: ast.Module) -> set[str]:
    imported = {it.asname or it.name for it in ast.walk(tree) if isinstance(it, ast.alias)}
    names = set(bound_in(tree)) - imported
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            names.update(bound_in(node))
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
    return names


def _parameters(function: Function) -> set[str]:
    names = {it.arg for it in (*function.args.args, *function.args.kwonlyargs)} - {"self", "cls"}
    return names | {"**"} if function.args.kwarg else names
