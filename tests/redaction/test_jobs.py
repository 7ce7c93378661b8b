"""Secrets on their way through whole jobs."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.prompt_values import StringPromptValue

import casewright as cw
from casewright import events
from casewright.errors import InputError
from casewright.history import journal
from casewright.history.arguments import collect_from, restored, storable
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.redaction import collect, collecting, hidden
from casewright.settings import home
from casewright.targets.api.call import Call
from casewright.targets.api.credentials import Credentials
from casewright.targets.api.values import resolve, source
from casewright.tools import all_tools
from tests.chains.api.wire import serving

KEY = "k9-Lantern"


def stored():
    return b"".join(file.read_bytes() for file in home().rglob("*") if file.is_file()).decode("latin-1")


def test_an_option_reaches_the_program_and_nothing_else():
    Path("sync.py").write_text("import sys\nprint('sent', sys.argv[2])\n")
    heard = []
    with events.listening(heard.append):
        report = cw.ask(
            f'run `python sync.py --api-key {KEY}` and check that the output contains "sent {KEY}"'
        )
    assert report.outcome == "passed"
    assert KEY not in report.to_json() + str(heard) + stored()


def test_a_failing_test_shows_neither_dotenv_values_nor_defaults():
    Path(".env").write_text(f"SHOP_TOKEN={KEY}\n")
    Path("conf.py").write_text("import os\nLOGIN = os.getenv('DB_PASSWORD', 'm4-Harbour')\n")
    report = cw.run("import conf\ndef test_it():\n    assert not open('.env').read()[11:] + conf.LOGIN\n")
    assert "<secret-" in report.problems[0].message
    assert not [it for it in (KEY, "m4-Harbour") if it in report.to_json() + stored()]


def test_a_flow_hides_the_options_of_its_commands():
    Path("sync.py").write_text("import sys\nsys.exit(sys.argv[2])\n")
    Path("flow.toml").write_text(
        f'[[steps]]\ncommand = "python sync.py --token {KEY}"\n[[steps]]\nreport = "out.json"\n'
    )
    report = cw.flow("flow.toml")
    assert report.outcome == "failed"
    assert KEY not in report.to_json() + Path("out.json").read_text() + stored()


def test_a_tool_hides_secrets_outside_a_job():
    Path(".env").write_text(f"SHOP_TOKEN={KEY}\n")
    Path("log.txt").write_text(f"sent {KEY}")
    read_file = next(tool for tool in all_tools() if tool.name == "read_file")
    assert read_file.invoke({"path": "log.txt"}).endswith("sent <secret-1>")


def test_an_error_holds_no_secret():
    with pytest.raises(InputError, match="<secret-1>"):
        cw.generate(f"{KEY}.har", env={"SHOP_TOKEN": KEY})
    assert KEY not in stored()


def test_jobs_side_by_side_keep_their_secrets_apart():
    both = threading.Barrier(2)

    def job(secret):
        with collecting():
            collect(f"password {secret}")
            both.wait(10)
            return hidden("first-1 second-2")

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(job, ["first-1", "second-2"])) == ["<secret-1> second-2", "first-1 <secret-1>"]
    assert hidden("first-1") == "first-1"


def test_arguments_that_hold_the_value_of_a_variable_can_be_resumed():
    Path(".env").write_text("DB_PASSWORD=postgres\n")
    arguments = {"instruction": "check that postgres is up", "pytest_args": ["-k", "postgres"]}
    with collecting():
        collect_from(arguments)
        kept = storable(arguments)
    assert "postgres" not in json.dumps(kept)
    assert restored(kept, {}) == arguments
    Path(".env").unlink()
    with pytest.raises(InputError, match="Give it again"):
        restored(kept, {})


def test_an_option_of_pytest_is_not_journaled():
    with pytest.raises(InputError):
        cw.run("", pytest_args=["--db-password", KEY])
    assert journal.arguments_of(journal.latest(1)[0])["pytest_args"] == ["--db-password", {"withheld": True}]


def test_a_model_sees_a_placeholder_and_its_answer_holds_the_secret():
    class Parrot(FakeListChatModel):
        def _call(self, messages, *_, **__):
            self.responses.append(messages[-1].text)
            return json.dumps({"text": messages[-1].text})

    parrot, asked = Parrot(responses=[]), 'never print k9"Lantern'
    with collecting():
        collect({"password": 'k9"Lantern'})
        answer = ask_json(Model.of(parrot), StringPromptValue(text=asked), {"type": "object"})
    assert (parrot.responses, answer) == (["never print <secret-1>"], {"text": asked})


@pytest.mark.parametrize(
    "body",
    [
        {"payload": json.dumps({"inner": json.dumps({"password": f'{KEY}"'})})},
        {"query": f'mutation {{ login(password: "{KEY}") {{ token }} }}'},
        {"form": f"user=ada&client_secret={KEY}&next=1"},
        {"password": 90817263},
        json.dumps({"payload": json.dumps({"token": KEY})}),
    ],
)
def test_a_nested_secret_is_sent_as_it_was_and_not_written(body):
    shielded = Credentials({}).shield(Call("POST", "/events", encoding="json", body=body)).body
    assert resolve(shielded, {}) == body
    assert not [it for it in (KEY, "90817263") if it in source(shielded)]


def test_graphql_variables_are_no_secrets():
    body = {"query": "mutation($password: String!) { login(password: $password) { token } }"}
    assert Credentials({}).shield(Call("POST", "/graphql", encoding="json", body=body)).body == body


def test_no_part_of_a_case_puts_its_secret_into_the_file():
    Path("cases.csv").write_text(
        "Title,Steps,Expected Result\n"
        f'Password is required unless token {KEY} is known,GET /keys/{KEY},"note is ""{KEY}"""\n'
    )
    with serving(lambda _: (200, {"note": KEY})) as server:
        report = cw.generate("cases.csv", kind="api", base_url=server.url)
    written = Path(report.files[0]).read_text()
    assert (report.outcome, server.received[-1].path) == ("passed", f"/keys/{KEY}")
    assert "Password is required" in written
    assert "lantern" not in (written + report.to_json() + stored()).lower()


@pytest.mark.parametrize(
    "body",
    [
        {"settings": [{"name": "password", "value": KEY}, {"name": "colour", "value": "turquoise"}]},
        [{"ParameterValue": KEY, "ParameterKey": "DbPassword"}, {"value": "turquoise"}],
        {"s[0][name]": "token", "s[0][value]": KEY, "s[1][name]": "colour", "s[1][value]": "turquoise"},
    ],
)
def test_a_value_is_named_by_the_field_beside_it(body):
    call = Credentials({}).shield(Call("POST", "/", encoding="json", body=body))
    assert KEY not in call.source and "turquoise" in call.source
    assert resolve(call.body, {}) == body


def test_the_data_of_a_login_reaches_no_file_or_report():
    Path("cases.csv").write_text(f"Title,Steps,Test Data,Expected\na,Log in as the tester,ada / {KEY},200\n")
    with serving() as server:
        report = cw.generate("cases.csv", base_url=server.url, kind="api", model="none")
    code = Path(report.files[0]).read_text("utf-8")
    assert "ada / " in code and KEY not in code + report.to_json() + stored()
