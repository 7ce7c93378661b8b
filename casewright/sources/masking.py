"""Masking the secrets in JSON values, by the names that they stand under."""

import re
from typing import Any

from casewright.redaction import Redactor, is_secret_name

MASK = "***"
# Hiding a known value everywhere takes time for each one. Masking by name has no such limit.
MAX_REMEMBERED = 500
_ALSO_SECRET = re.compile(
    r"(^|[_-])(auth|jwt|sid|sig|sign|signature|session|sessid|csrf|xsrf|otp|pin)$|^(key|appid|appkey)$",
    re.IGNORECASE,
)
_ONLY_A_VARIABLE = re.compile(r"((Bearer|Basic|Token) )?\{\{[^{}]+\}\}")
_LABELLED = re.compile(
    r"""(?<![\w-])([\w-]{1,60})["']? ?[:=：>] ?(?=(?:["']|(?:Bearer|Basic|Token) )*+([^\s"'&,;<>，；。]{1,4096}))"""
)
_SEPARATOR = "\n\0\n"


def is_secret(name: str) -> bool:
    return is_secret_name(name) or bool(_ALSO_SECRET.search(name))


def secrets_in_prose(text: str) -> list[str]:
    """As in `password hunter2`, or in a table's column under that name."""
    found = re.findall(
        r"""(?i)(?:password|密码|口令)\s*(?:is |[为是])?\s*["“]?([!#-+\--~]*[^\sA-Za-z"”,.\x80-\uffff][!#-+\--~]*)""",
        text,
    )
    rows = [[cell.strip() for cell in row.split("|")] for row in re.findall(r"(?m)^\s*\|(.*)\|\s*$", text)]
    for line in (*rows, *zip(*rows, strict=False)):
        found += line[1:] if is_secret(line[0]) else []
    return found


class Masker:
    def __init__(self) -> None:
        self._redactor = Redactor()
        self._remembered: set[str] = set()

    def remember(self, secret: str) -> None:
        if len(self._remembered) < MAX_REMEMBERED and not _ONLY_A_VARIABLE.fullmatch(secret):
            self._remembered.add(secret)
            self._redactor.add(secret)
            self._redactor.add(re.sub(r"^(Bearer|Basic|Token) ", "", secret))

    def mask(self, value: Any, secret: bool = False) -> Any:
        """Masks what stands under a secret name, and remembers it for `hide`."""
        if isinstance(value, dict):
            return {key: self.mask(item, secret or is_secret(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.mask(item, secret) for item in value]
        if (
            not secret
            or value in (None, "")
            or isinstance(value, bool)
            or _ONLY_A_VARIABLE.fullmatch(str(value))
        ):
            return self._mask_labelled(value) if isinstance(value, str) else value
        self.remember(str(value))
        return MASK

    def hide(self, value: Any) -> Any:
        """Hides, in every string of `value`, what was remembered and what is a secret by its look."""
        texts: dict[str, None] = {}
        _each_string(value, texts.setdefault)
        # In one call, because each call compiles a pattern of all the secrets.
        joined = _SEPARATOR.join(text.replace("\0", "") for text in texts)
        hidden = dict(zip(texts, self._redactor.hide(joined).split(_SEPARATOR), strict=False))
        return _each_string(value, hidden.get)

    def _mask_labelled(self, text: str) -> str:
        """Such as `password: abc` in prose, or `?token=abc` in a URL."""
        pieces, position = [], 0
        for match in _LABELLED.finditer(text):
            if match.start(2) >= position and is_secret(match[1]) and not match[2].startswith("{{"):
                if not match[2].isalpha():  # an ordinary word must not vanish from all other text
                    self.remember(match[2])
                pieces += [text[position : match.start(2)], MASK]
                position = match.end(2)
        return "".join(pieces) + text[position:]


def _each_string(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each_string(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
