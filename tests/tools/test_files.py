import asyncio
import copy

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver

from casewright.code import Code, reference_to
from casewright.results import StopReason
from casewright.tools import default_tools, execute_test_file, write_file


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def call(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": str(arguments)}])


def test_the_tools_work_in_a_stock_agent(tmp_path):
    source = "def test_sum():\n    print('x' * 9000)\n    assert 1 + 1 == 3\n"
    replies = [
        call("write_file", filename="../test_sum.py", source_code=source),
        call("write_file", filename="test_sum.py", source_code=source),
        call("execute_test_file", filename="test_sum.py"),
        AIMessage("Done."),
    ]
    agent = create_agent(
        Scripted(messages=iter(replies)), [write_file, execute_test_file], checkpointer=InMemorySaver()
    )
    messages = agent.invoke({"messages": "Go."}, {"configurable": {"thread_id": "1"}})["messages"]
    refused, written, ran = (message.content for message in messages if isinstance(message, ToolMessage))
    assert "outside the workspace" in refused
    assert written == "Wrote test_sum.py (3 lines)."
    assert ran.startswith("failed: 1 failed")
    assert "characters left out" in ran
    assert (tmp_path / "test_sum.py").read_text() == source


@pytest.mark.parametrize(
    ("tool", "names"), [(write_file, ["filename", "source_code"]), (execute_test_file, ["filename"])]
)
def test_a_model_is_shown_only_the_arguments(tool, names):
    schema = convert_to_openai_tool(tool)["function"]["parameters"]
    assert list(schema["properties"]) == schema["required"] == names


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        (write_file, {"filename": "a.py"}, "source_code"),
        (write_file, "a.py", "source_code"),
        (write_file, {"filename": "a.py", "source_code": 3}, "source_code"),
        (write_file, {"filename": "a.py", "source_code": "code:0123456789"}, "No code is known"),
        (execute_test_file, {}, "filename"),
        (execute_test_file, "a.py", "write it first"),
    ],
)
def test_mistakes_go_back_to_the_model(tool, arguments, said, tmp_path):
    answer = tool.invoke(arguments)
    assert answer.startswith("Error:")
    assert said in answer
    assert not list(tmp_path.iterdir())


def test_a_reference_is_written_as_its_code(tmp_path):
    write, _ = default_tools(tmp_path / "elsewhere")
    answer = asyncio.run(write.ainvoke({"filename": "a.py", "source_code": reference_to(Code("x = 1"))}))
    assert answer.report.files == [str(tmp_path / "elsewhere/a.py")]
    assert (tmp_path / "elsewhere/a.py").read_text() == "x = 1"


def test_a_copied_observation_keeps_its_report():
    assert copy.deepcopy(execute_test_file.invoke("a.py")).report.stop_reason is StopReason.BAD_INPUT
