"""Keeping secrets out of prompts, reports and logs."""

import os
import re
from collections.abc import Mapping

_SECRET_NAME = re.compile(
    r"passw(or)?d|passphrase|(?<![a-z])(pwd|pass)$|secret|token(?!s|iz)|api[_-]?key|access[_-]?key"
    r"|private[_-]?key|[_-]key$|credential|authorization|cookie|session[_-]?id|密码|口令|密钥|令牌",
    re.IGNORECASE,
)
_NAMED_LITERAL = re.compile(
    r"""(?<![\w-])([\w-]{1,60})["']?\]?(?:: ?str)? {0,9}[:=] {0,9}[bru]?(["'])([^\n"']{1,4096})\2"""
)
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]{1,60}) ?[:=：] ?([!#-&*-+\--:<-~]{1,4096})(?![^\s,;\"'])")
_FIELD_NAME = re.compile(r"(access_|refresh_)?token|password|api_key|authorization", re.IGNORECASE)
_SELF_EVIDENT = re.compile(
    r"\b(?:Bearer|Basic) ((?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,})"
    r"|://[^/\s:@]{1,200}:([^/\s@]{1,200})@"
    r"|[?&](?:access_token|token|api_?key|password|secret)=([^&\s\"'{}]+)"
    r"|\b(sk-[\w-]{16,}|gh[pousr]_\w{20,}|hf_[A-Za-z0-9]{20,}|AKIA[0-9A-Z]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]+)"
)
_PLACEHOLDER = re.compile(r"<secret-\d+>")
_LONGEST_REMNANT = 240
# Hiding a shorter value would blank out ordinary words and numbers all over a report.
SHORTEST_SECRET = 6
_model_keys: set[str] = set()


def is_secret_name(name: str) -> bool:
    return name != "PWD" and bool(_SECRET_NAME.search(name))


def protect_model_key(key: str) -> None:
    _model_keys.add(key)


def is_model_key(value: str) -> bool:
    return value in _model_keys


class Redactor:
    """Swaps the secrets found in the environment and in given texts for placeholders, and back."""

    def __init__(self, *texts: str, env: Mapping[str, str] | None = None) -> None:
        self._placeholders: dict[str, str] = {}
        for name, value in [*os.environ.items(), *(env or {}).items()]:
            if is_secret_name(name):
                self.add(value)
        for key in tuple(_model_keys):
            self.add(key)
        for text in texts:
            for name, _, value in _NAMED_LITERAL.findall(text):
                # In `TOKEN_FIELD = "access_token"` the value is a name too.
                if is_secret_name(name) and not _FIELD_NAME.fullmatch(value):
                    self.add(value)
            self._add_self_evident(text)

    def add(self, secret: str) -> None:
        if len(secret) >= SHORTEST_SECRET and not _PLACEHOLDER.search(secret):
            self._placeholders.setdefault(secret, f"<secret-{len(self._placeholders) + 1}>")

    def hide(self, text: str) -> str:
        self._add_self_evident(text)
        # One pass, so that a password such as "secret" is not found inside a placeholder.
        secrets = map(re.escape, sorted(self._placeholders, key=len, reverse=True))
        pattern = "|".join([_PLACEHOLDER.pattern, *secrets])
        return re.sub(pattern, lambda match: self._placeholders.get(match[0], match[0]), text)

    def hide_assignments(self, text: str) -> str:
        """Also hide the unquoted values of a settings file, as in `PASSWORD=hunter2`."""
        for name, value in _ASSIGNMENT.findall(text):
            if is_secret_name(name):
                self.add(value)
        return self.hide(text)

    def hide_remnants(self, text: str) -> str:
        """Hide the two ends that are left when pytest shortens a secret with "..."."""
        for secret, placeholder in self._placeholders.items():
            if secret[:SHORTEST_SECRET] in text or secret[-SHORTEST_SECRET:] in text:
                for length in range(min(len(secret), _LONGEST_REMNANT), SHORTEST_SECRET - 1, -1):
                    text = text.replace(f"{secret[:length]}...", f"{placeholder}...")
                    text = text.replace(f"...{secret[-length:]}", f"...{placeholder}")
        return text

    def restore(self, text: str, original: str) -> str:
        """Put back only what `original` held, so that a model cannot pull in a secret by its number."""
        for secret, placeholder in self._placeholders.items():
            if secret in original:
                text = text.replace(placeholder, secret)
        return text

    def _add_self_evident(self, text: str) -> None:
        for groups in _SELF_EVIDENT.findall(text):
            self.add("".join(groups))
