"""Which names stand for a secret, and which values are no secret under any name."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_SECRET_NAME = re.compile(
    r"passw(or)?d|passphrase|(?<![a-z])(pwd|pass)$|secret|token(?!s|iz)|api[_-]?key|(?:access|account)[_-]?key"
    r"|private[_-]?key|[_-]key$|credential|authorization|cookie|session[_-]?id|密码|口令|密钥|秘钥|令牌",
    re.IGNORECASE,
)
# TOKEN_URL and passwordLabel say something about a secret, and sort_key is another kind of key.
_ABOUT_A_SECRET = re.compile(
    r"(?:[_-]|(?-i:(?<=[a-z])(?=[A-Z])))"
    r"(?:endpoint|path|file|dir|name|type|field|header|prefix|label|message|msg|error|hint|prompt|placeholder"
    r"|selector|locator|pattern|regex|length|len|ttl|expiry|expires|expiration|timeout|lifetime|seconds|minutes"
    r"|days|age|algorithm|domain|samesite|backend|provider|policy|enabled|required|stdin|count|limit)s?$"
    r"|^(?!.*secret).*ur[il]$|^-*(?:no|ask|show|skip)[_-]|(?:sort|primary|foreign|cache|partition|public)[_-]key$",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"(?:(?:Bearer|Basic|Token) )?(?:\$\{[^{}]*\}|\{\{[^{}]*\}\}|\{[\w.]*\}|<[\w -]*>|%\w+%|%\(\w+\)s)"
    r"|\$[A-Z][A-Z_]*(?:_\d+)?|\$\.[\w.\[\]]+|[*•.x]+"
)
_ORDINARY_WORD = re.compile(
    r"(?:(?:access|refresh|id|auth|api|client|csrf|new|old|confirm|current|user)[_-]?)?"
    r"(?:passw(?:or)?d|pwd|secret|token|key|authorization|credential|cookie)s?"
    r"|(?:sha|md|aes|rsa|hs|rs|es|utf|base|oauth)-?\d{1,3}|2fa|jwt|bearer|basic|bcrypt|n/a"
    r"|true|false|yes|no|on|off|none|null|nil|undefined|str|string!?|int|integer|bool|boolean|bytes|text"
    r"|blank|empty|missing|required|optional|mandatory|invalid|valid|wrong|incorrect|correct|expired|unknown"
    r"|hidden|masked|visible|shown|unchanged|changed|disabled|enabled|default|same|different|weak|strong"
    r"|short|long|field|box|input|button|link|page|form|header|value|length|reset|change|confirmation"
    r"|recovery|policy|strength|again|twice|only|omitted|unset|present|absent|error|failed|passed|ok"
    r"|success|successful|failure|readonly|mismatch|get|post|put|patch|delete"
    r"|a|an|the|and|or|to|in|into|of|for|from|with|that|then|is|are|was|has|not|must|should",
    re.IGNORECASE,
)
_MESSAGE = re.compile(
    r"(?:^|\s)(?:required|must|should|cannot|can't|not|invalid|incorrect|missing|expired|too|please|least"
    r"|enter|forgot|confirm|reset)(?:[\s.!]|$)|不能|不可|不正确|不一致|错误|必填|必须|请|至少|无效|过期|为空|密码",
    re.IGNORECASE,
)
_LONGEST_NAME = 80
_VALUE_FIELD = re.compile(r"(.{0,80}?)val(?:ue)?s?(\]?)")


def is_secret_name(name: str) -> bool:
    return name != "PWD" and bool(_SECRET_NAME.search(name))


@lru_cache(maxsize=4_096)
def holds_secret(name: str) -> bool:
    """Stricter than `is_secret_name`, since a value found under this name is hidden wherever it occurs."""
    return len(name) <= _LONGEST_NAME and is_secret_name(name) and not _ABOUT_A_SECRET.search(name)


def name_of(key: str, fields: Any) -> str:
    """The name that a field stands under: "password" for the value of `{"name": "password", "value": ...}`."""
    if isinstance(fields, Mapping) and (value := _VALUE_FIELD.fullmatch(key.lower())):
        for word in ("name", "key", "field", "id", "type"):
            for spelt in (word, word.title(), word.upper()):
                name = fields.get(f"{key[: value.end(1)]}{spelt}{value[2]}")
                if isinstance(name, str) and holds_secret(name):
                    return name
    return key


def is_ordinary(value: str) -> bool:
    """A word that describes a secret, as "required" does, or a reference to one, as "${TOKEN}" is."""
    return bool(_ORDINARY_WORD.fullmatch(value.rstrip(".")) or _REFERENCE.fullmatch(value))


def is_message(value: str) -> bool:
    """As in `{"password": "This field is required."}`."""
    return bool(_MESSAGE.search(value))
