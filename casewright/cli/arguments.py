"""The commands, in the order of `casewright --help`."""

import argparse
from typing import Protocol

from casewright import __version__
from casewright.cli import flag_types, flags

_DESCRIPTION = """\
Turn code, API descriptions and manual cases into pytest files, run them,
and report what happened."""
_EPILOG = """\
examples:
  casewright demo
  casewright generate src/shop --html report.html
  casewright generate openapi.yaml --base-url http://localhost:8000
  casewright generate cases.xlsx --base-url http://localhost:8000
  casewright generate --help

exit codes:
  0  passed, or only written     2  bad input
  1  failed, or a bug was found  3  error, time-out or no tests"""


class _AddCommand(Protocol):
    def __call__(
        self, name: str, summary: str, *parents: argparse.ArgumentParser
    ) -> argparse.ArgumentParser: ...


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="casewright",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"casewright {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, parents=parents, allow_abbrev=False
        )

    _add_setting_up(command)
    _add_testing(command)
    _add_past_runs(command)
    _add_services(command)
    return parser


def _add_setting_up(command: _AddCommand) -> None:
    command("demo", "test a bundled example, and find its bug", flags.job(), flags.running_tests())

    add = command("init", "find and save the project's interpreter and a local model").add_argument
    add("--python", help="the interpreter to save, in place of the one that is found")
    add("--model", help="the model to save, in place of the one that is found")

    summary = "check the model, interpreter, sandbox and browser"
    add = command("doctor", summary, flags.model()).add_argument
    add("--python", help=flags.PYTHON_HELP)
    add("--json", action="store_true", help="print it as JSON")


def _add_testing(command: _AddCommand) -> None:
    summary = "write and run tests for code, an API or manual cases"
    command("generate", summary, flags.job(), flags.generating(), flags.sources(), flags.running_tests())

    add = command(
        "run", "save test code that you supply, and run it", flags.job(), flags.running_tests()
    ).add_argument
    add("file", metavar="FILE", help="pytest source, or a chat reply that holds some; - reads stdin")
    add("--instruction", help="what to do, in English or Chinese (default: write and run)")
    add("--filename", help="where to write it, inside the workspace (default: derived from the code)")
    add("--workspace", default=".", help="the folder to write and run in (default: this one)")
    add(
        "--repair", action="store_true", help="have the model mend broken syntax, imports, set-up or locators"
    )

    add = command(
        "ask",
        "carry out a request about testing, in your own words",
        flags.job(),
        flags.running_tests(),
        flags.assistant(),
    ).add_argument
    add(
        "instruction",
        help='in English or Chinese, such as "write tests for cart.py", "why did test_total fail?" '
        'or "run check.py and confirm that it exits 0"',
    )

    summary = "work on the project's tests in a conversation"
    command("chat", summary, flags.model(), flags.running_tests(), flags.assistant()).add_argument(
        "--python", help=flags.PYTHON_HELP
    )

    add = command("review", "show what a change does, by running both revisions", flags.job()).add_argument
    add("--base", metavar="REF", required=True, help="the git revision to compare the work tree with")
    add("--workspace", default=".", help="the project's folder (default: this one)")
    add("--markdown", metavar="FILE", help="also write the result as a comment for a pull request")
    add("--budget", metavar="SECONDS", type=float, help="time for each module (default: 30)")
    add("--seed", type=int, help="for the random choices (default: 0)")
    add("--exclude", metavar="REGEX", help="files to leave out")
    add("--env", help="a variable for the code", **flags.ASSIGNMENTS)

    add = command("cases", "draft manual cases from a requirements document", flags.model()).add_argument
    add(
        "sources",
        metavar="SOURCE",
        nargs="+",
        help="a .md, .txt, .docx or .pdf file; also a spec or a capture",
    )
    add(
        "--out", metavar="FILE", default="cases.xlsx", help="an .xlsx, .csv or .md file (default: cases.xlsx)"
    )
    add("--account", help="someone whom the cases may name", **flags.ACCOUNTS)
    add("--profile", metavar="NAME", help="take the accounts from the configuration")
    add("--header", help="sent when a spec is fetched", **flags.HEADERS)
    add("--overwrite", action="store_true", help="replace a file that casewright did not write")
    add("--json", action="store_true", help="print only the result on stdout, as JSON")

    add = command("inspect", "show what generate would read from the sources", flags.sources()).add_argument
    add("--model", help="a model to ask about manual cases in an unknown layout (default: none)")
    add("--llm", help="a model setting", **flags.ASSIGNMENTS)
    add("--python", help="the project's interpreter, to find a module by name")
    add("--json", action="store_true", help="print it as JSON")

    add = command("dismiss", "stop reporting findings that are no bugs").add_argument
    add(
        "ids",
        metavar="ID",
        nargs="+",
        help="as a finding shows it, such as shop.cart.total:boundary-IndexError",
    )
    add("--reason", default="", help="why it is no bug, for your colleagues")
    add("--workspace", default=".", help="the project's folder (default: this one)")

    add = command(
        "flow", "take the steps of a TOML file in order", flags.job(), flags.running_tests()
    ).add_argument
    add("file", metavar="FILE", help="the flow, as a TOML file")
    add("--workspace", default=".", help="the folder to work in (default: this one)")


def _add_past_runs(command: _AddCommand) -> None:
    add = command("runs", "list past runs, or show one with its steps", flags.report_files()).add_argument
    add("id", metavar="ID", nargs="?", help="a run's id, or its first letters")
    add("--limit", metavar="N", type=flag_types.count, default=20, help="how many to list (default: 20)")
    add("--results", **flags.RESULTS)
    add(
        "--patch",
        metavar="N",
        type=flag_types.count,
        help="print only its Nth proposed change, for git apply",
    )
    add("--prune", metavar="DAYS", type=flag_types.days, help="forget the runs that are older than this")
    add("--json", action="store_true", help="print it as JSON")

    add = command("resume", "go on with a run that was interrupted or killed", flags.job()).add_argument
    add("id", metavar="ID", help="a run's id, or its first letters")
    add("--results", **flags.RESULTS)
    again = "the journal keeps no secrets, so give this again"
    withheld = {
        "--env": flags.ASSIGNMENTS,
        "--var": flags.VARIABLES,
        "--header": flags.HEADERS,
        "--account": flags.ACCOUNTS,
    }
    for flag, kind in withheld.items():
        add(flag, help=again, **kind)

    add = command("compare", "show new failures, fixes and coverage between two runs").add_argument
    add("before", metavar="A", help="a run's id, or a report saved with --json")
    add("after", metavar="B", help="the later one")
    add("--json", action="store_true", help="print it as JSON")


def _add_services(command: _AddCommand) -> None:
    add = command("serve", "take jobs over HTTP, for workers to do", flags.worker()).add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, default=8420, help="the port to listen on (default: 8420)")
    add("--local", action="store_true", help="also start Redis and a worker, which gets the worker's flags")

    command("worker", "do the jobs that a server has taken", flags.worker())

    add = command(
        "mcp",
        "offer run, generate and ask to a coding agent, on stdio",
        flags.model(),
        flags.running_tests(),
        flags.assistant(),
    ).add_argument
    add("--python", help=flags.PYTHON_HELP)
