"""The commands and their flags."""

import argparse
import json
from pathlib import Path
from typing import Any

from casewright import __version__

SOURCES = "a Python file, folder, module name or FILE::FUNCTION; an OpenAPI file or URL; a HAR, Postman or curl file; manual cases"
_PYTHON = "the project's interpreter (default: the configured one, else its .venv, else the active one)"
EXIT_CODES = "exit codes: 0 passed or only written, 1 failed, 2 bad input, 3 error, time-out or no tests"


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _capability(text: str) -> tuple[str, Any]:
    name, value = _assignment(text)
    # A version such as 17.0 is text.
    if (
        value.lower() in ("true", "false")
        or value.startswith(("{", "["))
        or (value.isdecimal() and "ersion" not in name)
    ):
        try:
            return name, json.loads(value.lower() if value.isalpha() else value)
        except ValueError:
            raise argparse.ArgumentTypeError(f"the value of {name} is not valid JSON") from None
    return name, value


def _days(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError("give a number of days, 0 or more")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not (name.strip() and colon):
        raise argparse.ArgumentTypeError("write it as 'Name: value'")
    return name.strip(), value.strip()


_MANY: dict[str, Any] = {"action": "append", "default": []}
_ASSIGNMENTS: dict[str, Any] = _MANY | {"metavar": "NAME=VALUE", "type": _assignment}
_VARIABLES: dict[str, Any] = _ASSIGNMENTS | {"dest": "variables"}
_ACCOUNTS: dict[str, Any] = _ASSIGNMENTS | {"dest": "accounts", "metavar": "NAME=PASSWORD"}
_RESULTS: dict[str, Any] = {"metavar": "FILE", "help": "also write a copy of the sheet, with the verdicts"}
_HEADERS: dict[str, Any] = _MANY | {"dest": "headers", "metavar": "'NAME: VALUE'", "type": _header}


def _saving() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--html", metavar="FILE", help="also write the report as one page")
    parser.add_argument("--junit", metavar="FILE", help="also write the report as JUnit XML")
    return parser


def _working() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False, parents=[_modelling()])
    add = parser.add_argument
    add("--concurrency", metavar="N", type=_count, default=1, help="jobs at one time (default: 1)")
    add("--schedules", metavar="FILE", type=Path, help="a TOML file of flows to run at set times")
    add(
        "--no-isolation",
        action="store_true",
        help="take jobs even though they can reach Redis and each other",
    )
    return parser


def _modelling() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument
    add("--model", help="embedded[:HUB_ID or folder] (default), ollama:NAME, openai:NAME or none")
    add("--llm", help="a model setting", **_ASSIGNMENTS)
    return parser


def _common(*, saving: bool = True) -> argparse.ArgumentParser:
    parents = [_modelling(), _saving()] if saving else [_modelling()]
    parser = argparse.ArgumentParser(add_help=False, parents=parents)
    add = parser.add_argument
    add("--python", help=_PYTHON)
    add("--json", action="store_true", help="print only the result on stdout, as JSON")
    return parser


def _running() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument_group("running tests").add_argument
    add("--timeout", metavar="SECONDS", type=float, help="limit for one pytest run (default: 300)")
    add("--env", help="a variable for the tests", **_ASSIGNMENTS)
    add("--pytest-args", metavar="ARGS", help="more arguments for pytest, as in --pytest-args='-k login'")
    add(
        "--network",
        action=argparse.BooleanOptionalAction,
        help="default: open for your tests, closed for a model's",
    )
    add("--allow-write", metavar="PATH", action="append", help="another place where tests may write")
    add("--overwrite", action="store_true", help="replace a file that casewright did not write")
    return parser


def _asking() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument
    add("--workspace", default=".", help="the only folder to work in (default: this one)")
    add(
        "--allow-program",
        dest="allow_programs",
        metavar="NAME",
        action="append",
        help="consent to another program",
    )
    return parser


