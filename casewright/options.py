"""The options shared by everything that runs tests."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    JsonValue,
    ValidationError,
)

from casewright.errors import InputError

PathLike = str | os.PathLike[str]


class RunArguments(TypedDict, total=False):
    python: PathLike | None
    timeout: float | None
    env: Mapping[str, str] | None
    pytest_args: Sequence[str] | str | None
    network: bool | None
    allow_write: Sequence[PathLike] | PathLike | None
    allow_programs: Sequence[str] | str | None
    overwrite: bool


class GenerateArguments(RunArguments, total=False):
    budget: float | None
    seed: int | None
    diff: str | None
    exclude: str | None
    requirements: PathLike | None
    base_url: str | None
    headers: Mapping[str, str] | None
    variables: Mapping[str, str] | None
    columns: Mapping[str, str] | None
    allow_hosts: Sequence[str] | str | None
    allow_changes: bool
    probe: bool
    dry_run: bool
    rate: float | None
    ca_bundle: PathLike | None
    kind: Literal["api", "web", "app", "requirements"] | None
    accounts: Mapping[str, str] | None
    profile: str | None
    select: Sequence[str] | str | None
    update: bool
    appium_url: str | None
    capabilities: Mapping[str, Any] | None


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def split_words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


def invalid(kind: str, error: ValidationError, known: Sequence[str]) -> InputError:
    """Word pydantic's complaint without the value, which may be a secret."""
    first = error.errors()[0]
    name = first["loc"][0]
    if first["type"] == "extra_forbidden":
        return InputError(f"There is no {kind} named {name!r}.", f"Choose from: {', '.join(known)}.")
    return InputError(f"The {kind} {name!r} is invalid: {first['msg'].lower()}.", "Correct or remove it.")


def _fault_of(url: str) -> str:
    """It does not repeat the URL, which may hold a password."""
    if not url.lstrip().lower().startswith(("http://", "https://")):
        return "does not begin with http:// or https://"
    try:
        address = urlsplit(url)
        _ = address.port
    except ValueError:
        return "has a host or a port that is not valid"
    return "" if address.hostname else "names no host"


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
        BeforeValidator(split_words),
    ] = ()
    # None: open for supplied tests, closed for code that a model wrote or that is being explored.
    network: bool | None = None
    allow_write: Annotated[
        tuple[Annotated[Path, AfterValidator(Path.expanduser)], ...], BeforeValidator(one_or_many)
    ] = ()
    allow_programs: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = ()
    overwrite: bool = False


class GenerateOptions(RunOptions):
    budget: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    seed: int = 0
    diff: str | None = None
    exclude: re.Pattern[str] | None = None
    requirements: FilePath | None = None
    base_url: str | None = None
    headers: dict[str, str] = {}
    variables: dict[str, str] = {}
    columns: dict[str, str] = {}
    allow_hosts: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = ()
    allow_changes: bool = False
    probe: bool = False
    dry_run: bool = False
    rate: float = Field(default=50, gt=0, allow_inf_nan=False)
    ca_bundle: FilePath | None = None
    kind: Literal["api", "web", "app", "requirements"] | None = None
    accounts: dict[str, str] = Field(default={}, repr=False)
    profile: str | None = None
    select: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = ()
    update: bool = False
    appium_url: str | None = Field(default=None, pattern=r"^https?://[^/\s]")
    capabilities: dict[str, JsonValue] = {}

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        options = super().of(arguments)
        if options.base_url and (fault := _fault_of(options.base_url)):
            raise InputError(
                f"The base URL {fault}.",
                "Write it as in --base-url http://localhost:8000 (base_url= in Python).",
            )
        return options

    @property
    def for_running(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in RunOptions.model_fields}

    def excludes(self, name: str) -> bool:
        return bool(self.exclude and self.exclude.search(name))
