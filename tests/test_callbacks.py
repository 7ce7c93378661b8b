import threading
from pathlib import Path

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda

import casewright as cw
from casewright.chains.assign import assign_in_this_thread
from tests.doubles import scripted


class Runs(BaseCallbackHandler):
    def __init__(self):
        self.names, self.parents = {}, {}

    def on_chain_start(self, serialized, _given, *, run_id, parent_run_id=None, **details):
        self.names[run_id] = details.get("name") or serialized["name"]
        self.parents[run_id] = parent_run_id

    on_tool_start = on_chat_model_start = on_chain_start

    def around(self, name):
        run = next(run for run, called in self.names.items() if called == name)
        outer = []
        while run := self.parents[run]:
            outer.append(self.names[run])
        return outer


def test_a_handler_sees_the_chain_its_model_calls_and_the_tools_as_one_job():
    Path("lock.py").write_text(
        "import hashlib\n\n"
        "def opens(word: str) -> bool:\n"
        "    if hashlib.md5(word.encode()).hexdigest().startswith('0badc0de'):\n"
        "        return True\n"
        "    return False\n"
    )
    runs = Runs()
    job = RunnableLambda(lambda source: cw.generate(source, model=scripted("no idea"), budget=4))
    assert job.invoke("lock.py", {"callbacks": [runs]}).outcome == "passed"
    assert {"unit_tests", "RunnableAssign<code>", "generate"} <= set(runs.around("ScriptedChat"))
    assert {"AgentExecutor", "generate"} <= set(runs.around("execute_test_file"))


def test_an_assigned_chain_stays_in_the_thread_that_hears_ctrl_c():
    chain = assign_in_this_thread(thread=RunnableLambda(lambda _: threading.current_thread()))
    assert chain.invoke({"input": "x"}) == {"input": "x", "thread": threading.current_thread()}
