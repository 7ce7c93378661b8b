"""Small descriptions of the APIs that the recorded wordings speak of, and the lines that a case becomes."""

import json
from base64 import b64encode
from pathlib import Path

from casewright.cases.api.script import Script
from casewright.chains.api.manual.catalog import catalog_of
from casewright.chains.api.suite import Suite
from casewright.options import GenerateOptions
from casewright.sources.kinds import Case, Step
from casewright.sources.read import read_sources
from casewright.targets.api.server import Server
from tests.chains.api.shop import SPEC as SHOP
from tests.chains.api.test_traffic import SESSION

_DATA = {"type": "object", "properties": {"data": {"type": "object"}}}
_BODY = {"requestBody": {"content": {"application/json": {"schema": _DATA}}}}


def _spec(*operations):
    paths = {}
    for operation in operations:
        method, path, *summary = operation.split()
        described = {"summary": " ".join(summary), "responses": {"200": {"description": ""}}}
        takes_body = method in ("post", "put", "patch") and path.startswith("/buckets")
        paths.setdefault(path, {})[method] = described | (_BODY if takes_body else {})
    return {"openapi": "3.0.0", "info": {"title": "", "version": "1"}, "paths": paths}


def _resource(path):
    listing = [f"{method} {path}" for method in ("get", "post", "delete")]
    return listing + [f"{method} {path}/{{id}}" for method in ("get", "put", "patch", "delete")]


_BUCKET = "/buckets/{bucket_id}"
REFERENCES = {
    "shop.json": SHOP,
    "shop.har": {"log": {"entries": SESSION}},
    "store.json": _spec(
        "get / server info",
        "get /__heartbeat__",
        "get /__lbheartbeat__",
        *_resource("/buckets"),
        "get /buckets 获取存储桶列表",
        "get /buckets/{id} 查询桶",
        *_resource(f"{_BUCKET}/collections"),
        *_resource(f"{_BUCKET}/groups"),
        *_resource(f"{_BUCKET}/collections/{{collection_id}}/records"),
    ),
    "echo.json": _spec(
        *(f"{method} /{method}" for method in ("get", "post", "put", "patch")),
        "get /uuid returns a UUID",
        "get /ip returns the IP address",
        "get /user-agent returns the user agent",
        "get /headers returns the headers",
        "get /basic-auth/{user}/{passwd}",
        "get /bearer",
        "get /cookies",
        "get /json",
    ),
}


ADMIN = {"Authorization": f"Basic {b64encode(b'admin:a-long-password').decode()}"}


def script(steps, reference="", preconditions=(), headers=None):
    """The script of a case, written with no model. Raises NotUnderstood if a request cannot be made."""
    headers = headers or (ADMIN if reference == "store.json" else {})
    server = Server(GenerateOptions(base_url="http://localhost/v1", headers=headers))
    if reference:
        Path(reference).write_text(json.dumps(REFERENCES[reference]), encoding="utf-8")
    catalog = catalog_of(read_sources([reference]) if reference else [], Suite(server, ""))
    case = Case("Case", "row 2", [Step(*step) for step in steps], preconditions=list(preconditions))
    written = Script(case, catalog, server, set())
    written.write()
    return written
