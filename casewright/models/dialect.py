"""What one server accepts, learnt from what it says. Names of models tell too little and change too often."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from langchain_core.messages import AIMessage

from casewright.code import without_thinking
from casewright.finish_reasons import Finish, finish_of
from casewright.models.faults import Fault, Kind
from casewright.settings import Settings

MOST_TOKENS_WITH_THOUGHT = 16_384
_SAMPLING = ("temperature", "top_p", "repetition_penalty")
_UNKNOWN = r"unsupported|not support|unrecognized|unknown|not permitted|not allowed|deprecated|instead"


@dataclass(frozen=True)
class Dialect:
    sampling: dict[str, float]
    max_tokens: int
    thinking: bool
    extra_tokens: int = 0
    may_grow: bool = False
    limit_is_renamed: bool = False
    needs_thinking_off: bool = False
    takes_system_role: bool = True
    takes_schema: bool = True

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            sampling=settings.model_dump(include=set(_SAMPLING), exclude_none=True),
            max_tokens=settings.max_tokens,
            thinking=settings.thinking,
            # A limit that the user chose is a cap on what they pay.
            may_grow=settings.max_tokens == Settings.model_fields["max_tokens"].default,
        )

    @property
    def reply_limit(self) -> int:
        return self.max_tokens + self.extra_tokens

    def with_room_to_think(self) -> Self | None:
        if not self.may_grow or self.reply_limit >= MOST_TOKENS_WITH_THOUGHT:
            return None
        return replace(self, extra_tokens=self.reply_limit * 4 - self.max_tokens)

    def with_room_to_write(self) -> Self:
        """The reading of a whole case outgrows the default limit."""
        return self if self.extra_tokens else self.with_room_to_think() or self

    def after_rejection(self, fault: Fault) -> Self | None:
        """The next thing to try, if the complaint points to one. No change is made twice, so trying ends."""
        if fault.kind not in (Kind.REJECTED, Kind.CONTEXT):
            return None

        def says(pattern: str) -> bool:
            return bool(re.search(pattern, fault.complaint, re.IGNORECASE))

        named = [name for name in self.sampling if name == fault.parameter]
        # Anthropic takes temperature or top_p but not both: of two that are named, the later goes first.
        named = named or [name for name in self.sampling if says(rf"\b{name}\b")]
        if named:
            return replace(self, sampling={k: v for k, v in self.sampling.items() if k != named[-1]})
        if says(r"max_(completion_)?tokens") and says(_UNKNOWN) and not self.limit_is_renamed:
            return replace(self, limit_is_renamed=True)
        if self.extra_tokens and says("token|length|context"):
            halved = max(self.reply_limit // 2 - self.max_tokens, 0)
            return replace(self, extra_tokens=halved, may_grow=False)
        if says("enable_thinking") and not self.needs_thinking_off:
            return replace(self, needs_thinking_off=True)
        if self.thinking and says("not support thinking"):
            return replace(self, thinking=False)
        if self.takes_system_role and says(r"\bsystem\b") and says(r"\brole|message|instruction"):
            return replace(self, takes_system_role=False)
        return None

    def without_schema(self, fault: Fault) -> Self | None:
        """Servers that cannot hold a reply to a schema seldom say so clearly, so this is tried last."""
        named = re.search("schema|response_format|grammar", fault.complaint, re.IGNORECASE)
        if fault.kind is Kind.REJECTED or (named and fault.kind in (Kind.SERVER, Kind.OTHER)):
            return replace(self, takes_schema=False)
        return None

    def given_up(self, settings: Settings) -> list[str]:
        """The settings that the user chose, and that are no longer sent."""
        chosen = settings.model_dump(include={*_SAMPLING, "thinking"}, exclude_defaults=True)
        sent = [*self.sampling, "thinking"] if self.thinking else self.sampling
        return [name for name in chosen if name not in sent]


def ran_out_while_thinking(reply: AIMessage) -> bool:
    if finish_of(reply) is not Finish.TOKEN_LIMIT:
        return False
    usage: Any = reply.usage_metadata or {}
    counted = usage.get("output_token_details", {}).get("reasoning")
    said = without_thinking(reply.text)
    shown = said != reply.text or reply.additional_kwargs.get("reasoning_content")
    return bool(counted or shown or not said.strip())
