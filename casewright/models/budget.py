"""Fitting a prompt into the context, since servers cut an overlong one silently."""

from langchain_core.messages import BaseMessage

from casewright.errors import InputError
from casewright.text import clip

MAX_REPLY_CHARACTERS = 200_000
_TOKENS_PER_MESSAGE = 8


def estimate_tokens(text: str) -> int:
    """On the high side: small vocabularies spend two tokens or more on a Chinese character."""
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return len(text) // 3 + extra_bytes + _TOKENS_PER_MESSAGE


def fit(messages: list[BaseMessage], tokens: int) -> list[BaseMessage]:
    """Clip the longest message, again and again, until all fit."""
    fitted = list(messages)
    while True:
        sizes = [estimate_tokens(message.text) for message in fitted]
        excess = sum(sizes) - tokens
        if excess <= 0:
            return fitted
        longest = sizes.index(max(sizes))
        text = fitted[longest].text
        keep = int(len(text) * max(0.5, 1 - excess / sizes[longest])) - 60
        if keep < 100:
            raise InputError("The prompt does not fit the model's context.", "Raise LLM_CONTEXT_SIZE.")
        fitted[longest] = fitted[longest].model_copy(update={"content": clip(text, keep)})
