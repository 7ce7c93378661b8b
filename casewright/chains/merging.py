"""Bringing a generated test file up to date, one top-level statement at a time, without touching the rest.

It knows nothing of what the tests were made from. The caller keeps a digest of each part as it was written,
which tells the user's edits from ours, and says which tests come and go.
"""

import ast
import hashlib
import io
import re
import tokenize
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from casewright.chains.formatting import REQUIRED_NAMES, with_tidy_imports
from casewright.code import parse

IMPORTS = "<imports>"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Part:
    """A top-level statement, with the blank lines and comments above it."""

    text: str

    @cached_property
    def tree(self) -> ast.Module:
        return parse(self.text) or ast.Module([], [])

    @property
    def node(self) -> ast.stmt | None:
        return next(iter(self.tree.body), None)

    @cached_property
    def name(self) -> str:
        match self.node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                return name
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                return name
            case ast.Import() | ast.ImportFrom():
                return IMPORTS
        return ""

    @property
    def is_test(self) -> bool:
        return isinstance(self.node, _DEFINITIONS) and self.name.lower().startswith("test")

    @property
    def decorators(self) -> str:
        nodes = self.node.decorator_list if isinstance(self.node, _DEFINITIONS) else []
        return "\n".join(map(ast.unparse, nodes))

    @property
    def is_implicit(self) -> bool:
        """Whether it takes effect although nothing names it."""
        return not self.name or self.name.startswith("pytest") or "autouse=True" in self.decorators

    @cached_property
    def uses(self) -> frozenset[str]:
        """Names, fixtures, and strings, which may name a fixture or a variable of the environment."""
        found = set()
        for node in ast.walk(self._bare):
            match node:
                case ast.Name(id=name) | ast.arg(arg=name) | ast.Constant(value=str(name)):
                    found.add(name)
        return frozenset(found - {self.name})

    @cached_property
    def digest(self) -> str:
        """Of the code and its comments. A formatter does not change it, nor does the version of Python."""
        tokens = tokenize.generate_tokens(io.StringIO(self.text).readline) if "#" in self.text else ()
        comments = [it.string.strip("# ") for it in tokens if it.type == tokenize.COMMENT]
        return _digest([*_shape(self._bare), *comments])

    @cached_property
    def _bare(self) -> ast.Module:
        """Without the list of required variables, which follows the other parts."""
        text, count = REQUIRED_NAMES.subn("\\1[]", self.text)
        return (parse(text) if count else None) or self.tree

    def spaced(self) -> "Part":
        return Part("\n\n" + self.text.lstrip("\n"))

    def renamed(self, names: Mapping[str, str]) -> "Part":
        if names.keys().isdisjoint({self.name, *self.uses}):
            return self
        import libcst

        class Renaming(libcst.CSTTransformer):
            def leave_Name(self, original_node: libcst.Name, updated_node: libcst.Name) -> libcst.Name:
                return updated_node.with_changes(value=names.get(updated_node.value, updated_node.value))

            def leave_Attribute(
                self, original_node: libcst.Attribute, updated_node: libcst.Attribute
            ) -> libcst.Attribute:
                return updated_node.with_changes(attr=original_node.attr)

            def leave_Arg(self, original_node: libcst.Arg, updated_node: libcst.Arg) -> libcst.Arg:
                return updated_node.with_changes(keyword=original_node.keyword)

        return Part(libcst.parse_module(self.text).visit(Renaming()).code)


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:10]


