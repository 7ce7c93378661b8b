"""Which account the words mean, and which preconditions say no more than who acts."""

import re

from casewright.accounts import Account, Accounts
from casewright.naming import words
from casewright.prose import masked
from casewright.reading.api_cues import has_cue, named_actors, states

# The one role that nearly every product has. Any other is known only by the words that the user gives it.
_ADMINISTRATOR = ("admin", "administrator", "管理员")
_BREAK = re.compile(r"[,，;；。\n]|\.(?= |$)|\band\b|并且|且")


def titles(account: Account) -> list[str]:
    """All that a case may call it."""
    own = [account.name, *account.roles]
    return [*own, *_ADMINISTRATOR] if {it.casefold() for it in own} & set(_ADMINISTRATOR) else own


def account_for(actor: str, accounts: Accounts) -> Account | None:
    name = re.sub(r"(?i)^(?:the|an?) ", "", actor.strip())
    if found := accounts.called(name):
        return found
    alike = [it for it in accounts if name.casefold() in titles(it)]
    return alike[0] if len(alike) == 1 else None


def accounts_in(text: str, accounts: Accounts) -> list[Account]:
    """Those that the text names, by name or by role."""
    return [
        account
        for account in accounts
        if any(states(text, it) and account_for(it, accounts) == account for it in titles(account))
    ]


def names_administrator(text: str) -> bool:
    return any(states(text, it) for it in (*_ADMINISTRATOR, "superuser"))


def usual_account(accounts: Accounts) -> Account | None:
    """For "logged in", with no name: the role `user`, the only account, or the first with no special rights."""
    given = list(accounts)
    plain = [it for it in given if not (it.roles or {*words(it.name)} & {*_ADMINISTRATOR, "root"})]
    return accounts.called("user") or next(iter(given if len(given) == 1 else plain), None)


def says_who(precondition: str) -> bool:
    is_guest = has_cue("as_guest", precondition)
    return is_guest or has_cue("logged_in", precondition) or bool(named_actors(precondition))


def states_of(precondition: str) -> list[str]:
    """Its parts that describe the product's state, as opposed to who acts."""
    if not says_who(precondition):
        return [precondition]
    ends = [it.span() for it in _BREAK.finditer(masked(precondition))]
    starts = [0, *(end for _, end in ends)]
    stops = [*(start for start, _ in ends), len(precondition)]
    parts = (precondition[start:stop].strip() for start, stop in zip(starts, stops, strict=True))
    return [it for it in parts if it and not says_who(it)]
