"""Errors meant for the user: each names a cause and a remedy."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CasewrightError(Exception):
    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())


class InputError(CasewrightError, ValueError):
    """Something that the user gave cannot be used."""


class ModelError(CasewrightError):
    """The model could not be loaded or reached."""


class UnusableReply(CasewrightError):
    """The model answered, but with nothing that may be acted on."""


def installer(python: str) -> str:
    """The start of the command that installs for that interpreter. An environment made by uv has no pip."""
    settings = Path(python).parent.parent / "pyvenv.cfg"
    by_uv = settings.is_file() and b"\nuv = " in settings.read_bytes()
    return f'uv pip install --python "{python}"' if by_uv else f'"{python}" -m pip install'


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        from importlib.metadata import distribution

        # By its name alone, pip would look for casewright in an index, where it is not.
        origin = json.loads(distribution("casewright").read_text("direct_url.json") or "{}")
        url = f"git+{origin['url']}" if "vcs_info" in origin else origin.get("url")
        requirement = f"casewright[{extra}] @ {url}" if url else f"casewright[{extra}]"
        editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
        raise InputError(
            f"This needs the {extra} extra: {error.name} is not installed.",
            f'Run {installer(sys.executable)} {editable}"{requirement}"',
        ) from None
