import socket

import pytest
from langchain_core.messages import HumanMessage, SystemMessage

import casewright as cw
from casewright import events
from casewright.errors import InputError, ModelError
from casewright.models.budget import estimate_tokens, fit
from casewright.models.model import Model
from casewright.models.providers import ModelName
from casewright.settings import Settings
from tests.doubles import ModelServer, Reply, action, scripted

SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}}
CODE = "def test_a():\n    assert True\n"


def model_at(server, provider, **settings):
    return Model(Settings(model=f"{provider}:m", base_url=server.url, **settings))


def constraint(request):
    return request.body.get("format") or request.body.get("response_format", {}).get("json_schema", {}).get(
        "schema"
    )


@pytest.mark.parametrize(
    ("name", "url", "expected"),
    [
        ("qwen2.5:7b", None, "ollama:qwen2.5:7b"),
        ("qwen2.5:7b", "http://a.test", "openai:qwen2.5:7b"),
        ("Ollama:qwen2.5:7b", "http://a.test", "ollama:qwen2.5:7b"),
        ("embedded", None, "embedded:HuggingFaceTB/SmolLM2-1.7B-Instruct"),
        ("embedded:C:/models/m", None, "embedded:C:/models/m"),
        ("anthropic:m", None, "anthropic:m"),
    ],
)
def test_model_names(name, url, expected):
    assert str(ModelName.parse(Settings(model=name, base_url=url))) == expected


@pytest.mark.parametrize(
    ("given", "complaint"),
    [("none", "needs a model"), ("ollama:", "no name"), ("openai:m", "neither a key"), (3, "not a model")],
)
def test_an_unusable_model_is_explained(given, complaint):
    with pytest.raises(InputError, match=complaint):
        Model(given).invoke("hi")


def test_a_call_is_constrained_and_counted(provider):
    with ModelServer('{"a": 1}') as server, events.metered() as usage:
        assert model_at(server, provider).invoke("hi", schema=SCHEMA).text == '{"a": 1}'
    assert constraint(server.requests[0]) == SCHEMA
    assert (usage.model_calls, usage.input_tokens, usage.output_tokens) == (1, 11, 7)


@pytest.mark.parametrize("thinking", [None, True])
def test_ollama_gets_its_context_size_and_thinks_only_when_asked(thinking):
    with ModelServer("ok") as server:
        model_at(server, "ollama", thinking=thinking, top_p=0.5, repetition_penalty=1.1).invoke("hi")
    body = server.requests[0].body
    assert body["think"] is bool(thinking)
    assert body["options"] == {
        "num_ctx": 8192,
        "num_predict": 1024,
        "temperature": 0,
        "top_p": 0.5,
        "repeat_penalty": 1.1,
    }


def test_a_compatible_server_gets_the_settings():
    with ModelServer("ok") as server:
        model_at(server, "openai", max_tokens=99, top_p=0.5, repetition_penalty=1.1).invoke("hi")
    expected = {"max_tokens": 99, "top_p": 0.5, "repetition_penalty": 1.1, "temperature": 0}
    assert server.requests[0].body.items() >= expected.items()


@pytest.mark.parametrize("rejection", [Reply("no", 400), Reply("no", 422), Reply("bad grammar", 500)])
def test_a_rejected_schema_is_dropped_for_good(provider, rejection):
    with ModelServer(rejection, "ok") as server:
        model = model_at(server, provider)
        assert [model.invoke("hi", schema=SCHEMA).text for _ in range(2)] == ["ok", "ok"]
    assert [constraint(request) for request in server.requests] == [SCHEMA, None, None]


def test_passing_faults_are_retried_with_back_off(provider, waits):
    with ModelServer(Reply("busy", 429), Reply(status=0), Reply("down", 503), "ok") as server:
        assert model_at(server, provider).invoke("hi").text == "ok"
    assert len(waits) == 3
    assert 0 < waits[0] < waits[2]


