"""A model's reading of a case as the statements of a test. What may not be sent raises UnusableReply."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from casewright.cases.api.actors import Actors, own_credentials, require_stated_actors
from casewright.cases.api.memory import Memory
from casewright.cases.api.model_checks import OUTCOMES, CheckWriter
from casewright.cases.api.partial import require_partial
from casewright.cases.api.permission import Permission, Request
from casewright.cases.api.placeholders import Placeholders, carried_fields, paths_of, response_of
from casewright.cases.api.secrets import require_secrets_in_place, secrets_in
from casewright.cases.api.session import Session
from casewright.cases.api.undoing import address_below, removal
from casewright.cases.api.wording import outline_of, own_words, unplaced_data
from casewright.cases.layout import block
from casewright.cases.vetting.grounded import constants, quoted_values
from casewright.errors import UnusableReply
from casewright.prose import NotUnderstood
from casewright.reading.actors import accounts_in, states_of
from casewright.reading.api_cues import has_cue, states
from casewright.reading.api_steps import GUEST, values_in
from casewright.reading.offer import Clause
from casewright.reading.steps import Check, Step
from casewright.sources.kinds import Case, Upload
from casewright.targets.api import safety
from casewright.targets.api.call import READS, Call
from casewright.targets.api.catalog import Catalog
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Server
from casewright.targets.api.values import (
    ABSENT,
    Expr,
    KeyPath,
    get,
    label,
    leaves,
    rebuilt,
    source,
    text,
    uses,
)

Read = Sequence[tuple[Clause, list[Step], list[Check]]]
_REDIRECTS = {300, 301, 302, 303, 307, 308}
_MOST_SECONDS_WAITED = 240


@dataclass
class ModelScript:
    case: Case
    catalog: Catalog
    server: Server
    saved: set[str]
    variables: list[str]  # those that the model was offered
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._text = own_words(self.case)
        self.memory = Memory(self.server, self.saved)
        self.session = Session(self.catalog, self.memory)
        self.lines, self.calls = self.session.lines, self.session.calls
        self._placeholders = Placeholders(self.memory, self._text, self.variables)
        # A path may hold the name of someone whom the words call by their role.
        names = [it.name for it in accounts_in(self._text, self.server.accounts)]
        self._permission = Permission(
            self.server, self.catalog, "\n".join([self._text, *names]), self.remarks, self.case.drafted
        )
        self._actors = Actors(self.session, self.memory, self._text, self.variables)
        self._requests = self._permission.sent
        self._secrets = secrets_in(self._text)
        self._writer = CheckWriter(self._placeholders, self._requests, self._secrets)
        self._checks: list[Check] = []
        self._unproven: dict[str, tuple[Request, Call, str]] = {}  # by response: a POST, with its session
        self._given: list[Clause] = []
        self._waited = 0.0
        self._is_set_up = not (self.case.steps or self.case.api)  # of a web case

    def write(self, read: Read) -> None:
        self._checks = [check for _, _, checks in read for check in checks]
        if not self._is_set_up and not any(
            checks for clause, _, checks in read if clause.role != "precondition"
        ):
            raise UnusableReply("The case has no check.")
        stages = [stage for _, stage, _ in outline_of(self.case)]
        for number, (clause, steps, checks) in enumerate(read, 1):
            try:
                self.session.begin(clause.words, stages[number - 1])
                self._write_clause(clause, steps, checks)
            except (UnusableReply, NotUnderstood) as error:
                raise UnusableReply(f"Clause {number}: {str(error).rstrip('.')}.") from None
        for clause in self._given:
            require_stated_actors(clause, self._requests, self.server.accounts, is_given=True)
        self._require_all_data(read)
        if self._placeholders.uses_unique:
            if self._is_set_up:
                raise UnusableReply("The browser cannot know {{unique}}. Make up a plain name.")
            self.session.opening.append("new_word = unique('test')")
        self.session.finish(self.case.api.get("extract", ""), response_of(len(self._requests)))

    def _write_clause(self, clause: Clause, steps: list[Step], checks: list[Check]) -> None:
        self._actors.hear(clause, sends=any(it.operation != "assume" for it in steps))
        before = len(self._requests)
        for step in steps:
            sending = values_in(step, "sending")
            self._waited += sending.get("wait", 0) * sending.get("times", 1)
            if self._waited > _MOST_SECONDS_WAITED:
                raise UnusableReply(f"A case may wait for at most {_MOST_SECONDS_WAITED} s")
            if step.operation != "assume":
                self._send(clause, step)
            elif sending.get("wait"):
                self.lines.append(f"time.sleep({sending['wait']})")
        requests = self._requests[before:]
        self._permission.require_whole(clause, requests)
        require_partial(clause.words, self._text, requests, self._requests[:before])
        if clause.role == "step" and requests:
            require_stated_actors(clause, requests, self.server.accounts)
        elif clause.role != "expected result":
            self._given.append(clause)
        if clause.role == "precondition":
            self.session.assumed += _assumed(clause, steps) if requests or checks else states_of(clause.words)
        # The set-up of a web case runs in this process too, where no expression of a model may.
        if self._is_set_up and not all(map(_is_status, checks)):
            raise UnusableReply("This set-up may check only that a status equals a number")
        for check in sorted(checks, key=lambda it: it.observation.kind not in OUTCOMES):
            self.session.add(self._writer.lines(check))

    def _send(self, clause: Clause, step: Step) -> None:
        earlier, number = list(self._requests), len(self._requests) + 1
        if values_in(step, "sending").get("number", number) != number:
            raise UnusableReply(f'{step.operation} {step.object.name} must have "number": {number}')
        request = self._permission.admit(clause, step)
        require_secrets_in_place(request, earlier, self._secrets, unplaced_data(self.case))
        call = self.session.shielded(self._call(request, number))
        for value in (request.path, *(value for _, value in request.fields)):
            guards = (line for it in carried_fields(value) for line in self._writer.field_guard(*it))
            self.lines += [line for line in guards if line not in self.lines]
        via = self._actors.session_for(request, earlier)
        response, account = response_of(number), self._actors.account_behind(via)
        self.session.before(response, call, account)
        if not (request.only_reads or self.server.options.allow_changes):
            self._prove_ownership(request, call)
        sending = self._sending(step, number, call.sent_by(via))
        if unless := values_in(step, "sending").get("unless"):
            address = self._placeholders.url(self._permission.look_up(clause, unless).path)
            look = self.session.shielded(Call("GET", address))
            sending = [
                f"{response} = {look.sent_by(via)}",
                block(f"if {response}.status_code == 404", sending),
            ]
            self.calls.append(look)
        self.lines += sending
        self.calls.append(call)
        self._placeholders.sent = number
        self.lines += self._removal(request, call, via)
        if "login" in step.manner:
            self.lines.append(f"keep_token({via}, {response})")
        elif request.step.operation == "POST" and not request.only_reads:
            self._unproven[response] = request, call, via
        if account:
            self.lines += self.session.recognition(account, response)
        else:
            self.lines += self._recognition(step, earlier)
        self.lines += self._soundness(step, number)

    def _removal(self, request: Request, call: Call, via: str) -> list[str]:
        """Has what the request made deleted later, so that the next run finds what this one did."""
        sending, number = values_in(request.step, "sending"), len(self._requests)
        response = response_of(number)
        address = None if request.effects else address_below(call, response, self.catalog)
        if undoing := self._permission.undoing(sending.get("undo", "")):
            address = self._placeholders.url(undoing.path)
        if not address or self.server.options.excludes(str(label(address))):
            return []
        is_ours = any(safety.is_name_like(name) and "{{unique}}" in str(it) for name, it in request.fields)
        line = removal(via, response, address, is_set_up=self.session.stage == "set-up", is_ours=is_ours)
        return [
            block(f"for {response} in responses_{number}", [line]) if sending.get("times", 1) > 1 else line
        ]

    def _call(self, request: Request, number: int) -> Call:
        step, known = request.step, request.known
        recorded = known.call if known and known.name else Call("", "")
        encoding = values_in(step, "sending").get("encoding")
        body = values_in(step, "body").get("")

        def fill(at: KeyPath, leaf: Any) -> Any:
            if leaf != "{{recorded}}":
                return self._placeholders.filled(leaf)
            value = get({"query": recorded.query, "body": recorded.body}, at)
            if value is ABSENT or set(uses(value)) & set(known.after if known else ()):
                raise UnusableReply(f"The capture has no value to send as {at[-1]}")
            return value

        parts = {place: values_in(step, place) for place in ("query", "header", "basic")}
        parts = rebuilt(parts | {"body": body}, fill)
        headers = {
            name: value
            for name, value in recorded.headers.items()
            if not uses(value) and not (is_credential(name) and step.actor and "login" not in step.manner)
        }
        headers |= {name: text(value) for name, value in parts["header"].items()}
        account = parts["basic"] and (text(parts["basic"]["user"]), text(parts["basic"]["password"]))
        statuses = {it for check in self._checks_of(number, "status") for it in constants(check.predicate)}
        call = Call(
            step.operation,
            self._placeholders.url(request.path),
            parts["query"],
            headers,
            basic_auth=account or None,
            follow_redirects="no_redirects" not in step.manner and not statuses & _REDIRECTS,
        )
        if body is None:
            return call
        usual = known.call.encoding if known and isinstance(body, dict) else None
        return _with_body(call, parts["body"], encoding or (usual if usual != "raw" else None) or "json")

    def _checks_of(self, number: int, *kinds: str) -> list[Check]:
        return [
            it for it in self._checks if any(o.step == number and o.kind in kinds for o in it.observations)
        ]

    def _prove_ownership(self, request: Request, call: Call) -> None:
        """A POST may answer with a record that was there before, which a later step must not change."""
        if not (safety.changes_things(call.method, request.route) or "deletes" in request.effects):
            return
        in_path = call.url.parts if isinstance(call.url, Expr) else ()
        named = [it for at, it in leaves([call.query, call.body]) if safety.is_id_name(str(at[-1]))]
        for record in in_path or named:
            response = record.uses[0] if isinstance(record, Expr) and record.uses else ""
            if response not in self._unproven:
                continue
            creator, created, via = self._unproven.pop(response)
            if creator.effects:  # the proof would send it again
                self.lines.append(f"if {response}.status_code != 201:\n    pytest.skip({safety.UNPROVEN!r})")
            else:
                self.lines.append(safety.guard(record, safety.removal(created, call, record), via))

    def _sending(self, step: Step, number: int, code: str) -> list[str]:
        sending, response = values_in(step, "sending"), response_of(number)
        pause = [f"time.sleep({sending['wait']})"] if sending.get("wait") else []
        if sending.get("times", 1) == 1:
            return [*pause, f"{response} = {code}"]
        loop = [f"for _ in range({int(sending['times'])}):", *pause, f"{response} = {code}"]
        loop.append(f"responses_{number}.append({response})")
        for name, value in sending.get("until", {}).items():
            if step.operation not in READS:
                raise UnusableReply("Only a read may be repeated until something holds")
            loop += [f"if fields({response}, {paths_of(name)}) == [{source(value)}]:", "    break"]
        return [f"responses_{number} = []", "\n    ".join(loop)]

    def _soundness(self, step: Step, number: int) -> list[str]:
        """An error page must satisfy no check by accident."""
        response = response_of(number)
        if self._checks_of(number, *OUTCOMES):
            return []
        if "may_fail" in step.manner:
            return [f"assert {response}.status_code < 500, observed({response})"]
        return [f"assert {response}.ok and not refused({response}), observed({response})"]

    def _recognition(self, step: Step, earlier: Sequence[Request]) -> list[str]:
        """For an actor's first request, since a refusal counts only from the stated actor."""
        own = [it.step for it in earlier if it.step.actor == step.actor]
        is_first = all("login" in it.manner for it in own) and "login" not in step.manner
        number = len(earlier) + 1
        is_anybody = not (step.actor or own_credentials(step) or self.server.no_credentials)
        if (
            is_anybody
            and self.server.accounts
            and "may_fail" not in step.manner
            and not states(self._text, 401)
        ):
            return [f"needs_sender({response_of(number)})"]
        if step.actor in ("", GUEST) or own_credentials(step) or not is_first:
            return []
        arguments = f"{response_of(number)}, {step.actor!r}"
        lines = [f"needs_login({arguments})"] if own else []
        # Where the words say how the login is carried, a 401 is the server's own doing.
        if not (own and has_cue("about_tokens", self._text)) or self._checks_of(number, "refused"):
            lines.append(f"needs_recognition({arguments})")
        return lines

    def _require_all_data(self, read: Read) -> None:
        data = re.sub(r"(?im)^(?:step ?\d+|第 ?\d+ ?步|\d+[.)、] )", "", unplaced_data(self.case))
        sent = [
            [it.object.name, [value.value for value in it.values]] for _, steps, _ in read for it in steps
        ]
        used = json.dumps([sent, [it.predicate for it in self._checks]], ensure_ascii=False)
        plain = re.findall(
            r"(?m)(?:^|[=:：|,，、])[ \t]*(-?\d[\d.]*|(?<==)[\w.@-]+)[ \t]*(?=$|[|,，、;；])", data, re.A
        )
        for value in [*plain, *(it for it in quoted_values(data) if isinstance(it, str) and "{" not in it)]:
            if not states(used, json.dumps(value, ensure_ascii=False)[1:-1]):
                raise UnusableReply(f"{value!r} of the test data is not used.")


def _is_status(check: Check) -> bool:
    is_plain = re.fullmatch(rf"{check.observation.variable} == \d+", check.predicate)
    return check.observation.kind == "status" and bool(is_plain)


def _assumed(clause: Clause, steps: Sequence[Step]) -> list[str]:
    """What the model says that its requests leave open. Words that the clause lacks stand for all of it."""
    said = [values_in(it, "sending").get("assumed", "").strip() for it in steps]
    return [part for it in said if it for part in states_of(it if it in clause.words else clause.words)]


def _with_body(call: Call, body: Any, encoding: str) -> Call:
    if encoding == "raw" and not isinstance(body, str | Expr):
        raise UnusableReply("A raw body is a text")
    if encoding in ("form", "multipart") and not isinstance(body, dict):
        raise UnusableReply("A form's body is an object")
    if encoding == "multipart":
        body = {
            name: _file(it) if isinstance(it, dict) and "filename" in it else it for name, it in body.items()
        }
    return replace(call, body=body, encoding=encoding)


def _file(given: dict[str, Any]) -> Upload:
    return Upload(given["filename"], given.get("content", ""))
