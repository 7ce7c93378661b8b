import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage

from casewright.code import MAX_CODE_BYTES, Code, as_code, dereference, reference_to
from casewright.errors import InputError

SOURCE = "def test_a():\n    assert '中' != \"\\n\"\n"
FENCED = f"```python\n{SOURCE}```"


@pytest.mark.parametrize(
    "reply",
    [
        SOURCE,
        FENCED,
        AIMessage(f"Here it is:\n\n{FENCED}\nGood luck!"),
        AIMessage([{"type": "text", "text": FENCED}]),
        f"代码如下：{FENCED}",
        f"```\n{SOURCE}```",
        f"~~~py\n{SOURCE}~~~",
        f"```bash\npip install pytest\n```\n{FENCED}\n```\n1 passed\n```",
        f"<think>\n```python\nwrong = 1\n```\n</think>\n{FENCED}",
        f"Let me see.</think>\n\n{SOURCE}",
        f"Perhaps\n```python\nwrong = 1\n```\n</think>\n{FENCED}",
        f"{FENCED}\nAgain:\n{FENCED}",
        f"Here:\r\n{FENCED}".replace("\n", "\r\n"),
        "1. Save this:\n" + "".join(f"   {line}\n" for line in FENCED.splitlines()),
    ],
)
def test_source_is_taken_from_a_reply(reply):
    assert as_code(reply) == SOURCE


@pytest.mark.parametrize(
    "source",
    [
        f'TEXT = """\n{FENCED}\n"""',
        "def test_a(:\n",
        f'import os\nTEXT = """\n{FENCED}\n"""\ndef (',
        "\ufeffx = 1\r\n",
    ],
)
def test_source_is_kept_as_it_is_even_if_broken(source):
    assert as_code(source) == source


def test_thinking_tags_inside_the_code_are_kept():
    source = "def test_a():\n    assert strip('<think>a</think>b') == 'b'\n"
    assert as_code(f"Here:\n```python\n{source}```") == source
    assert as_code(f"<think>Hm.</think>\n```python\n{source}```") == source


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (f"```python\n{SOURCE}", "cut off"),
        (f"{FENCED}\n```python\ndef test_b(): pass", "cut off"),
        (AIMessage(SOURCE, response_metadata={"finish_reason": "length"}), "cut off"),
        (
            AIMessage(SOURCE, response_metadata={"incomplete_details": {"reason": "max_output_tokens"}}),
            "cut off",
        ),
        (AIMessage(SOURCE, response_metadata={"stop_reason": "model_context_window_exceeded"}), "context"),
        (AIMessage(SOURCE, response_metadata={"finish_reason": "content_filter"}), "filtered"),
        (AIMessage(SOURCE, response_metadata={"finish_reason": "abort"}), "broke off"),
        (f"<think>Perhaps\n{FENCED}", "empty"),
        ("```bash\nls\n```", "no Python"),
        (" \n", "empty"),
        ({"code": SOURCE}, "dict"),
        pytest.param("#" * (MAX_CODE_BYTES + 1), "limit", id="huge"),
    ],
)
def test_what_is_not_whole_code_is_refused(value, said):
    with pytest.raises(InputError, match=said):
        as_code(value)


@given(
    st.text()
    | st.lists(st.sampled_from(["```", "<think>", "</think>", "\n", "~~~", ":", "python"])).map("".join)
)
def test_any_literal_survives_a_reply(text):
    source = f"def test_a():\n    assert {text!r}\n"
    assert as_code(source) == source
    assert as_code(f"Sure:\n```python\n{source}```\nDone.") == source


@given(st.text(), st.text())
def test_different_code_gets_different_importable_names(one, other):
    names = [Code(f"def test_{text}").derived_filename for text in (one, other)]
    assert (names[0] == names[1]) == (one == other)
    assert names[0].removesuffix(".py").isidentifier()


def test_a_reference_gives_back_the_same_object():
    code = Code.generated(SOURCE, "a.py", offline=True)
    assert dereference(f" <{reference_to(code)}>\n") is code
    assert dereference(SOURCE) == SOURCE
