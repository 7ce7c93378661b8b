"""One manual case as the statements of a test."""

import re
from base64 import b64encode
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from casewright.chains.api.manual.calls import build_call
from casewright.chains.api.manual.catalog import Catalog, Known
from casewright.chains.api.manual.columns import extractions, intent_of_row
from casewright.chains.api.manual.expectations import Checks
from casewright.chains.api.manual.glossary import concepts, methods, unknown_words
from casewright.chains.api.manual.intent import IDENTITY, Intent, read_step
from casewright.chains.api.manual.matching import match, names_nothing
from casewright.chains.api.manual.memory import Memory
from casewright.chains.api.manual.rewording import reworded
from casewright.chains.api.suite import Suite
from casewright.models.model import Model
from casewright.naming import Names
from casewright.prose import NotUnderstood, Prose
from casewright.sources.kinds import Case
from casewright.targets.api import safety
from casewright.targets.api.call import READS, Call
from casewright.targets.api.values import Expr, label, leaves, rebuilt, uses

_LOGGED_OUT = re.compile(
    r"not (?:logged|signed) in|(?:logged|signed) out|unauthenticated|anonymous|未登[录陆]|没有登[录陆]|未认证",
    re.I,
)
_LOGGED_IN = re.compile(
    r"(?:logged|signed)[ -]in|authenticated|valid token|登[录陆]|已认证|有效的?\s*(?:token|令牌)", re.I
)
_NOTHING_TO_DO = re.compile(
    r"(?:server|service|api|system) is (?:up|running|available)|^(?:none|n/?a|无|-)$|(?:服务|系统|网络|接口).{0,3}(?:正常|启动|运行|可用)",
    re.I,
)
_ONLY_LOOKS = re.compile(
    r"(?:check|verify|inspect|observe|look at|read) the (?:response|reply|result|status)(?: body| code)?\.?|(?:查看|检查|观察|校验|验证)(?:接口)?(?:响应|返回)?(?:结果|内容|状态码|响应|值)。?|",
    re.I,
)
_SAVES = re.compile(
    r"(?:save|extract|store|note|remember|保存|提取|记录下?|记下)\s*(?:the )?(?:returned |返回的|响应中的)?\s*([A-Za-z_][\w.]*)(?: from the (?:response|reply))?(?:\s*(?:as|为|作为)\s*(\w+))?[.。]?",
    re.I | re.A,
)
_SPOILT_SESSION = re.compile(
    r"(?:token|session|令牌|会话|登[录陆]).*(?:expired|revoked|过期|失效)|expired (?:token|session)", re.I
)
_BACK = re.compile(r"\b(?:again|it|same|that|repeat)\b|再|重新|该|同一|相同", re.I)
_WHICH = re.compile(r"\b(?:first|second|third|last|latest|newest|oldest|next)\b|最[新后早]|下一", re.I)
_REQUEST = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|curl)\b.*/")


def _require_all_read(step: str, intent: Intent, call: Call, known: Known | None) -> None:
    """In a body that is put together from prose, a word that was passed over may be a value left out."""
    path = str(label(call.url))
    expected = concepts(path) | (known.described if known else set())
    expected |= {"username", "password", "email"} if safety.is_login(path) else set()
    if unknown := unknown_words(intent.wording, expected):
        raise NotUnderstood(f'"{unknown[0]}" in the step "{step}". Write values as name=value')


