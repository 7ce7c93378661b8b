import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage
from langchain_core.prompt_values import StringPromptValue

from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import MAX_REPLY_CHARACTERS, ask_json, json_objects, reply_text
from tests.doubles import scripted

VALUES = st.recursive(
    st.none() | st.integers() | st.text() | st.text("{}[]\"'\\"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(st.text(), VALUES, max_size=3)
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
PROMPT = StringPromptValue(text="Give a.")


@given(OBJECTS)
def test_an_object_is_found_in_prose(value):
    assert list(json_objects(f"Here's {{one}}:\n```json\n{json.dumps(value)}\n```\nDone.")) == [value]


@given(OBJECTS)
def test_no_part_of_a_cut_off_object_is_taken(value):
    text = json.dumps(value)
    assert not [found for end in range(len(text)) for found in json_objects(text[:end])]


@given(st.lists(st.sampled_from([*"{}[]\"'\\:, \n#(-1", '{"a":', "NaN", "/*", "```", "x"]), max_size=40))
def test_noise_gives_only_objects(pieces):
    assert all(isinstance(found, dict) for found in json_objects('{"k":' + "".join(pieces) + "}"))


@pytest.mark.parametrize("unit", ["{", '{"a":', "\\'", '\\"', " '", "[", "{ ", "a"])
def test_the_longest_degenerate_reply_is_read_in_one_pass(unit):
    # Rescanning from every repeat would not finish.
    assert not list(json_objects('{"k": ' + unit * (MAX_REPLY_CHARACTERS // len(unit))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": NaN}', {"a": None}),
        ("{'a': 'b}',}", {"a": "b}"}),
        ("{a: True}", {"a": True}),
        (r'{"a": "\d+"}', {"a": r"\d+"}),
        ('{"a": "x\ny"}', {"a": "x\ny"}),
    ],
)
def test_almost_json(text, expected):
    assert list(json_objects(text)) == [expected]


def test_an_endless_reply_is_refused():
    with pytest.raises(UnusableReply, match="too long"):
        reply_text(AIMessage("x" * (MAX_REPLY_CHARACTERS + 1)))


def test_the_model_is_told_what_was_wrong():
    chat = scripted('{"a": "one"}', '{"b": 1} {"a": 1}')
    assert ask_json(Model(chat), PROMPT, SCHEMA) == {"a": 1}
    assert "'one' is not of type 'integer'" in chat.prompts[1]


def test_asking_stops_after_three_attempts():
    chat = scripted("I suggest that you pick a number.")
    with pytest.raises(UnusableReply, match="3 attempts"):
        ask_json(Model(chat), PROMPT, SCHEMA)
    assert len(chat.prompts) == 3
