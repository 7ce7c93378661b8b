"""`casewright chat`: requests about testing, one after another."""

from argparse import Namespace

from casewright import jobs
from casewright.cli.values import model_of, options_of


def chat(arguments: Namespace) -> int:
    report = jobs.ask(input("> "), arguments.workspace, model_of(arguments), **options_of(arguments))
    print(report)
    return report.exit_code
