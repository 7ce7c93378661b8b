"""Keeping the requests and the traces of the tests of manual cases, without the secrets in them."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

from casewright.errors import InputError
from casewright.redaction import Redactor, is_secret_name
from casewright.redaction.names import holds_secret
from casewright.results import Report, SentRequest
from casewright.settings import home
from casewright.sources.screens import CONTROLS, read_screen
from casewright.text import MEGABYTE, clip, read_bytes

RECORD_LINE = "# casewright: "  # in a file that was made from manual cases
ONLY = "CASEWRIGHT_ONLY"  # a variable that names the only tests of such a file to run
TRACE_LIMIT = 100 * MEGABYTE
_BODY_CHARACTERS = 2_000
_SCREEN_CHARACTERS = 300
_SHORTEST_COOKIE = 12  # a shorter value is a setting, such as a language
_CSRF = re.compile("[cx]srf", re.IGNORECASE)
_TYPED = re.compile(r'(?<=\(").*(?="\))')  # as in fill("text")
_GONE = "(hidden)"


def keep_evidence(report: Report, records: list[dict[str, Any]], scratch: Path, secrets: Redactor) -> None:
    tests = {test.id: test for test in report.tests}
    found = [(tests[it["id"]], json.loads(it["evidence"])) for it in records if it.get("evidence")]
    # First, since a token that one reply gives may stand bare in any other request or message.
    for _, evidence in found:
        for value in (value for it in evidence["requests"] for value in _secrets_of(it)):
            secrets.add(value)
    for test, evidence in found:
        requests = evidence["requests"]
        # The last test's teardown also deletes what the other tests of the file made.
        if not any(it.phase == "call" for it in test.requests):
            requests = [it for it in requests if it["phase"] != "teardown"]
        test.requests += [_shown(it, secrets, bodies=test.outcome != "passed") for it in requests]
        if "trace" in evidence and not test.trace and test.outcome != "passed":
            with suppress(
                OSError, InputError, ValueError, RecursionError, zipfile.BadZipFile
            ):  # the verdict stands without it
                test.trace = _keep_trace(scratch / Path(evidence["trace"]).name, evidence["cookies"], secrets)


def name_sentences(report: Report, source: str) -> None:
    """In such a file, each sentence of a case stands as a comment above its lines."""
    lines = source.split("\n")
    for test in report.tests:
        if test.outcome == "failed" and test.line:
            above = lines[: test.line]
            start = max((at for at, it in enumerate(above) if it.startswith(("def ", "class "))), default=0)
            comments = [it.strip().removeprefix("# ") for it in above[start:] if it.lstrip().startswith("# ")]
            if comments and above[start].startswith("def test"):
                test.sentence = comments[-1]


def quote_screens(report: Report, secrets: Redactor) -> None:
    """Playwright says only that what was expected is missing. A bug report needs what was there instead."""
    for test in report.tests:
        if test.outcome == "failed" and test.screen and "Observed:" not in test.message:
            with suppress(InputError, LookupError, TypeError):
                elements = [it for it in read_screen(test.screen).elements if it.role not in CONTROLS]
                elements.sort(key=lambda it: (it.role not in ("alert", "status"), it.area == "navigation"))
                if texts := list(dict.fromkeys(it.name for it in elements if it.name)):
                    said = secrets.hide(" | ".join(texts))
                    test.message += f"\nThe screen showed: {said[:_SCREEN_CHARACTERS]}"


def _is_secret(name: str) -> bool:
    return holds_secret(name) or bool(_CSRF.search(name))


def _fields(text: str) -> Iterator[tuple[str, str]]:
    """The texts in a JSON document, a form or a query, with their names."""
    try:
        pending = [("", json.loads(text))]
    except (ValueError, RecursionError):
        yield from parse_qsl(text) if re.fullmatch(r"[^\s=]+=\S*", text) else ()
        return
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(name, it) for it in value]
        elif isinstance(value, str):
            yield name, value


def _secrets_of(request: dict[str, Any]) -> Iterator[str]:
    for name, value in request.get("headers", {}).items():
        if name.lower() == "cookie":
            values = (it.partition("=")[2] for it in value.split("; "))
            yield from (it for it in values if len(it) >= _SHORTEST_COOKIE)
        elif _is_secret(name):
            yield value.rpartition(" ")[2]  # after a scheme such as Bearer
    for text in (urlsplit(request["url"]).query, request["sent"], request["received"]):
        # A value with spaces is a message about a secret.
        yield from (value for name, value in _fields(text) if _is_secret(name) and " " not in value)


def _shown(request: dict[str, Any], secrets: Redactor, *, bodies: bool) -> SentRequest:
    address = urlsplit(request["url"])
    shown = SentRequest.model_validate(request | {"sent": "", "received": ""})
    shown.url = secrets.hide(urlunsplit(("", "", address.path, address.query, "")))[:_BODY_CHARACTERS]
    if bodies:
        shown.sent, shown.received = (
            clip(secrets.hide(request[it]), _BODY_CHARACTERS) for it in ("sent", "received")
        )
    return shown


def _keep_trace(path: Path, cookies: list[str], known: Redactor) -> str:
    if path.is_symlink():
        return ""
    data = without_secrets(read_bytes(path, TRACE_LIMIT), cookies, known)
    kept = home() / "screenshots" / f"{hashlib.sha256(data).hexdigest()[:16]}.zip"
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.touch(0o600)
    kept.write_bytes(data)
    return str(kept)


def without_secrets(trace: bytes, cookies: list[str], secrets: Redactor) -> bytes:
    """A trace holds all that was typed, sent and received. Styles, fonts and pictures stay as they are."""
    with zipfile.ZipFile(io.BytesIO(trace)) as archive:
        if sum(it.file_size for it in archive.infolist()) > TRACE_LIMIT:
            raise ValueError("The trace is too large.")
        members = {name: archive.read(name) for name in archive.namelist()}
    logs = {
        name: [json.loads(line) for line in content.splitlines() if line.strip()]
        for name, content in members.items()
        if name.endswith((".trace", ".network"))
    }
    for value in cookies:
        if len(value) >= _SHORTEST_COOKIE:
            secrets.add(value)
    bodies: set[str] = set()
    blanked = {value for events in logs.values() for value in _blank(events, bodies)}
    for value in blanked:
        secrets.add(value)
    # A password such as "abc" or "secret" cannot be hidden wherever it occurs, only where it was typed.
    for event in (event for events in logs.values() for event in events):
        for key in ("value", "text"):
            if str(event.get("params", {}).get(key)) in blanked:
                event["params"][key] = _GONE
        if event.get("type") == "log":
            event["message"] = _TYPED.sub(lambda it: _GONE if it[0] in blanked else it[0], event["message"])
    hide = cache(secrets.hide)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as copy:
        for name, content in members.items():
            if name in logs:
                lines = (json.dumps(_hidden_in(event, hide)) for event in logs[name])
                copy.writestr(name, "\n".join(lines))
            elif Path(name).name not in bodies:
                copy.writestr(name, content)
    return packed.getvalue()


def _hidden_in(value: Any, hide: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _hidden_in(it, hide) for key, it in value.items()}
    if isinstance(value, list):
        return [_hidden_in(it, hide) for it in value]
    return hide(value) if isinstance(value, str) else value


def _blank(events: list[Any], bodies: set[str]) -> Iterator[str]:
    """Take out and give what is secret by its place. `bodies` gets what was posted, or received as text."""
    pending = list(events)
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            pending += item.values()
            for key in {"cookies", "storageState", "httpCredentials"} & item.keys():
                item[key] = [] if key == "cookies" else None
            name = str(item.get("name", ""))
            if item.get("type") == "password" or is_secret_name(name) or _CSRF.search(name):
                for key in filter(item.get, ("value", "__playwright_value_")):
                    yield str(item[key])
                    item[key] = _GONE
            if isinstance(posted := item.pop("postData", None), dict):
                bodies.add(Path(str(posted.get("_sha1", posted.get("_file", "")))).name)
            if re.search("json|html|xml(?<!svg.xml)|script|plain", str(item.get("mimeType", ""))):
                bodies.add(Path(str(item.pop("_sha1", item.pop("_file", "")))).name)
