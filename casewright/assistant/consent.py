"""Asking the user before a change that code cannot tell to be harmless."""

import re
import sys
from collections.abc import Callable

Consent = Callable[[str], bool]  # takes the question, which ends with the diff
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def is_yes(answer: str) -> bool:
    return bool(re.fullmatch(r"y(es)?|是", answer.strip(), re.IGNORECASE))


def printable(text: str) -> str:
    """An escape sequence in a diff could hide a line of it from the one who is to agree."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def at_the_terminal(question: str) -> bool:
    """With nobody to ask, the answer is no."""
    screen = sys.__stderr__  # a progress bar puts a stand-in in the place of sys.stderr
    if not (sys.stdin and sys.stdin.isatty() and screen and screen.isatty()):
        return False
    print(f"{printable(question)}\ncasewright: apply it? [y/N] ", end="", file=screen, flush=True)
    return is_yes(sys.stdin.readline())
