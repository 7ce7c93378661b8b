"""Saying what kept functions from being tested, and what the user can do about it."""

import re
from collections.abc import Callable

from casewright.chains.unit.knowledge import Json, Knowledge
from casewright.explorer.mutation.tracing import lines_of
from casewright.explorer.obstacles import RAISED, STOPPED

_MOST_NAMES, _MOST_WARNINGS = 8, 6
_OUTSIDE = {
    r"socket\.": "uses the network",
    r"subprocess|os\.(system|exec|fork|\w*spawn|startfile)|webbrowser": "starts a program",
    r"standard input|builtins\.": "reads input",
    r"os\.": "changes the process",
    r"the configured database": "opens the configured database",
    r"/": "reads facts about this machine",
    r"": "may change your files",
}
_IMPORT_REMEDIES = {
    r"No module named": "Install it, or name the project's interpreter with --python.",
    r"ImproperlyConfigured|AppRegistryNotReady|INSTALLED_APPS": (
        "Name Django's settings with --env DJANGO_SETTINGS_MODULE=..., and see that they install this app."
    ),
    r"KeyError|environ|[Ss]ettings": "Give the variables that it needs with --env NAME=VALUE.",
    r"[Cc]onnect|Network|OperationalError": (
        "It needs a server as soon as it is imported. Replace that in tests/conftest.py, or pass --network."
    ),
}


def cause_of(traceback: str) -> str:
    """The error at its end, on one line."""
    lines = traceback.strip().splitlines()
    frames = [number for number, line in enumerate(lines) if line.startswith('  File "')]
    after = range(frames[-1], len(lines)) if frames else ()
    start = next((number for number in after if not lines[number].startswith(" ")), len(lines) - 1)
    return " ".join(" ".join(lines[start:]).split())


def import_remedy(cause: str) -> str:
    return next((remedy for pattern, remedy in _IMPORT_REMEDIES.items() if re.search(pattern, cause)), "")


def explained(
    knowledge: Knowledge, uncovered: set[int], covers: Callable[[str], bool], *, has_model: bool
) -> list[str]:
    """One warning for each reason, with the functions that it holds for."""
    groups: dict[str, list[str]] = {}
    for name, span in knowledge.survey["functions"].items():
        own = knowledge.statements.intersection(range(*span))
        if covers(name) and own & uncovered and (reason := _reason(name, own, uncovered, knowledge)):
            groups.setdefault(reason, []).append(name)
    if not groups:
        return []
    warnings = [*knowledge.survey["obstacles"]]
    for reason, names in sorted(groups.items(), key=lambda it: -len(it[1]))[:_MOST_WARNINGS]:
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        warnings.append(reason.replace("{names}", ", ".join(names[:_MOST_NAMES]) + more, 1))
    if not has_model:
        warnings[-1] += " A large model (--model) can also write tests that the search cannot."
    return warnings


def _reason(name: str, own: set[int], uncovered: set[int], knowledge: Knowledge) -> str:
    """Empty for a function that is partly tested, unless something is known to have stood in the way."""
    is_untested, obstacle = own <= uncovered, knowledge.obstacles.get(name)
    if is_untested and own & lines_of(knowledge.arcs):
        return (
            "No test of {names} was kept: what its calls gave could not be asserted, changed from run to run or "
            "with the machine, held a secret, or came by way of a suspected bug."
        )
    if obstacle and is_untested:
        return _ended(obstacle, "No test reaches {names}")
    if obstacle and obstacle["weight"][0] and uncovered.intersection(obstacle["lines"]):
        return _ended(obstacle, "Part of {names} is untested")
    if not is_untested:
        return ""
    if name.rpartition(".")[2].startswith("_") and not name.endswith("__"):
        return (
            "No test reaches {names}: private functions are tested through their callers, and none got there."
        )
    return (
        "No test reaches {names}: no call that was tried got that far. Give it a longer --budget, or an example "
        "in a docstring or a test."
    )


def _ended(obstacle: Json, start: str) -> str:
    cause = obstacle["cause"]
    if obstacle["kind"] == STOPPED and cause == "time":
        return f"{start}: the calls that were tried did not end in time. Give a quick example in a docstring or a test."
    if obstacle["kind"] == STOPPED:
        deed = next(words for pattern, words in _OUTSIDE.items() if re.match(pattern, cause))
        return (
            f"Not called to the end: {{names}}. The code {deed}, and no stand-in for that was found. "
            "Replace it with an autouse fixture in tests/conftest.py."
        )
    if obstacle["kind"] == RAISED and not obstacle["weight"][0]:
        return (
            f"{start}: no arguments were found that it accepts. The best guess raised {cause.rstrip('.')}. "
            "Annotate the parameters, show a call in a docstring, or add a fixture named like a parameter."
        )
    if obstacle["kind"] == RAISED:
        return (
            f"{start}: the call that got furthest raised {cause.rstrip('.')}. If it lacked a set-up or an argument, "
            "give tests/conftest.py a fixture for that, named like the parameter."
        )
    return f"{start}: {cause.rstrip('.')}."
