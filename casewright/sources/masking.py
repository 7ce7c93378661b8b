"""Masking the secrets in JSON values, by the names that they stand under."""

import re
from typing import Any

from casewright.redaction import Redactor, in_code, is_secret_name
from casewright.redaction.names import holds_secret, is_message, name_of

MASK = "***"
_ALSO_SECRET = re.compile(
    r"(^|[_-])(auth|jwt|sid|sig|sign|signature|session|sessid|csrf|xsrf|otp|pin)$|^(key|appid|appkey)$",
    re.IGNORECASE,
)
_ONLY_A_VARIABLE = re.compile(r"((Bearer|Basic|Token) )?\{\{[^{}]+\}\}")


def is_secret(name: str) -> bool:
    return is_secret_name(name) or bool(_ALSO_SECRET.search(name))


class Masker:
    def __init__(self) -> None:
        self._redactor = Redactor()

    def remember(self, secret: str) -> None:
        self._redactor.add(secret)

    def remember_words(self, value: Any) -> None:
        """Remembers the secrets that the strings of a case state."""
        _each_string(value, self._redactor.add_words)

    def mask(self, value: Any, secret: bool = False) -> Any:
        """Masks what stands under a secret name, and remembers it for `hide`."""
        if isinstance(value, dict):
            return {
                key: self.mask(item, secret or is_secret(name_of(key, value))) for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.mask(item, secret) for item in value]
        if (
            not secret
            or value in (None, "")
            or isinstance(value, bool)
            or _ONLY_A_VARIABLE.fullmatch(str(value))
        ):
            return self._mask_labelled(value) if isinstance(value, str) else value
        if not is_message(str(value)):
            self.remember(str(value))
        return MASK

    def hide(self, value: Any) -> Any:
        """Hides, in every string of `value`, what was remembered and what is a secret by its look."""
        return _each_string(value, self._redactor.hide)

    def _mask_labelled(self, text: str) -> str:
        """Such as `password: abc` in prose, `?token=abc` in a URL, or JSON in a string."""
        found = [*in_code.literals(text, _labels_secret), *in_code.assignments(text, _labels_secret)]
        pieces, position = [], 0
        for it in sorted(found, key=lambda it: it.start):
            if it.start >= position:
                if not it.value.isalpha():  # an ordinary word must not vanish from all other text
                    self.remember(it.value)
                pieces += [text[position : it.start], MASK]
                position = it.end
        return "".join(pieces) + text[position:]


def _labels_secret(name: str) -> bool:
    return holds_secret(name) or bool(_ALSO_SECRET.search(name))


def _each_string(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each_string(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
