"""Whether the executor, chained after a user's own chain, does what the instruction beside the code says.

python -m benchmarks.instructions MODEL instructions_2.tsv
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from langchain_core.runnables import RunnablePassthrough

import casewright as cw

CODE = "from pathlib import Path\n\n\ndef test_mark():\n    assert Path('executed').write_text('yes')\n"


def done_for(instruction, model):
    workspace = Path(tempfile.mkdtemp())
    chain = RunnablePassthrough.assign(code=lambda _: CODE) | cw.create_executor(model, workspace=workspace)
    report = chain.invoke({"input": instruction})["report"]
    if (workspace / "executed").exists():
        return "run", report
    return "write" if report.outcome == "not_run" else "refused", report


def main(model, table):
    totals = Counter()
    for line in Path(__file__).with_name(table).read_text(encoding="utf-8").splitlines():
        instruction, told = line.split("\t")
        done, report = done_for(instruction, model)
        as_told = done == told and report.stop_reason != "not_understood"
        verdict = "as told" if as_told else "refused" if done in ("refused", told) else "opposite"
        totals.update({verdict: 1, "model calls": report.usage.model_calls})
        if not as_told:
            print(f"{verdict} ({told}): {instruction}", flush=True)
    print(dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])
