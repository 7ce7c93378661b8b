"""Telling, from method and path, what a request may do to data that was there before the run."""

import re

from casewright.chains.naming import singular, words

_QUERIES = {"search", "filter", "query", "count", "list", "find", "paginate", "history", "lookup", "validate"}
_CHANGES = {
    *(
        "delete",
        "del",
        "remove",
        "clear",
        "drop",
        "purge",
        "flush",
        "reset",
        "truncate",
        "destroy",
        "wipe",
        "prune",
    ),
    *(
        "update",
        "edit",
        "modify",
        "change",
        "set",
        "replace",
        "rename",
        "merge",
        "restore",
        "migrate",
        "install",
    ),
    *(
        "cancel",
        "revoke",
        "disable",
        "deactivate",
        "ban",
        "archive",
        "rotate",
        "shutdown",
        "restart",
        "stop",
        "kill",
    ),
}
_SESSIONS = {"login", "signin", "logon", "token", "session", "auth", "authenticate", "oauth"}
_ID = re.compile(r"\d+|[0-9a-fA-F-]{16,}|(?=.*\d)[\w-]{12,}")
NOT_OURS = "may change data that this run did not create; --allow-changes permits that"


def nouns(text: str) -> set[str]:
    return {singular(word) for word in words(text)}


def _last_words(path: str) -> set[str]:
    named = [segment for segment in path.split("/") if segment and "{" not in segment]
    return nouns(named[-1]) if named else set()


def is_query(method: str, path: str) -> bool:
    """Whether it only reads, as a POST to /search does."""
    return method in ("GET", "HEAD", "OPTIONS") or (method == "POST" and bool(_last_words(path) & _QUERIES))


def is_login(path: str) -> bool:
    return bool(_last_words(path) & _SESSIONS)


def changes_things(method: str, path: str) -> bool:
    """Whether it alters what exists, as opposed to reading or adding."""
    return method in ("PUT", "PATCH", "DELETE") or bool(
        {word for segment in path.split("/") if "{" not in segment for word in words(segment)} & _CHANGES
    )


def looks_like_id(segment: str) -> bool:
    return bool(_ID.fullmatch(segment))


def is_id_name(name: str) -> bool:
    return bool(nouns(name) & {"id", "uuid", "guid", "uid", "pk", "slug"})


def is_name_like(name: str) -> bool:
    """Whether servers tend to demand that this field be unique."""
    unique = {
        "name",
        "username",
        "nickname",
        "login",
        "account",
        "email",
        "slug",
        "key",
        "title",
        "tag",
        "sku",
    }
    return bool(set(words(name)[-1:]) & unique)
