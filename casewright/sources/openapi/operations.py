"""The operations of a spec, in one form whatever its version."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from casewright.errors import InputError
from casewright.sources.documents import MAX_DEPTH, skipping, too_deep
from casewright.sources.fetch import Fetcher, is_url, shown
from casewright.sources.kinds import Operation, Parameter, Schema, Spec
from casewright.sources.openapi.building import FORM, MULTIPART
from casewright.sources.openapi.references import References, Unresolved
from casewright.sources.openapi.schemas import Schemas, examples
from casewright.sources.openapi.security import schemes_of
from casewright.sources.openapi.styles import bare, field_style, is_json, style_of

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
MAX_ENTRIES = 300_000  # operations, parameters, responses and examples, each time that one is used
Node = dict[str, Any]
Located = tuple[Node, str]  # with the URI of its document


def read_spec(document: Node, source: str, fetcher: Fetcher | None = None) -> Spec:
    """`source` is the path or URL that `document` came from."""
    name = shown(source) if is_url(source) else Path(source).name
    version = str(document.get("openapi") or document.get("swagger"))
    if version.partition(".")[0] not in ("2", "3"):
        raise InputError(f"{name} has the OpenAPI version {version}.", "Convert it to 2.0, 3.0 or 3.1.")
    if not isinstance(document.get("paths") or {}, dict):
        raise InputError(f"The paths of {name} are not a mapping.", "Correct the spec.")
    if too_deep(document):
        raise InputError(f"{name} is nested over {MAX_DEPTH} levels deep.", "Flatten it with $ref.")
    root = source if is_url(source) else Path(source).resolve().as_uri()
    return _Reader(document, References(document, root, fetcher or Fetcher()), version).spec(name)


class _Reader:
    def __init__(self, document: Node, references: References, version: str) -> None:
        self.document = document
        self.references = references
        self.warnings: list[str] = []
        self.before_3_1 = bool(re.match(r"2|3(\.0|$)", version))
        self.schemas = Schemas(references, self.warnings, siblings_count=not self.before_3_1)
        self.entries = 0

    def spec(self, name: str) -> Spec:
        spec = Spec(name, [], schemes=schemes_of(self.document))
        with skipping("The first server", self.warnings):
            spec.base_path = self._base_path(self.document)
        with skipping("The list of paths", self.warnings):
            listed = self.document.get("paths") or {}
            paths, base = self.references.follow(listed, self.references.root, merge=True)
            for path, item in paths.items():
                if not path.startswith("x-") and self.entries <= MAX_ENTRIES:
                    with skipping(path, self.warnings):
                        self._add_path(spec, path, *self.references.follow(item or {}, base, merge=True))
        if self.entries > MAX_ENTRIES:
            raise InputError(
                f"{name} has over {MAX_ENTRIES:,} operations, parameters and responses, with references written out.",
                "Split it up.",
            )
        if self.document.get("webhooks"):
            self.warnings.append("Webhooks are left out: the server sends them, and does not answer them.")
        spec.definitions = self.schemas.definitions()
        spec.warnings = list(dict.fromkeys(self.warnings))
        return spec

    def _base_path(self, node: Node) -> str:
        if not node.get("servers"):
            return f"/{(node.get('basePath') or '').strip('/')}".rstrip("/")
        server = node["servers"][0]
        url = server["url"]
        for name, variable in (server.get("variables") or {}).items():
            url = url.replace(f"{{{name}}}", str(variable.get("default", "")))
        url = re.sub(
            r"^[^/]*://[^/]*|^\{[^/]*\}|^(localhost|[\w-]+(\.[\w-]+)*\.[a-z]{2,})(:\d+)?(?=/|$)", "/", url
        )
        root = self.references.root
        url = url[1:] if url.startswith("//") and not server["url"].startswith("//") else url
        return urlsplit(urljoin(root if is_url(root) else "/", url)).path.rstrip("/")

    def _add_path(self, spec: Spec, path: str, item: Node, base: str) -> None:
        for method, node in item.items():
            if method.lower() in METHODS:
                operation = Operation(method.upper(), "/" + path.partition("#")[0].removeprefix("/"))
                with skipping(str(operation), self.warnings):
                    located = self.references.follow(node, base, merge=True)
                    self._fill(operation, item, base, located)
                    if servers := located[0].get("servers") or item.get("servers"):
                        operation.base_path = self._base_path({"servers": servers})
                    spec.operations.append(operation)
                self.entries += 1

    def _fill(self, operation: Operation, item: Node, item_base: str, located: Located) -> None:
        node, base = located
        operation.operation_id = str(node.get("operationId") or "")
        tags = node.get("tags")
        operation.tag = str(tags[0]) if isinstance(tags, list) and tags else ""
        summary = node.get("summary") or node.get("description") or item.get("summary") or ""
        operation.summary = " ".join(str(summary).strip().partition("\n\n")[0].split())
        security = node.get("security", self.document.get("security")) or []
        operation.secured = bool(security) and all(security)  # an empty alternative makes it optional
        operation.secured_by_default = operation.secured and "security" not in node
        declared = self._declared(operation, item, item_base) | self._declared(operation, node, base)
        self._parameters(operation, declared)
        self._swagger_body(operation, node, declared)
        with skipping(f"The body of {operation}", self.warnings):
            body, body_base = self.references.follow(node.get("requestBody") or {}, base)
            if media_type := _preferred(body.get("content") or {}):
                operation.body = self._content(body["content"][media_type], body_base)
                operation.media_type = bare(media_type)
                operation.body_required = body.get("required") is True
                styles_apply = operation.media_type == FORM or not self.before_3_1
                for name, encoding in ((body["content"][media_type] or {}).get("encoding") or {}).items():
                    operation.encodings[name] = field_style(encoding or {}, styles_apply)
        self.entries += len(operation.encodings) + len(node.get("responses") or ())
        for status, response in (node.get("responses") or {}).items():
            if not status.startswith("x-"):
                key = "default" if status.lower() == "default" else status.upper()
                operation.responses[key] = None
                with skipping(f"The {key} response of {operation}", self.warnings):
                    response, response_base = self.references.follow(response or {}, base)
                    operation.responses[key] = self._response(node, response, response_base)
                    self._links(operation, response, response_base)

    def _links(self, operation: Operation, response: Node, base: str) -> None:
        for entry in (response.get("links") or {}).values():
            self.entries += 1
            link = self.references.follow(entry, base)[0]
            *_, path, method = ["", "", *_pointed_to(str(link.get("operationRef", "")))]
            target = str(link.get("operationId") or f"{str(method).upper()} {path}")
            operation.links[target] = {
                name.removeprefix("path."): _pointed_to(value)
                for name, value in (link.get("parameters") or {}).items()
                if isinstance(value, str) and value.startswith("$response.body#/")
            }

    def _declared(self, operation: Operation, node: Node, base: str) -> dict[tuple[str, str], Located]:
        declared = {}
        self.entries += len(node.get("parameters") or ())
        for entry in node.get("parameters") or ():
            with skipping(f"A parameter of {operation}", self.warnings):
                parameter, uri = self.references.follow(entry, base)
                if (place := parameter["in"]) not in (
                    "path",
                    "query",
                    "header",
                    "cookie",
                    "body",
                    "formData",
                ):
                    raise Unresolved(f"{place} is no place for a parameter")
                declared[place, "" if place == "body" else str(parameter["name"])] = parameter, uri
        return declared

    def _parameters(self, operation: Operation, declared: dict[tuple[Any, str], Located]) -> None:
        in_path = dict.fromkeys(re.findall(r"\{([^{}]+)\}", operation.path))
        for name in in_path:
            node, base = declared.get(("path", name), ({}, ""))
            schema = self._value(node, base) or {"type": "string"}
            operation.parameters.append(Parameter(name, "path", True, schema, style_of(node, "path")))
        for (place, name), (node, base) in declared.items():
            negotiated = place == "header" and name.lower() in ("accept", "content-type")
            if place in ("query", "header", "cookie") and not negotiated:
                schema, required = self._value(node, base), node.get("required") is True
                operation.parameters.append(Parameter(name, place, required, schema, style_of(node, place)))

    def _value(self, node: Node, base: str) -> Schema:
        if content := node.get("content"):
            schema = self._content(next(iter(content.values())), base)
        else:  # in Swagger, a parameter is its own schema
            schema = self._content(node, base) if "schema" in node else self.schemas.convert(node, base)
        if isinstance(node.get("description"), str):
            schema.setdefault("description", node["description"])
        return schema

    def _content(self, media: Node | None, base: str) -> Schema:
        media = dict(media or {})
        schema = self.schemas.convert(media.get("schema"), base)
        if isinstance(named := media.get("examples"), dict):
            media["examples"] = {}
            self.entries += len(named)
            for name, example in named.items():
                with skipping(f"The example {name}", self.warnings):
                    media["examples"][name] = self.references.follow(example, base)[0]
        if found := examples(media):
            schema["examples"] = found + schema.get("examples", [])
        return schema

    def _swagger_body(
        self, operation: Operation, node: Node, declared: dict[tuple[str, str], Located]
    ) -> None:
        consumes = self._media_types(node, "consumes")
        fields = {name: located for (place, name), located in declared.items() if place == "formData"}
        if body := declared.get(("body", "")):
            operation.media_type = bare(_preferred(consumes) or "application/json")
            operation.body = self._content(*body)
            operation.body_required = body[0].get("required") is True
        elif fields:
            properties = {name: self._value(*located) for name, located in fields.items()}
            required = [name for name, (field, _) in fields.items() if field.get("required") is True]
            has_file = any(schema.get("format") == "binary" for schema in properties.values())
            multipart = has_file or (MULTIPART in consumes and FORM not in consumes)
            operation.media_type = MULTIPART if multipart else FORM
            operation.body = {"type": "object", "properties": properties}
            operation.encodings = {name: style_of(field, "query") for name, (field, _) in fields.items()}
            operation.body |= {"required": required} if required else {}
            operation.body_required = bool(required)

    def _response(self, operation: Node, response: Node, base: str) -> Schema | None:
        content = response.get("content") or {}
        if "schema" in response:
            content = dict.fromkeys(self._media_types(operation, "produces") or ["*/*"], response)
        media_type = _preferred(content)
        if not media_type or not is_json(bare(media_type)) or "schema" not in (content[media_type] or {}):
            return None
        schema = self._content(content[media_type], base)
        return None if schema.get("format") == "binary" else schema

    def _media_types(self, operation: Node, key: str) -> list[str]:
        given = operation.get(key) or self.document.get(key) or []
        return [given] if isinstance(given, str) else given


def _pointed_to(reference: str) -> tuple[str | int, ...]:
    """The keys of the JSON pointer after the #."""
    keys = unquote(reference.partition("#")[2]).split("/")[1:]
    return tuple(int(key) if key.isdecimal() else key.replace("~1", "/").replace("~0", "~") for key in keys)


def _preferred(media_types: Iterable[str]) -> str | None:
    def rank(given: str) -> tuple[bool, ...]:
        name = bare(given)
        return "*" in given, name != "application/json", not is_json(name), name != FORM, name != MULTIPART

    return min(media_types, key=rank, default=None)
