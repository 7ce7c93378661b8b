import pytest

from casewright.errors import UnusableReply
from tests.cases.api.planning import planned, send
from tests.chains.api.shop import SPEC

CREATE = ('POST /items {"name": "pen"}', send("POST /items", body={"name": "pen"}))
LIST = ("GET /items", send("GET /items"))


@pytest.mark.parametrize(
    ("stages", "complaint"),
    [
        ([("List the items", send("GET http://other.invalid/items"))], "do not state the host"),
        ([("List the items", send("GET //other.invalid/items"))], "do not state the host"),
        ([("List the items", send("GET /items/%2e%2e/admin"))], "leads out"),
        ([("List the items", send("GET /items\nimport os"))], "not a method and a path"),
        ([("List the items", send("GET /things"))], "Neither the words nor an operation"),
        ([("Get an item", send("GET /items/1"))], "do not state the '1'"),
        ([("Get an item", send("GET /items/{id}"))], "do not state"),
        ([("Look at item 1", send("DELETE /items/1"))], "deletes, which the words do not ask"),
        ([("Read item 1, and do not delete it", send("DELETE /items/1"))], "do not ask"),
        ([("查看商品 1，不要删除", send("DELETE /items/1"))], "do not ask"),
        ([('Find item 1, named "delete me"', send("DELETE /items/1"))], "do not ask"),
        ([("Show the figures", send("POST /admin/reset"))], "do not ask"),
        (
            [("Rename item 1", send("PATCH /items/1", headers={"X-HTTP-Method-Override": "DELETE"}))],
            "do not ask",
        ),
        ([("DELETE /items/{id}", send("DELETE /items/1"))], "do not state the '1'"),
        ([("GET /items?limit=2 slowly", send("GET /items?limit=20"))], "not sent as it stands"),
        ([LIST, ("Delete item 1 and check", send("none"))], "needs a request"),
        ([("Do not call DELETE /items/1", send("DELETE /items/1"))], "do not ask"),
        ([("不要调用 /orders/8/cancel", send("POST /orders/8/cancel"))], "do not ask"),
        (
            [("GET /orders/1", send("GET /orders/1")), ("Delete it", send("DELETE /items/1"))],
            "to delete what",
        ),
        ([("Add an item", send("POST /items", body={"name": "http://other.invalid/a"}))], "the host"),
        ([("GET /items", send("GET /items", headers={"Host": "other.invalid"}))], "the host"),
        ([("Delete order 1", send("DELETE /items/1"))], "do not ask to delete what"),
        ([("Delete item 12", send("DELETE /items/1"))], "do not state the '1'"),
        ([("Delete the item", send("DELETE /items"))], "a whole list"),
        ([LIST, ("Delete the first item", send("DELETE /items/{{1.0.id}}"))], "--allow-changes"),
        (
            [("Place an order", send("POST /orders")), ("Delete it", send("DELETE /items/{{1.id}}"))],
            "--allow-changes",
        ),
        ([("GET /payments", send("GET /payments")), ("Look again", send("POST /payments"))], "pays, which"),
        ([("GET /sms", send("GET /sms")), ("Send a request", send("POST /sms"))], "sends, which"),
        ([("Add an item", send("POST /items"), send("POST /items"))], "to be repeated"),
        ([("Add an item three times", send("POST /items", times=90))], "90 times"),
        ([("Add an item 3 times", send("POST /items", times=3, until={"id": 1}))], "Only a read"),
        ([LIST, ("Follow it", send("DELETE {{1.next}}"))], "only for a GET"),
        ([LIST, ("Delete item 1", send("none"))], "needs a request"),
        ([("GET /stats and GET /items", send("GET /items"))], "GET /stats, which is not sent"),
        ([("GET /items?limit=2 slowly", send("GET /items?limit=3"))], "not sent as it stands"),
        ([('POST /items {"qty": 0}', send("POST /items", body={"qty": 1}))], "not sent unchanged"),
        ([('POST /items {"qty": 1}', send("POST /items", body={"qty": "1"}))], "not sent unchanged"),
        ([("Get the item", send("GET /items/{{1.id}}"))], "needs a request 1 before it"),
        ([LIST, ("Get it", send("GET /items/{{__import__('os')}}"))], "stands for nothing"),
        ([("GET /items", send("GET /items", number=2))], 'must have "number": 1'),
        ([("GET /items slowly", send("GET /items", times=100, wait=100))], "may wait for at most"),
    ],
)
def test_a_request_needs_words_that_ask_for_it(stages, complaint):
    with pytest.raises(UnusableReply, match=complaint):
        planned(*stages, spec=True)


@pytest.mark.parametrize(
    ("stages", "line"),
    [
        ([("删除商品 7", send("DELETE /items/7"))], "api.delete('/items/7')"),
        ([("GET /items?q=red pen", send("GET /items?q=red pen"))], "'red pen'"),
        ([("GET /files/报告", send("GET /files/报告"))], "/files/报告"),
        ([CREATE, ("GET /items/<the new id>", send("GET /items/{{1.id}}"))], "segment("),
        ([("Set the header X-A: b", send("none")), LIST], "api.get('/items')"),
        ([("Call /orders/8/cancel", send("POST /orders/8/cancel"))], "/orders/8/cancel"),
        (
            [("POST /x", send("POST /x")), ("Open it", send("GET /x/{{1.id}}"))],
            "needs_field(response_1, 'id')",
        ),
        ([("Clear all the items", send("DELETE /items"))], "api.delete('/items')"),
        ([("Remove an item that does not exist", send("DELETE /items/{{absent}}"))], "/items/987654321"),
        ([CREATE, ("把它删掉", send("DELETE /items/{{1.id}}"))], "require_new(api, response_1"),
        (
            [("DELETE /items/7", send("DELETE /items/7")), ("Once again", send("DELETE /items/7"))],
            "response_2",
        ),
        ([("向 /sms 发送 POST 请求三次", send("POST /sms", times=3))], "for _ in range(3):"),
        ([("GET /users/7", send("GET /users/7")), ("Do so for user 8", send("GET /users/8"))], "/users/8"),
        ([CREATE, ("Follow Location", send("GET {{1 header Location}}"))], "link(response_1"),
        ([LIST, ("Open the pen", send("GET /items/{{1.id where name=pen}}"))], "picked(response_1"),
        ([("POST /items, a long name", send("POST /items", body={"name": "{{21 times a}}"}))], "'a' * 21"),
        ([("POST /items, any name", send("POST /items", body={"name": "{{unique}}"}))], "new_word = unique("),
    ],
)
def test_what_the_words_ask_for_is_written(stages, line):
    assert line in planned(*stages, spec=True)


