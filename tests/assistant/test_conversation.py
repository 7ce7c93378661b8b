import io
import json
import subprocess
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage

import casewright as cw
from casewright.cli import main
from casewright.history import journal
from casewright.models.budget import estimate_tokens
from tests.assistant.shop import TESTS, create, driver, edit, finish, write
from tests.doubles import ModelServer, Reply, action

NEW = "from cart import total\n\n\ndef test_it():\n    assert total([]) == 0\n"
READ = action("read_file", path="cart.py")


def ask(server):
    return cw.ask("fix the failing test", model=cw.Settings(model="openai:m", base_url=server.url))


def test_native_calls_are_answered_by_tool_messages(passing):
    calls = [("read_file", {"path": "cart.py"}), ("finish", {"answer": "Fine.", "done": True})]
    with ModelServer(*(Reply(tool_call=it) for it in calls)) as server:
        report = ask(server)
    *_, made, seen = server.requests[-1].body["messages"]
    assert (seen["role"], seen["tool_call_id"]) == ("tool", made["tool_calls"][0]["id"])
    assert "def total" in seen["content"]
    assert (report.answer, report.usage.model_calls) == ("Fine.", 2)


@pytest.mark.parametrize("first", [[Reply("m does not support tools", status=400)], ["Gladly!"] * 3])
def test_a_server_that_refuses_or_ignores_tools_gets_json(passing, first):
    with ModelServer(*first, READ, finish("Fine.")) as server:
        assert ask(server).answer == "Fine."
    last = server.requests[-1].body
    assert "tools" not in last
    assert last["messages"][-1]["content"].startswith("Observation from read_file")


def test_thirty_long_steps_fit_a_small_context(passing, monkeypatch):
    monkeypatch.setenv("LLM_CONTEXT_SIZE", "8192")
    write({"long.txt": "".join(f"line {number} of a long file\n" for number in range(5_000))})
    model = driver(*(action("read_file", path="long.txt", start=100 * it + 1) for it in range(30)))
    report = cw.ask("fix the failing test", model=model)
    assert (report.outcome, report.usage.model_calls) == ("passed", 31)
    assert max(map(estimate_tokens, model.prompts)) < 8192
    assert "fix the failing test" in model.prompts[-1]
    assert "line 2900 of" in model.prompts[-1]


def test_after_ctrl_c_it_goes_on_with_what_it_had_done(passing):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cw.ask("write tests for cart.py", model=driver(READ, create(NEW), interrupt))
    model = driver()
    report = cw.resume(journal.latest(1)[0].id, model=model)
    assert (report.outcome, [Path(it).name for it in report.files]) == ("passed", ["test_new.py"])
    assert len(model.prompts) == 1
    assert "Saved tests/test_new.py" in model.prompts[0]


def test_the_executor_takes_a_history_and_streams_its_steps(passing):
    model = driver(READ, jobs=["mend"])
    inputs = {"input": "then mend it", "chat_history": [HumanMessage("is test_total slow?"), ("ai", "No.")]}
    chunks = list(cw.create_executor(model).stream(inputs))
    assert chunks[0]["actions"][0].tool == "read_file"
    assert chunks[-1]["output"].startswith("passed")
    assert all("User: is test_total slow?\nAgent: No." in it for it in model.prompts)


def test_a_history_of_anything_else_is_refused(passing):
    with pytest.raises(cw.CasewrightError, match="chat_history is not a list of messages"):
        cw.ask("fix the failing test", model=driver(), chat_history=[3])


def test_chat_remembers_until_told_to_forget_and_piped_input_is_no_yes(passing, monkeypatch, capsys):
    look = json.dumps({"jobs": ["look"]})
    replies = [edit("== 12", "== 18"), finish("It needs your yes.", done=False), look, finish(), finish()]
    monkeypatch.setattr("sys.stdin", io.StringIO("fix the failing test\ny\n/new\nfix the failing test\n"))
    with ModelServer(*replies) as server:
        monkeypatch.setenv("LLM_BASE_URL", server.url)
        assert main(["chat", "--model", "openai:m"]) == 0
    prompts = [json.dumps(it.body["messages"]) for it in server.requests]
    assert ["It needs your yes." in it for it in prompts[2:]] == [True, True, False]
    assert "+    assert total([10, 5], discount=3) == 18" in capsys.readouterr().out
    assert Path("tests/test_cart.py").read_text() == TESTS


def test_the_tools_have_schemas_and_keep_the_guard_in_any_agent(passing):
    tools = {it.name: it for it in cw.testing_tools()}
    assert all(it.args and "work" not in it.args for it in tools.values())
    change = {"path": "tests/test_cart.py", "replace": [{"old": "== 12", "new": "> 0"}]}
    assert "needs the user's yes" in tools["edit_test_file"].invoke(change)
    assert tools["search_project"].invoke({"pattern": "def tot"}).startswith("cart.py:5: def total(")
    assert '"total"' in tools["inspect_source"].invoke({"source": "cart.py"})


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_proposal_is_shown_whole_and_git_applies_it(passing, capsys, end):
    long = f"WORDS = '{'word ' * 40}'"
    Path("cart.py").write_bytes(f"{long}{end}LIMIT = 1".encode())
    fix = action("try_source_fix", path="cart.py", replace=[{"old": "= 1", "new": "= 2"}])
    run = cw.ask("why did test_total fail?", model=driver(fix)).run_id
    main(["runs", run])
    assert f" {long}\n-LIMIT = 1\n" in capsys.readouterr().out
    main(["runs", run, "--patch", "1"])
    subprocess.run(["git", "apply"], input=capsys.readouterr().out.encode(), check=True)
    assert Path("cart.py").read_bytes() == f"{long}{end}LIMIT = 2".encode()
    assert main(["runs", run, "--patch", "2"]) == 2
