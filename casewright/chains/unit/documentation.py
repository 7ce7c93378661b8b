"""What a module promises in words: signatures, docstrings, the README and the user's requirements. No code."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from casewright.naming import words
from casewright.runner.project import project_root
from casewright.sources.python import Function, Module
from casewright.text import clip

_LONGEST_DOCSTRING = 4_000
_LONGEST_README = 300_000


class Outline:
    """The module with `...` for each body."""

    def __init__(self, module: Module) -> None:
        self.module, self.tree = module, ast.parse(module.path.read_bytes())

    def parts(self, room: int) -> list[list[str]]:
        """The public functions in focus, in groups whose docs fit the room."""
        groups: list[list[str]] = [[]]
        used = 0
        for name in self._subjects():
            size = len(ast.unparse(_stub(self.module.definitions[name], whole=True)))
            if groups[-1] and used + size > room:
                groups, used = [*groups, []], 0
            groups[-1].append(name)
            used += size
        return groups if groups[0] else []

    def _subjects(self) -> list[str]:
        """A private function has no promises of its own, so its class or module stands for it."""
        owners = tuple(name.rpartition(".")[0] for name in self.module.focus)
        wider = replace(self.module, focus=owners if all(owners) else ())
        return list(self.module.functions or wider.functions)

    def text(self, names: list[str], room: int) -> str:
        """These functions with all their docs, and as much of the others as fits."""
        owners = {name.partition(".")[0] for name in names}
        classes = [node for node in self.tree.body if isinstance(node, ast.ClassDef)]
        for node in reversed(classes):  # what a class inherits, it promises too
            owners.update(map(ast.unparse, node.bases) if node.name in owners else ())
        for others in ("whole", "related", "brief", "none"):
            body = [
                *_docstring(self.tree, whole=others == "whole"),
                *self._members(self.tree, "", names, owners, others),
            ]
            if len(text := ast.unparse(ast.Module(body, []))) <= room:
                break
        return clip(text, room)

    def _members(
        self, scope: ast.AST, prefix: str, names: list[str], owners: set[str], others: str
    ) -> Iterator[ast.stmt]:
        for node in ast.iter_child_nodes(scope):
            if isinstance(node, Function | ast.ClassDef):
                name = prefix + node.name
                is_related = name.partition(".")[0] in owners
                is_private = node.name.startswith("_") and not node.name.endswith("__")
                if (is_private and not isinstance(node, ast.ClassDef)) or (
                    others == "none" and not is_related
                ):
                    continue
                if isinstance(node, ast.ClassDef):
                    stub = copy.copy(node)
                    members = (
                        self._members(node, f"{name}.", names, owners, others)
                        if is_related or others == "whole"
                        else []
                    )
                    stub.body = [*_docstring(node, whole=is_related or others == "whole"), *members] or [
                        _NO_BODY
                    ]
                    yield stub
                else:
                    is_whole = name in names or others == "whole" or (others == "related" and is_related)
                    yield _stub(node, whole=is_whole)
            elif isinstance(node, ast.AnnAssign | ast.Assign) and prefix:  # fields, and an enum's members
                if isinstance(node, ast.AnnAssign) or isinstance(node.value, ast.Constant):
                    yield node
            elif isinstance(node, ast.If | ast.Try):
                yield from self._members(node, prefix, names, owners, others)

    def is_documented(self) -> bool:
        scopes = (node for node in ast.walk(self.tree) if isinstance(node, Function | ast.ClassDef))
        return any(map(ast.get_docstring, scopes))


_NO_BODY = ast.Expr(ast.Constant(...))


def _docstring(node: ast.Module | ast.ClassDef | Function, *, whole: bool) -> list[ast.stmt]:
    text = ast.get_docstring(node) or ""
    text = clip(text, _LONGEST_DOCSTRING) if whole else text.partition("\n\n")[0][:160]
    return [ast.Expr(ast.Constant(text))] if text else []


def _stub(node: Function, *, whole: bool) -> Function:
    stub = copy.copy(node)
    stub.body = _docstring(node, whole=whole) or [_NO_BODY]
    return stub


def readme_of(module: Module) -> str:
    """That of the project or, for an installed package, the one in its metadata."""
    if module.import_root.name.endswith("-packages"):
        own = f"\n{module.path.relative_to(module.import_root).as_posix()},"
        records = (
            it for it in sorted(module.import_root.glob("*.dist-info/RECORD")) if own in f"\n{_read(it)}"
        )
        return next((_read(it.with_name("METADATA")).partition("\n\n")[2] for it in records), "")
    found = sorted(project_root(module.import_root).glob("[Rr][Ee][Aa][Dd][Mm][Ee]*"))
    return _read(found[0]) if found else ""


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace")[:_LONGEST_README] if path.is_file() else ""


def passages_on(names: list[str], text: str, room: int, *, by_name: bool) -> str:
    """The paragraphs that bear most on these functions, in their order. With `by_name`, they must name one."""
    paragraphs = re.split(r"\n\s*\n", text)
    exact = {part for name in names for part in name.split(".") if not part.startswith("_")}
    loose = set() if by_name else {word for part in exact for word in words(part) if len(word) > 2}
    own = [
        3 * len(exact.intersection(re.findall(r"\w+", it, re.ASCII))) + len(loose.intersection(words(it)))
        for it in paragraphs
    ]
    # An example follows the words that bring it in, and words follow their heading.
    scores = [2 * own[at] + sum(own[max(at - 1, 0) : at + 2]) for at in range(len(paragraphs))]
    chosen = []
    for at in sorted(range(len(paragraphs)), key=lambda at: -scores[at]):
        if (scores[at] or not by_name) and len(paragraphs[at]) + 2 <= room:
            chosen.append(at)
            room -= len(paragraphs[at]) + 2
    return "\n\n".join(paragraphs[at] for at in sorted(chosen))