def test_a_payment_is_not_sent_again_to_prove_that_it_is_ours():
    lines = planned(
        ("POST /payments", send("POST /payments")),
        ("DELETE /payments/{id}", send("DELETE /payments/{{1.id}}")),
    )
    assert "require_new" not in lines
    assert "if response_1.status_code != 201:" in lines


def test_an_excluded_path_is_not_sent():
    with pytest.raises(UnusableReply, match="--exclude"):
        planned(LIST, exclude="items")


def test_every_row_of_test_data_is_sent():
    requests = [send("POST /items", body={"qty": it}) for it in (0, -1, 100)]
    data = "qty=0\nqty=-1\nqty=100"
    assert planned(("POST /items", *requests), data=data).count("api.post") == 3
    with pytest.raises(UnusableReply, match="'-1' of the test data"):
        planned(("POST /items", *requests[::2]), data=data)


def test_an_unknown_chinese_noun_deletes_only_where_changes_are_allowed():
    stage = ("删除优惠券 6", send("DELETE /items/6"))
    assert "api.delete('/items/6')" in planned(stage, spec=True, allow_changes=True)
    with pytest.raises(UnusableReply, match="to delete what"):
        planned(stage, spec=True)
    with pytest.raises(UnusableReply, match="to delete what"):
        planned(("删除订单 6", stage[1]), spec=True, allow_changes=True)


def test_a_cited_step_may_be_changed_but_not_dropped():
    words = "Do step 1 of T-1, but for item 8\nStep 1 of T-1: GET /items/7"
    assert "/items/8" in planned((words, send("GET /items/8")))
    with pytest.raises(UnusableReply, match="cited step has a POST"):
        planned((f"{words}\nStep 2 of T-1: POST /items", send("GET /items/8")))


def test_members_may_be_deleted_from_a_list_whose_operation_takes_them(monkeypatch):
    stage = ("Delete pen from the items", send("DELETE /items", body={"name": "pen"}))
    with pytest.raises(UnusableReply, match="a whole list"):
        planned(stage, spec=True)
    monkeypatch.setitem(SPEC["paths"]["/items"], "delete", SPEC["paths"]["/items"]["post"])
    assert "api.delete('/items', json={'name': 'pen'})" in planned(stage, spec=True)


@pytest.mark.parametrize(
    ("link", "effect"),
    [
        ("/items?action=pay&id=7", "pays"),
        ("/items/7?do=sendInvite", "sends"),
        ("/items?command=delete&id=7", "deletes"),
    ],
)
def test_a_link_that_acts_on_a_record_is_no_read(link, effect):
    with pytest.raises(UnusableReply, match=f"{effect}, which the words do not ask for"):
        planned(("Look at item 7", send(f"GET {link}")), spec=True)
    assert "api.get('/items" in planned((f"GET {link}", send(f"GET {link}")), spec=True)


def test_a_link_that_changes_a_record_is_not_sent_twice_unasked():
    link = send("GET /items?action=update&id=7")
    with pytest.raises(UnusableReply, match="to be repeated"):
        planned(("Update item 7", link, link), spec=True)


def test_a_filter_that_names_an_action_only_reads():
    filtering = send("GET /items?method=transfer")
    assert planned(("List the items", filtering, filtering), spec=True).count("api.get('/items'") == 2


@pytest.mark.parametrize("request_", ["DELETE /items/7", "PATCH /items/7", "POST /orders/8/cancel"])
def test_a_drafted_case_changes_no_record_that_was_there(request_):
    stage = (request_, send(request_))
    assert request_.split()[1] in planned(stage)
    assert request_.split()[1] in planned(stage, drafted=True, allow_changes=True)
    with pytest.raises(UnusableReply, match="changes only what it has made"):
        planned(stage, drafted=True)


def test_a_drafted_case_changes_what_it_has_made_and_not_what_it_has_found():
    assert "api.patch(" in planned(CREATE, ("PATCH /items/{id}", send("PATCH /items/{{1.id}}")), drafted=True)
    with pytest.raises(UnusableReply, match="changes only what it has made"):
        planned(LIST, ("PATCH /items/{id}", send("PATCH /items/{{1.0.id}}")), drafted=True)


def test_only_a_precondition_may_look_whether_its_record_is_there():
    with pytest.raises(UnusableReply, match='"unless" is for a precondition'):
        planned(("POST /items", send("POST /items", unless="GET /items/7")), spec=True)


@pytest.mark.parametrize(
    ("undo", "is_used"),
    [("DELETE /notes/{{1.key}}", True), ("DELETE /notes/7", False), ("DELETE /notes", False)],
)
def test_a_clean_up_deletes_only_what_its_request_made(undo, is_used):
    assert ("after_file(" in planned(("POST /notes", send("POST /notes", undo=undo)))) == is_used
