"""All that the explorer takes from the runner: the throwaway view, which is in place before it starts."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casewright.runner.guest.casewright_guest.view import READS, REMOVES, SEARCHES, redirection
    from casewright.runner.guest.casewright_guest.view.witness import LOG, is_project_code
else:
    from casewright_guest.view import READS, REMOVES, SEARCHES, redirection
    from casewright_guest.view.witness import LOG, is_project_code

__all__ = ["LOG", "READS", "REMOVES", "SEARCHES", "is_project_code", "redirection"]
