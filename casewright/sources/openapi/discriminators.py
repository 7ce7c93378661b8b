"""Discriminators, rewritten so that a plain validator and a maker of examples both follow them."""

from collections.abc import Mapping

from casewright.sources.kinds import Schema
from casewright.sources.openapi.shapes import name_of, shapes

_UNIONS = ("oneOf", "anyOf")


def apply_discriminators(definitions: dict[str, Schema], titles: Mapping[str, str]) -> None:
    """`titles` holds the name that each definition has in the spec, which is its tag unless one is mapped.

    A union becomes an anyOf whose branches each demand their own tag. In a family made by allOf, each
    member gets an `x-tag`: the property, the value to send in it, and the subtype to send in its place.
    """
    heirs: dict[str, list[str]] = {}
    for name, schema in definitions.items():
        for holder in _parents(schema):
            heirs.setdefault(name_of(holder["$ref"]), []).append(name)
    for name, schema in list(definitions.items()):
        if schema.keys() & set(_UNIONS):
            _free_members(name, heirs, definitions)
    for name, schema in list(definitions.items()):
        if discriminator := schema.pop("discriminator", None):
            key, mapping = discriminator["propertyName"], discriminator["mapping"]
            mapped: dict[str, list[str]] = {}
            for tag, ref in mapping.items():
                mapped.setdefault(name_of(ref), []).append(tag)
            family = _family(name, heirs)
            union = next((word for word in _UNIONS if word in schema), None)
            members = [name_of(part["$ref"]) for part in schema.get(union or "", ()) if "$ref" in part]
            tags = {
                member: mapped.get(member) or _own_tags(definitions, member, key, titles.get(member, member))
                for member in (*family, *members, *mapped)
            }
            for member in family[1:] if union else family:
                definitions[member]["x-tag"] = {"property": key, "value": tags[member][0]}
            if union:
                others = [{"$ref": f"#/$defs/{it}"} for it in mapped if it not in members and it != name]
                branches = [_tagged(part, key, tags) for part in [*schema.pop(union), *others]]
                schema.setdefault("allOf", []).append({"anyOf": branches, "x-chosen-by": key})
            elif mapping and name not in mapped:
                schema["x-tag"] = {"property": key, "value": next(iter(mapping))}
                schema["x-tag"]["subtype"] = next(iter(mapping.values()))


def _parents(schema: Schema) -> list[Schema]:
    return [part for part in (schema, *schema.get("allOf", ())) if "$ref" in part]


def _family(name: str, heirs: Mapping[str, list[str]]) -> list[str]:
    family, seen = [name], {name}
    for member in family:
        family += [heir for heir in dict.fromkeys(heirs.get(member, ())) if heir not in seen]
        seen.update(heirs.get(member, ()))
    return family


def _free_members(name: str, heirs: Mapping[str, list[str]], definitions: dict[str, Schema]) -> None:
    """A member that inherits from its own union takes the union's fields, and not the choice again."""
    union = definitions[name]
    listed = {name_of(part["$ref"]) for word in _UNIONS for part in union.get(word, ()) if "$ref" in part}
    listed |= set(map(name_of, union.get("discriminator", {}).get("mapping", {}).values()))
    family = set(_family(name, heirs)) if listed else set()
    for member in [heir for heir in heirs.get(name, ()) if heir != name]:
        if listed & family and listed & set(_family(member, heirs)):
            common = f"{name}+fields"  # no name from a spec has a plus in it
            definitions[common] = {k: v for k, v in union.items() if k not in (*_UNIONS, "discriminator")}
            if "allOf" in union:
                definitions[common]["allOf"] = list(union["allOf"])
            for holder in _parents(definitions[member]):
                if name_of(holder["$ref"]) == name:
                    holder["$ref"] = f"#/$defs/{common}"


def _own_tags(definitions: Mapping[str, Schema], member: str, key: str, title: str) -> list[object]:
    """Its name, unless its own schema does not allow that name in the property."""
    properties = shapes(definitions[member], definitions)[0].get("properties", {})
    shape = shapes(properties.get(key), definitions)[0]
    allowed = [shape["const"]] if "const" in shape else shape.get("enum") or [title]
    return [tag for tag in allowed if str(tag).lower() == title.lower()] or allowed


def _tagged(branch: Schema, key: str, tags: Mapping[str, list[str] | list[object]]) -> Schema:
    if "$ref" not in branch:
        return branch
    return {
        "allOf": [branch],
        "required": [key],
        "properties": {key: {"enum": tags[name_of(branch["$ref"])]}},
    }
