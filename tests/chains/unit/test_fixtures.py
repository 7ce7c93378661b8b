"""Cases that name fixtures: in the search, and as parameters of the written test."""

import textwrap
from pathlib import Path

from casewright.chains.unit.available_names import definitions_for, described, standing_alone, with_fixtures
from casewright.chains.unit.conventions import Conventions
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.workers import WorkerPool
from casewright.explorer.origins import PROJECT
from casewright.options import GenerateOptions
from casewright.sources.python import read_module

SURVEY = {
    "fixtures": ["client", "engine", "tmp_path"],
    "imports": {"pytest": "import pytest", "create_engine": "from sqlalchemy import create_engine"},
    "definitions": {
        "engine": "@pytest.fixture\ndef engine():\n    return create_engine('sqlite://')",
        "client": "@pytest.fixture\ndef client(engine):\n    return engine",
    },
    "project_fixtures": {"user": "def user():\n    return login(password='quince-4471-jam')"},
    "advice": [],
}


def save(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(textwrap.dedent(text))


def test_each_case_gets_fresh_fixtures_of_the_project_and_of_pytest():
    save(
        "shop.py",
        "import os\nRATE = int(os.environ['RATE'])\ndef add(cart):\n    cart.append(RATE)\n    return cart",
    )
    conftest = """
        import os, pytest
        os.environ["RATE"] = "7"
        OPEN = []

        @pytest.fixture
        def basket(tmp_path):
            assert not OPEN
            OPEN.append(tmp_path)
            yield [1]
            OPEN.clear()

        @pytest.fixture
        def server():
            pytest.skip("no server")
    """
    save("tests/conftest.py", conftest)
    cases = [["add(basket)"], ["monkeypatch.setattr(shop, 'RATE', 2)", "add([])"], ["add(server)"]]
    job = {"facts": [], "killed": [], "had_arcs": [], "had_killed": [], "suspect": [], "most": 9}
    setting = ImportSetUp.of(read_module(Path("shop.py")), Path.cwd(), GenerateOptions())
    with WorkerPool(setting, [1], []) as pool:
        chosen = pool.one("select", job | {"cases": [{"steps": it, "origin": PROJECT} for it in cases]}, 9)
        tests = [[*cases[1][:1], "assert add([]) == [2]"], chosen[0]["test"]]
        verified = pool.one("verify", {"days_ahead": 0, "moves": None, "tests": tests}, 9)
    assert [it["test"] for it in chosen] == [["assert add(basket) == [1, 7]"]]
    assert [it["lines"] for it in verified] == tests


def test_the_nearest_configuration_bounds_the_conftests():
    for name in ("pyproject.toml", "conftest.py", "api/conftest.py", "api/tests/conftest.py"):
        save(name, "")
    save("api/setup.cfg", "[tool:pytest]\nasyncio_mode = auto")
    found = Conventions.of(Path.cwd(), Path("api/tests/new"))
    assert found.conftests == (Path("api/tests/conftest.py").resolve(), Path("api/conftest.py").resolve())
    assert found.option("asyncio_mode") == "auto"


def test_fixtures_become_parameters_unless_the_test_binds_the_name():
    source = "def test_it():\n    engine\n    client = 1\n    assert f(client, tmp_path)"
    expected = "def test_it(engine, tmp_path):\n    client = 1\n    assert f(client, tmp_path)"
    assert with_fixtures(source, SURVEY["fixtures"]) == expected


def test_a_file_defines_only_what_its_tests_need():
    assert definitions_for("def test_it(client): pass", SURVEY) == list(SURVEY["definitions"].values())
    assert definitions_for("def test_it():\n    client = 1", SURVEY) == []
    assert definitions_for("def engine(): pass\ndef test_it(engine): pass", SURVEY) == []
    assert standing_alone("def test_it(engine): pass", SURVEY).startswith("import pytest\nfrom sqlalchemy")


def test_the_description_for_a_model_holds_no_secret():
    text = described(SURVEY)
    assert "def client(engine)" in text and "def user()" in text and "quince" not in text
