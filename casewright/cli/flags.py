"""Groups of flags. Each is a parent parser, which several commands can share."""

import argparse
from pathlib import Path
from typing import Any

from casewright.cli import flag_types

_SOURCES_HELP = "a Python file, folder, module name or FILE::FUNCTION; an OpenAPI file or URL; a HAR, Postman or curl file; manual cases"
PYTHON_HELP = "the project's interpreter (default: the configured one, else its .venv, else the active one)"
REPEATED: dict[str, Any] = {"action": "append", "default": []}
ASSIGNMENTS: dict[str, Any] = REPEATED | {"metavar": "NAME=VALUE", "type": flag_types.assignment}
VARIABLES: dict[str, Any] = ASSIGNMENTS | {"dest": "variables"}
ACCOUNTS: dict[str, Any] = ASSIGNMENTS | {"dest": "accounts", "metavar": "NAME=PASSWORD"}
RESULTS: dict[str, Any] = {"metavar": "FILE", "help": "also write a copy of the sheet, with the verdicts"}
HEADERS: dict[str, Any] = REPEATED | {
    "dest": "headers",
    "metavar": "'NAME: VALUE'",
    "type": flag_types.header,
}


def report_files() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--html", metavar="FILE", help="also write the report as one page")
    parser.add_argument("--junit", metavar="FILE", help="also write the report as JUnit XML")
    return parser


def worker() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False, parents=[model()])
    add = parser.add_argument
    add("--concurrency", metavar="N", type=flag_types.count, default=1, help="jobs at one time (default: 1)")
    add("--schedules", metavar="FILE", type=Path, help="a TOML file of flows to run at set times")
    add(
        "--no-isolation",
        action="store_true",
        help="take jobs even though they can reach Redis and each other",
    )
    return parser


def model() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument
    add(
        "--model",
        help="ollama:NAME, openai:NAME, embedded[:HUB_ID or folder] or none (default: the configured one, else embedded)",
    )
    add("--llm", help="a model setting, such as temperature=0.3", **ASSIGNMENTS)
    return parser


def job() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False, parents=[model(), report_files()])
    add = parser.add_argument
    add("--python", help=PYTHON_HELP)
    add("--json", action="store_true", help="print only the result on stdout, as JSON")
    return parser


def running_tests() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument_group("running tests").add_argument
    add("--timeout", metavar="SECONDS", type=float, help="limit for one pytest run (default: 300)")
    add("--env", help="a variable for the tests", **ASSIGNMENTS)
    add("--pytest-args", metavar="ARGS", help="more arguments for pytest, as in --pytest-args='-k login'")
    add(
        "--network",
        action=argparse.BooleanOptionalAction,
        help="default: open for your tests, closed for a model's",
    )
    add("--allow-write", metavar="PATH", action="append", help="another place where tests may write")
    add("--overwrite", action="store_true", help="replace a file that casewright did not write")
    return parser


def assistant() -> argparse.ArgumentParser:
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


def sources() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help=_SOURCES_HELP)
    add = parser.add_argument_group("reading sources").add_argument
    add(
        "--column",
        dest="columns",
        metavar="ROLE=HEADER",
        help="what a column or label of manual cases holds; the role 'ignore' passes it over",
        type=flag_types.assignment,
        **REPEATED,
    )
    add("--var", help="a value for a {{variable}}", **VARIABLES)
    add("--header", help="sent with each request", **HEADERS)
    add("--ca-bundle", metavar="FILE", help="certificates of a private CA")
    return parser


def generating() -> argparse.ArgumentParser:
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
    add("--results", **RESULTS)
    add = parser.add_argument_group("app tests").add_argument
    add("--appium-url", metavar="URL", help="your Appium server")
    add(
        "--capability",
        dest="capabilities",
        metavar="NAME=VALUE",
        type=flag_types.capability,
        action="append",
        default=[],
        help="such as platformName=Android or bundleId=com.example.shop",
    )
    add = parser.add_argument_group("API and web tests").add_argument
    add("--base-url", metavar="URL", help="your server; requests go nowhere else")
    add(
        "--account",
        help="someone whom the cases name; NAME=env:VARIABLE reads the password there",
        **ACCOUNTS,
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
