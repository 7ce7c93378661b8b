import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from casewright import doctor, events
from casewright.errors import ModelError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.settings import Settings
from tests.doubles import ModelServer, Reply

SCHEMA = {"type": "object"}
THOUGHT = Reply("", finish="length")


def model_at(server, provider="openai", **settings):
    return Model(Settings(model=f"{provider}:m", base_url=server.url, **settings))


def limits(server):
    bodies = [request.body for request in server.requests]
    return [body.get("max_tokens") or body["options"]["num_predict"] for body in bodies]


@pytest.fixture
def notices():
    seen = []
    with events.listening(lambda event: isinstance(event, events.Notice) and seen.append(event.text)):
        yield seen


def test_what_a_server_rejects_is_changed_once_and_the_schema_is_kept(notices):
    complaints = [
        "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "'temperature' does not support 0 with this model.",
        "Unknown field: top_p",
        "parameter.enable_thinking must be set to false for non-streaming calls",
        "'messages[0].role' does not support 'system' with this model.",
    ]
    prompt = [SystemMessage("rules"), HumanMessage("hi")]
    with ModelServer(*(Reply(text, 400) for text in complaints), "{}") as server:
        model = model_at(server, top_p=0.5)
        assert [model.invoke(prompt, schema=SCHEMA).text for _ in range(2)] == ["{}", "{}"]
    accepted, later = (request.body for request in server.requests[len(complaints) :])
    assert accepted == later
    assert not accepted.keys() & {"max_tokens", "temperature", "top_p"}
    assert (accepted["max_completion_tokens"], accepted["enable_thinking"]) == (1024, False)
    assert accepted["messages"] == [{"role": "user", "content": "rules\n\nhi"}]
    assert "response_format" in accepted
    assert len(notices) == 1
    assert "top_p" in notices[0]


def test_a_change_that_did_not_help_is_forgotten():
    rejection = Reply("temperature is odd", 400)
    with ModelServer(rejection, rejection, "ok") as server:
        model = model_at(server)
        with pytest.raises(ModelError, match="temperature is odd"):
            model.invoke("hi")
        model.invoke("hi")
    assert [request.body.get("temperature") for request in server.requests] == [0, None, 0]


def test_a_limit_that_is_too_high_is_reported_and_not_renamed():
    with ModelServer(Reply("max_tokens must be at most 8192", 400)) as server:
        with pytest.raises(ModelError, match="at most 8192"):
            model_at(server, max_tokens=9000).invoke("hi")
        assert limits(server) == [9000]


def test_a_model_that_cannot_think_is_not_asked_to():
    with ModelServer(Reply('"m" does not support thinking', 400), "ok") as server:
        model_at(server, "ollama", thinking=True).invoke("hi")
    assert [request.body["think"] for request in server.requests] == [True, False]


@pytest.mark.parametrize("schema", [None, SCHEMA])
def test_a_model_that_thinks_gets_room_and_every_call_is_counted(provider, schema):
    musing = Reply("<think>Well", finish="length")
    with ModelServer(THOUGHT, musing, "{}") as server, events.metered() as usage:
        model = model_at(server, provider)
        assert [model.invoke("hi", schema=schema).text for _ in range(2)] == ["{}", "{}"]
    assert limits(server) == [1024, 4096, 16384, 16384]
    assert (usage.model_calls, usage.output_tokens) == (4, 28)


def test_thought_does_not_push_the_prompt_out_of_ollamas_context():
    with ModelServer(THOUGHT, "ok") as server:
        model_at(server, "ollama").invoke("hi")
    options = [request.body["options"] for request in server.requests]
    assert [each["num_ctx"] - each["num_predict"] for each in options] == [7168, 7168]


def test_room_that_the_server_lacks_is_halved():
    with ModelServer(THOUGHT, Reply("max_tokens must be at most 3000", 400), THOUGHT) as server:
        model_at(server).invoke("hi")
    assert limits(server) == [1024, 4096, 2048]


def test_a_rambling_model_gets_no_more_room():
    with ModelServer(Reply("and so on", finish="length")) as server:
        model_at(server).invoke("hi")
    assert limits(server) == [1024]


def test_a_chosen_limit_is_kept_and_named(notices):
    with ModelServer(THOUGHT) as server:
        model = model_at(server, max_tokens=500)
        with pytest.raises(UnusableReply, match="LLM_MAX_TOKENS"):
            ask_json(model, render("correction", problem="x"), SCHEMA)
        assert doctor._model(model)[0] == "problem"
    assert set(limits(server)) == {500}
    assert len(notices) == 1


def test_extra_body_reaches_a_compatible_server_and_wins():
    with ModelServer("ok") as server:
        model_at(server, extra_body='{"top_k": 5, "temperature": 1}').invoke("hi")
    assert server.requests[0].body.items() >= {"top_k": 5, "temperature": 1, "max_tokens": 1024}.items()


def test_extra_body_reaches_ollama_and_what_cannot_is_named(notices):
    with ModelServer("ok") as server:
        model_at(server, "ollama", extra_body={"think": "low", "options": {"seed": 3}, "odd": 1}).invoke("hi")
    body = server.requests[0].body
    assert (body["think"], body["options"]["seed"], body["options"]["num_ctx"]) == ("low", 3, 8192)
    assert "odd" in notices[0]


@pytest.mark.parametrize(("chosen", "limit"), [({}, 4096), ({"max_tokens": 500}, 500)])
def test_a_long_reply_gets_more_room_unless_the_user_set_a_limit(chosen, limit):
    with ModelServer("a", "b") as server:
        model = model_at(server, **chosen)
        model.invoke("one", long=True)
        model.invoke("two", long=True)
    assert limits(server) == [limit, limit]


@pytest.mark.parametrize(
    ("settings", "context"),
    [
        ({"model": "openai:gpt-4o"}, 128_000),
        ({"model": "openai:gpt-4o", "context_size": 8192}, 8192),
        ({"model": "openai:unheard-of"}, 8192),
        ({"model": "ollama:gpt-4o"}, 8192),
    ],
)
def test_prompts_are_sized_from_the_models_own_context(settings, context):
    assert Model(Settings(api_key="sk-unused-0123", **settings)).prompt_room == context - 1024
