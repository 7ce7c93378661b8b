"""How a spec says that a value is to be written into a request."""

from typing import Any

from casewright.sources.kinds import Style

_COLLECTION_FORMATS = {"ssv": " ", "tsv": "\t", "pipes": "|"}
_DELIMITED = {"spaceDelimited": " ", "pipeDelimited": "|"}
_ALLOWED = {
    "path": ("simple", "label", "matrix"),
    "header": ("simple",),
    "cookie": ("form",),
    "query": ("form", "deepObject"),
}


def bare(media_type: str) -> str:
    name = media_type.partition(";")[0].strip().lower()
    return "application/json" if name in ("*/*", "application/*", "application/*+json") else name


def is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json"))


def style_of(node: dict[str, Any], location: str) -> Style:
    """Of a parameter. The fields of a form are written as a query is."""
    default = _ALLOWED[location][0]
    if content := node.get("content"):
        return Style(default, media_type=bare(next(iter(content))))
    if "schema" not in node and node.get("type") == "array":  # Swagger
        collection = node.get("collectionFormat")
        return Style(default, collection == "multi", _COLLECTION_FORMATS.get(str(collection), ","))
    name = str(node.get("style", default))
    explode = node.get("explode", name == "form") is True
    return Style(name if name in _ALLOWED[location] else default, explode, _DELIMITED.get(name, ","))


def field_style(encoding: dict[str, Any], styles_apply: bool) -> Style:
    """Of a field of a form. A stated style wins over its content type."""
    if styles_apply and encoding.keys() & {"style", "explode", "allowReserved"}:
        return style_of(encoding, "query")
    listed = [name.strip().lower() for name in str(encoding.get("contentType", "")).split(",")]
    return Style("field", True, media_type=next((name for name in listed if "*" not in name), ""))
