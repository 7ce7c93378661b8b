"""A LangChain chat model that runs in this process, on mistralrs."""

import json
import os
import threading
import time
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from casewright import events
from casewright.errors import ModelError
from casewright.models.download import DEFAULT_MODEL, OWN_MODEL
from casewright.models.weights import quantized_weights

if TYPE_CHECKING:
    from mistralrs import ChatCompletionRequest

_ROLES = {"system": "system", "ai": "assistant"}
# Free white space lets a small model pad until it runs out of tokens.
_COMPACT_JSON = {"x-guidance": {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}}
_engine_lock = threading.Lock()  # a Runner is not thread-safe, and one reply already uses every core


def require_engine() -> None:
    if not find_spec("mistralrs"):
        raise ModelError(
            "The embedded model needs mistralrs, which has no build for this platform.", OWN_MODEL
        )


@lru_cache(maxsize=1)
def _engine(name: str, folder: Path) -> Any:
    events.emit(events.Step(f"Loading {name}"))
    os.environ.setdefault("RUST_LOG", "off")  # it logs to stdout otherwise
    import mistralrs

    shards = sorted(map(str, folder.glob("*.uqff")))
    weights: Any = mistralrs.Which.Plain(str(folder), from_uqff=shards)
    try:
        # Each remembered prompt costs up to a few hundred megabytes.
        return mistralrs.Runner(weights, prefix_cache_n=1)
    except ValueError as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(f"Cannot load {name}: {cause}.", f"Delete {folder} to have it made again.") from None


def _grammar(call: dict[str, Any]) -> tuple[str | None, str | None]:
    """What the reply is held to, and the notation of that."""
    if lines := call.get("max_lines"):  # it would go on until it is cut off, and such a reply is not used
        line = r"[\w(][^\n]{0,200}"
        return rf"{line}(\n{line}){{0,{lines - 1}}}", "regex"
    if schema := call.get("response_format", {}).get("json_schema", {}).get("schema"):
        return json.dumps(schema | _COMPACT_JSON, ensure_ascii=False), "json_schema"
    return None, None


class ChatEmbedded(BaseChatModel):
    model: str = DEFAULT_MODEL
    temperature: float = 0.0
    top_p: float | None = None
    repetition_penalty: float | None = None
    max_tokens: int = 1024
    timeout: float = 180
    thinking: bool = False

    @property
    def _llm_type(self) -> str:
        return "casewright-embedded"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return self.model_dump(include={"model", "temperature", "top_p", "repetition_penalty", "max_tokens"})

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        require_engine()
        with _engine_lock:
            engine = _engine(self.model, quantized_weights(self.model, self.timeout))
            deadline = time.monotonic() + self.timeout
            text = ""
            # Streamed, so that the time-out and Ctrl-C take effect between tokens.
            for chunk in engine.send_chat_completion_request(self._request(messages, stop, kwargs)):
                text += chunk.choices[0].delta.content or ""
                if time.monotonic() > deadline:
                    raise TimeoutError
        used = chunk.usage
        reply = AIMessage(text, response_metadata={"finish_reason": chunk.choices[0].finish_reason})
        if used:
            reply.usage_metadata = {
                "input_tokens": used.prompt_tokens,
                "output_tokens": used.completion_tokens,
                "total_tokens": used.total_tokens,
            }
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _request(
        self, messages: list[BaseMessage], stop: list[str] | None, call: dict[str, Any]
    ) -> "ChatCompletionRequest":
        import mistralrs

        grammar, kind = _grammar(call)
        return mistralrs.ChatCompletionRequest(
            model="default",
            messages=[
                {"role": _ROLES.get(item.type, "user"), "content": str(item.text)} for item in messages
            ],
            max_tokens=call.get("max_tokens", self.max_tokens),
            temperature=self.temperature,
            top_p=self.top_p,
            repetition_penalty=self.repetition_penalty,
            stop_seqs=stop,
            grammar=grammar,
            grammar_type=kind,
            enable_thinking=self.thinking,
            stream=True,
        )
