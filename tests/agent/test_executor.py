import asyncio
import re
from itertools import count
from pathlib import Path

import pytest
from langchain_classic.agents import AgentExecutor, create_structured_chat_agent
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.tools import Tool, tool

import casewright as cw
from casewright import events
from casewright.agent.planner import MAX_STEPS
from casewright.errors import InputError
from tests.doubles import action, fenced, scripted

CODE = "def test_text():\n    assert \"\\\\d 中文 {x}\" != ''\n"
WRITE_ONLY = "请根据以上源码生成文件"
WRITE_AND_RUN = "先根据以上源码生成文件，再执行测试用例并返回结果"
UNCLEAR = "Is this any good?"
FINISH = action("Final Answer")


@tool
def notify(text: str) -> str:
    """Tell the team."""
    return f"HEAD{text * 5000}TAIL"


def written():
    return [path.read_text("utf-8") for path in Path().glob("test_*.py")]


def tools_used(result):
    return [step.tool for step, _ in result["intermediate_steps"]]


def chain_of(code, llm=None, **arguments):
    return RunnablePassthrough.assign(code=lambda _: code) | cw.create_executor(llm, **arguments)


def own_executor(agent):
    """The executor of a user whose chain gives other code at every step."""
    numbers = count()
    load_case = RunnableLambda(lambda _: f"def test_n():\n    assert {next(numbers)} == 0\n")
    return AgentExecutor(
        agent=RunnablePassthrough.assign(code=load_case) | agent,
        tools=cw.default_tools(),
        verbose=True,
        return_intermediate_steps=True,
        handle_parsing_errors=True,
    )


def test_writing_and_running_needs_no_model_and_shows_each_step():
    seen = []
    with events.listening(seen.append):
        result = chain_of(CODE).invoke({"input": WRITE_AND_RUN})
    assert tools_used(result) == ["write_file", "execute_test_file"]
    assert result["output"].startswith("passed: 1 passed")
    assert result["report"].files[0] in result["output"]
    assert [event.text.split()[0] for event in seen] == ["Wrote", "Running"]


@pytest.mark.parametrize("code", [CODE, AIMessage(CODE), AIMessage(f"Here it is:\n{fenced(CODE)}\nEnjoy!")])
def test_code_reaches_the_disk_unchanged(code):
    report = chain_of(code).invoke({"input": WRITE_ONLY})["report"]
    assert (report.outcome, report.exit_code, written()) == ("not_run", 0, [CODE])


def test_code_may_come_inside_the_instruction():
    cw.create_executor().invoke({"input": f"Save this as test_mine.py\n{fenced(CODE)}"})
    assert Path("test_mine.py").read_text("utf-8") == CODE


def test_a_returned_value_is_no_assertion():
    report = cw.run("def test_demo(): return True\ndef test_other(): return False\n")
    assert [test.outcome for test in report.tests] == ["passed", "failed"]
    assert any("test_demo" in warning for warning in report.warnings)


def test_ainvoke_and_invoke_work_inside_a_running_loop():
    async def notebook():
        chain = chain_of(CODE)
        return [await chain.ainvoke({"input": WRITE_AND_RUN}), chain.invoke({"input": WRITE_AND_RUN})]

    assert [result["report"].outcome for result in asyncio.run(notebook())] == ["passed", "passed"]


def test_a_batch_keeps_its_runs_apart():
    results = cw.create_executor().batch([{"code": f"def test_n():\n    assert {n}\n"} for n in (0, 1)])
    assert [result["report"].outcome for result in results] == ["failed", "passed"]
    assert len(written()) == 2


def test_a_stream_gives_the_steps_and_then_the_report(capsys):
    first, second, last = chain_of(CODE, verbose=True).stream({"input": WRITE_ONLY})
    assert first["actions"][0].tool == "write_file"
    assert second["steps"][0].observation.startswith("Wrote")
    assert last["report"].outcome == "not_run"
    assert "write_file" in capsys.readouterr().out


def test_our_agent_runs_what_it_wrote_in_a_users_executor():
    agent = cw.create_agent(scripted(action("execute_test_file")), cw.default_tools())
    report = own_executor(agent).invoke({"input": UNCLEAR})["report"]
    assert (report.outcome, report.usage.model_calls) == ("passed", 1)
    assert written() == ["def test_n():\n    assert 0 == 0\n"]


def test_the_stock_agent_writes_by_reference():
    def write(prompt):
        return action("write_file", filename="test_n.py", source_code=re.search(r"code:\w{10}", prompt)[0])

    chat = scripted(write, action("execute_test_file", filename="test_n.py"), FINISH)
    agent = create_structured_chat_agent(chat, cw.default_tools(), cw.structured_chat_prompt)
    result = own_executor(agent).invoke({"input": WRITE_AND_RUN})
    assert result["intermediate_steps"][-1][1].startswith("passed: 1 passed")
    assert written() == ["def test_n():\n    assert 0 == 0\n"]


def test_the_packaged_prompt_is_bounded_and_holds_no_secret():
    prompt = cw.structured_chat_prompt.partial(tools="", tool_names="", agent_scratchpad="", input="")
    text = asyncio.run(prompt.ainvoke({"code": f'PASSWORD = "hunter2222"\n{CODE * 1000}'})).to_string()
    assert len(text) < 3000
    assert "hunter2222" not in text


