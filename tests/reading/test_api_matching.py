import pytest

from casewright.prose import NotUnderstood
from casewright.reading.api_matching import match
from casewright.reading.api_steps import read_step
from casewright.targets.api.call import Call
from casewright.targets.api.catalog import Catalog, Known

OPERATIONS = """GET /racks 查询货架列表; POST /racks; GET /racks/{id}; DELETE /racks/{id}; GET /racks/{id}/books
    ; GET /user-agent; POST /order/list; POST /order/delete; POST /invoices/{id}/cancel; POST /admin/reset; GET /search"""
CATALOG = Catalog(
    [
        Known(path, Call(method, path), "".join(summary))
        for method, path, *summary in map(str.split, OPERATIONS.split(";"))
    ]
)


def matched(words):
    found = match(read_step(words)[0], CATALOG, [])
    return " ".join([str(found.known), *found.names.values()])


@pytest.mark.parametrize(
    ("words", "operation"),
    [
        ("List the racks", "GET /racks"),
        ("新建货架", "POST /racks"),
        ("查询货架 top 下的图书列表", "GET /racks/{id}/books top"),
        ("查询订单列表", "POST /order/list"),
        ("Delete the order with id 7", "POST /order/delete"),
        ("Cancel invoice 7", "POST /invoices/{id}/cancel"),
        ("Search with q=lamp", "GET /search"),
    ],
)
def test_a_step_finds_the_operation_that_has_all_its_words(words, operation):
    assert matched(words) == operation


@pytest.mark.parametrize(
    "words",
    [
        "Get the user",
        "Create an order",
        "Create an invoice",
        "Call the admin endpoint",
        "Get it",
        "List the archived racks",
        "查询过期货架",
        "Create a book",
    ],
)
def test_no_operation_is_guessed_from_a_stray_word(words):
    with pytest.raises(NotUnderstood):
        matched(words)
