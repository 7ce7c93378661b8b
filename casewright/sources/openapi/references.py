"""Following `$ref` within a document, to files beside a local one, and to the server of a fetched one."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

from casewright.errors import InputError
from casewright.sources.documents import MAX_DEPTH, MAX_SPEC_BYTES, parse, too_deep
from casewright.sources.fetch import Fetcher, is_url, same_origin, shown
from casewright.text import decode, read_bytes

MAX_DOCUMENTS = 2_000
_SUFFIXES = (".json", ".yaml", ".yml")


class Unresolved(ValueError):
    pass


class References:
    def __init__(self, document: Any, root: str, fetcher: Fetcher) -> None:
        self.root = root
        self._fetcher = fetcher
        self._documents: dict[str, Any] = {root: document}
        self._anchors: dict[str, dict[str, Any]] = {}

    def locate(self, ref: str, base: str) -> tuple[str, str]:
        """The URI of the document that `ref` names, and the pointer into it."""
        address, _, pointer = ref.partition("#")
        return urldefrag(urljoin(base, address)).url if address else base, unquote(pointer)

    def lookup(self, uri: str, pointer: str) -> Any:
        node = self._document(uri)
        try:
            if pointer and not pointer.startswith("/"):
                if uri not in self._anchors:
                    self._anchors[uri] = _anchors(node)
                return self._anchors[uri][pointer]
            for token in pointer.split("/")[1:] if pointer != "/" else ():
                key = token.replace("~1", "/").replace("~0", "~")
                node = node[int(key)] if isinstance(node, list) else node[key]
        except (LookupError, TypeError, ValueError):
            raise Unresolved("it points to nothing") from None
        return node

    def follow(self, node: Any, base: str, merge: bool = False) -> tuple[Any, str]:
        """A path item, parameter, body or response, and the URI that its own references start from.

        What stands beside a $ref counts only in a path item, for which `merge` is set; or as a description.
        """
        for _ in range(MAX_DEPTH):
            if not isinstance(node, dict) or not isinstance(ref := node.get("$ref"), str):
                return node, base
            base, pointer = self.locate(ref, base)
            try:
                beside = {k: v for k, v in node.items() if k != "$ref" and (merge or k == "description")}
                node = self.lookup(base, pointer) | beside if beside else self.lookup(base, pointer)
            except Unresolved as error:
                raise Unresolved(f"{shown(ref)} was not followed, as {error}") from None
        raise Unresolved("its references go round in a circle")

    def _document(self, uri: str) -> Any:
        if uri not in self._documents:
            try:
                self._documents[uri] = self._load(uri)
            except InputError as error:
                self._documents[uri] = Unresolved(f"it cannot be used: {str(error).rstrip('.')}")
        if isinstance(document := self._documents[uri], Unresolved):
            raise document
        return document

    def _load(self, uri: str) -> Any:
        if len(self._documents) >= MAX_DOCUMENTS:
            raise Unresolved(f"the spec has over {MAX_DOCUMENTS:,} files")
        parts = urlsplit(uri)
        # On Windows, a path that starts with two slashes names another machine.
        local = parts.scheme == "file" and not parts.netloc
        local = local and not unquote(parts.path).replace("\\", "/").startswith("//")
        if is_url(self.root) and same_origin(self.root, uri):
            data, name = self._fetcher.get(uri)[0], shown(uri)
        elif local and not is_url(self.root):
            path = Path(url2pathname(parts.path))
            if path.suffix.lower() not in _SUFFIXES or not path.is_file():
                raise Unresolved("it is not an existing JSON or YAML file")
            data, name = read_bytes(path, MAX_SPEC_BYTES), path.name
        else:
            raise Unresolved("it is on another host")
        if too_deep(document := parse(decode(data, name), name)):
            raise Unresolved(f"it is nested over {MAX_DEPTH} levels deep")
        return document


def _anchors(document: Any) -> dict[str, Any]:
    found = {}
    pending = [document]
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and isinstance(node.get("$anchor"), str):
            found[node["$anchor"]] = node
        if isinstance(node, dict | list):
            pending.extend(node.values() if isinstance(node, dict) else node)
    return found
