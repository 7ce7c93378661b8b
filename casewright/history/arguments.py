"""A run's arguments as the journal keeps them: with no secret and no live object."""

import os
import re
from collections.abc import Mapping
from typing import Any

from casewright.errors import InputError
from casewright.redaction import Redactor, is_secret_name
from casewright.settings import Settings

_WITHHELD = {"withheld": True}
_FLAGS = {"headers": "--header", "env": "--env", "variables": "--var"}
_ALSO_SECRET = re.compile(r"auth|key|sig|session", re.IGNORECASE)


def stored(value: Any, redactor: Redactor, name: str = "") -> Any:
    if isinstance(value, Settings):
        return stored(value.model_dump(exclude={"api_key"}, exclude_none=True), redactor)
    if isinstance(value, Mapping):
        return {str(key): stored(item, redactor, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [stored(item, redactor) for item in value]
    if isinstance(value, str | os.PathLike | re.Pattern):
        text = value.pattern if isinstance(value, re.Pattern) else os.fspath(value)
        redactor_sees_one = Redactor(text).hide(text) != text or redactor.hide(text) != text
        return _WITHHELD if redactor_sees_one or is_secret_name(name) or _ALSO_SECRET.search(name) else text
    return value if isinstance(value, bool | int | float | None) else _WITHHELD


def restored(kept: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The kept arguments under those given now, which must make up for all that was withheld."""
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
