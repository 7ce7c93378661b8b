"""Model settings, from arguments, the environment, `.env` and `[tool.casewright]`, in that order."""

import json
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import Field, JsonValue, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from casewright.errors import InputError
from casewright.options import invalid
from casewright.redaction import protect_model_key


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
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"pyproject.toml is not valid TOML: {error}.", "Correct it.") from None
        except UnicodeDecodeError:
            raise InputError(".env or pyproject.toml is not UTF-8.", "Save it as UTF-8.") from None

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
            table = {name: it for name, it in project_table(Path.cwd()).items() if name != "profiles"}
            return _merge([table, dotenv_settings(), env_settings(), init_settings()])

        return (layered,)


def project_table(start: Path) -> dict[str, Any]:
    """`[tool.casewright]` of the nearest pyproject.toml."""
    for folder in (start, *start.parents):
        if (file := folder / "pyproject.toml").is_file():
            tool = tomllib.loads(file.read_text("utf-8-sig")).get("tool")
            table = tool.get("casewright", {}) if isinstance(tool, dict) else {}
            if not isinstance(table, dict):
                raise InputError(f"tool.casewright in {file} is not a table.", "Write [tool.casewright].")
            return table
    return {}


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
