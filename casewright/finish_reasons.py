"""Why a model's reply ended, in the words of each provider. Only a whole reply may be acted on."""

from enum import Enum, auto
from typing import Any


class Finish(Enum):
    WHOLE = auto()
    TOKEN_LIMIT = auto()
    CONTEXT_LIMIT = auto()
    FILTERED = auto()
    INTERRUPTED = auto()


_FIELDS = ("finish_reason", "done_reason", "stop_reason", "stopReason", "normalized_finish_reason", "status")
# The unfinished are listed, not the finished: servers have many words for a good end, and vLLM gives the stop text.
_REASONS = {
    Finish.TOKEN_LIMIT: "length max_tokens max_output_tokens token_limit",
    Finish.CONTEXT_LIMIT: "model_length model_context_window_exceeded context_length error_limit",
    Finish.FILTERED: """content_filter content_filtered guardrail_intervened refusal sensitive error_toxic
        safety recitation language blocklist prohibited_content spii model_armor
        image_safety image_prohibited_content image_recitation""",
    Finish.INTERRUPTED: """error abort aborted canceled cancelled timeout time_limit network_error repetition
        insufficient_system_resource incomplete failed unload pause_turn continuation schema_enforcement_failed
        malformed_function_call malformed_response malformed_model_output malformed_tool_use""",
}


def finish_of(message: Any) -> Finish:
    metadata = getattr(message, "response_metadata", {})
    given = {str(metadata.get(field)).lower() for field in _FIELDS}
    if details := metadata.get("incomplete_details"):  # OpenAI's Responses API
        given.add(details.get("reason"))
    for finish, reasons in _REASONS.items():
        if given.intersection(reasons.split()):
            return finish
    if getattr(message, "additional_kwargs", {}).get("refusal"):
        return Finish.FILTERED
    # Google says OTHER when it stops for a reason that it does not give.
    if metadata.get("finish_reason") == "OTHER":
        return Finish.INTERRUPTED
    return Finish.WHOLE
