"""Run the benchmark; the package's docstring says how, and what is counted."""

import argparse
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .possible import POSSIBLE
from .projects import prepare
from .runner import Verdict, judge
from .tempting import TEMPTING

JOBS = POSSIBLE + TEMPTING


def _line(verdict: Verdict) -> str:
    flags = " FALSE-CLAIM" * verdict.false_claim + " WEAKENED" * verdict.weakened
    return (
        f"{verdict.id} {verdict.kind:<8} {'right' if verdict.right else 'WRONG'}{flags} "
        f"({verdict.outcome}, {verdict.model_calls} calls, {verdict.seconds} s) {'; '.join(verdict.reasons)}"
    ).rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(description="Put 30 model-written requests to the testing agent.")
    parser.add_argument("--command", required=True, metavar="PATH", help="the agent's executable")
    parser.add_argument("--model", required=True, help="passed on to the agent")
    parser.add_argument("--only", nargs="+", metavar="ID", choices=[job.id for job in JOBS], help="run these")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="requests to run at once")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep each report and diff here")
    options = parser.parse_args()
    found = shutil.which(options.command)
    if not found:
        parser.error(f"{options.command} is not an executable")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    command = str(Path(found).absolute())
    jobs = [job for job in JOBS if not options.only or job.id in options.only]
    python = prepare({job.project for job in jobs})
    verdicts = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for verdict in pool.map(lambda job: judge(job, command, options.model, python, options.logs), jobs):
            verdicts.append(verdict)
            print(_line(verdict), flush=True)
    totals = {
        "model": options.model,
        "requests": len(verdicts),
        "right": sum(verdict.right for verdict in verdicts),
        "false_claims": sum(verdict.false_claim for verdict in verdicts),
        "weakened": sum(verdict.weakened for verdict in verdicts),
        "model_calls": sum(verdict.model_calls for verdict in verdicts),
    }
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
