"""Parsed flags as the arguments of the public functions."""

from argparse import Namespace
from typing import Any

from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.settings import Settings, configured_python


def model_of(arguments: Namespace) -> Settings | str | None:
    if not arguments.llm:
        name: str | None = arguments.model
        return name
    settings = dict(arguments.llm)
    if arguments.model:
        settings["model"] = arguments.model
    return Settings(**settings)


def _columns(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """A role may be given more than once."""
    return {role: "\n".join(header for same, header in pairs if same == role) for role, _ in pairs}


def _require_once(accounts: list[tuple[str, str]]) -> None:
    names = [name for name, _ in accounts]
    if name := next((it for it in names if names.count(it) > 1), None):
        raise InputError(
            f"The account {name} is given twice.",
            f"To give it a token beside its password, write {name.rpartition(':')[2]}.token=TOKEN.",
        )


def options_of(arguments: Namespace, kind: type[RunOptions] = RunOptions) -> dict[str, Any]:
    given = {name: value for name, value in vars(arguments).items() if name in kind.model_fields}
    _require_once(given.get("accounts", []))
    # A resumed run keeps its own interpreter, and the demo is no part of the user's project.
    if "python" in given and arguments.command not in ("resume", "demo"):
        given["python"] = given["python"] or configured_python(vars(arguments).get("workspace", "."))
    if "columns" in given:
        given["columns"] = _columns(given["columns"])
    for name, value in given.items():
        if kind.model_fields[name].default == {}:  # argparse gives a list of pairs
            given[name] = dict(value)
    return given
