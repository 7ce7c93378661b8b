"""What lets a module be imported, and what the report says when functions get no test."""

from pathlib import Path

import pytest

from casewright.chains.unit.available_names import awaiting
from casewright.chains.unit.import_remedies import remedy
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Knowledge
from casewright.chains.unit.obstacles import cause_of, explained, import_remedy
from casewright.explorer.mutation.tracing import ARC_BASE
from casewright.options import GenerateOptions
from casewright.sources.python import read_module


def warnings_for(uncovered, arcs=(), **obstacle):
    survey = {"functions": {"pay": [1, 4]}, "statements": [2, 3], "mutants": {}, "read": []}
    knowledge = Knowledge(survey | {"suspicions": [], "obstacles": []}, arcs=set(arcs))
    knowledge.obstacles = {"pay": {"lines": [2, 3], "weight": [True]} | obstacle} if obstacle else {}
    return explained(knowledge, set(uncovered), lambda name: True, has_model=True)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (
            {"kind": "raised", "cause": "KeyError: 'rate'"},
            "No test reaches pay: the call that got furthest raised KeyError: 'rate'.",
        ),
        ({"kind": "stopped", "cause": "socket.connect"}, "pay. The code uses the network"),
        ({"kind": "stopped", "cause": "removes /srv/ledger"}, "pay. The code may change your files"),
        ({"kind": "raised", "cause": "TypeError", "weight": [False]}, "no arguments were found"),
        ({"kind": "stopped", "cause": "time"}, "did not end in time"),
        ({"kind": "unfit", "cause": "it answers 500"}, "No test reaches pay: it answers 500."),
        ({"arcs": [2 * ARC_BASE + 3]}, "No test of pay was kept"),
        ({}, "no call that was tried got that far"),
    ],
)
def test_an_untested_function_gets_its_own_reason(given, words):
    (warning,) = warnings_for([2, 3], **given)
    assert words in warning


def test_a_partly_tested_function_is_named_only_if_something_stood_in_the_way():
    assert warnings_for([3]) == warnings_for([], kind="unfit", cause="it answers 500") == []
    assert warnings_for([3], kind="unfit", cause="it answers 500") == [
        "Part of pay is untested: it answers 500."
    ]


def test_an_import_that_fails_gets_advice_only_where_there_is_some():
    assert "--python" in import_remedy("ModuleNotFoundError: No module named 'stripe'")
    assert not import_remedy("ZeroDivisionError: division by zero")


def test_the_cause_is_the_whole_error_and_none_of_the_frames():
    traceback = (
        'Traceback:\n  File "shop.py", line 1\n    start()\nRuntimeError: No driver.\n\n  Install one.\n'
    )
    assert cause_of(traceback) == "RuntimeError: No driver. Install one."


def module_at(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return read_module(Path(name))


def test_missing_settings_get_placeholders_once():
    failure = "2 validation errors for Settings\ndatabase_url\n  Field required\nsmtp_port\n  Field required"
    prelude = remedy(failure, module := module_at("shop.py"), [])
    assert prelude[1:] == [
        "os.environ.setdefault('DATABASE_URL', 'sqlite://')",
        "os.environ.setdefault('SMTP_PORT', '30')",
    ]
    assert remedy(failure, module, prelude) is None


def test_the_test_settings_of_a_reusable_app_are_found_and_put_on_the_path():
    Path("pyproject.toml").touch()
    module_at("runtests.py", "os.environ['DJANGO_SETTINGS_MODULE'] = 'gone'")
    module_at("tests/settings.py", "INSTALLED_APPS = []")
    module_at("src/polls/__init__.py")
    setting = ImportSetUp.of(module_at("src/polls/views.py", "import django"), Path.cwd(), GenerateOptions())
    preamble = setting.preamble(Path("tests/test_views.py").absolute())
    assert "sys.path.insert(0, str(Path(__file__).resolve().parents[1]))" in preamble
    assert "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'tests.settings')" in preamble


def test_a_coroutine_is_awaited_where_the_project_runs_async_tests():
    test = "def test_it():\n    assert asyncio.run(fetch()) == 1"
    assert awaiting(test, None) == test
    assert (
        awaiting(test, "anyio") == "@pytest.mark.anyio\nasync def test_it():\n    assert await fetch() == 1"
    )
