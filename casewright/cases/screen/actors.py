"""Which account the words of a step on a screen mean."""

import re

from casewright.accounts import Accounts
from casewright.cases.screen.recorder import Recorder
from casewright.prose import NotUnderstood
from casewright.reading.actors import account_for, accounts_in, names_administrator, titles, usual_account
from casewright.reading.api_cues import has_cue, named_actors
from casewright.reading.api_steps import GUEST


def user_of(recorder: Recorder, actor: str, words: str) -> str:
    """The name to log in with. `actor` may be a role, and `words` may name one where it is empty."""
    accounts = recorder.secrets.given
    if actor or not accounts:
        account = account_for(actor, accounts)
        return account.name if account else actor or recorder.secrets.user()
    if len(named := accounts_in(words, accounts)) == 1:
        return named[0].name
    usual = usual_account(accounts)
    if named or not usual or names_administrator(words):
        raise NotUnderstood("no one account fits; give it as in --account ROLE:NAME=PASSWORD")
    if len(list(accounts)) > 1 and "user" not in usual.roles:
        recorder.assumed.append(f"the user who is logged in is {usual.name}")
    return usual.name


def actor_of(step: str, accounts: Accounts) -> str:
    """Who takes a step that begins by saying so, as "As bob, open the list" and "bob 打开列表" do."""
    if has_cue("logs_in", step):
        return ""
    if re.match(r"(?i)as an? (?:guest|anonymous|visitor)|以?游客", step):
        return GUEST
    for account in accounts:
        called = "|".join(map(re.escape, titles(account)))
        if re.match(
            rf"(?i)(?:as (?:the |an? )?|the |以 ?)?(?:{called})(?![A-Za-z0-9_/'\u2019@.:：=-]| ?的(?!身份))",
            step,
        ):
            # "Admin > Users" is a menu.
            is_subject = re.match(r"(?i)as |以|\S+ [a-z]+s\b", step) or not step.isascii()
            return account.name if is_subject else ""
    return next(iter(named_actors(step)), "") if step[:3].lower() == "as " else ""