@dataclass
class Script:
    case: Case
    catalog: Catalog
    suite: Suite
    model: Model
    saved: set[str]  # the variables that earlier cases extracted
    lines: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # clauses of expected results
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.memory = Memory(self.suite.server, self.saved)
        self._names = Names()
        self._guards = safety.Guards()
        self._sent: set[str] = set()  # recorded requests
        self._anonymous = self._checked = False
        self._last = Intent()

    def write(self) -> None:
        """Raises NotUnderstood if a request cannot be made."""
        if self.case.unread:
            raise NotUnderstood("; ".join(self.case.unread))
        for precondition in self.case.preconditions:
            self._prepare(precondition)
        steps = [(step.action, step.expected) for step in self.case.steps] or [("", "")]
        for index, (action, expected) in enumerate(steps):
            row = self.case.api if index == len(steps) - 1 else {}
            expected = "\n".join(filter(None, [row.get("status", "").removesuffix(".0"), expected]))
            if row.get("url"):
                self._request(action, intent_of_row(row), expected)
            elif self.calls and (saving := _SAVES.fullmatch(action.strip())):
                self.memory.remember(saving[2] or saving[1].rpartition(".")[2], saving[1])
            elif not (self.calls and _ONLY_LOOKS.fullmatch(action.strip())):
                self._request(action, read_step(action), expected)
            later = steps[index + 1 : index + 2]
            self._check(
                expected,
                checked_later=bool(later and _ONLY_LOOKS.fullmatch(later[0][0].strip())) or not later,
            )
        if not (self._checked or self.unread):
            raise NotUnderstood("the case has no expected result")
        for name, path in extractions(self.case.api.get("extract", "")).items():
            self.lines.append(f"SAVED[{name!r}] = field({self.memory.last}, {path!r})")
            self.saved.add(name)
        self.lines[:0] = [
            f"if {name!r} not in SAVED:\n    pytest.skip({f'the case that extracts {name} has not passed'!r})"
            for name in self.memory.borrowed
        ]

    def _prepare(self, precondition: str) -> None:
        if _REQUEST.search(precondition):
            self._request(precondition, read_step(precondition), "")
            self._check("", checked_later=False)
        elif _LOGGED_OUT.search(precondition):
            if self.calls:
                raise NotUnderstood(f'how to meet "{precondition}". Write the request that logs out')
            self._anonymous = True
        elif _SPOILT_SESSION.search(precondition):
            raise NotUnderstood(f'how to meet "{precondition}". Give the header to send in the step')
        elif _LOGGED_IN.search(precondition):
            self._log_in(precondition)
        elif not _NOTHING_TO_DO.search(precondition.strip()):
            self.remarks.append(f'takes it as given that "{precondition}"')

    def _log_in(self, precondition: str) -> None:
        server, login = self.suite.server, self.catalog.login
        named = re.search(IDENTITY, precondition, re.I)
        who = (
            (named[1] or named[2])
            if named
            else "".join(
                unknown_words(
                    _LOGGED_IN.sub("", precondition).replace("已", ""),
                    {"has", "have", "am", "already", "经", "成功", "状态"},
                )
            )
        )
        if server.no_credentials:
            basic = next((it[6:] for it in server.options.headers.values() if it.startswith("Basic ")), "")
            if who and not basic.startswith(
                b64encode(f"{who}:".encode()).decode()[: (len(who.encode()) + 1) * 4 // 3]
            ):
                self.remarks.append(f"takes it as given that --header logs in as {who}")
        elif not login:
            raise NotUnderstood(f'how to meet "{precondition}". Pass --header, or a capture of the login')
        elif who and who not in (leaf for _, leaf in leaves(login.call.body)):
            raise NotUnderstood(
                f"how to log in as {who}; the capture logs in as someone else. Make the login a step"
            )
        else:
            self._replay(login)

    def _request(self, step: str, intent: Intent, expected: str) -> None:
        if self._anonymous and not self.memory.login:
            intent.flags.add("anonymous")
        self._follow_on(intent)
        known = self._find(step, intent)
        call = build_call(intent, known, self.catalog, self.memory)
        if (
            call.encoding
            and intent.body is None
            and not intent.curl
            and (intent.values or (known and known.name))
        ):
            _require_all_read(step, intent, call, known)
        login = self.catalog.login
        if (
            login
            and login.name in self._sent
            and not (known and known.name)
            and "anonymous" not in intent.flags
        ):
            carried = next(
                (k.call.headers for k in self.catalog.requests if login.name in uses(k.call.headers)), {}
            )
            call = replace(
                call, headers={k: v for k, v in carried.items() if uses(v) == [login.name]} | call.headers
            )
        if known and known.name:
            if not (
                known.ours
                or self.suite.server.options.allow_changes
                or call.url != known.call.url
                or intent.url
            ):
                raise NotUnderstood(f"which record to use: the recorded {known} {safety.NOT_OURS}")
            for name in known.after:
                is_login = login and name == login.name
                if name in call.uses or (
                    name not in known.call.uses and not (is_login and "anonymous" in intent.flags)
                ):
                    self._replay(self.catalog.recorded(name))
        if "anonymous" in intent.flags and self.calls:
            self.lines.append("api.cookies.clear()")
        if re.search(r"(?<!\d)30[12378](?!\d)", expected):
            call = replace(call, follow_redirects=False)
        # Under its recorded name, the response gives its token and ids to the recorded requests that follow.
        linked = known and known.name and any(known.name in other.after for other in self.catalog.requests)
        self._send(known.name if known and linked else self._names.claim("response"), call)
        self._last = intent

    def _follow_on(self, intent: Intent) -> None:
        """Give "call it again" and "delete it" the path of the request before."""
        last = self._last
        if (
            intent.url
            or not last.url
            or not _BACK.search(intent.wording)
            or not names_nothing(intent, self.catalog, last.url)
        ):
            return
        before, likely = self.calls[-1].method, (intent.method,) if intent.method else methods(intent.wording)
        # "Delete that bucket", after a request for one of its records, is not about the record.
        segments = last.url.strip("/").split("/")
        own, above = concepts(" ".join(segments[-2:])), concepts(" ".join(segments[:-2]))
        if unknown_words(intent.wording, own) or concepts(intent.wording) & (above - own):
            return
        intent.method = likely[0] if likely else before
        # What a POST created lies below its path.
        intent.url = last.url + "/{id}" * (before == "POST" != intent.method)
        if intent.method == before:
            intent.values, intent.query = last.values | intent.values, last.query | intent.query
            intent.body = last.body if intent.body is None else intent.body
            intent.flags |= last.flags & {"basic", "form", "in_query"}

    def _find(self, step: str, intent: Intent) -> Known | None:
        server = self.suite.server
        if intent.url:
            address = urlsplit(intent.url)
            if address.netloc and not server.is_base_host(intent.url) and server.allows(intent.url):
                return None
            if address.netloc and not server.is_base_host(intent.url):
                self.remarks.append(f"goes to the base URL, not to {address.netloc.rpartition('@')[2]}")
            intent.url = server.relative(address.path)
            if not f"{intent.url}/".startswith(f"{self.catalog.prefix}/") and self.catalog.at(
                self.catalog.prefix + intent.url
            ):
                intent.url = self.catalog.prefix + intent.url
            there = self.catalog.at(intent.url)
            return next(
                (k for k in there if k.call.method == (intent.method or "GET")), there[0] if there else None
            )
        if "unknown_path" in intent.flags:
            return None
        if not step.strip():
            raise NotUnderstood("the case has no steps")
        hide = server.credentials.hide
        known, by_model = match(
            hide(step), intent, self.case.title, self.catalog, self.memory.made, self.model
        )
        if by_model:
            self.remarks.append(f'the model took "{step}" to mean {known}')
        elif _WHICH.search(intent.wording):
            raise NotUnderstood(f'which one "{step}" means. Give its id')
        return known

    def _replay(self, known: Known) -> None:
        if known.name not in self._sent:
            if not (known.ours or self.suite.server.options.allow_changes):
                raise NotUnderstood(f"the set-up: the recorded {known} {safety.NOT_OURS}")
            for name in known.after:
                self._replay(self.catalog.recorded(name))
            self._send(known.name, known.call)
            self.lines.append(f"assert {known.name}.ok and not refused({known.name}), {known.name}.text")

    def _send(self, name: str, call: Call) -> None:
        server = self.suite.server
        if server.options.excludes(str(label(call.url))):
            raise NotUnderstood(f"{label(call.url)} is left out by --exclude")
        call = server.credentials.shield(call)
        guards = [] if server.options.allow_changes else self._guards.before(name, call)
        self.lines += [""] * bool(self.calls) + [*guards, f"{name} = {call.source}"]
        self.calls.append(call)
        self._sent.add(name)
        self.memory.note(name, call)

    def _check(self, expected: str, checked_later: bool) -> None:
        response = self.memory.last
        checks = Checks(response, self._stated, self._reword)
        checks.read(expected)
        self.unread += checks.unread
        self._checked |= bool(checks.lines or checks.verdict)
        refusal = any(status >= 400 for status in checks.statuses)
        if checks.verdict and not (refusal and checks.verdict == "refused"):
            checks.lines.insert(
                bool(checks.statuses), f"assert {checks.verdict}({response}), {response}.text"
            )
            # A request that went to the wrong place is refused too, and proves nothing.
            if (
                checks.verdict == "refused"
                and not self._last.flags & {"absent", "unknown_path", "wrong_method"}
                and self.calls[-1].method not in (*READS, "DELETE")
            ):
                checks.lines.append(f"assert {response}.status_code not in (404, 405)")
        elif not (checks.statuses or self._last.is_negative) and (
            checks.needs_success or not (expected or checked_later)
        ):
            checks.lines.insert(0, f"assert {response}.ok, {response}.text")
        self.lines += checks.lines

    def _reword(self, clause: str, prose: Prose) -> str:
        typed = prose.restore(clause)
        if self.suite.server.credentials.hide(typed) != typed or not (
            plain := reworded(clause, prose, self.model)
        ):
            return ""
        self.remarks.append(f'the model took "{typed}" to mean {prose.restore(plain)}')
        return plain

    def _stated(self, name: str, value: Any) -> Any:
        credentials = self.suite.server.credentials

        def shielded(_: object, leaf: Any) -> Any:
            secret = isinstance(leaf, str) and leaf in credentials.values.values()
            return credentials.variable(name, leaf) if secret and not isinstance(leaf, Expr) else leaf

        return rebuilt(self.memory.filled(value), shielded)
