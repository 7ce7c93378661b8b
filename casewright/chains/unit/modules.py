"""From what the user named (a file, folder, module, function or object) to the modules to work on."""

import inspect
import os
import re
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.runner.project import find_python, import_paths, python_files
from casewright.runner.warm import JobFailed, Warm
from casewright.sources.python import Module, read_module, require_sound
from casewright.sources.reexports import home_of, inherits

_NOT_CODE_TO_TEST = re.compile(
    r"(^|/)(tests?|migrations|docs)/|(^|/)(test_.*|.*_test|tests|conftest|setup|manage|__main__|noxfile)\.py$"
)
_DOTTED = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*(:[\w.]+)?")
_DATA_SUFFIXES = re.compile(
    r"\.(json|ya?ml|har|md|markdown|txt|csv|tsv|xlsx?|ods|xmind|xml|feature|sh|curl|bat|cmd)$", re.I
)


def modules_in(source: Any, workspace: Path, options: GenerateOptions) -> list[Module] | None:
    """None if the source is not Python code."""
    if not isinstance(source, str | os.PathLike):
        return [_from_object(source)]
    text = os.fspath(source)
    file, _, name = text.partition("::")
    if file.lower().endswith(".py") and "://" not in file and not file.startswith("curl "):
        return [_focused(require_sound(read_module(Path(file))), name.replace("::", "."))]
    if os.path.isdir(text):  # noqa: PTH112 - Path.is_dir raises on a name as long as a curl command
        return _in_folder(Path(text), None, options)
    if _DOTTED.fullmatch(text) and not _DATA_SUFFIXES.search(text) and not Path(text).exists():
        return _by_name(text, workspace, options)
    return None


def _from_object(thing: Any) -> Module:
    thing = inspect.unwrap(thing) if callable(thing) else thing
    module = inspect.getmodule(thing)
    if not (inspect.isroutine(thing) or inspect.isclass(thing) or inspect.ismodule(thing)):
        raise InputError(
            f"A value of type {type(thing).__name__} is not a source.", "Give a path, a name or a function."
        )
    file = getattr(module, "__file__", None) or ""
    if not module or not file.endswith(".py"):
        raise InputError(
            f"{thing.__name__} is in no Python file.",
            "Save it in one (in a notebook: %%writefile) and import it.",
        )
    name = None if module.__name__ == "__main__" else module.__name__
    return _focused(require_sound(read_module(Path(file), name)), getattr(thing, "__qualname__", ""))


def _focused(module: Module, name: str) -> Module:
    module = (name and home_of(module, name.partition(".")[0])) or module
    known = [*module.definitions, *module.classes]
    if name not in known and inherits(module, name):  # the class has its own part in what that method does
        name = name.partition(".")[0]
    if name and name not in known:
        near = get_close_matches(name, known)
        raise InputError(
            f"{module.name} defines no {name}.",
            f"Did you mean {near[0]}?"
            if near
            else f"It has: {', '.join(known[:10]) or 'no function or class'}.",
        )
    return replace(module, focus=(name,) if name else ())


def is_code_to_test(relative: Path) -> bool:
    return not _NOT_CODE_TO_TEST.search(relative.as_posix())


def _has_code(module: Module) -> bool:
    """A view that is a class may need no method of its own."""
    return bool(module.functions) or any(name.endswith(("View", "ViewSet")) for name in module.classes)


def _in_folder(folder: Path, package: str | None, options: GenerateOptions) -> list[Module]:
    modules = []
    for path in python_files(folder):
        relative = path.relative_to(folder)
        name = package and ".".join([package, *relative.with_suffix("").parts]).removesuffix(".__init__")
        if is_code_to_test(relative):
            modules.append(read_module(path, name))
    modules = [it for it in modules if (it.problem or _has_code(it)) and not options.excludes(it.name)]
    if not modules:
        raise InputError(
            f"{folder} has no Python module with a public function.", "Name other files one by one."
        )
    return modules


def _by_name(text: str, workspace: Path, options: GenerateOptions) -> list[Module]:
    dotted, _, function = text.partition(":")
    parts, python = dotted.split("."), find_python(workspace, options.python)
    with Warm(python, options, import_paths(workspace), cwd=workspace) as warm:
        try:
            found = warm.call("casewright_guest.locate:top_level", parts[0], options.timeout)
        except JobFailed:
            found = None
    if not found or not Path(found).exists():
        raise InputError(
            f"{text} is neither a file nor a module that {python} can import.",
            "Check the name, or pass --python.",
        )
    place, depth = Path(found), 1
    while depth < len(parts) and (
        inner := [p for p in (place / parts[depth], place / f"{parts[depth]}.py") if p.exists()]
    ):
        place, depth = inner[0], depth + 1
    name, function = (
        ".".join(parts[:depth]).removesuffix(".__init__"),
        ".".join([*parts[depth:], *filter(None, [function])]),
    )
    if place.is_dir() and not function:
        return _in_folder(place, name, options)
    return [
        _focused(
            require_sound(read_module(place / "__init__.py" if place.is_dir() else place, name)), function
        )
    ]
