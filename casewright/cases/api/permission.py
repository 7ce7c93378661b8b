"""Whether the words of a case ask for a request that a model planned, and whether all that they ask is planned."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from casewright.cases.api.addresses import fits, is_placeholder, located, segments
from casewright.cases.api.placeholders import PLACEHOLDER, carried
from casewright.errors import UnusableReply
from casewright.naming import singular, words
from casewright.prose import Prose
from casewright.reading.api_cues import (
    effects,
    has_cue,
    stated_methods,
    stated_paths,
    stated_requests,
    states,
)
from casewright.reading.api_matching import speaks_of
from casewright.reading.api_steps import addressed, values_in
from casewright.reading.offer import Clause
from casewright.reading.steps import Reference, Step
from casewright.targets.api import safety
from casewright.targets.api.call import READS
from casewright.targets.api.catalog import Catalog, Known
from casewright.targets.api.operations import ACTION_FIELD
from casewright.targets.api.server import Server
from casewright.targets.api.values import key_of, leaves

_ACTION_FIELD = re.compile(rf"{ACTION_FIELD.pattern}|x-.*method.*")
# As it is written out below a step that refers to another case.
_CITED_STEP = re.compile(r"\sStep \d+[^:\n]* of \S+: ")


@dataclass(frozen=True)
class Request:
    """A step, and where it leads."""

    step: Step
    path: str
    known: Known | None = None
    pattern: Sequence[str] = ()  # the segments of the known path that serves it, with any method

    def __str__(self) -> str:
        return f"{self.step.operation} {self.path}"

    @property
    def fields(self) -> list[tuple[str, Any]]:
        """Each value that it sends beside its path, under its name."""
        sent = [{it.name: it.value} for it in self.step.values if it.place != "sending"]
        return [(key_of(at), value) for at, value in leaves(sent)]

    @property
    def ids(self) -> list[str]:
        """The parts of its path that say which record is meant."""
        parts = segments(self.path)
        if self.pattern:
            return [it for it, own in zip(parts, self.pattern, strict=True) if "{" in own]
        return [it for it in parts if "{{" in it or safety.looks_like_id(it)]

    @property
    def route(self) -> str:
        ids = self.ids
        return "".join("/{}" if it in ids else f"/{it}" for it in segments(self.path))

    @property
    def _action(self) -> str:
        """The words of the fields that say what it does, as in ?action=pay."""
        named = [str(value) for name, value in self.fields if _ACTION_FIELD.fullmatch(name)]
        return " ".join(words(" ".join(named)))

    @property
    def _names_a_record(self) -> bool:
        """Without one, a field such as ?method=transfer filters a list."""
        return bool(self.ids) or any(safety.is_id_name(name) for name, _ in self.fields)

    @property
    def effects(self) -> list[str]:
        found = effects(self.step.operation, " ".join([*words(self.route), self._action]))
        if self._names_a_record:  # a link acts on its record whatever its method
            found += [it for it in effects("POST", self._action) if it not in found]
        return found

    @property
    def only_reads(self) -> bool:
        changes_a_record = self._names_a_record and safety.changes_things("POST", self._action)
        return safety.is_query(self.step.operation, self.route) and not (self.effects or changes_a_record)


@dataclass
class Permission:
    server: Server
    catalog: Catalog
    case: str
    remarks: list[str]
    is_drafted: bool = False  # whether the words are a model's, and so nobody's consent
    sent: list[Request] = field(default_factory=list)

    def admit(self, clause: Clause, step: Step) -> Request:
        request = self._located(step)
        self._require_stated_hosts(request)
        is_spelt = self._is_spelt(request, clause.words)
        if clause.role == "expected result" and not request.only_reads:
            raise UnusableReply(f"An expected result may only read, and not {request}.")
        if "{" in request.path.partition("/")[0]:
            if step.operation != "GET":
                raise UnusableReply("An address from a reply is only for a GET.")
        else:
            self._require_stated_path(request, is_spelt)
        meant = self.sent if has_cue("names_a_step", clause.words) else self.sent[-1:]
        is_repeat = has_cue("repeats", clause.words) and str(request) in map(str, meant)
        if not (request.only_reads or is_spelt or is_repeat):
            self._require_asked_for(clause, request)
        if self.is_drafted and not (request.only_reads or self.server.options.allow_changes):
            self._require_own_record(request)
        self.sent.append(request)
        return request

    def look_up(self, clause: Clause, address: str) -> Request:
        """The GET that shows whether a precondition's record is there already."""
        if clause.role != "precondition" or not re.fullmatch(r"GET /[^?]*", address):
            raise UnusableReply('"unless" is for a precondition, and is a GET of one record.')
        request = self._located(Step(clause.words, "GET", Reference(address.removeprefix("GET "))))
        self._require_stated_path(request, is_spelt=False)
        if not request.only_reads:
            raise UnusableReply(f"{request} does more than read.")
        return request

    def undoing(self, address: str) -> Request | None:
        """The known request that deletes what the last one made, if the address is plainly that."""
        if not re.fullmatch(r"DELETE /[^?]*", address):
            return None
        try:
            request = self._located(Step("", "DELETE", Reference(address.removeprefix("DELETE "))))
            self._require_stated_path(request, is_spelt=False)
        except UnusableReply:
            return None
        ends_in_id = request.ids[-1:] == segments(request.path)[-1:]
        return request if ends_in_id and _makes(self.sent[-1], len(self.sent), request, []) else None

    def require_whole(self, clause: Clause, requests: Sequence[Request]) -> None:
        """That the clause's requests leave out nothing that it spells out, and repeat no write unasked."""
        own, *cited = _CITED_STEP.split(clause.words)
        # The words may change a cited step, as "but for another name" does its path.
        sent = Counter(it.step.operation for it in requests)
        if lacking := Counter(method for it in cited for method, _ in stated_requests(it)) - sent:
            raise UnusableReply(f"A cited step has a {min(lacking)}, which is not sent.")
        for method, path in stated_requests(own):
            if clause.role == "precondition" and not clause.words.startswith(method):
                continue  # it may only describe the API
            # A result may speak of a request that was already sent.
            among = self.sent if clause.role == "expected result" else requests
            if not any(self._is(it, method, path) for it in among):
                raise UnusableReply(f"The words state {method} {path}, which is not sent as it stands.")
        if clause.role == "step":
            deletes = has_cue("deletes", clause.words) and not has_cue("part_of_request", clause.words)
            if not requests and (deletes or not has_cue("only_looks", clause.words)):
                raise UnusableReply("The step needs a request.")
            has_body = any(it.step.operation not in READS for it in requests)
            for stated in Prose(clause.words).quoted:
                if has_body and isinstance(stated, dict) and not any(_sends(it, stated) for it in requests):
                    raise UnusableReply(f"{stated} is not sent unchanged.")
        writes = [it for it in requests if not it.only_reads]
        is_repeated = len({repr((str(it), it.fields, it.step.actor)) for it in writes}) < len(writes)
        for request in writes:
            times = values_in(request.step, "sending").get("times", 1)
            is_repeated |= times > 1
            if times > 20 and not any(states(self.case, times + near) for near in (-1, 0, 1)):
                raise UnusableReply(f"The words do not ask for {request} {times} times.")
        if is_repeated and not has_cue("repeats", clause.words):
            raise UnusableReply("The words do not ask for a write to be repeated.")

    def _located(self, step: Step) -> Request:
        address = step.object.name
        if address.startswith("{{"):
            return Request(step, address)
        if {".", ".."} & {it for part in segments(address) for it in part.split("/")}:
            raise UnusableReply(f"{address} leads out of the base URL.")
        host = re.match(r"(?:https?:)?//[^/]*", address)
        if host and not any(f"{it}/".startswith(f"{host[0]}/") for it in stated_paths(self.case)):
            raise UnusableReply(f"The words do not state the host {host[0]}.", "Give only a path.")
        path, there = located(address, self.server, self.catalog, self.remarks)
        known = next((it for it in there if it.call.method == step.operation), None)
        return Request(step, path, known, (known or there[0]).segments if there else ())

    def _require_stated_hosts(self, request: Request) -> None:
        """A server may call an address that it is sent, or pass a request on to the host that it names."""
        for name, value in request.fields:
            is_host = re.fullmatch(r"(?i)(?:x-.*-)?host", name)
            for host in [str(value)] if is_host else re.findall(r"://([^/?#\s]+)", str(value)):
                if not (states(self.case, host) or host == "example.com"):
                    raise UnusableReply(f"The words do not state the host {host}.", "Use example.com.")

    def _is_spelt(self, request: Request, said: str) -> bool:
        """Whether the words state its path, with its method or with its verb in that path."""
        if stated := stated_requests(said):
            return any(self._is(request, *it) for it in stated)
        if not any(fits(self._path(it), request.path) for it in stated_paths(said)):
            return False
        last, method = request.route.rpartition("/")[2], request.step.operation
        has_verb = method != "DELETE" and last == singular(last) and bool(effects(method, last))
        return (has_verb and not has_cue("forbids", said)) or method in stated_methods(said)

    def _is(self, request: Request, method: str, address: str) -> bool:
        path, query = addressed(re.sub(r"^(?:\{\{\w+\}\}|\$\{\w+\})(?=/)", "", address))
        if request.step.operation != method or not fits(self._path(path), request.path):
            return False
        # In prose a value ends at a space or a comma, although it may go on.
        sent = {name: str(value) for name, value in values_in(request.step, "query").items()}
        fixed = [(it.name, str(it.value)) for it in query if it.value and not is_placeholder(str(it.value))]
        return all(
            re.match(rf"{re.escape(value)}(?![\w.])", sent.get(name, ""), re.A) for name, value in fixed
        )

    def _path(self, address: str) -> str:
        return located(address, self.server, self.catalog, [])[0]

    def _require_stated_path(self, request: Request, is_spelt: bool) -> None:
        stated = [self._path(it) for it in stated_paths(self.case)]
        is_known = request.known or (request.pattern and request.step.operation != "DELETE")
        is_nowhere = request.only_reads and PLACEHOLDER.findall(request.path) in (["unique"], ["absent"])
        if not (is_spelt or is_known or is_nowhere or any(self._follows(request, it) for it in stated)):
            advice = 'If none fits, use "unclear".'
            raise UnusableReply(f"Neither the words nor an operation has {request}.", advice)
        for value in request.ids if request.pattern else segments(request.path):
            if not all(states(self.case, it) for it in PLACEHOLDER.split(value)[::2] if it.strip("-_")):
                raise UnusableReply(f"The words do not state the {value!r} of {request}.")

    def _follows(self, request: Request, stated: str) -> bool:
        """Whether it is a stated path, that path for another record, one record below it, or the list above it."""
        wanted, given = segments(stated), segments(request.path)
        if wanted == given:
            return True
        if urlsplit(request.path).netloc or not given or wanted[:1] != given[:1]:
            return False
        if len(given) == len(wanted) - 1:
            return request.step.operation in READS and given == wanted[:-1]
        if len(given) == len(wanted) + 1:
            wanted.append("{}")
        if len(given) != len(wanted):
            return False
        for before, own, other in zip(wanted, wanted[1:], given[1:], strict=False):
            names_a_record = is_placeholder(own) or safety.looks_like_id(own) or singular(before) != before
            if own != other and not (names_a_record and ("{{" in other or states(self.case, other))):
                return False
        return True

    def _require_asked_for(self, clause: Clause, request: Request) -> None:
        for effect in request.effects:
            if not has_cue(effect, clause.words) or (effect == "deletes" and clause.role != "step"):
                raise UnusableReply(f"{request} {effect}, which the words do not ask for.")
        named = [value for name, value in request.fields if safety.is_id_name(name)]
        if request.effects or safety.changes_things(request.step.operation, request.route):
            for value in named:
                if "{{" not in str(value) and not states(self.case, value):
                    raise UnusableReply(f"The words do not state the id {value!r} of {request}.")
        sources = [number for it in [*request.ids, *named] for number, _ in carried(it)]
        is_found = any(it.only_reads for number, it in enumerate(self.sent, 1) if number in sources)
        if clause.role == "precondition" and is_found and not self.server.options.allow_changes:
            raise UnusableReply(f"{request} {safety.NOT_OURS}.", "A set-up makes its own records.")
        if "deletes" in request.effects and not self._is_ours(request, named):
            self._require_object(clause, request, named)

    def _require_own_record(self, request: Request) -> None:
        method, last = request.step.operation, request.route.rpartition("/")[2]
        acts = request.effects or safety.changes_things(method, request.route)
        is_to_a_list = last != singular(last) or (safety.is_login(request.route) and not request.ids)
        if method == "POST" and is_to_a_list and not acts:
            return
        named = [value for name, value in request.fields if safety.is_id_name(name)]
        # Adding a record of ours to somebody's list changes that list, so the path decides where it has an id.
        for value in map(str, request.ids or named):
            makers = [self.sent[number - 1] for number, _ in carried(value) if 0 < number <= len(self.sent)]
            is_made = any(
                not it.only_reads and not values_in(it.step, "sending").get("unless") for it in makers
            )
            if is_made or "{{unique}}" in value or "{{absent}}" in value:
                return
        raise UnusableReply(f"{request} {safety.NOT_OURS}.", "A drafted case changes only what it has made.")

    def _is_ours(self, request: Request, named: list[Any]) -> bool:
        """Whether a request of this case made what this one deletes."""
        return any(_makes(earlier, number, request, named) for number, earlier in enumerate(self.sent, 1))

    def _require_object(self, clause: Clause, request: Request, named: list[Any]) -> None:
        advice = 'If the words do not name it, use "unclear" and ask for its method and path.'
        if any(carried(it) for it in [*request.ids[-1:], *named]) and not self.server.options.allow_changes:
            raise UnusableReply(f"{request} {safety.NOT_OURS}.", advice)
        last = request.route.rpartition("/")[2]
        is_list = last != singular(last) and not (named or self._names_members(request))
        if is_list and not has_cue("whole_list", clause.words):
            raise UnusableReply(f"{request} deletes a whole list, which the words do not ask for.")
        is_in_hand = any(
            it.ids == request.ids and f"{request.path}/".startswith(f"{it.path}/") for it in self.sent[-1:]
        )
        ends_session = safety.is_login(request.route) and not request.ids
        stated = [self._path(it) for it in stated_paths(self.case)]
        is_only_subject = len({it.lstrip("/").partition("/")[0] for it in stated}) == 1
        is_stated = is_only_subject and any(self._follows(request, it) for it in stated)
        subject = request.route.removesuffix(last) if effects("POST", last) else request.route
        is_named = speaks_of(clause.words, subject, self.catalog) or self._may_be_translated(clause, request)
        if not (is_in_hand or ends_session or is_stated or is_named):
            raise UnusableReply(f"The words do not ask to delete what {request} deletes.", advice)

    def _names_members(self, request: Request) -> bool:
        """Whether its operation takes a body, and that holds only values of the case."""
        values = [value for _, value in leaves(values_in(request.step, "body").get("") or {})]
        takes_body = request.known and request.known.call.body is not None
        return bool(takes_body and values) and all(it and states(self.case, it) for it in values)

    def _may_be_translated(self, clause: Clause, request: Request) -> bool:
        """Code cannot check a Chinese noun that it does not know, so a wrong one must have nothing to hit."""
        known = self.catalog.requests
        if clause.words.isascii() or any(speaks_of(clause.words, it.path, self.catalog) for it in known):
            return False
        deleting = {str(it) for it in known if "deletes" in effects(it.call.method, " ".join(words(it.path)))}
        return self.server.options.allow_changes or deleting == {str(request.known)}


