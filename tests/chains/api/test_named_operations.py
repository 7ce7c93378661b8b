"""An operation that a header or a body names is held to the same rule as a DELETE."""

import itertools
import json
import re

import pytest

from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import text, variable
from tests.chains.api.test_traffic import capture, entry
from tests.chains.api.wire import collection, item, perform, serving, written

OURS = variable("ours")
BY_VARIABLE = "mutation Go($id: ID!) { gone: deleteItem(id: $id) { ok } }"
SOAP = "<s:Envelope><s:Body><m:{0}><m:id>2</m:id></m:{0}></s:Body></s:Envelope>"


def is_sent(body=None, headers=None, query=None):
    call = Call("POST", "/api", query or {}, headers or {}, body=body)
    return safety.targets(call, ["api"], {OURS}, ()) is not None


def changes_to(record):
    return [
        {"headers": {"X-HTTP-Method-Override": "DELETE"}, "body": {"ids": [record]}},
        {"headers": {"x-http-method": "put"}, "body": {"id": record}},
        {"headers": {"X-Amz-Target": "Shop_2020.DeleteItem"}, "body": {"ItemId": record}},
        {"body": {"_method": "PATCH", "id": record}},
        {"body": {"Action": "deleteitem", "id": record}},
        {"query": {"action": "save"}, "body": {"id": record}},
        {"body": {"batch": [{"op": "delete", "id": OURS}, {"op": "delete", "id": record}]}},
        {"body": {"query": BY_VARIABLE, "variables": {"id": record}}},
        {"body": [{"query": "{ items { id } }"}, {"query": BY_VARIABLE, "variables": {"id": record}}]},
        {"body": {"query": text('mutation { createItem(name: "}") { id } deleteItem(id: "', record, '") }')}},
        {"body": {"query": "mutation($i: I) { updateItem(input: $i) }", "variables": {"i": {"id": record}}}},
        {"body": text("# pay\nmutation { payOrder(id: ", record, ") }")},
        {"body": {"operationName": "RemoveItem", "variables": {"id": record}, "extensions": {}}},
        {"body": {"jsonrpc": "2.0", "id": OURS, "method": "item.delete", "params": [record]}},
        {"body": {"jsonrpc": "2.0", "id": 1, "method": "closeItem", "params": {"id": record}}},
        {"headers": {"SOAPAction": '"urn:shop#DeleteItem"'}, "body": text("<a><id>", record, "</id></a>")},
    ]


@pytest.mark.parametrize(("theirs", "ours"), list(zip(changes_to(2), changes_to(OURS), strict=True)))
def test_only_our_own_record_is_changed(theirs, ours):
    assert (is_sent(**theirs), is_sent(**ours)) == (False, True)


@pytest.mark.parametrize(
    "body",
    [
        "_method=DELETE&id=2",
        b'{"action": "delete", "id": 2}',
        text('{"action": "delete", "id": 2, "board": ', OURS, "}"),
        {"query": "mutation { clearCart }"},
        {"query": "mutation { ...Hidden } fragment Hidden on Mutation { deleteItem(id: 2) }"},
        {"query": "mutation($id: ID = 2) { deleteItem(id: $id) }"},
        {"operations": json.dumps({"query": "mutation { deleteItem(id: 2) }"})},
        {"extensions": {"persistedQuery": {"sha256Hash": "ab"}}},
        {"requests": [{"method": "DELETE", "url": "/items/2"}]},
        SOAP.format("DeleteItem"),
        {"query": "mutation { markRead(id: 2) }"},
        "<methodCall><methodName>items.remove</methodName></methodCall>",
        '<request action="delete" id="2"> </request>',
    ],
)
def test_a_change_is_seen_however_it_is_written(body):
    assert not is_sent(body)


@pytest.mark.parametrize(
    "body",
    [
        {"query": "query Deleted { deletedItems(id: 2) { id update } }", "operationName": "Reset"},
        {"query": 'mutation { createItem(name: "delete me", ownerId: 2) { id update } }'},
        {"query": 'mutation { login(user: "ada") { token } }'},
        {"query": "mutation testing"},
        {"jsonrpc": "2.0", "id": 7, "method": "getItem", "params": [2]},
        {"method": "card", "order_id": 7},
        {"name": "wall", "rules": [{"action": "drop", "port": 22}]},
        SOAP.format("GetItem"),
    ],
)
def test_what_reads_or_adds_is_sent(body):
    assert is_sent(body)


def as_capture():
    def call(reply, **body):
        return entry("POST", "http://a.invalid/graphql", 200, {"data": reply}, body)

    return capture(
        [
            call({"createItem": {"id": 8}}, query="mutation { createItem { id } }"),
            call({"ok": True}, query=BY_VARIABLE, variables={"id": 8}),
            call({"ok": True}, query="mutation { deleteItem(id: 2) { ok } }"),
        ]
    )


def as_collection():
    def call(query, **more):
        return item("POST", "/graphql", body={"mode": "graphql", "graphql": {"query": query}}, **more)

    keep = 'pm.environment.set("id", pm.response.json().data.createItem.id)'
    return collection(
        call("mutation { createItem { id } }", after=keep),
        call("mutation { deleteItem(id: {{id}}) { ok } }"),
        call("mutation { deleteItem(id: 2) { ok } }"),
    )


@pytest.mark.parametrize("source", [as_capture, as_collection])
def test_a_graphql_replay_deletes_what_it_made_and_nothing_else(source):
    records, ids = {2, 8}, itertools.count(100)

    def answer(request):
        if "createItem" in request.json["query"]:
            records.add(made := next(ids))
            return 200, {"data": {"createItem": {"id": made}}}
        records.remove(int(re.findall(r"\d+", json.dumps(request.json))[0]))
        return 200, {"data": {"ok": True}}

    with serving(answer) as server:
        code = written(source(), server)
        assert perform(code, server) == ["passed", "passed"]
    assert records == {2, 8}
    assert safety.NOT_OURS in "".join(code.report.warnings)
