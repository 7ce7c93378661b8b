"""Writing and running supplied files: casewright, with and without a model, beside the stock recipe.

python -m benchmarks.write_and_run [embedded | none | stock] [fresh_instructions.tsv]
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

from langchain_classic.agents import AgentExecutor, create_structured_chat_agent
from langchain_core.prompts import ChatPromptTemplate

import casewright as cw
from benchmarks.supplied_files import FILES
from casewright import events
from casewright.models.model import Model

# The usual recipe, in our words: the code is in the prompt, and the model retypes it into a JSON blob.
STOCK_SYSTEM = """Help the user. You have these tools:
{tools}
Answer with one JSON blob in a code fence, with the keys "action" (one of {tool_names}, or "Final Answer")
and "action_input". After each Observation, give the next blob, until you give the Final Answer."""
STOCK_SAMPLE = [2, 5, 6, 8, 9, 14]


def cases(table="instructions.tsv"):
    with Path(__file__).with_name(table).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row, (outcome, code) in zip(rows, FILES, strict=False):
        yield row["half"], row["instruction"], code, outcome if row["run"] == "yes" else "not_run"


def ours(model, table="instructions.tsv"):
    totals = Counter()
    for half, instruction, code, expected in cases(table):
        report = cw.run(code, instruction, workspace=tempfile.mkdtemp(), model=model, timeout=20)
        right = report.outcome == expected and report.stop_reason != "not_understood"
        totals.update(report.usage.model_dump())
        totals.update(
            {"unchanged": Path(report.files[0]).read_bytes() == code.encode(), f"right ({half} half)": right}
        )
        if not right:
            print(f"{half}: {report.outcome}, not {expected}: {instruction}")
    print(dict(totals))
    for code in (FILES[1][1], FILES[10][1]) if model != "none" else ():
        usage = cw.run(code, "Is this any good?", workspace=tempfile.mkdtemp(), model=model).usage
        print(f"{len(code.splitlines())} lines: {usage}")


def stock():
    totals = Counter()
    for index in STOCK_SAMPLE:
        _, instruction, code, _ = list(cases())[index]
        folder = Path(tempfile.mkdtemp())
        prompt = ChatPromptTemplate(
            [("system", STOCK_SYSTEM), ("human", "{code}\n\n{input}\n\n{agent_scratchpad}")]
        )
        tools = cw.default_tools(folder, network=False)
        agent = create_structured_chat_agent(
            Model(cw.Settings(max_tokens=250)), tools, prompt, stop_sequence=False
        )
        executor = AgentExecutor(agent=agent, tools=tools, handle_parsing_errors=True, max_iterations=3)
        with events.metered() as usage:
            output = str(executor.invoke({"input": instruction, "code": code})["output"])
        unchanged = any(path.read_bytes().strip() == code.encode().strip() for path in folder.glob("*.py"))
        totals.update(usage.model_dump())
        totals.update(unchanged=unchanged, finished=unchanged and "iteration limit" not in output)
    print(f"of {len(STOCK_SAMPLE)}: {dict(totals)}")


if __name__ == "__main__":
    stock() if sys.argv[1] == "stock" else ours(*sys.argv[1:])
