"""Errors meant for the user: each names a cause and a remedy."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class CasewrightError(Exception):
    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())


class InputError(CasewrightError, ValueError):
    """Something that the user gave cannot be used."""


class ModelError(CasewrightError):
    """The model could not be loaded or reached."""


class UnusableReply(CasewrightError):
    """The model answered, but with nothing that may be acted on."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        from importlib.metadata import distribution

        # By its name alone, pip would look for casewright in an index, where it is not.
        origin = json.loads(distribution("casewright").read_text("direct_url.json") or "{}")
        url = "git+" * ("vcs_info" in origin) + origin.get("url", "")
        requirement = f"casewright[{extra}]" + f" @ {url}" * bool(url)
        editable = "-e " * origin.get("dir_info", {}).get("editable", False)
        raise InputError(
            f"This needs the {extra} extra: {error.name} is not installed.",
            f'Run "{sys.executable}" -m pip install {editable}"{requirement}"',
        ) from None
