"""Whether a reply is a success or a refusal."""

import re
from typing import Any

import pytest
import requests

from casewright.targets.api.helpers.replies import json_object, observed, record


def payload_of(body: dict[str, Any]) -> list[Any]:
    """What a reply holds besides its verdict on the request."""
    verdict = r"(?i)ok|success|status(_?code)?|code|msg|message|detail|reason|err.*|path|time(stamp)?|(request|trace)_?id"
    return [it for name, it in body.items() if it and not re.fullmatch(verdict, name)]


def body_verdict(response: requests.Response) -> str:
    """Whether the body reports "success", as it does by saying nothing, or "failure", or leaves "doubt"."""
    body = json_object(response)
    flags = {str(body.get(name)).lower() for name in ("success", "ok")}
    # A code is a verdict only in an envelope. Elsewhere it may be a record's own.
    is_envelope = body.keys() & {"msg", "message", "errmsg", "data", "result"} or len(body) == 1
    code = str(body.get("errcode", body.get("code", 0))).lower() if is_envelope else "0"
    if body.get("success") is False:
        return "failure"
    if not re.fullmatch(r"0+|20[01]|20000|ok|success", code):
        # To some servers a code of 1 is success, and to others failure.
        return "doubt" if str(body.get("code")) == "1" else "failure"

    failed = r"(?i)err(or)?|fail(ed|ure)?|denied|forbidden|unauthori[sz]ed|失败|错误"
    states = [str(body.get(name)) for name in ("status", "result", "state")]
    words = [it for it in states if re.fullmatch(failed, it)]
    if is_envelope and re.fullmatch(r"[45]\d\d", states[0]):
        words.append(states[0])
    errors = [body.get(name) for name in ("error", "errors", "errno", "error_code", "errorCode")]
    errors[1] = None if isinstance(errors[1], int) else errors[1]  # a count of errors is data
    errors = [it.get("code", it) if isinstance(it, dict) else it for it in errors]
    errors = [it for it in errors if it and not re.fullmatch(r"(?i)0+|ok|success|none|false", str(it))]
    if not (words or errors or "false" in flags):
        return "success"
    if "id" in body and "jsonrpc" not in body:
        # A record may have failed, as a job does, although the request to read or to mark it has not.
        is_marked = words and all(it in str(response.request.body) for it in words)
        return "success" if response.request.method == "GET" or is_marked else "doubt"
    rest = {name: it for name, it in body.items() if name not in ("id", "jsonrpc") and it not in words}
    is_stated = "false" in flags or states[0].lower() == "error"
    return "failure" if "true" not in flags and (is_stated or not payload_of(rest)) else "doubt"


def succeeded(response: requests.Response) -> bool:
    """A 2xx status, and a body that does not say otherwise, as {"code": 500} does."""
    return response.status_code < 300 and body_verdict(response) == "success"


def refused(response: requests.Response) -> bool:
    """A 4xx status, or a 2xx whose body reports a failure. A crash is no refusal."""
    if response.status_code >= 300:
        return 400 <= response.status_code < 500
    return body_verdict(response) == "failure"


def needs(*responses: requests.Response) -> None:
    """Skip a request that builds on one that failed. The test of that one reports it."""
    for response in responses:
        if not response.ok or refused(response):
            pytest.skip(f"an earlier request was refused, with status {response.status_code}")


def needs_verdict(response: requests.Response) -> None:
    """Skip if the reply is neither a success nor a refusal, since denying either would hold."""
    if response.status_code < 300 and body_verdict(response) == "doubt":
        pytest.skip(f"Not understood: this may be a success or a refusal. Name a field. {observed(response)}")


def is_gone(reading: requests.Response, deletion: requests.Response) -> bool:
    """Whether a GET no longer gives the record. Where GET is not offered, the deletion's word stands."""
    is_empty = reading.ok and reading.text.strip() in ("", "null", "[]")
    if is_empty or reading.status_code == 501 or (refused(reading) and reading.status_code not in (408, 429)):
        return True
    if not (reading.ok and reading.text.lstrip().startswith("{")):
        pytest.skip(f"Not understood: this does not show whether the record is gone: {observed(reading)}")
    own = record(reading)
    marks = [it for name, it in own.items() if re.fullmatch(r"(?i)(is_?)?deleted(_?at)?|del_?flag", name)]
    is_marked = any(it and str(it).lower() not in ("0", "false", "n") for it in marks)
    if is_marked or str(own.get("status")).lower() == "deleted" or not payload_of(reading.json()):
        return True
    if deletion.status_code == 202:
        pytest.skip("Not understood: the deletion was accepted for later, and the record is still there.")
    return False
