"""curl commands, as browsers and Postman copy them. A file that one names is never read."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from casewright.errors import InputError
from casewright.sources import messages
from casewright.sources.documents import looks_like_json, skipping
from casewright.sources.kinds import Exchange, Request, Traffic
from casewright.sources.shell import curl_commands

_SHORT = {"X": "request", "H": "header", "d": "data", "F": "form", "u": "user", "b": "cookie", "G": "get"}
_SHORT |= {"A": "user-agent", "e": "referer", "I": "head", "T": "upload-file", "K": "config"}
_SHORT |= dict.fromkeys("cCDEmoPQrtUwxyYz", "ignored")
_DATA = ("data", "data-raw", "data-binary", "data-ascii", "data-urlencode", "json")
_AS_HEADER = {"user-agent": "User-Agent", "referer": "Referer", "cookie": "Cookie"}
_WITH_VALUE = re.compile(
    r"request|header|data(-\w+)?|json|form(-string)?|user|cookie(-jar)?|user-agent|referer|url(-query)?"
    r"|upload-file|config|oauth2-bearer|ignored|output(-dir)?|write-out|dump-header|max-(time|redirs|filesize)"
    r"|(connect|expect100)-timeout|retry(-delay|-max-time)?|(pre|no)?proxy|proxy-(user|header|cacert)|socks\w+"
    r"|cacert|capath|(cert|key)(-type)?|pass|ciphers|resolve|connect-to|interface|range|limit-rate|stderr"
    r"|trace(-ascii)?|unix-socket|aws-sigv4|netrc-file|proto(-\w+)?|tls-max|keepalive-time|continue-at"
)
_BYTE = re.compile("[\udc80-\udcff]")
Options = list[tuple[str, str]]


def looks_like_curl(text: str) -> bool:
    """Comments and a code fence may come first, but no Markdown heading with prose under it."""
    return bool(re.match(r"(?:\s*+(?:#|```|REM |::)[^\r\n]*+)*+\s*(?:[$>] +)?curl(\.exe)?\s", text))


def read_curl(text: str, name: str) -> Traffic:
    traffic = Traffic(name, [], kind="curl")
    for line, words in curl_commands(text):
        with skipping(where := f"{name}, line {line}", traffic.warnings):
            if words is None:
                raise ValueError("a quote is not closed")
            unread: list[str] = []
            request = _request([(option, _value(option, word)) for option, word in _options(words)], unread)
            traffic.exchanges.append(Exchange(messages.label(request), where, request))
            traffic.warnings += [f"{where}: the file {file} is not read, so it is empty." for file in unread]
    if not traffic.exchanges and not traffic.warnings:
        raise InputError(f"{name} holds no curl command.", "Begin each command with curl.")
    return traffic


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    remaining = iter(words)

    def value(option: str) -> str:
        if (word := next(remaining, None)) is None:
            raise ValueError(f"{option} has no value")
        return word

    for word in remaining:
        if word.startswith("--"):
            name, equals, attached = word[2:].partition("=")
            yield name, attached if equals or not _WITH_VALUE.fullmatch(name) else value(word)
        elif word.startswith("-"):
            for end, letter in enumerate(word[1:], 2):
                if _WITH_VALUE.fullmatch(name := _SHORT.get(letter, "")):
                    yield name, word[end:] or value(word)
                    break
                yield name, ""
        else:
            yield "url", word


def _value(option: str, word: str) -> str:
    """In a URL or data, \\xNN is a byte, as bash takes it. Elsewhere it is how Firefox writes Latin-1."""
    if option == "url":
        return _BYTE.sub(lambda byte: quote(byte[0], errors="surrogateescape"), word)
    if option in (*_DATA, "url-query") and not looks_like_json(word):
        return word
    return _BYTE.sub(lambda byte: chr(ord(byte[0]) - 0xDC00), word)


def _request(options: Options, unread: list[str]) -> Request:
    last = dict(options)
    urls = [value for name, value in options if name == "url"]
    urls = [url for url in urls if re.match(r"\w+://", url)] or urls
    if len(urls) != 1:
        raise ValueError("it has several URLs" if urls else "it has no URL")
    data = [_datum(name, value, unread) for name, value in options if name in _DATA]
    fields = [_field(name, value, unread) for name, value in options if name in ("form", "form-string")]
    unread += [last[name] for name in ("upload-file", "config") if name in last]
    implied = {"head": "HEAD", "get": "GET", "upload-file": "PUT"}
    method = next((implied[name] for name in implied if name in last), "POST" if data or fields else "GET")
    # Browsers escape brackets, which curl would otherwise expand. A leading $BASE_URL names no host.
    url = re.sub(r"^(\$\w+|\$\{\w+\}|%\w+%|\{\{\w+\}\})(?=/)", "", re.sub(r"\\([\[\]{}])", r"\1", urls[0]))
    request = messages.new_request(
        last.get("request", method), messages.with_scheme(url), _headers(options, unread)
    )
    if "user" in last:
        user, _, password = last["user"].partition(":")
        request.basic_auth = user, password
    if "json" in last:
        messages.default_header(request, "Content-Type", "application/json")
        messages.default_header(request, "Accept", "application/json")
    query = [_datum("data-urlencode", value, unread) for name, value in options if name == "url-query"]
    in_url = url.partition("#")[0].partition("?")[2]
    messages.set_query(request, "&".join([in_url, *query, *(data if "get" in last else ())]))
    if fields:
        messages.set_fields(request, fields, multipart=True)
    elif "get" not in last and (text := ("" if "json" in last else "&").join(filter(None, data))):
        if not looks_like_json(text):  # JSON with no Content-Type is meant as JSON
            messages.default_header(request, "Content-Type", messages.FORM)
        messages.set_body(request, text)
    return request


def _headers(options: Options, unread: list[str]) -> Iterator[tuple[str, str]]:
    for option, value in options:
        if (option == "header" and value.startswith("@")) or (option == "cookie" and "=" not in value):
            unread.append(value.removeprefix("@"))
        elif option == "header":
            name, colon, content = value.partition(":")
            if content.strip() or (not colon and name.endswith(";")):  # "Name:" removes, "Name;" is empty
                yield name.strip("; "), content.strip()
        elif option in _AS_HEADER:
            yield _AS_HEADER[option], value
        elif option == "oauth2-bearer":
            yield "Authorization", f"Bearer {value}"


def _datum(option: str, value: str, unread: list[str]) -> str:
    encoded = option == "data-urlencode"
    if option != "data-raw" and (value.startswith("@") or (encoded and "@" in value and "=" not in value)):
        name, _, file = value.partition("@")
        unread.append(file)
        return f"{name}=" if name else ""
    if not encoded:
        return value
    name, equals, content = value.partition("=")
    quoted = quote_plus(content if equals else value, errors="surrogateescape")
    return f"{name}={quoted}" if name and equals else quoted


def _field(option: str, text: str, unread: list[str]) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if option == "form-string":
        return name, value
    value, *pairs = re.split(r";\s*(type|filename)=", value)
    extras = {key: extra.strip('"') for key, extra in zip(pairs[::2], pairs[1::2], strict=True)}
    if value.startswith(("@", "<")):
        unread.append(file := value[1:].strip('"'))
        return name, messages.upload(extras.get("filename", file), "", extras.get("type")) if value[
            0
        ] == "@" else ""
    quoted = re.fullmatch(r'"(.*)"', value, re.DOTALL)
    return name, re.sub(r'\\(["\\])', r"\1", quoted[1]) if quoted else value