def _reading() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help=SOURCES)
    add = parser.add_argument_group("reading sources").add_argument
    add(
        "--column",
        dest="columns",
        metavar="ROLE=HEADER",
        help="what a column or label of manual cases holds; the role 'ignore' passes it over",
        type=_assignment,
        **_MANY,
    )
    add("--var", help="a value for a {{variable}}", **_VARIABLES)
    add("--header", help="sent with each request", **_HEADERS)
    add("--ca-bundle", metavar="FILE", help="certificates of a private CA")
    return parser


def _generating() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument
    add("--out", default="tests", help="the folder for the test files (default: tests)")
    add("--workspace", default=".", help="the project's folder (default: this one)")
    add("--budget", metavar="SECONDS", type=float, help="time for each module (default: 60) or API (300)")
    add("--seed", type=int, help="for the random choices (default: 0)")
    add("--diff", metavar="REF", help="only the functions changed since this git revision")
    add("--exclude", metavar="REGEX", help="paths of an API, or modules of a package, to leave out")
    add(
        "--requirements",
        metavar="FILE",
        help="a document that says what the code should do; needs a large model",
    )
    add = parser.add_argument_group("manual cases").add_argument
    add(
        "--kind",
        choices=("api", "web", "app", "requirements"),
        help="what manual cases are about (default: inferred), or that they are to be drafted from requirements",
    )
    add("--select", metavar="WHICH", action="append", help="only the cases with this id, module or priority")
    add("--update", action="store_true", help="record values again, or read changed cases; keep your edits")
    add("--results", **_RESULTS)
    add = parser.add_argument_group("app tests").add_argument
    add("--appium-url", metavar="URL", help="your Appium server")
    add(
        "--capability",
        dest="capabilities",
        metavar="NAME=VALUE",
        type=_capability,
        action="append",
        default=[],
        help="such as platformName=Android or bundleId=com.example.shop",
    )
    add = parser.add_argument_group("API and web tests").add_argument
    add("--base-url", metavar="URL", help="your server; requests go nowhere else")
    add(
        "--account",
        help="someone whom the cases name; NAME=env:VARIABLE reads the password there",
        **_ACCOUNTS,
    )
    add("--profile", metavar="NAME", help="take the base URL, accounts and variables from the configuration")
    add(
        "--allow-host",
        dest="allow_hosts",
        metavar="HOST",
        action="append",
        help="admit another, such as a login server",
    )
    add(
        "--allow-changes", action="store_true", help="also change and delete data that the run did not create"
    )
    add("--probe", action="store_true", help="also send invalid and hostile input")
    add("--dry-run", action="store_true", help="list what would be sent, and send nothing")
    add("--rate", metavar="N", type=float, help="requests a second at most (default: 50)")
    return parser


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="casewright",
        description="Write pytest files, run them, and report what happened.",
        epilog=EXIT_CODES,
    )
    parser.add_argument("--version", action="version", version=f"casewright {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, parents=parents, allow_abbrev=False
        )

    command("demo", "see casewright test a bundled example and find its bug", _common(), _running())

    add = command("init", "find the project's interpreter and a local model, and save them").add_argument
    add("--python", help="the interpreter to save, in place of the one that is found")
    add("--model", help="the model to save, in place of the one that is found")

    add = command(
        "run", "write the given test source to a file, run it and report", _common(), _running()
    ).add_argument
    add("file", metavar="FILE", help="pytest source, or a chat reply that holds some; - reads stdin")
    add("--instruction", help="what to do, in English or Chinese (default: write and run)")
    add("--filename", help="where to write it, inside the workspace (default: derived from the code)")
    add("--workspace", default=".", help="the folder to write and run in (default: this one)")
    add(
        "--repair", action="store_true", help="have the model mend broken syntax, imports, set-up or locators"
    )

    summary = "make tests, prove them by running them, and report"
    command("generate", summary, _common(), _generating(), _reading(), _running())

    add = command("dismiss", "never report these findings again").add_argument
    add(
        "ids",
        metavar="ID",
        nargs="+",
        help="as a finding shows it, such as shop.cart.total:boundary-IndexError",
    )
    add("--reason", default="", help="why it is no bug, for your colleagues")
    add("--workspace", default=".", help="the project's folder (default: this one)")

    add = command("cases", "draft manual cases from a requirements document", _modelling()).add_argument
    add(
        "sources",
        metavar="SOURCE",
        nargs="+",
        help="a .md, .txt, .docx or .pdf file; also a spec or a capture",
    )
    add(
        "--out", metavar="FILE", default="cases.xlsx", help="an .xlsx, .csv or .md file (default: cases.xlsx)"
    )
    add("--account", help="someone whom the cases may name", **_ACCOUNTS)
    add("--profile", metavar="NAME", help="take the accounts from the configuration")
    add("--header", help="sent when a spec is fetched", **_HEADERS)
    add("--overwrite", action="store_true", help="replace a file that casewright did not write")
    add("--json", action="store_true", help="print only the result on stdout, as JSON")

    add = command("review", "show what a change does, by running both revisions", _common()).add_argument
    add("--base", metavar="REF", required=True, help="the git revision to compare the work tree with")
    add("--workspace", default=".", help="the project's folder (default: this one)")
    add("--markdown", metavar="FILE", help="also write the result as a comment for a pull request")
    add("--budget", metavar="SECONDS", type=float, help="time for each module (default: 30)")
    add("--seed", type=int, help="for the random choices (default: 0)")
    add("--exclude", metavar="REGEX", help="files to leave out")
    add("--env", help="a variable for the code", **_ASSIGNMENTS)

    add = command("inspect", "show what was read from the sources", _reading()).add_argument
    add("--model", help="a model to ask about manual cases in an unknown layout (default: none)")
    add("--llm", help="a model setting", **_ASSIGNMENTS)
    add("--python", help="the project's interpreter, to find a module by name")
    add("--json", action="store_true", help="print it as JSON")

    add = command("ask", "carry out a request about testing", _common(), _running(), _asking()).add_argument
    add(
        "instruction",
        help='in English or Chinese, such as "write tests for cart.py", "why did test_total fail?" '
        'or "run check.py and confirm that it exits 0"',
    )

    summary = "work on the project's tests in a conversation"
    command("chat", summary, _modelling(), _running(), _asking()).add_argument("--python", help=_PYTHON)

    add = command("flow", "take the steps of a TOML file in order", _common(), _running()).add_argument
    add("file", metavar="FILE")
    add("--workspace", default=".", help="the folder to work in (default: this one)")

    add = command("runs", "list past runs, or show one with its steps", _saving()).add_argument
    add("id", metavar="ID", nargs="?", help="a run's id, or its first letters")
    add("--limit", metavar="N", type=_count, default=20, help="how many to list (default: 20)")
    add("--results", **_RESULTS)
    add("--patch", metavar="N", type=_count, help="print only its Nth proposed change, for git apply")
    add("--prune", metavar="DAYS", type=_days, help="forget the runs that are older than this")
    add("--json", action="store_true", help="print it as JSON")

    add = command("resume", "go on with a run that was interrupted or killed", _common()).add_argument
    add("id", metavar="ID")
    add("--results", **_RESULTS)
    again = "the journal keeps no secrets, so give this again"
    withheld = {"--env": _ASSIGNMENTS, "--var": _VARIABLES, "--header": _HEADERS, "--account": _ACCOUNTS}
    for flag, kind in withheld.items():
        add(flag, help=again, **kind)

    add = command("compare", "show new failures, fixes and changes in coverage").add_argument
    add("before", metavar="A", help="a run's id, or a report saved with --json")
    add("after", metavar="B")
    add("--json", action="store_true", help="print it as JSON")

    summary = "check the model, the interpreter, the sandbox and the browser, and say how to mend each"
    command("doctor", summary, _common(saving=False))

    add = command("serve", "take jobs over HTTP, for workers to do", _working()).add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, default=8420, help="default: 8420")
    add("--local", action="store_true", help="also start Redis and a worker, which gets the worker's flags")

    command("worker", "do the jobs that a server has taken", _working())

    add = command(
        "mcp", "offer run, generate and ask to a coding agent, on stdio", _modelling(), _running(), _asking()
    ).add_argument
    add("--python", help=_PYTHON)
    return parser
