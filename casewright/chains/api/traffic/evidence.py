"""Finding out, before a replay changes a record, whether an earlier request really made it."""

import re
from contextlib import suppress
from typing import Any

import requests

from casewright.chains.api.traffic.plan import Planned
from casewright.chains.api.traffic.variables import drawn
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.helpers.verdicts import refused
from casewright.targets.api.server import Server, Unanswered
from casewright.targets.api.values import Expr, Scope


class Evidence:
    def __init__(self, steps: list[Planned], server: Server) -> None:
        self._steps = {step.name: step for step in steps}
        self._server = server
        self._tried: set[Expr] = set()
        self.proven: set[Expr] = set()  # the ids whose request makes a new record every time
        self.doubted: set[Expr] = set()  # those that may be of a record that was there before
        self._by_status: set[Expr] = set()  # those whose request answers 201 only if it made one

    def permits(self, step: Planned, scope: Scope) -> bool:
        return self._server.options.allow_changes or all(self._is_ours(it, scope) for it in step.records)

    def guards(self, step: Planned, guarded: set[Expr]) -> list[str]:
        """The statements by which the written file finds out what could not be settled here."""
        unsettled = (
            []
            if self._server.options.allow_changes
            else [it for it in step.records if it not in self.proven | guarded]
        )
        return [safety.guard(it, self._removal(it, {*step.call.uses})) for it in unsettled]

    def _is_ours(self, record: Expr, scope: Scope) -> bool:
        first = scope[record.uses[0]]
        record.evaluate(scope)  # a reply that lacks it is for the written test to report
        if record not in self._tried:
            self._tried.add(record)
            self._try(record, first, scope)
        return record in self.proven or (record in self._by_status and first.status_code == 201)

    def _try(self, record: Expr, first: requests.Response, scope: Scope) -> None:
        name = record.uses[0]

        def id_of(response: requests.Response) -> Any:
            return record.evaluate({name: response})

        again = self._server.repeat(first)
        proven = safety.is_new(first, again, id_of)
        if not proven and safety.is_new_by_status(first, again):
            self._by_status.add(record)
            return
        if not proven and (creator := self._steps[name]).makes_up_a_value:
            # An upsert under a name that no record has is a creation, if that name decides the record.
            again = self._server.send(creator.call, {**scope, **drawn(creator.constants)})
            proven = again.ok and id_of(again) != id_of(first) and not _was_chosen(id_of(first), first)
        (self.proven if proven else self.doubted).add(record)
        if proven and again.ok and not refused(again) and (removal := self._removal(record, set(scope))):
            with suppress(Unanswered, LookupError, TypeError, ValueError):
                self._server.send(removal, {**scope, name: again})

    def _removal(self, record: Expr, available: set[str]) -> Call | None:
        """For the second record, which trying made."""
        creator = self._steps[record.uses[0]].call
        for step in reversed(self._steps.values()):
            alone = record in step.records and set(step.records) - {record} <= self.proven
            if alone and (call := safety.removal(creator, step.call, record)) and set(call.uses) <= available:
                return call
        return None


def _was_chosen(identifier: Any, response: requests.Response) -> bool:
    """Whether the request itself gave this id, and it is short enough to be somebody else's."""
    sent = f"{response.request.url} {response.request.body!r}"
    return len(str(identifier)) < 8 and bool(
        re.search(rf"(?<![\w.]){re.escape(str(identifier))}(?![\w.])", sent)
    )
