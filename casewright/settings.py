"""Model settings and the interpreter. Arguments win, then the environment, `.env` and `[tool.casewright]`."""

import json
import os
import shutil
import tomllib
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import Field, JsonValue, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from casewright.errors import InputError
from casewright.options import PathLike, invalid
from casewright.redaction import protect_model_key

_NOT_OF_THE_MODEL = ("profiles", "python")  # the other keys of [tool.casewright]


def home() -> Path:
    """The folder of everything that casewright keeps between runs."""
    return Path(os.environ.get("CASEWRIGHT_HOME") or platformdirs.user_data_path("casewright", False))


class Settings(BaseSettings):
    """Pass one as `model=` to set more than the model's name."""

    model_config = SettingsConfigDict(
        env_prefix="LLM_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        dotenv_filtering="only_existing",  # a .env file also holds the variables of other programs
        env_ignore_empty=True,
    )

    model: str = "embedded"
    base_url: str | None = Field(default=None, pattern=r"^https?://[^/\s]")
    api_key: SecretStr | None = None
    temperature: float = Field(default=0.0, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    repetition_penalty: float | None = Field(default=None, gt=0)
    context_size: int = Field(default=8192, ge=512)
    max_tokens: int = Field(default=1024, ge=1)
    timeout: float = Field(default=180, gt=0, allow_inf_nan=False)
    retries: int = Field(default=3, ge=0)
    concurrency: int = Field(default=2, ge=1)
    thinking: bool = False
    vision: bool = False
    cache_days: float = Field(default=7, ge=0, allow_inf_nan=False)
    extra_body: Annotated[dict[str, JsonValue] | None, NoDecode] = None

    @field_validator("extra_body", mode="before")
    @classmethod
    def _read_extra_body(cls, value: Any) -> Any:
        try:
            fields = json.loads(value) if isinstance(value, str) else value
        except (ValueError, RecursionError):
            raise ValueError('write a JSON object, such as {"enable_thinking": false}') from None
        if isinstance(fields, dict) and ("messages" in fields or fields.get("stream")):
            raise ValueError("casewright itself sets messages and stream")
        return fields

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise invalid("model setting", error, list(type(self).model_fields)) from None
        except UnicodeDecodeError:
            raise InputError(".env is not UTF-8.", "Save it as UTF-8.") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[Any, ...]:
        def layered() -> dict[str, Any]:
            table = project_table(Path.cwd())
            from_file = {name: value for name, value in table.items() if name not in _NOT_OF_THE_MODEL}
            return _merge([from_file, dotenv_settings(), env_settings(), init_settings()])

        return (layered,)


def nearest_pyproject(start: Path) -> Path | None:
    files = (folder / "pyproject.toml" for folder in (start, *start.parents))
    return next(filter(Path.is_file, files), None)


def project_table(start: Path) -> dict[str, Any]:
    """`[tool.casewright]` of the nearest pyproject.toml."""
    file = nearest_pyproject(start)
    if not file:
        return {}
    try:
        tool = tomllib.loads(file.read_text("utf-8-sig")).get("tool")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}.", "Correct it.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8.", "Save it as UTF-8.") from None
    table = tool.get("casewright", {}) if isinstance(tool, dict) else {}
    if not isinstance(table, dict):
        raise InputError(f"tool.casewright in {file} is not a table.", "Write [tool.casewright].")
    return table


def configured_python(workspace: PathLike) -> str | None:
    """The interpreter or environment that CASEWRIGHT_PYTHON names, else `python` in `[tool.casewright]`."""
    if named := os.environ.get("CASEWRIGHT_PYTHON"):
        return named
    folder = Path(workspace).expanduser().resolve()
    file = nearest_pyproject(folder)
    # Tests can run beside a pyproject.toml that is broken, or not UTF-8, in ways that are none of our business.
    if not file or b"casewright" not in file.read_bytes():
        return None
    named = project_table(folder).get("python")
    if named is None:
        return None
    if not (isinstance(named, str) and named):
        raise InputError(f"tool.casewright.python in {file} is not a path.", 'Write it as python = ".venv".')
    path = file.parent / os.path.expanduser(named)  # noqa: PTH111 - Path.expanduser raises for an unknown user
    if found := path if path.exists() else shutil.which(named):
        return str(found)
    raise InputError(
        f"{file} names the interpreter {named}, which is not there.",
        "Create it, correct the file, or name another with --python or CASEWRIGHT_PYTHON.",
    )


def _merge(layers: list[dict[str, Any]]) -> dict[str, Any]:
    """Later layers win, but one that moves the endpoint does not inherit the old endpoint's key."""
    merged: dict[str, Any] = {}
    for layer in layers:
        if key := layer.get("api_key"):
            protect_model_key(key.get_secret_value() if isinstance(key, SecretStr) else str(key))
        old, new = merged.get("base_url"), layer.get("base_url")
        if old and new and str(old).rstrip("/") != str(new).rstrip("/"):
            merged.pop("api_key", None)
        merged |= layer
    return merged
