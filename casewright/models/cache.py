"""Replies kept on disk. A cache that cannot be used only makes things slower."""

import hashlib
import json
import sqlite3
import time
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from casewright.database import transaction
from casewright.settings import Settings

FORMAT_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, stored REAL, expires REAL, reply TEXT);
CREATE INDEX IF NOT EXISTS by_expiry ON replies (expires)
"""
_DAY = 86_400
_SHAPE_THE_REPLY = {"temperature", "top_p", "repetition_penalty", "context_size", "max_tokens", "thinking"}


def key_for(model: str, settings: Settings, call: dict[str, Any], messages: list[BaseMessage]) -> str:
    prompt = [[it.type, it.text, *(it.tool_calls if isinstance(it, AIMessage) else ())] for it in messages]
    shaping = settings.model_dump(include=_SHAPE_THE_REPLY)
    if settings.extra_body:  # absent otherwise, so that the keys of stored replies stay as they are
        shaping["extra_body"] = settings.extra_body
    described = json.dumps([model, shaping, call, prompt])
    return hashlib.sha256(described.encode()).hexdigest()


def _execute(statement: str, *values: Any) -> Any:
    with suppress(sqlite3.Error, OSError), transaction("replies", FORMAT_VERSION, _SCHEMA) as database:
        return database.execute(statement, values).fetchone()
    return None


def recall(key: str, days: float) -> AIMessage | None:
    now = time.time()
    row = _execute(
        "SELECT reply FROM replies WHERE key = ? AND expires > ? AND stored > ?", key, now, now - days * _DAY
    )
    return AIMessage(**json.loads(row[0])) if row else None


def store(key: str, reply: AIMessage, days: float) -> None:
    now, kept = time.time(), json.dumps({"content": reply.text, "tool_calls": reply.tool_calls})
    _execute("DELETE FROM replies WHERE expires <= ?", now)
    _execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", key, now, now + days * _DAY, kept)


def forget(key: str) -> None:
    _execute("DELETE FROM replies WHERE key = ?", key)
