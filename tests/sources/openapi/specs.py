from casewright.sources.openapi import read_spec

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def having(**properties):
    return {"type": "object", "required": list(properties), "properties": properties}


def document(paths, schemas=None, version="3.0.3", **more):
    marker = "swagger" if version == "2.0" else "openapi"
    return {marker: version, "paths": paths, "components": {"schemas": schemas or {}}, **more}


def read(*arguments, **more):
    return read_spec(document(*arguments, **more), "spec.json")


def taking(schema, media_type="application/json", **media):
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema, **media}}}}


def with_body(schema, schemas=None, version="3.0.3"):
    """The schema as it was read, and its spec."""
    spec = read({"/a": {"post": taking(schema)}}, schemas, version)
    assert spec.operations
    return spec.operations[0].body, spec