def test_retry_after_is_obeyed_up_to_a_limit(waits):
    busy = [Reply("busy", 429, headers={"Retry-After": seconds}) for seconds in (7, 9999)]
    with ModelServer(*busy, "ok") as server:
        model_at(server, "openai").invoke("hi")
    assert waits == [7, 60]


@pytest.mark.parametrize(
    ("reply", "requests", "remedy"),
    [
        (Reply("busy", 429), 2, "LLM_RETRIES"),
        (Reply("down", 500), 2, "server is running"),
        (Reply("my-own-key is wrong", 401), 1, "LLM_API_KEY"),
        (Reply("no such model", 404), 1, "ollama pull"),
    ],
)
def test_a_lasting_fault_comes_with_a_remedy(provider, reply, requests, remedy):
    with ModelServer(reply) as server, pytest.raises(ModelError, match=remedy) as caught:
        model_at(server, provider, retries=1, api_key="my-own-key").invoke("hi")
    assert len(server.requests) == requests
    assert "my-own-key" not in str(caught.value)
    assert reply.text.removeprefix("my-own-key") in str(caught.value)


def test_a_time_out_is_not_retried(provider, waits):
    with ModelServer(Reply(hang=True)) as server, pytest.raises(ModelError, match="LLM_TIMEOUT"):
        model_at(server, provider, timeout=0.2).invoke("hi")
    assert not waits


def test_a_server_that_is_down_ends_in_a_report(provider):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings = Settings(model=f"{provider}:m", base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        report = cw.run(CODE, "Is this any good?", model=settings)
    assert (report.outcome, report.stop_reason, len(report.files)) == ("error", "model_error", 1)
    assert "server is running" in report.message


def test_a_cut_off_reply_is_asked_for_again_and_a_native_call_is_taken(provider):
    cut = Reply(action("execute_test_file"), finish="length")
    with ModelServer(cut, Reply(tool_call=("final_answer", {}))) as server:
        report = cw.run(CODE, "Is this any good?", model=model_at(server, provider))
    assert (report.outcome, report.usage.model_calls) == ("not_run", 2)


@pytest.mark.parametrize(("key", "sent"), [(None, "Bearer none"), ("our-own-key", "Bearer our-own-key")])
def test_a_vendors_key_does_not_follow_to_another_server(provider, monkeypatch, key, sent):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "vendor-key")
    with ModelServer("ok") as server:
        model_at(server, provider, api_key=key).invoke("hi")
    assert server.requests[0].authorization == sent


def test_our_key_does_not_follow_to_ollama_host(monkeypatch):
    with ModelServer("ok") as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        Model(Settings(model="ollama:m", api_key="our-own-key")).invoke("hi")
    assert [request.authorization for request in ollama.requests] == [None]


def test_a_vendors_key_reaches_the_server_set_beside_it(monkeypatch):
    with ModelServer("ok") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "vendor-key")
        Model("openai:m").invoke("hi")
    assert server.requests[0].authorization == "Bearer vendor-key"


def test_secrets_stay_out_of_every_prompt(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "from-the-environment")
    chat = scripted("ok")
    Model(chat).invoke('from-the-environment, password = "hunter2222"')
    assert "from-the-environment" not in chat.prompts[0]
    assert "hunter2222" not in chat.prompts[0]


@pytest.mark.parametrize("filler", ["word ", "测试"])
def test_a_long_prompt_is_clipped_to_head_and_tail(provider, filler):
    with ModelServer("ok") as server:
        model = model_at(server, provider, context_size=1000, max_tokens=200)
        model.invoke([SystemMessage("rules"), HumanMessage(f"HEAD{filler * 9000}TAIL")])
    rules, text = (message["content"] for message in server.requests[0].body["messages"])
    assert (rules, text[:4], text[-4:]) == ("rules", "HEAD", "TAIL")
    assert 400 < estimate_tokens(rules) + estimate_tokens(text) <= 800


def test_a_prompt_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="LLM_CONTEXT_SIZE"):
        fit([HumanMessage("x" * 300)] * 50, 256)
