"""The options shared by everything that runs tests."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from casewright.errors import InputError

PathLike = str | os.PathLike[str]


class RunArguments(TypedDict, total=False):
    python: PathLike | None
    timeout: float | None
    env: Mapping[str, str] | None
    pytest_args: Sequence[str] | str | None
    network: bool | None
    allow_write: Sequence[PathLike] | PathLike | None
    overwrite: bool


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def invalid(kind: str, error: ValidationError, known: Sequence[str]) -> InputError:
    """Word pydantic's complaint without the value, which may be a secret."""
    first = error.errors()[0]
    name = first["loc"][0]
    if first["type"] == "extra_forbidden":
        return InputError(f"There is no {kind} named {name!r}.", f"Choose from: {', '.join(known)}.")
    return InputError(f"The {kind} {name!r} is invalid: {first['msg'].lower()}.", "Correct or remove it.")


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        try:
            return cls(**{name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            raise invalid("option", error, list(cls.model_fields)) from None


class RunOptions(Options):
    python: Annotated[str, BeforeValidator(str)] | None = None
    timeout: float = Field(default=300, gt=0, allow_inf_nan=False)
    env: dict[str, str] = {}
    pytest_args: Annotated[
        tuple[str, ...],
        BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value),
    ] = ()
    # None: open for supplied tests, closed for code that a model wrote or that is being explored.
    network: bool | None = None
    allow_write: Annotated[
        tuple[Annotated[Path, AfterValidator(Path.expanduser)], ...], BeforeValidator(one_or_many)
    ] = ()
    overwrite: bool = False