def test_the_prompt_does_not_grow_with_the_file():
    chat = scripted(FINISH)
    for code in (CODE, CODE * 1000):
        cw.run(code, UNCLEAR, "test_a.py", model=chat)
    assert chat.prompts[0] == chat.prompts[1]


@pytest.mark.parametrize("model", ["none", scripted("All tests passed! You could also try pytest -v.")])
def test_an_instruction_that_is_not_understood_never_passes(model):
    report = cw.run(CODE, UNCLEAR, model=model)
    assert (report.outcome, report.stop_reason, report.exit_code) == ("error", "not_understood", 3)
    assert written() == [CODE]


def test_a_users_tools_are_called_and_their_output_clipped():
    plain = Tool("shout", str.upper, "Shout a text.")
    shout = '{"action": "shout", "action_input": "hey"}'
    chat = scripted(action("notify", text="hi"), shout, FINISH)
    result = chain_of(CODE, chat, tools=[notify, plain]).invoke({"input": "Save it and tell the team"})
    assert tools_used(result) == ["write_file", "notify", "shout"]
    assert re.search(r"HEAD.{1000,2000}TAIL.*HEY", chat.prompts[-1], re.S)


@pytest.mark.parametrize(("instruction", "outcome"), [("Tell the team", "not_run"), ("Run it", "passed")])
def test_a_model_that_repeats_itself_is_stopped_but_the_run_is_not_lost(instruction, outcome):
    result = chain_of(CODE, scripted(action("notify", text="hi")), tools=[notify]).invoke(
        {"input": instruction}
    )
    assert (result["report"].outcome, tools_used(result).count("notify")) == (outcome, 1)
    assert "same notify call" in result["output"]


def test_the_step_limit_ends_in_a_report():
    chat = scripted(*(action("notify", text=str(n)) for n in range(20)))
    result = chain_of(CODE, chat, tools=[notify]).invoke({"input": "Tell the team"})
    assert (result["report"].stop_reason, len(tools_used(result))) == ("step_limit", MAX_STEPS)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"code": None}, "no code"),
        ({"code": AIMessage(CODE, response_metadata={"finish_reason": "length"})}, "cut off"),
        ({"filename": "notes.txt"}, r"end in \.py"),
        ({"filename": "../test_a.py"}, "outside the workspace"),
        ({"instruction": "run " * 2000}, "over the limit"),
    ],
)
def test_bad_input_writes_nothing(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        cw.run(**{"code": CODE} | arguments)
    assert not written()


def test_unusable_tools_are_refused():
    with pytest.raises(InputError, match="nor a LangChain tool"):
        cw.create_executor(tools=[3])
    with pytest.raises(InputError, match="needs the write_file"):
        cw.create_agent(None, [notify])


@pytest.mark.parametrize(
    "instruction",
    ["生成文件并执行，不要修改代码", "Don't save, just run", "Do these tests pass?", "看看能不能通过"],
)
def test_wording_that_asks_for_results_needs_no_model(instruction):
    assert cw.run("def test_a():\n    assert 0\n", instruction, model="none").outcome == "failed"


def test_a_choice_of_tests_and_a_hidden_test_are_warned_of():
    code = "def test_a():\n    assert 0\n\ndef test_a():\n    assert 1\n"
    warnings = "\n".join(cw.run(code, "only run test_a", model="none").warnings)
    assert "was not followed" in warnings
    assert "test_a is defined more than once" in warnings


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"filename": "json.py"}, "would hide the module json"),
        ({"filename": "test_a.v2.py"}, "test_a_v2.py"),
        ({"pytest_args": "--bogus"}, "unrecognized arguments: --bogus"),
        ({"code": "Sorry, I can't help with that."}, "no Python code"),
    ],
)
def test_what_pytest_could_not_use_is_bad_input(arguments, cause):
    with pytest.raises(cw.CasewrightError, match=cause):
        cw.run(**{"code": "def test_a():\n    assert 1\n"} | arguments)


FAILING = "def test_one():\n    assert 1 == 2\n"


def test_a_chain_may_pipe_its_text_or_message_straight_in():
    executor = cw.create_executor("none")
    message = scripted(f"```python\n{FAILING}```")
    assert (message | executor).invoke("Write tests")["report"].outcome == "failed"
    assert asyncio.run(executor.ainvoke(FAILING))["report"].outcome == "failed"
    assert list(executor.stream("Sorry, I will not."))[-1]["report"].stop_reason == "bad_input"


def test_tests_under_another_key_do_not_run_the_projects_own_instead():
    Path("test_own.py").write_text("def test_own():\n    assert True\n")
    report = cw.create_executor("none").invoke({"source": FAILING, "input": "run the tests"})["report"]
    assert report.stop_reason == "bad_input"
    assert "Pass it as `code`" in report.message


def test_a_folder_that_was_asked_for_and_not_used_is_warned_of():
    model = scripted('{"action": "execute_test_file", "action_input": {}}')
    report = cw.run(FAILING, "先存到 tests 目录下，然后运行", model=model)
    assert report.outcome == "failed"
    assert "did not choose a folder" in report.warnings[0]


def test_in_a_tool_message_the_report_is_the_artifact():
    Path("test_one.py").write_text(FAILING)
    _, execute = cw.default_tools(".")
    call = {"type": "tool_call", "id": "1", "name": execute.name, "args": {"filename": "test_one.py"}}
    assert execute.invoke(call).artifact.outcome == "failed"
    assert execute.invoke(call["args"]).report.outcome == "failed"