def _makes(earlier: Request, number: int, deletion: Request, named: list[Any]) -> bool:
    """Whether the earlier request, which has that number, makes what the other deletes."""
    if earlier.step.operation == "PUT":
        return earlier.path == deletion.path
    # One record may take several ids, as in /repos/{owner}/{name}.
    holder = deletion.route.rpartition("/{}")[0].replace("/{}", "").rpartition("/")[2]
    is_of_kind = safety.nouns(holder or deletion.route) & safety.nouns(earlier.route)
    if earlier.step.operation != "POST" or earlier.only_reads or not is_of_kind:
        return False
    names = [value for name, value in earlier.fields if safety.is_name_like(name)]
    return any(
        value in names or [it for it, _ in carried(value)] == [number] for value in deletion.ids[-1:] or named
    )


def _sends(request: Request, stated: dict[str, Any]) -> bool:
    """Whether it has each stated value under its name. In a query or a header, every value is text."""
    is_json = values_in(request.step, "sending").get("encoding", "json") == "json"
    body = [(key_of(at), value) for at, value in leaves(values_in(request.step, "body")) if is_json]
    texts = {
        (name.lower(), str(value).lower()) for name, value in request.fields if (name, value) not in body
    }
    return all(
        any(name == own and value == it and type(value) is type(it) for own, it in body)
        or (name.lower(), str(value).lower()) in texts
        for name, value in _fixed(stated)
    )


def _fixed(stated: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for at, value in leaves(stated):
        if not (isinstance(value, str) and re.search(r"\{.*\}|<.*>", value)):
            yield key_of(at), value
