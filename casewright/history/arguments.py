"""A run's arguments as the journal keeps them: with no secret and no live object."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from casewright.accounts import collect_account, parts_of
from casewright.errors import InputError
from casewright.redaction import Redactor, collect, is_secret_name
from casewright.redaction.project import dotenv_variables
from casewright.settings import Settings

_WITHHELD = {"withheld": True}
_IN_TURN = "texts and variables"
_FLAGS = {"headers": "--header", "env": "--env", "variables": "--var", "accounts": "--account"}
_ALSO_SECRET = re.compile(r"auth|key|sig|session", re.IGNORECASE)


def collect_from(arguments: Mapping[str, Any]) -> None:
    """Add the secrets of a job's arguments, and of its workspace, to the job's."""
    words = dict(arguments)
    code = words.pop("code", "")
    for key, given in _accounts(words).items():
        collect_account(key, parts_of(given)[2])
    words.pop("accounts", None)
    if isinstance(words.get("pytest_args"), list | tuple):  # an option and its value are two items
        words["pytest_args"] = shlex.join(map(str, words["pytest_args"]))
    code = code if isinstance(code, str) else str(getattr(code, "text", ""))
    collect(words, code=code, workspace=_workspace(arguments))


def storable(arguments: Mapping[str, Any]) -> dict[str, Any]:
    names = {value: name for name, value in _variables(arguments).items() if is_secret_name(name)}
    stored = {name: _stored(value, names) for name, value in arguments.items()}
    if arguments.get("accounts"):
        accounts = _accounts(arguments)
        stored["accounts"] = {key: it if parts_of(it)[1] else _WITHHELD for key, it in accounts.items()}
    return stored


def _accounts(arguments: Mapping[str, Any]) -> dict[str, str]:
    given = arguments.get("accounts")
    return {str(key): str(it) for key, it in given.items()} if isinstance(given, Mapping) else {}


def _workspace(arguments: Mapping[str, Any]) -> Path:
    folder = arguments.get("workspace")
    return Path(folder if isinstance(folder, str | os.PathLike) else ".")


def _variables(arguments: Mapping[str, Any]) -> dict[str, str]:
    return dict(dotenv_variables(_workspace(arguments))) | dict(os.environ)


def _stored(value: Any, names: Mapping[str, str], name: str = "") -> Any:
    if isinstance(value, Settings):
        return _stored(value.model_dump(exclude={"api_key"}, exclude_none=True), names)
    if isinstance(value, Mapping):
        return {str(key): _stored(item, names, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_stored(item, names) for item in value]
    if isinstance(value, str | os.PathLike | re.Pattern):
        if is_secret_name(name) or _ALSO_SECRET.search(name):
            return _WITHHELD
        return _stored_text(value.pattern if isinstance(value, re.Pattern) else os.fspath(value), names)
    return value if isinstance(value, bool | int | float | None) else _WITHHELD


def _stored_text(text: str, names: Mapping[str, str]) -> Any:
    """A secret that a variable holds is kept as that variable's name, so that the run can be resumed."""
    spans = Redactor(text).spans(text)
    if not spans or os.path.exists(text):  # noqa: PTH110 - Path.exists raises on a name that is too long
        return text
    pieces: list[str] = []
    position = 0
    for span in spans:
        if (variable := names.get(text[span.start : span.end])) is None:
            return _WITHHELD
        pieces += [text[position : span.start], variable]
        position = span.end
    return {_IN_TURN: [*pieces, text[position:]]}


def _filled(value: Any, variables: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_filled(item, variables) for item in value]
    if not isinstance(value, dict):
        return value
    if _IN_TURN not in value:
        return {key: _filled(item, variables) for key, item in value.items()}
    pieces = list(value[_IN_TURN])
    if not all(name in variables for name in pieces[1::2]):
        return _WITHHELD
    pieces[1::2] = [variables[name] for name in pieces[1::2]]
    return "".join(pieces)


def restored(kept: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The kept arguments under those given now, which must make up for all that was withheld."""
    kept = _filled(kept, _variables(kept))
    arguments = dict(kept)
    for name, value in given.items():
        if value not in (None, {}, []):
            arguments[name] = {**(kept.get(name) or {}), **value} if name in _FLAGS else value
    for name, value in arguments.items():
        if name in _FLAGS and value:
            if missing := [key for key, item in value.items() if item == _WITHHELD]:
                raise InputError(
                    f"The journal keeps no secrets, such as {missing[0]}.",
                    f"Give it again with {_FLAGS[name]} ({name}= in Python).",
                )
        elif _is_withheld(value):
            raise InputError(
                f"The run's {name} held a secret or a Python object, which the journal does not keep.",
                f"Give it again, as in cw.resume(ID, {name}=...), or start a new run.",
            )
    if isinstance(model := arguments.get("model"), dict):
        arguments["model"] = Settings(**model)
    return arguments


def _is_withheld(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value == _WITHHELD or any(map(_is_withheld, items))
