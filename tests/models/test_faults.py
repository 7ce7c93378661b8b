import sys

import pytest
from langchain_core.exceptions import ModelRateLimitError, ModelTimeoutError
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI

from casewright.errors import InputError, ModelError, UnusableReply
from casewright.models.faults import Fault, Kind
from casewright.models.model import Model
from casewright.models.replies import reply_text
from casewright.settings import Settings
from tests.doubles import ModelServer, Reply

SCHEMA = {"type": "object"}


def model_at(server, provider="openai", **settings):
    return Model(Settings(model=f"{provider}:m", base_url=server.url, **settings))


@pytest.mark.parametrize(
    "metadata",
    [
        {"finish_reason": "model_length"},
        {"finish_reason": "MAX_TOKENS"},
        {"finish_reason": "RECITATION"},
        {"finish_reason": "OTHER"},
        {"finish_reason": "sensitive"},
        {"finish_reason": "insufficient_system_resource"},
        {"stop_reason": "model_context_window_exceeded"},
        {"stop_reason": "refusal"},
        {"stopReason": "guardrail_intervened"},
        {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
    ],
)
def test_an_unfinished_reply_is_not_read(metadata):
    with pytest.raises(UnusableReply):
        reply_text(AIMessage("{}", response_metadata=metadata))


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos_token", "end_turn", "tool_calls", "COMPLETE", None])
def test_a_finished_reply_is_read(reason):
    metadata = {"finish_reason": reason, "normalized_finish_reason": "other"}
    assert reply_text(AIMessage("{}", response_metadata=metadata)) == "{}"


@pytest.mark.parametrize("schema", [None, SCHEMA])
def test_a_filtered_reply_is_named_and_not_cached(schema):
    with ModelServer(Reply("{}", finish="content_filter"), "whole") as server:
        model = model_at(server, cache_days=1)
        with pytest.raises(UnusableReply, match="filter"):
            reply_text(model.invoke("hi", schema=schema))
        assert model.invoke("hi", schema=schema).text == "whole"


@pytest.mark.parametrize(
    "reply",
    [
        Reply("insufficient_quota", 429),
        Reply("余额不足或无可用资源包,请充值。", 429),
        Reply("Your credit balance is too low", 400),
        Reply("Pay first", 402),
    ],
)
def test_an_empty_account_is_reported_at_once(reply):
    with ModelServer(reply) as server, pytest.raises(ModelError, match="used up"):
        model_at(server).invoke("hi", schema=SCHEMA)
    assert len(server.requests) == 1


def test_an_overlong_prompt_names_the_context_size():
    with ModelServer(Reply("context_length_exceeded", 400)) as server:
        with pytest.raises(ModelError, match="LLM_CONTEXT_SIZE"):
            model_at(server).invoke("hi", schema=SCHEMA)
        assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (type("Slow", (ModelTimeoutError,), {})(), Kind.TIMEOUT),
        (type("Busy", (ModelRateLimitError,), {})(), Kind.RATE),
        (type("ConnectTimeoutSetting", (ValueError,), {})(), Kind.OTHER),
    ],
)
def test_an_error_is_known_by_its_type_and_not_its_name(error, kind):
    assert Fault.of(error).kind is kind


@pytest.mark.parametrize("path", ["", "/openai/deployments/m"])
def test_azure_goes_to_the_named_server_with_our_retries_only(monkeypatch, path):
    with ModelServer(Reply("down", 500)) as named, ModelServer("ok") as ambient:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", ambient.url)
        monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "token-of-the-other")
        monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
        url = named.url.removesuffix("/v1") + path
        with pytest.raises(ModelError, match="down"):
            Model(Settings(model="azure_openai:m", base_url=url, retries=1)).invoke("hi")
    assert (len(named.requests), ambient.requests) == (2, [])
    assert named.requests[0].path.startswith("/openai/deployments/m/chat/completions")
    assert "token-of-the-other" not in str(named.requests[0].authorization)


def test_a_chat_model_that_retries_by_itself_is_not_retried_again():
    with ModelServer(Reply("down", 500, headers={"Retry-After-Ms": 1})) as server:
        chat = ChatOpenAI(model="m", base_url=server.url, api_key="none", max_retries=1)
        with pytest.raises(ModelError):
            Model(chat).invoke("hi")
    assert len(server.requests) == 2


def test_a_named_server_beats_the_providers_variable(provider, monkeypatch):
    with ModelServer("named") as named, ModelServer("ambient") as ambient:
        for variable in ("OLLAMA_HOST", "OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(variable, ambient.url)
        assert model_at(named, provider).invoke("hi").text == "named"


def test_a_missing_provider_names_its_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_groq", None)
    with pytest.raises(InputError, match=r"install.* langchain-groq"):
        Model("groq:m").invoke("hi")
