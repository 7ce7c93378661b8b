"""Errors meant for the user: each names a cause and a remedy."""


class CasewrightError(Exception):
    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())


class InputError(CasewrightError, ValueError):
    """Something that the user gave cannot be used."""


class ModelError(CasewrightError):
    """The model could not be loaded or reached."""


class UnusableReply(CasewrightError):
    """The model answered, but with nothing that may be acted on."""
