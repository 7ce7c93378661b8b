"""What the names in a test file stand for."""

import ast
import builtins
from functools import cached_property

from casewright.assistant.project import bound_in

Import = ast.Import | ast.ImportFrom


def root_of(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def is_inert(node: ast.AST) -> bool:
    """A docstring, or an import, which is judged by the names that it binds."""
    return isinstance(node, Import | ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


class Names:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.origins: dict[str, set[str]] = {}  # for each imported name, and for "*"
        for node in ast.walk(tree):
            for alias in node.names if isinstance(node, Import) else ():
                if isinstance(node, ast.ImportFrom):
                    origin = f"{'.' * node.level}{node.module or ''}.{alias.name}".removesuffix(".*")
                    self.origins.setdefault(alias.asname or alias.name, set()).add(origin)
                else:
                    top = alias.name.partition(".")[0]
                    self.origins.setdefault(alias.asname or top, set()).add(
                        alias.name if alias.asname else top
                    )

    def dotted(self, node: ast.AST) -> str:
        """The full name of what was imported, as "shop.cart.total" for `cart.total`; else empty."""
        if isinstance(node, ast.Attribute):
            return f"{owner}.{node.attr}" if (owner := self.dotted(node.value)) else ""
        return min(self.origins.get(node.id, {""})) if isinstance(node, ast.Name) else ""

    @cached_property
    def read(self) -> set[str]:
        return {
            it.id for it in ast.walk(self.tree) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load)
        }

    @cached_property
    def arguments(self) -> set[str]:
        return {it.arg for it in ast.walk(self.tree) if isinstance(it, ast.arg)}

    @cached_property
    def free(self) -> set[str]:
        """Names that it uses and binds nowhere: built-in ones, those of a star import, and mistakes."""
        scopes = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        bound = {name for it in ast.walk(self.tree) if isinstance(it, scopes) for name in bound_in(it)}
        return self.read - bound - self.arguments

    def is_undefined(self, name: str) -> bool:
        return name in self.free and not hasattr(builtins, name) and "*" not in self.origins
