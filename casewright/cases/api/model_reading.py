"""Having a model read one API case. Nothing is sent, and nothing that cases share is changed."""

import os
import re

from casewright.cases.api.actors import USER
from casewright.cases.api.memory import variable_of
from casewright.cases.api.model_script import ModelScript, Read
from casewright.cases.api.offer import OBSERVATIONS, STEP_SCHEMA, step_of
from casewright.cases.api.wording import UNPLACED_DATA, clauses_of, text_of_case
from casewright.cases.reader import ModelReading, read_by_model
from casewright.models.budget import estimate_tokens
from casewright.models.model import Model
from casewright.naming import identifier
from casewright.prompts import text_of
from casewright.reading.actors import accounts_in, states_of, usual_account
from casewright.reading.api_cues import states
from casewright.reading.api_search import Index
from casewright.reading.offer import Offer
from casewright.sources.kinds import Case
from casewright.targets.api.catalog import Catalog
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Server

_OTHER_TOKENS = 3_500  # the rest of the prompt, and a correction
_MOST_TOKENS_OF_OPERATIONS = 4_000


def is_readable(case: Case) -> bool:
    """Whether any reading could give the case a verdict."""
    return any(it.role == "step" for it in clauses_of(case)) and set(case.unread) <= set(UNPLACED_DATA)


def variables_for(case: Case, server: Server, saved: set[str]) -> list[str]:
    """Those that the case may use. A secret is among them only if the case names it, or its owner."""
    text, options = text_of_case(case), server.options
    in_environment = [it[4:].lower() for it in {**os.environ, **options.env} if it.startswith("API_")]
    placeholders = re.findall(r"(?:[{<] ?|/:)([\w.-]+)", text)
    names = {it for it in [*saved, *options.variables] if not is_credential(it) or it in placeholders}
    names |= {it for it in placeholders if it.lower().removeprefix("api_") in in_environment}
    for name in [*options.variables, *in_environment]:
        owner, _, kind = name.rpartition("_")
        owners = (it for it in re.findall(r"[\w.@-]+", text, re.ASCII) if identifier(it) == owner)
        if kind in ("password", "token") and any(states(text, it) for it in owners):
            names.add(name)
    names |= {variable_of(it) for it in accounts_in(text, server.accounts)}
    return sorted(names)


def read_case(
    model: Model, case: Case, catalog: Catalog, index: Index, server: Server, saved: set[str]
) -> list[ModelReading]:
    text, clauses = text_of_case(case), clauses_of(case)
    variables = variables_for(case, server, saved)
    guide = f"{text_of('api_guide')}\n{_accounts(catalog, server, variables)}"
    if catalog.requests:
        actions = [
            it.words
            for it in clauses
            if it.role == "step" or (it.role == "precondition" and states_of(it.words))
        ]
        room = model.prompt_room - _OTHER_TOKENS - estimate_tokens(guide) - 3 * estimate_tokens(text)
        listing = index.listing(model, text, actions, min(room, _MOST_TOKENS_OF_OPERATIONS))
        guide += f"\n\nOperations (* is required; a field with no type is a text):\n{listing}"

    def vet_whole(read: Read) -> None:
        ModelScript(case, catalog, Server(server.options), set(saved), variables).write(read)

    offer = Offer(
        guide, STEP_SCHEMA, step_of, list(OBSERVATIONS), vet_whole=vet_whole, results_take_steps=True
    )
    return read_by_model(model, text, clauses, offer)


def _accounts(catalog: Catalog, server: Server, variables: list[str]) -> str:
    lines = [f"Variables: {', '.join(variables) or 'none'}."]
    if any(map(is_credential, variables)):
        lines.append("Code authenticates NAME by the variable NAME_password or NAME_token, with no login.")
    if server.accounts:
        lines.append(
            f'Code logs these accounts in (roles in brackets): {server.accounts.described()}. Give the name in "as", '
            "also where the words give its role. Send a login yourself only if the case tests that request. If the "
            "words name someone else, keep their name, and never put an account in their place."
        )
    if server.no_credentials:
        lines.append(f'Code sends the tester\'s own credentials with requests as "", "{USER}" or their name.')
    elif catalog.login:
        lines.append(f'Code sends the recorded login before a request as "{USER}" or as the recorded name.')
    elif usual_account(server.accounts):
        lines.append(f'Code logs somebody in for "{USER}".')
    lines.append("Anybody else needs a login or a token that the case states.")
    return " ".join(lines)
