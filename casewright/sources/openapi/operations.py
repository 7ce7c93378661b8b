"""The operations of a spec, in one form whatever its version."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from casewright.errors import InputError
from casewright.sources.documents import MAX_DEPTH, skipping, too_deep
from casewright.sources.fetch import Fetcher, is_url, shown
from casewright.sources.kinds import Operation, Parameter, Schema, Spec
from casewright.sources.openapi.references import References, Unresolved
from casewright.sources.openapi.schemas import Schemas, examples

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_SEPARATORS = {"csv": ",", "form": ",", "ssv": " ", "spaceDelimited": " ", "tsv": "\t"}
_SEPARATORS |= {"pipes": "|", "pipeDelimited": "|"}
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
    return _Reader(document, References(document, root, fetcher or Fetcher())).spec(name)


class _Reader:
    def __init__(self, document: Node, references: References) -> None:
        self.document = document
        self.references = references
        self.warnings: list[str] = []
        self.schemas = Schemas(references, self.warnings)

    def spec(self, name: str) -> Spec:
        spec = Spec(name, [])
        with skipping("The first server", self.warnings):
            spec.base_path = self._base_path(self.document)
        with skipping("The list of paths", self.warnings):
            paths, base = self.references.follow(self.document.get("paths") or {}, self.references.root)
            for path, item in paths.items():
                if not path.startswith("x-"):
                    with skipping(path, self.warnings):
                        self._add_path(spec, path, *self.references.follow(item or {}, base))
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
                    self._fill(operation, item, base, self.references.follow(node, base))
                    spec.operations.append(operation)
                    if node.get("servers") or item.get("servers"):
                        self.warnings.append(f"{operation} names a server of its own, which is not used.")

    def _fill(self, operation: Operation, item: Node, item_base: str, located: Located) -> None:
        node, base = located
        operation.operation_id = str(node.get("operationId") or "")
        summary = node.get("summary") or node.get("description") or item.get("summary") or ""
        operation.summary = " ".join(str(summary).strip().partition("\n\n")[0].split())
        security = node.get("security", self.document.get("security")) or []
        operation.secured = bool(security) and all(security)  # an empty alternative makes it optional
        declared = self._declared(operation, item, item_base) | self._declared(operation, node, base)
        self._parameters(operation, declared)
        self._swagger_body(operation, node, declared)
        with skipping(f"The body of {operation}", self.warnings):
            body, body_base = self.references.follow(node.get("requestBody") or {}, base)
            if media_type := _preferred(body.get("content") or {}):
                operation.body = self._content(body["content"][media_type], body_base)
                operation.media_type = _concrete(media_type)
                operation.body_required = body.get("required") is True
        for status, response in (node.get("responses") or {}).items():
            if not status.startswith("x-"):
                key = "default" if status.lower() == "default" else status.upper()
                operation.responses[key] = None
                with skipping(f"The {key} response of {operation}", self.warnings):
                    operation.responses[key] = self._response(
                        node, *self.references.follow(response or {}, base)
                    )

    def _declared(self, operation: Operation, node: Node, base: str) -> dict[tuple[str, str], Located]:
        declared = {}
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
            schema = self._value(*declared["path", name]) if ("path", name) in declared else {}
            operation.parameters.append(Parameter(name, "path", True, schema or {"type": "string"}))
        for (place, name), (node, base) in declared.items():
            negotiated = place == "header" and name.lower() in ("accept", "content-type")
            if place in ("query", "header", "cookie") and not negotiated:
                schema = self._value(node, base)
                if place == "query" and (separator := _separator(node)):
                    schema["x-separator"] = separator
                operation.parameters.append(Parameter(name, place, node.get("required") is True, schema))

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
            operation.media_type = _concrete(_preferred(consumes) or "application/json")
            operation.body = self._content(*body)
            operation.body_required = body[0].get("required") is True
        elif fields:
            properties = {name: self._value(*located) for name, located in fields.items()}
            required = [name for name, (field, _) in fields.items() if field.get("required") is True]
            has_file = any(schema.get("format") == "binary" for schema in properties.values())
            multipart = has_file or (_MULTIPART in consumes and _FORM not in consumes)
            operation.media_type = _MULTIPART if multipart else _FORM
            operation.body = {"type": "object", "properties": properties}
            operation.body |= {"required": required} if required else {}
            operation.body_required = bool(required)

    def _response(self, operation: Node, response: Node, base: str) -> Schema | None:
        content = response.get("content") or {}
        if "schema" in response:
            content = dict.fromkeys(self._media_types(operation, "produces") or ["*/*"], response)
        media_type = _preferred(content)
        if (
            not media_type
            or not _is_json(_concrete(media_type))
            or "schema" not in (content[media_type] or {})
        ):
            return None
        schema = self._content(content[media_type], base)
        return None if schema.get("format") == "binary" else schema

    def _media_types(self, operation: Node, key: str) -> list[str]:
        given = operation.get(key) or self.document.get(key) or []
        return [given] if isinstance(given, str) else given


def _separator(parameter: Node) -> str | None:
    """What joins the items of a list in a query, unless the name is repeated for each."""
    if parameter.get("type") == "array":
        return _SEPARATORS.get(parameter.get("collectionFormat", "csv"))
    style = parameter.get("style", "form")
    return None if parameter.get("explode", style == "form") else _SEPARATORS.get(style)


def _concrete(media_type: str) -> str:
    bare = media_type.partition(";")[0].strip().lower()
    return "application/json" if bare in ("*/*", "application/*", "application/*+json") else bare


def _is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json"))


def _preferred(media_types: Iterable[str]) -> str | None:
    def rank(given: str) -> tuple[bool, ...]:
        name = _concrete(given)
        return "*" in given, name != "application/json", not _is_json(name), name != _FORM, name != _MULTIPART

    return min(media_types, key=rank, default=None)
