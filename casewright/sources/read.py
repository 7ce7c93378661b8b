"""Telling what kind of source the user gave, and reading it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from casewright.errors import InputError
from casewright.sources import documents, postman
from casewright.sources.curl import looks_like_curl, read_curl
from casewright.sources.fetch import Fetcher, is_url, shown
from casewright.sources.har import read_har
from casewright.sources.kinds import Cases, Spec, Traffic
from casewright.sources.manual import read_cases
from casewright.sources.manual.proposed_columns import Namer
from casewright.sources.manual.unknown_layout import Proposer
from casewright.sources.openapi import read_spec
from casewright.sources.python import Module, read_module, require_sound
from casewright.text import decode, read_bytes

Source = Module | Spec | Traffic | Cases
_CASES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".xmind", ".xml", ".feature"}
_PROSE = {".md", ".markdown"}
_DOCUMENTS = {".json", ".har", ".yaml", ".yml"}
_JSON = re.compile(r'\s*\{\s*"')
_YAML_SPEC = re.compile(r"""^["']?(openapi|swagger)["']? *: *["']?\d""", re.MULTILINE)


@dataclass
class _Document:
    content: dict[str, Any]
    location: str
    name: str


def read_source(
    source: str | os.PathLike[str],
    *,
    columns: Mapping[str, str] = {},
    variables: Mapping[str, str] = {},
    headers: Mapping[str, str] = {},
    ca_bundle: Path | None = None,
) -> Source:
    """Reads a file, a URL or a curl command. `headers` and `ca_bundle` are for fetching a URL."""
    return read_sources([source], columns=columns, variables=variables, headers=headers, ca_bundle=ca_bundle)[
        0
    ]


def read_sources(
    sources: Iterable[str | os.PathLike[str]],
    *,
    columns: Mapping[str, str] = {},
    variables: Mapping[str, str] = {},
    headers: Mapping[str, str] = {},
    ca_bundle: Path | None = None,
    base_url: str | None = None,
    propose: Proposer | None = None,
    name_columns: Namer | None = None,
) -> list[Source]:
    """A Postman environment gives no item: it supplies the collections, under any `variables` given here."""
    fetcher = Fetcher(headers, ca_bundle, base_url)
    environments: dict[str, str] = {}
    environment_name = ""
    items: list[Source | _Document] = []
    for source in sources:
        item = _open(
            source, fetcher, partial(read_cases, columns=columns, propose=propose, name=name_columns)
        )
        if isinstance(item, _Document) and postman.is_environment(item.content):
            environments |= postman.read_environment(item.content)
            environment_name = item.name
        else:
            items.append(_interpret(item, fetcher) if isinstance(item, _Document) else item)
    if environment_name and not items:
        raise InputError(f"{environment_name} is a Postman environment.", "Give its collection with it.")
    return [
        postman.read_collection(item.content, item.name, {**environments, **variables})
        if isinstance(item, _Document)
        else item
        for item in items
    ]


def _open(
    source: str | os.PathLike[str], fetcher: Fetcher, read_manual: Callable[[Path], Cases]
) -> Source | _Document:
    if isinstance(source, str) and is_url(source):
        data, url = fetcher.get(source)
        text = decode(data, name := shown(source))
        if text.lstrip().startswith("<"):
            raise InputError(f"{name} is a web page.", "Give the URL of the spec, such as /openapi.json.")
        return _document(text, url, name)
    if isinstance(source, str) and looks_like_curl(source) and not os.path.isfile(source):  # noqa: PTH113
        return read_curl(source, "command")  # Path.is_file raises on a name as long as a command
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix == ".py":
        return require_sound(read_module(path))
    if suffix not in _CASES:
        text = decode(read_bytes(path, documents.MAX_FILE_BYTES), path)
        # In Markdown, a heading and then a command is the start of a manual case.
        if looks_like_curl(text) and not (suffix in _PROSE and text.lstrip().startswith("#")):
            return read_curl(text, path.name)
        if suffix in _DOCUMENTS or _JSON.match(text) or (suffix not in _PROSE and _YAML_SPEC.search(text)):
            return _document(text, str(path), path.name)
        if suffix in (".sh", ".curl", ".bat", ".cmd"):
            return read_curl(text, path.name)
    return read_manual(path)


def _document(text: str, location: str, name: str) -> _Document:
    if not text or text.isspace():
        raise InputError(f"{name} is empty.", "Export it again.")
    content = documents.parse(text, name)
    if not isinstance(content, dict):
        raise _unknown(name)
    for wrapper in ("collection", "environment"):  # as Postman's own API gives them
        if len(content) == 1 and isinstance(content.get(wrapper), dict):
            content = content[wrapper]
    return _Document(content, location, name)


def _interpret(document: _Document, fetcher: Fetcher) -> Source | _Document:
    """A collection is left as it is, until every environment has been read."""
    content, name = document.content, document.name
    if "openapi" in content or "swagger" in content:
        return read_spec(content, document.location, fetcher)
    if "log" in content:
        return read_har(content, name)
    if "item" in content:
        return document
    if "requests" in content and "order" in content:
        raise InputError(f"{name} is a Postman collection of version 1.", "Export it as Collection v2.1.")
    raise _unknown(name)


def _unknown(name: str) -> InputError:
    return InputError(
        f"{name} is not an OpenAPI spec, a HAR capture or a Postman collection.",
        "Give one of those: it has openapi, swagger, log or item at its top level.",
    )
