"""The settings of the server and the workers, from the environment and `.env`."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from casewright.errors import InputError
from casewright.text import MEGABYTE

MAX_REQUEST_BYTES = 20 * MEGABYTE
MAX_FILES_BYTES = 100 * MEGABYTE
MAX_FILES = 10_000
_LISTED = BeforeValidator(
    lambda it: [part.strip() for part in it.split(",") if part.strip()] if isinstance(it, str) else it
)


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CASEWRIGHT_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        extra="ignore",
        env_ignore_empty=True,
    )

    redis_url: str = Field(default="redis://127.0.0.1:6379/0", pattern=r"^rediss?://[^/\s]", repr=False)
    token: SecretStr | None = None
    allow_git: Annotated[list[str], NoDecode, _LISTED] = []
    allow_ports: Annotated[list[Annotated[int, Field(ge=1, le=65_535)]], NoDecode, _LISTED] = []
    allow_read: Annotated[list[Path], NoDecode, _LISTED] = []
    model_calls: int = Field(default=2, ge=1, le=1_000)
    max_queue: int = Field(default=1_000, ge=1)
    job_seconds: int = Field(default=3_600, ge=1)
    result_seconds: int = Field(default=7 * 86_400, ge=1)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
            self.redis_port  # noqa: B018
        except ValidationError as error:
            first = error.errors()[0]
            name = f"CASEWRIGHT_{str(first['loc'][0]).upper()}"
            raise InputError(f"{name} is invalid: {first['msg'].lower()}.", "Correct or remove it.") from None
        except ValueError:
            raise InputError(
                "CASEWRIGHT_REDIS_URL has no valid port, or .env is not UTF-8.", "Correct it."
            ) from None

    @property
    def redis_port(self) -> int:
        return urlsplit(self.redis_url).port or 6379

    @property
    def redis_place(self) -> str:
        """Without the password."""
        return f"{urlsplit(self.redis_url).hostname}:{self.redis_port}"