def _shape(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        yield type(node).__name__
        for field, value in ast.iter_fields(node):
            if isinstance(node, ast.Constant):
                # Formatters indent docstrings anew.
                is_text = isinstance(value, str) and "\n" in value
                yield ascii(value.split() if is_text else value)
            elif isinstance(value, list) and value:
                yield f"{field} {[it if isinstance(it, str) else it is None for it in value]}"
            elif isinstance(value, ast.AST):
                yield field
            elif value:
                yield f"{field} {value}"


def split(source: str) -> list[Part]:
    """The parts of valid Python with "\\n" for line ends. Joined, they are the source again."""
    lines = re.findall(r".*\n|.+", source)
    body = (parse(source) or ast.Module([], [])).body
    parts, start = [], 0
    for node, following in zip(body, [*body[1:], None], strict=False):
        end = node.end_lineno or node.lineno
        if following and following.lineno == end:  # after a semicolon
            continue
        for at in range(end, len(lines)):  # the comments that end a function's body
            if re.match(r"[ \t]+#", lines[at]):
                end = at + 1
            elif lines[at].strip():
                break
        parts.append(Part("".join(lines[start:end]).removesuffix("\n") + "\n"))
        start = end
    rest = "".join(lines[start:]).rstrip()
    return [*parts, Part(rest + "\n")] if rest else parts


def joined(parts: Iterable[Part]) -> str:
    return "".join(part.text for part in parts)


def digests(parts: Iterable[Part]) -> dict[str, str]:
    """By name, with the imports as one."""
    parts = list(parts)
    imports = _digest(sorted(it.digest for it in parts if it.name == IMPORTS))
    return {it.name: it.digest for it in parts if it.name} | {IMPORTS: imports}


def needed_by(roots: Iterable[Part], parts: Iterable[Part]) -> set[str]:
    """All that the roots use, directly or through the other parts."""
    by_name = {part.name: part for part in parts}
    found: set[str] = set()
    pending = list(roots)
    while pending:
        new = pending.pop().uses - found
        found |= new
        pending += [by_name[name] for name in new if name in by_name]
    return found


class Merge:
    """`parts` is the user's file as it changes, and `written` has the digest of each part that we wrote."""

    def __init__(self, parts: Iterable[Part], written: Mapping[str, str]) -> None:
        self.parts, self.written = list(parts), dict(written)
        self.conflicts: list[str] = []  # helpers that the user and we have both changed; theirs stay
        self._used = self._in_use()
        self._own_imports = digests(self.parts)[IMPORTS] == self.written.get(IMPORTS)

    def find(self, name: str) -> Part | None:
        """The last of that name, as for Python."""
        return next((part for part in reversed(self.parts) if part.name == name), None)

    def is_edited(self, part: Part) -> bool:
        return part.digest != self.written.get(part.name)

    def free_name(self, name: str, taken: Collection[str] = ()) -> str:
        names = {*taken, *(part.name for part in self.parts)}
        return next(
            it for n in range(1, len(names) + 2) if (it := f"{name}_{n}" if n > 1 else name) not in names
        )

    def rewrite(self, old: Part, new: Part) -> None:
        """Make a change of ours to a part. If the user had edited it, it stays theirs."""
        was_edited = self.is_edited(old)
        self.parts[self.parts.index(old)] = new
        digest = self.written.pop(old.name, "")
        self.written[new.name] = digest if was_edited else new.digest

    def remove(self, test: Part, reason: str) -> str:
        """A test that the user edited stays under another name, which is given, and is skipped."""
        at, was_edited = self.parts.index(test), self.is_edited(test)
        self.written.pop(test.name, None)
        if not (was_edited and isinstance(test.node, _DEFINITIONS)):
            del self.parts[at]
            return ""
        name = self.free_name(f"{test.name}_edited")
        lines = test.text.split("\n")
        line = lines[test.node.lineno - 1].replace(test.name, name, 1)
        lines[test.node.lineno - 1] = f'@pytest.mark.skip(reason="{reason}")\n{line}'
        self.parts[at] = Part("\n".join(lines))
        return name

    def take(
        self, fresh: list[Part], after: Mapping[str, str], shared: Collection[str] = ()
    ) -> dict[str, str]:
        """Add the tests that `after` names, with all that they need. Gives the names that had to change.

        Each goes below the test that it maps to, or above all tests. A helper, a fixture with a wider
        scope or one of the `shared` replaces its older self. Any other fixture or constant is renamed on a clash, since the older one means
        something else to the tests that stay.
        """
        tests = [it for it in fresh if it.name in after]
        implicit = [it for it in fresh if it.name and it.is_implicit]
        needed = needed_by([*tests, *implicit], fresh) | {it.name for it in implicit}
        support = [it for it in fresh if it.name in needed - {"", IMPORTS} and not it.is_test]
        self._drop_unused(needed)
        names = self._clashes(support, tests, shared)
        at = self._add_imports([it for it in fresh if it.name == IMPORTS])
        for part in support:
            at = max(at, self._put(part.renamed(names), at))
        for test in tests:
            above = self.find(names.get(after[test.name], after[test.name])) if after[test.name] else None
            first = next((n for n, it in enumerate(self.parts) if it.is_test), len(self.parts))
            self._put(test.renamed(names).spaced(), max(at, self.parts.index(above) + 1 if above else first))
        self._drop_unused()
        return names

    def source(self) -> str:
        if not self._own_imports:
            return joined(self.parts)
        self.parts = split(with_tidy_imports(joined(self.parts)))
        self.written[IMPORTS] = digests(self.parts)[IMPORTS]
        return joined(self.parts)

    def _in_use(self) -> set[str]:
        roots = [it for it in self.parts if it.is_test or it.is_implicit or self.is_edited(it)]
        return needed_by(roots, self.parts) | {it.name for it in roots}

    def _drop_unused(self, spared: Collection[str] = ()) -> None:
        unused = self._used - self._in_use() - {IMPORTS, *spared}
        self.parts = [it for it in self.parts if it.name not in unused]
        self.written = {name: digest for name, digest in self.written.items() if name not in unused}

    def _clashes(self, support: list[Part], tests: list[Part], shared: Collection[str]) -> dict[str, str]:
        names: dict[str, str] = {}
        taken = {it.name for it in (*support, *tests)}
        in_use = self._in_use()
        pending = [it for it in (*support, *tests) if self.find(it.name)]
        while clashing := [it for it in pending if self._clashes_with_old(it, names, shared, in_use)]:
            for part in clashing:
                names[part.name] = self.free_name(part.name, {*taken, *names.values()})
                pending.remove(part)
        return names

    def _clashes_with_old(
        self, part: Part, names: Mapping[str, str], shared: Collection[str], in_use: Collection[str]
    ) -> bool:
        if part.is_test or part.name not in self.written:
            return True
        if part.is_implicit or part.name in shared or "scope=" in part.decorators or part.name not in in_use:
            return False
        is_helper = isinstance(part.node, _DEFINITIONS) and "fixture" not in part.decorators
        is_same = part.digest == self.written[part.name] and part.uses.isdisjoint(names)
        return not (is_helper or is_same)

    def _put(self, part: Part, at: int) -> int:
        """Gives the position below it."""
        if not (old := self.find(part.name)):
            self.parts.insert(at, part.spaced())
            self.written[part.name] = part.digest
            return at + 1
        at = self.parts.index(old)
        if part.digest != self.written.get(part.name):
            if self.is_edited(old):
                self.conflicts.append(part.name)
            else:
                self.rewrite(old, part.spaced())
        return at + 1

    def _add_imports(self, fresh: list[Part]) -> int:
        """Gives the position below the imports."""
        at = next((n for n, it in enumerate(self.parts) if it.name not in ("", IMPORTS)), len(self.parts))
        while at and self.parts[at - 1].name != IMPORTS and any(it.name == IMPORTS for it in self.parts[:at]):
            at -= 1
        known = {name for it in self.parts[:at] for name in _imported(it)}
        missing = [Part(it.text.lstrip("\n")) for it in fresh if _imported(it) - known]
        self.parts[at:at] = [it for it in missing if "__future__" not in it.text]
        return at + sum("__future__" not in it.text for it in missing)


def _imported(part: Part) -> set[str]:
    imports = (it for it in part.tree.body if isinstance(it, ast.Import | ast.ImportFrom))
    return {alias.asname or alias.name for node in imports for alias in node.names}
