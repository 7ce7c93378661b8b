"""All that the explorer takes from the runner: the throwaway view, which is in place before it starts."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casewright.runner.guest.casewright_guest.view import READS, REMOVES, SEARCHES, redirection
else:
    from casewright_guest.view import READS, REMOVES, SEARCHES, redirection

__all__ = ["READS", "REMOVES", "SEARCHES", "redirection"]
