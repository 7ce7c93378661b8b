import time

import pytest
from langchain_core.messages import HumanMessage

from casewright.models.cache import key_for
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.settings import Settings
from tests.doubles import scripted

SCHEMA = {"type": "object", "required": ["a"]}


@pytest.fixture
def chat(monkeypatch):
    chat = scripted("one", '{"a": 2}', "three", "four", "five", "six")
    monkeypatch.setattr("casewright.models.session.build_chat_model", lambda *_: chat)
    return chat


def model(**settings):
    return Model(Settings(**{"model": "ollama:a", "cache_days": 1} | settings))


def test_only_the_same_request_to_the_same_model_is_served_from_disk(chat):
    assert [model().invoke("hi").text for _ in range(2)] == ["one", "one"]
    model(model="ollama:b").invoke("hi")
    model(temperature=0.5).invoke("hi")
    model().invoke("hi", schema=SCHEMA)
    model().invoke("hello")
    assert len(chat.prompts) == 5


def test_a_reply_expires(chat, monkeypatch):
    model().invoke("hi")
    later = time.time() + 86_401
    monkeypatch.setattr(time, "time", lambda: later)
    assert model().invoke("hi").text != "one"


def test_a_reply_that_was_of_no_use_is_not_served_again(chat):
    prompt = render("correction", problem="x")
    assert ask_json(model(), prompt, SCHEMA) == {"a": 2}
    assert model().invoke(prompt, schema=SCHEMA).text == "three"


def test_the_key_of_a_stored_reply_stays_the_same_unless_extra_body_is_set():
    plain, extended = (
        key_for("ollama:a", Settings(extra_body=extra), {}, [HumanMessage("hi")])
        for extra in (None, {"a": 1})
    )
    assert plain == "5da509f60ffaab6d54db66af879f11865b7f6cad745470ef6a69703f702c3278"
    assert extended != plain
