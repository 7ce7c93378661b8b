"""Whether a test says the same as before, in the names and signatures that the source has now.

A name may change only if the old one is really gone: the source, git's history or a real run must show that.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from casewright.assistant.guard.names import Names, is_inert, root_of
from casewright.assistant.project import Project
from casewright.explorer.syntax import last_name

_PATCHING = {"patch", "object", "setattr", "delattr", "spy"}
_DOTTED = re.compile(r"\w+(\.\w+)*")
_SMUGGLING = ast.Lambda | ast.NamedExpr | ast.Yield | ast.YieldFrom


class Refactoring:
    def __init__(self, old: Names, new: Names, project: Project, failures: Callable[[], str]) -> None:
        """`failures` runs the old file and gives its errors. It is called only if they are needed."""
        self.old, self.new, self._project = old, new, project
        self._failures, self._neighbours = cache(failures), cache(project.former_neighbours)
        self.local: set[str] = set()  # the variables of the function at hand, which hide imports

    def _failed_with(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._failures()))

    def same(self, old: Any, new: Any) -> bool:
        if isinstance(old, list) and isinstance(new, list):
            old, new = ([it for it in side if not is_inert(it)] for side in (old, new))
            return len(old) == len(new) and all(map(self.same, old, new))
        if not (isinstance(old, ast.AST) and isinstance(new, ast.AST)):
            return type(old) is type(new) and old == new
        before, after = self._dotted(self.old, old), self._dotted(self.new, new)
        if before and after:
            return before == after or self.moved(before, after)
        if isinstance(old, ast.Name) and isinstance(new, ast.Name):
            return self._same_name(old.id, new.id, before, after)
        if type(old) is not type(new):
            return self._read_otherwise(old, new)
        if isinstance(old, ast.Attribute) and isinstance(new, ast.Attribute):
            return self.same(old.value, new.value) and self._renamed(old.attr, new.attr)
        if isinstance(old, ast.Call) and isinstance(new, ast.Call):
            return self._same_call(old, new)
        if isinstance(old, ast.arg) and isinstance(new, ast.arg):
            return self._same_name(old.arg, new.arg, "", "")
        return all(self.same(value, getattr(new, name)) for name, value in ast.iter_fields(old))

    def _dotted(self, names: Names, node: ast.AST) -> str:
        return "" if root_of(node) in self.local else names.dotted(node)

    def _same_name(self, old: str, new: str, before: str, after: str) -> bool:
        if before:  # without its import, it would be a built-in or something of the test's own
            return False
        if old == new:
            return (
                not after or self.old.is_undefined(old) or self._failed_with(f"name '{old}' is not defined")
            )
        if old in self.old.arguments:
            return new not in self.old.arguments and self._failed_with(f"fixture '{old}' not found")
        is_defined = new in self._project.definitions
        return old in self.old.free and is_defined and self._failed_with(f"name '{old}' is not defined")

    def is_gone(self, dotted: str) -> bool:
        module, rest = self._project.split(dotted)
        if module and rest and not self._project.may_export(module, rest[0]):
            return True
        parts = dotted.split(".")
        packages = "|".join(re.escape(".".join(parts[:end])) for end in range(1, len(parts) + 1))
        return self._failed_with(
            f"No module named '({packages})'|(cannot import name|module '.*' has no attribute) '{parts[-1]}'"
        )

    def moved(self, old: str, new: str) -> bool:
        """Whether `new`, in the project's source, takes the place of `old`."""
        module, after = self._project.split(new)
        if not module or (after and not self._project.may_export(module, after[0])):
            return False
        if not after:
            return self.is_gone(old)
        parts = old.split(".")
        home, before = parts[: -len(after)], parts[-len(after) :]
        head = ".".join([*home, before[0]])
        if head != f"{module}.{after[0]}" and not (self.is_gone(head) and self._is_heir(before[0], after[0])):
            return False
        return len(before) == len(after) and all(map(self._renamed, before[1:], after[1:]))

    def _renamed(self, old: str, new: str) -> bool:
        if old == new:
            return True
        if new not in self._project.definitions or not self._is_heir(old, new):
            return False
        has_vanished = old not in self._project.definitions and self._neighbours(old)
        return bool(has_vanished) or self._failed_with(f"AttributeError: (.* attribute '{old}'|{old}$)")

    def _is_heir(self, old: str, new: str) -> bool:
        """A class or a constant may be what a test expects, so one that was there all along cannot stand in."""
        if old == new:
            return True
        if new not in self._project.definitions:
            return False
        if not (old[0].isupper() or new[0].isupper()):
            return True
        used = {last_name(node) for node in ast.walk(self.old.tree)}
        return new not in used and new not in self._neighbours(old)

    def _read_otherwise(self, old: ast.AST, new: ast.AST) -> bool:
        """A method that became a property, or the reverse, or a key that became an attribute."""
        match old, new:
            case ast.Call(func=ast.Attribute() as method, args=[], keywords=[]), ast.Attribute():
                return (
                    self.same(method, new) and self._is_field(new.attr) and self._failed_with("not callable")
                )
            case ast.Attribute(), ast.Call(func=ast.Attribute() as method, args=[], keywords=[]):
                return self.same(old, method) and not self._is_field(method.attr) and self._is_own(method)
            case ast.Subscript(slice=ast.Constant(value=key)), ast.Attribute():
                return key == new.attr and self.same(old.value, new.value) and self._is_field(new.attr)
        return False

    def _is_field(self, name: str) -> bool:
        files = self._project.definitions.get(name, [])
        nodes = (node for file in files for node in ast.walk(self._project.tree(file)))
        methods = [it for it in nodes if isinstance(it, ast.FunctionDef) and it.name == name]
        return bool(files) and all(
            "property" in " ".join(map(ast.unparse, it.decorator_list)) for it in methods
        )

    def _is_own(self, callee: ast.AST) -> bool:
        dotted = self._dotted(self.new, callee)
        return last_name(callee) in self._project.parameters and (not dotted or self._project.owns(dotted))

    def _same_call(self, old: ast.Call, new: ast.Call) -> bool:
        if not self.same(old.func, new.func):
            return self._became_method(old, new)
        if last_name(old.func) in _PATCHING and self._same_patch(old, new):
            return True
        if self.same(old.args, new.args) and self._same_keywords(old, new):
            return True
        return self._is_own(new.func) and self._fits_new_signature(old, new)

    def _same_keywords(self, old: ast.Call, new: ast.Call) -> bool:
        known = self._project.parameters[last_name(new.func)] if self._is_own(new.func) else set()
        return len(old.keywords) == len(new.keywords) and all(
            self.same(one.value, other.value)
            and (one.arg == other.arg or (other.arg in known and not {one.arg, "**"} & known))
            for one, other in zip(old.keywords, new.keywords, strict=True)
        )

    def _fits_new_signature(self, old: ast.Call, new: ast.Call) -> bool:
        """Python itself refused the old call. The new one has the same values, with some added or dropped."""
        refused = rf"TypeError: ([\w.<>]+\.)?{last_name(new.func)}(\.__init__)?\(\) "
        before, after = _values([*old.args, *old.keywords]), _values([*new.args, *new.keywords])
        if any(isinstance(node, _SMUGGLING) for node in ast.walk(new)):
            return False
        if before <= after:
            return self._failed_with(f"{refused}(missing|takes|got) ")
        return after <= before and self._failed_with(f"{refused}(takes|got) ")

    def _became_method(self, old: ast.Call, new: ast.Call) -> bool:
        function = self._dotted(self.old, old.func)
        return (
            bool(function)
            and isinstance(new.func, ast.Attribute)
            and self._is_own(new.func)
            and self.same(old.args, [new.func.value, *new.args])
            and self._same_keywords(old, new)
            and self.is_gone(function)
        )

    def _same_patch(self, old: ast.Call, new: ast.Call) -> bool:
        """A patch names its target in a string."""
        at = next((at for at, it in enumerate(old.args[:2]) if _text(it)), None)
        if at is None or len(old.args) != len(new.args):
            return False
        before, after = _text(old.args[at]), _text(new.args[at])
        rest = [[*call.args[:at], *call.args[at + 1 :], *call.keywords] for call in (old, new)]
        if not (after and self.same(*rest)):
            return False
        return before == after or (self.moved(before, after) if at == 0 else self._renamed(before, after))


def _text(node: ast.AST) -> str:
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, str) and _DOTTED.fullmatch(value) else ""


def _values(arguments: Sequence[ast.AST]) -> Counter[str]:
    """The constants, variables and operators in them."""
    nodes = [node for argument in arguments for node in ast.walk(argument)]
    callees = [node.func for node in nodes if isinstance(node, ast.Call)]
    kinds = ast.Constant | ast.Name | ast.operator | ast.unaryop
    return Counter(ast.dump(node) for node in nodes if isinstance(node, kinds) and node not in callees)
