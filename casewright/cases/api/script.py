"""One manual case as the statements of a test."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from casewright.cases.api.addresses import located
from casewright.cases.api.asserts import Reply
from casewright.cases.api.calls import Builder, method_of
from casewright.cases.api.columns import step_of_row
from casewright.cases.api.following import following, states_credentials
from casewright.cases.api.memory import Memory
from casewright.cases.api.session import Session
from casewright.cases.api.wording import stages_of
from casewright.cases.layout import steps_of
from casewright.naming import singular, words
from casewright.prose import NotUnderstood
from casewright.reading.api_cues import effects
from casewright.reading.api_matching import in_english, match, stray_words
from casewright.reading.api_results import read_results
from casewright.reading.api_steps import GUEST, is_negative, read_precondition, read_step, values_in
from casewright.reading.glossary import field_names
from casewright.reading.steps import Check, Reading, Reference, Step
from casewright.redaction import is_ordinary
from casewright.redaction.names import holds_secret
from casewright.sources.curl import read_curl
from casewright.sources.kinds import Case
from casewright.sources.manual.steps import without_clean_up_label
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.catalog import Catalog, Known
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Server
from casewright.targets.api.values import label

NO_RESULT = "the case has no expected result"
_REDIRECTS = (300, 301, 302, 303, 307, 308)


@dataclass
class Script:
    case: Case
    catalog: Catalog
    server: Server
    saved: set[str]  # the variables that earlier cases extracted
    unread: list[str] = field(default_factory=list)  # clauses of expected results
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.memory = Memory(self.server, self.saved)
        self.session = Session(self.catalog, self.memory)
        self.lines, self.calls = self.session.lines, self.session.calls
        self._replies: dict[int, str] = {}  # by the step's number
        self._reply: Reply | None = None
        self._is_guest = self._checked = False

    def write(self) -> None:
        """Raises NotUnderstood if a request cannot be made."""
        if self.case.unread:
            raise NotUnderstood("; ".join(self.case.unread))
        for precondition in self.case.preconditions:
            self._meet(precondition)
        stages = self._stages()
        wordings = stages_of(self.case)
        for number, (steps, _) in enumerate(stages, 1):
            action, expected = wordings[number - 1]
            if self.case.steps and self.case.steps[number - 1].role == "precondition":
                self._meet(action)
                continue
            if not (steps or self._reply):
                raise NotUnderstood("the case has no steps")
            # A step that only looks, or only saves a value, is about the same reply.
            results = list(stages[number - 1][1])
            for (later, more), (_, said) in zip(stages[number:], wordings[number:], strict=True):
                if any(step.operation != "save" for step in later):
                    break
                results += more
                expected = f"{expected}\n{said}".strip()
            self.session.begin(action, steps_of(self.case)[number - 1][0])
            for step in steps:
                if self._take(step, results):
                    self._replies[number] = self.memory.last
                    self.session.begin(expected)
                    self._check(results)
            if number == 1 and self._reply and not self._replies:  # they are about a precondition's request
                self.session.begin(expected)
                self._check(results)
        if not (self._checked or self.unread):
            raise NotUnderstood(NO_RESULT)
        self.session.finish(self.case.api.get("extract", ""), self.memory.last)

    @property
    def is_tentative(self) -> bool:
        """Whether a reply may yet show that the words meant something else."""
        return any("Not understood" in line or line.startswith("needs_token(") for line in self.lines)

    def _stages(self) -> list[tuple[list[Step], Reading]]:
        """What each step of the case does, and what it expects."""
        row = self.case.api
        *earlier, (action, expected) = [
            ("", "") if it.role == "precondition" else (without_clean_up_label(it.action), it.expected)
            for it in self.case.steps
        ] or [("", "")]
        stages = [(read_step(action), read_results(expected)) for action, expected in earlier]
        status = read_results(row.get("status", "").removesuffix(".0"))
        steps = read_step(action)
        if row.get("url"):
            if action.strip():
                self.remarks.append(f'takes it as given that the columns hold all of "{action}"')
            actor = GUEST if any(step.actor == GUEST for step in steps) else ""
            steps = [replace(step_of_row(row), actor=actor), *(it for it in steps if it.operation == "save")]
        return [*stages, (steps, [*status, *read_results(expected)])]

    def _meet(self, precondition: str) -> None:
        self.session.begin(precondition, "set-up")
        for step in read_precondition(precondition):
            self._prepare(step)

    def _prepare(self, step: Step) -> None:
        if step.operation == "assume":
            self.session.assumed.append(step.words)
        elif step.operation == "logged_in":
            self.session.account = self.session.account_of(step.actor)
            if not self.session.account:
                self.session.log_in(step)
            self._is_guest = False
        elif step.operation == "logout":
            if self.calls:
                raise NotUnderstood(f'how to meet "{step.words}". Write the request that logs out')
            self._is_guest, self.session.account = True, None
        elif self._take(step, []):
            self._check([])

    def _take(self, step: Step, results: Reading) -> bool:
        """Whether the step sent a request."""
        if step.operation == "save":
            if not self.calls:
                raise NotUnderstood(f'"{step.words}", since no request comes before it')
            self.memory.remember(step.value(), step.object.name)
            return False
        if (number := values_in(step, "step").get("")) and self._replies.get(number) != self.memory.creator:
            raise NotUnderstood(f'which id "{step.words}" means. Write "Save the id as x", and use {{{{x}}}}')
        if self._reply:
            step = following(step, self._reply.step, self._reply.method)
        is_only_login = "login" in step.manner and not (step.values or step.object.name or results)
        has_own = any(is_credential(it.name) for it in step.values) or step.manner & {"login", "basic"}
        if step.actor and (is_only_login or not has_own) and (account := self.session.account_of(step.actor)):
            self.session.account, self._is_guest = account, False
            if is_only_login:
                return False
            step = replace(step, actor="")
        if self.session.account:
            step = replace(step, manner=step.manner - {"with_token"})
        if self._is_guest and not self.memory.login and not states_credentials(step):
            step = replace(step, actor=GUEST)
        call, known = self._curl(step) if step.operation == "curl" else self._call(step, results)
        if any(code in _REDIRECTS for code in _statuses(results)):
            call = replace(call, follow_redirects=False)
        name = self.session.send(step, call, known)
        self._reply = Reply(name, step, call.method, str(label(call.url)))
        return True

    def _curl(self, step: Step) -> tuple[Call, Known | None]:
        exchanges = read_curl(step.object.name, "").exchanges
        if len(exchanges) != 1:
            raise NotUnderstood(f'the command "{step.words}". Give one curl command a step')
        request = exchanges[0].request
        path, there = located(request.url, self.server, self.catalog, self.remarks)
        plain = Step(step.words, request.method, Reference(path))
        call = Call.of(request, Builder(plain, None, self.memory).call(request.method, path, {}).url)
        fill = self.memory.filled
        call = replace(call, query=fill(call.query), headers=fill(call.headers), body=fill(call.body))
        if step.actor == GUEST:
            call = replace(call, headers=self.server.no_credentials | call.headers)
        return call, next((known for known in there if known.call.method == request.method), None)

    def _call(self, step: Step, results: Reading) -> tuple[Call, Known | None]:
        if step.object.name or "unknown_path" in step.manner:
            address = step.object.name or f"{self.catalog.prefix}/no-such-path"
            path, there = located(address, self.server, self.catalog, self.remarks)
            there = there if step.object.name else []
            method = method_of(step, path, [known.call.method for known in there])
            known = next((it for it in there if it.call.method == method), there[0] if there else None)
            if stray := stray_words(in_english(step.object.hints, self.catalog), path, known):
                raise NotUnderstood(
                    f'"{" ".join(stray)}" in the step "{step.words}". Write values as name=value'
                )
            return Builder(step, known, self.memory).call(method, path, {}), known
        found = match(step, self.catalog, self.memory.made)
        known, method = found.known, found.known.call.method
        if "wrong_method" in step.manner:
            method = method_of(step, known.path, [it.call.method for it in self.catalog.at(known.path)])
        call = Builder(step, known, self.memory).call(method, known.path, found.names)
        # Had the word been no name, as in "the stale item", that would be not found too.
        is_new = all(call.url != earlier.url for earlier in self.calls)
        expects_no_record = {400, 404, 410} & set(_statuses(results)) or any(
            isinstance(it, Check) and it.observation.kind == "refused" for it in results
        )
        if found.names and is_new and expects_no_record:
            raise NotUnderstood(
                f'which record "{step.words}" means. Write its path, or put its name in quotes'
            )
        return call, known

    def _check(self, results: Reading) -> None:
        assert self._reply
        reply = self._reply
        checks = [it for it in results if isinstance(it, Check) and reply.agrees_with(self._translated(it))]
        self.unread += [it.words for it in results if it not in checks]
        self._checked |= bool(checks)
        self.lines += reply.asserts(checks, self._stated)
        deletions = [
            it for it in checks if it.observation.kind == "succeeded" and it.observation.of.hints == "delete"
        ]
        if deletions and self._can_read_back(reply):
            self.session.read_back(reply.name)
        if not (results or is_negative(reply.step)):
            self.lines.append(f"assert {reply.name}.ok, {reply.name}.text")

    def _can_read_back(self, reply: Reply) -> bool:
        """Whether it deleted one record, at an address where a GET may be tried."""
        if reply.method != "DELETE" or effects("GET", " ".join(words(reply.path))):
            return False
        if specified := [it for it in self.catalog.at(reply.path) if not it.name]:
            return any(it.call.method == "GET" and it.path.rstrip("/").endswith("}") for it in specified)
        parent, _, last = reply.path.rstrip("/").rpartition("/")
        is_named = parent != singular(parent) and last == singular(last)
        return "{" in last or safety.looks_like_id(last) or is_named

    def _translated(self, check: Check) -> Check:
        of = replace(check.observation.of, name=in_english(check.observation.of.name, self.catalog))
        return replace(check, observations=(replace(check.observation, of=of),))

    def _stated(self, name: str, value: Any) -> Any:
        credentials = self.server.credentials
        value = self.memory.filled(value)
        if not isinstance(value, str) or not value:
            return value
        is_new_secret = holds_secret(name) and len(value) > 2 and not is_ordinary(value)
        if is_new_secret or value in credentials.values.values():
            return credentials.variable(field_names(name)[0], value, replaceable=False)
        return value


def _statuses(results: Reading) -> list[int]:
    """The codes that the results expect. A class stands as its first code."""
    checks = [it for it in results if isinstance(it, Check) and it.observation.kind == "status"]
    return [int(word) for it in checks for word in re.findall(r"\d+", it.predicate)]
