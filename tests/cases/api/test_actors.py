import pytest

from casewright.errors import UnusableReply
from casewright.reading.api_cues import named_actors
from tests.cases.api.planning import planned, send

HEADERS = {"Authorization": "Bearer static-token-77"}


def login(name):
    body = {"user": name, "password": f"pw-of-{name}"}
    return f"POST /login with user={name} and password=pw-of-{name}", send(
        "POST /login", name, login=True, body=body
    )


def test_each_actor_has_a_session_and_a_guest_has_no_credentials():
    lines = planned(
        login("ada"),
        ("GET /me", send("GET /me", "ada")),
        ("Repeat as bob", send("GET /me", "bob")),
        ("Repeat as a guest", send("GET /me", "(guest)")),
        headers=HEADERS,
        env={"API_BOB_PASSWORD": "pw-of-bob"},
    )
    assert "response_2 = as_ada.get('/me')\nneeds_login(response_2, 'ada')\nneeds_recognition(" in lines
    assert "as_bob.auth = ('bob', os.environ['API_BOB_PASSWORD'])" in lines
    assert "response_4 = visitor(api, 'Authorization').get('/me')" in lines
    assert "pw-of" not in lines


@pytest.mark.parametrize(
    ("stages", "complaint"),
    [
        ([("GET /me as bob", send("GET /me"))], 'no request with "as": "bob"'),
        ([("以 bob 身份请求 GET /me", send("GET /me"))], 'no request with "as": "bob"'),
        ([login("ada"), ("GET /me with bob's token", send("GET /me", "ada"))], '"as": "bob"'),
        ([("GET /me as bob", send("GET /me", "bob"))], "API_BOB_PASSWORD"),
        ([("GET /me as a guest", send("GET /me"))], r"\(guest\)"),
        ([("GET /me", send("GET /me", "(guest)"))], "do not have a guest"),
        ([("GET /me", send("GET /me", "eve"))], "names no 'eve'"),
        ([login("ada"), ("GET /me", send("GET /me"))], 'needs an "as"'),
        (
            [
                login("ada"),
                ("GET /me as bob", send("GET /me", "bob", headers={"Authorization": "{{1.token}}"})),
            ],
            "the token of ada",
        ),
    ],
)
def test_nobody_stands_in_for_the_stated_actor(stages, complaint):
    with pytest.raises(UnusableReply, match=complaint):
        planned(*stages, headers=HEADERS)


@pytest.mark.parametrize("actor", ["", "(user)", "(guest)"])
def test_a_login_is_never_taken_as_given(actor):
    with pytest.raises(UnusableReply):
        planned(("GET /me", send("GET /me", actor)), given="The user is logged in")


@pytest.mark.parametrize(
    "moved",
    [
        send("POST /notes", "ada", body={"text": "pw-of-ada"}),
        send("POST /notes", "ada", body={"password": "pw-of-ada"}),
        send("POST /notes", "ada", body={"pw-of-ada": 1}),
        send("POST /notes", "ada", body={"text": "{{1.token}}"}),
        send("POST /notes", "ada", body={"text": "{{1.data}}"}),
        send("POST /notes", "ada", body={"text": "{{ada_token}}"}),
        send("POST /notes?q=pw-of-ada", "ada"),
        send("POST /notes/{{1.token}}", "ada"),
        send("POST /notes", "ada", headers={"Referer": "{{1.token}}"}),
    ],
)
def test_a_secret_goes_only_where_the_words_put_it(moved):
    with pytest.raises(UnusableReply, match="put no secret"):
        planned(login("ada"), ("Add a note at /notes", moved), env={"API_ADA_TOKEN": "token-of-ada"})


def test_a_variable_that_the_case_does_not_name_is_out_of_reach():
    request = send("GET /me", headers={"Authorization": "{{root_token}}"})
    with pytest.raises(UnusableReply, match="stands for nothing"):
        planned(("GET /me", request), env={"API_ROOT_TOKEN": "token-of-root"})


@pytest.mark.parametrize(
    "more", [{"actor": "ada"}, {"headers": {"X-Token": "pw-of-ada"}}, {"body": {"id": "{{1.id}}"}}]
)
def test_no_credentials_go_to_another_host(more):
    address = "POST http://cdn.invalid/a"
    with pytest.raises(UnusableReply, match="may go to"):
        planned(login("ada"), (address, send(address, **more)), allow_hosts="cdn.invalid")
    lines = planned((address, send(address)), allow_hosts="cdn.invalid", headers=HEADERS)
    assert "visitor(api, 'Authorization').post('http://cdn.invalid/a')" in lines


def test_an_actor_may_be_known_by_what_the_request_itself_carries():
    request = send("GET /me", "bob", headers={"X-User": "bob"})
    assert "visitor(api, 'Authorization').get" in planned(
        ("GET /me as bob, in X-User", request), headers=HEADERS
    )


def test_a_login_step_may_rest_on_a_variable_but_never_on_nothing():
    stages = ("Log in as bob", send("none")), ("GET /me", send("GET /me", "bob"))
    assert "as_bob.headers['Authorization']" in planned(*stages, variables={"bob_token": "token-of-bob"})
    with pytest.raises(UnusableReply, match='needs an "as"'):
        planned(stages[0], ("GET /me", send("GET /me")))


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("shop/stock as imported", []),
        ("open shop/stock as bob", ["bob"]),
        ("GET /stock as ahmed", ["ahmed"]),
        ("list ada's tokens", []),
    ],
)
def test_a_state_of_a_record_is_no_actor(words, names):
    assert named_actors(words) == names


@pytest.mark.parametrize(
    ("path", "header", "replaces_login"),
    [
        ("/me", "Authorization", True),
        ("/me", "X-CSRF-Token", False),
        ("/me?access_token=not-valid-1", "", True),
        ("/me?token_secret=not-valid-1", "", False),
    ],
)
def test_a_stated_credential_is_not_helped_by_the_login_of_the_account(path, header, replaces_login):
    words = f"GET {path} as bob" + (f" with {header}: not-valid-1" if header else "")
    request = send(f"GET {path}", "bob", headers={header: "not-valid-1"} if header else {})
    lines = planned((words, request), accounts={"bob": "pw-of-bob"})
    assert ("response_1 = visitor(api" if replaces_login else "response_1 = as_bob.") in lines
