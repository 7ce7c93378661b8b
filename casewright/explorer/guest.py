"""The explorer's one import from the runner: the throwaway view of the file system."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casewright.runner.guest.casewright_guest.view import READS, REMOVES, SEARCHES, redirection
    from casewright.runner.guest.casewright_guest.view.witness import LOG, is_project_code
else:
    from casewright_guest.view import READS, REMOVES, SEARCHES, redirection
    from casewright_guest.view.witness import LOG, is_project_code

__all__ = ["LOG", "READS", "REMOVES", "SEARCHES", "is_project_code", "redirection"]
