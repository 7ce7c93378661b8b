"""The commands and their flags."""

import argparse

from casewright import __version__

EXIT_CODES = "exit codes: 0 passed or only written, 1 failed, 2 bad input, 3 error, time-out or no tests"


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _common() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument
    add("--model", help="embedded[:HUB_ID or folder] (default), ollama:NAME, openai:NAME or none")
    add("--llm", metavar="NAME=VALUE", type=_assignment, action="append", default=[], help="a model setting")
    add("--python", help="the project's interpreter (default: its .venv, else the active environment)")
    add("--json", action="store_true", help="print only the result on stdout, as JSON")
    return parser


def _running() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument_group("running tests").add_argument
    add("--timeout", metavar="SECONDS", type=float, help="limit for one pytest run (default: 300)")
    add(
        "--env",
        metavar="NAME=VALUE",
        type=_assignment,
        action="append",
        default=[],
        help="a variable for the tests",
    )
    add("--pytest-args", metavar="ARGS", help="more arguments for pytest, as in --pytest-args='-k login'")
    add(
        "--network",
        action=argparse.BooleanOptionalAction,
        help="default: open for your tests, closed for a model's",
    )
    add("--allow-write", metavar="PATH", action="append", help="another place where tests may write")
    add("--overwrite", action="store_true", help="replace a file that casewright did not write")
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

    command("demo", "generate, write and run tests for a bundled example", _common(), _running())

    add = command(
        "run", "write the given test source to a file, run it and report", _common(), _running()
    ).add_argument
    add("file", metavar="FILE", help="pytest source, or a chat reply that holds some; - reads stdin")
    add("--instruction", help="what to do, in English or Chinese (default: write and run)")
    add("--filename", help="where to write it, inside the workspace (default: derived from the code)")
    add("--workspace", default=".", help="the folder to write and run in (default: this one)")
    add("--repair", action="store_true", help="have the model mend broken syntax, imports or set-up")

    add = command(
        "generate", "make tests, prove them by running them, and report", _common(), _running()
    ).add_argument
    add("sources", metavar="SOURCE", nargs="+", help="a Python file")
    add("--out", default="tests", help="the folder for the test files (default: tests)")

    command("doctor", "check the model, the interpreter and the sandbox, and say how to mend each", _common())
    return parser
