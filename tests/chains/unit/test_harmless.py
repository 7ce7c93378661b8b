"""What generation, and the tests that it leaves behind, do to the user's files and on the user's machines."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from casewright.chains.unit.changes import changed_part
from casewright.chains.unit.dependents import dependent_tests
from casewright.chains.unit.import_effects import import_danger
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.modules import modules_in
from casewright.chains.unit.workers import WorkerPool
from casewright.options import GenerateOptions
from casewright.runner import sandbox

TRIPLE = "\ndef triple(n: int) -> int:\n    return n * 3\n"


def save(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text))


def module():
    return modules_in("lib.py", Path.cwd(), GenerateOptions())[0]


def commit():
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"):
        subprocess.run(["git", *command.split()], check=True)


def test_only_an_import_that_can_lose_data_keeps_a_module_from_getting_tests():
    imports = {
        "shutil.rmtree('stock')": "removes stock/items.csv",
        "shutil.rmtree('absent', ignore_errors=True)": "may remove",
        "if os.path.isdir('absent'): shutil.rmtree('absent')": "may remove",
        "open('stock/items.csv', 'w')": "overwrites stock/items.csv",
        "import spool": "may remove",
        "atexit.register(shutil.rmtree, 'stock')": "removes stock/items.csv",
        "atexit.register(shutil.rmtree, 'absent', True)": "may remove",
        "atexit.register(shutil.rmtree, tempfile.mkdtemp())": "",
        "logging.FileHandler('app.log', 'w')": "",
        "os.makedirs(os.path.expanduser('~/.lib/cache'), exist_ok=True)": "",
        "open('probe', 'w').close(); os.remove('probe')": "",
    }
    save("stock/items.csv", "pen")
    save("app.log", "earlier")
    save("spool.py", "import os, shutil\nif os.path.isdir('absent'): shutil.rmtree('absent')")
    save("lib.py", TRIPLE)
    setting = ImportSetUp.of(module(), Path.cwd(), GenerateOptions())
    with WorkerPool(setting, [0], []) as pool:
        for statement, cause in imports.items():
            save("lib.py", f"import atexit, logging, os, shutil, tempfile\n{statement}\n{TRIPLE}")
            can_remove = pool.one("survey", {})["import_can_remove"]
            danger = import_danger(pool.workers[0].effects(), can_remove, setting)
            assert cause in danger if cause else not danger, statement
    assert (Path("stock/items.csv").read_text(), Path("app.log").read_text()) == ("pen", "earlier")


@pytest.mark.slow
@pytest.mark.parametrize("landlock", [True, False])
def test_the_tests_spare_files_that_appear_later(generate, monkeypatch, landlock):
    if not landlock:
        monkeypatch.setattr(sandbox, "landlock_abi", lambda: 0)
    source = """
        import glob, logging, os, shutil, sqlite3
        from pathlib import Path

        STOCK = Path(__file__).parent / "stock"
        logging.FileHandler("lib.log")
        DATABASE = sqlite3.connect("lib.db")
        DATABASE.execute("create table if not exists items (name)")

        def _clear(folder):
            shutil.rmtree(folder)

        def restock() -> int:
            if STOCK.exists():
                _clear(STOCK)
            return 1

        def sweep() -> int:
            return len([os.remove(name) for name in glob.glob("*.csv")])

        def forget() -> int:
            return DATABASE.execute("delete from items").rowcount

        def discard(name: str) -> bool:
            if not os.path.isfile(name):
                return False
            os.remove(name)
            return True
    """
    report, code = generate(source, pytest_args="--junitxml=out/junit.xml")
    assert (report.outcome, sorted(path.name for path in Path().iterdir())) == (
        "passed",
        ["lib.py", "out", "tests"],
    )
    assert "forget" not in code
    assert re.search(r"assert discard\(.*\) is True\n    assert not \(tmp_path / .*\)\.exists\(\)", code)
    assert any("Importing lib writes lib.log" in warning for warning in report.warnings)
    for name in ("stock/items.txt", "orders.csv"):
        save(name)
    subprocess.run([sys.executable, "-m", "pytest", "-q", "tests"], check=True)
    assert Path("stock/items.txt").exists() and Path("orders.csv").exists()


@pytest.mark.slow
def test_nothing_of_this_machine_and_no_secret_is_recorded(generate, monkeypatch):
    monkeypatch.setenv("LIB_REGION", "north")
    save(".env", "MAIL_PASSWORD=plum-tree-7781\n")
    save("config.py", "API_TOKEN = 'quince-4410-pear'\n")
    monkeypatch.setenv("LIB_TOKEN", "damson-3307-jam")
    save("settings.json", '{"db": {"password": "sloe-5521-gin"}}')
    save("app.ini", "[mail]\npassword = rowan-6120-ash\n")
    save("db_password.txt", "elder-7734-wine\n")
    web = """
        class Proxy:  # as Flask's is, outside a request
            def __getattribute__(self, name):
                raise RuntimeError("Working outside of request context.")

        request = Proxy()
    """
    save("web.py", web)
    results = {
        "json": "json.loads(Path(__file__).with_name('settings.json').read_text())['db']['password']",
        "ini": "INI.split()[-1]",
        "file": "Path(__file__).with_name('db_password.txt').read_text().strip()",
        "reversed": "os.environ['LIB_TOKEN'][::-1]",
        "user": "getpass.getuser()",
        "host": "HOST",
        "home": "str(Path.home() / 'x').upper()",
        "folder": "Path.cwd().name",
        "width": "shutil.get_terminal_size().columns",
        "answer": "sys.stdin.readline()",
        "region": "os.environ.get('LIB_REGION', 'south')",
        "mail": "Path(__file__).with_name('.env').read_text()",
        "token": "config.API_TOKEN",
        "token_start": "config.API_TOKEN[:12]",
        "key": "os.getenv('SIGNING_SECRET', 'medlar-9902-fig')",
    }
    head = """
        import config, getpass, json, os, shutil, socket, sys
        from pathlib import Path
        from web import request

        HOST = socket.gethostname()
        INI = Path(__file__).with_name("app.ini").read_text()

        def path(given: bool):
            return request.path if given else "/"
    """
    functions = "".join(f"\ndef get_{name}():\n    return {result}\n" for name, result in results.items())
    report, code = generate(textwrap.dedent(head) + functions + TRIPLE)
    assert (report.outcome, "triple(" in code, "path(" in code) == ("passed", True, True)
    stood_in_for = {
        "answer": '"sys.stdin"',
        "region": 'setenv("LIB_REGION"',
        "key": 'setenv("SIGNING_SECRET"',
    }
    stood_in_for |= {"reversed": 'setenv("LIB_TOKEN"', "user": '"getpass.getuser"'}
    for test in code.split("\ndef test_")[1:]:
        for name in results:
            assert f"get_{name}(" not in test or stood_in_for.get(name, "monkeypatch.setattr(") in test
    assert not re.search("plum-|quince|damson|nosmad|sloe|rowan|elder|medlar|north", code)


def test_tests_that_reach_a_module_through_other_files_depend_on_it():
    save("lib.py", TRIPLE)
    save("cart.py", "from lib import triple")
    save("tests/test_cart.py", "import cart")
    save("tests/test_other.py", "import json")
    save("tests/api/conftest.py", "import cart")
    save("tests/api/test_routes.py")
    found = dependent_tests(module(), Path.cwd(), Path("tests").resolve())
    assert [path.name for path in found] == ["test_routes.py", "test_cart.py"]


def test_a_changed_constant_makes_the_diff_red_if_it_breaks_a_test(generate):
    source = "RATE = {}\nFEE = 2 * RATE\n\ndef fee() -> int:\n    return FEE\n" + TRIPLE
    save("lib.py", source.format(5))
    save("cart.py", "import lib\n\ndef total():\n    return 100 + lib.fee()\n")
    save("tests/test_cart.py", "import cart\n\ndef test_total():\n    assert cart.total() == 110\n")
    commit()
    report, code = generate(source.format(6), diff="HEAD")
    assert changed_part(module(), "HEAD").focus == ("fee",)
    assert (report.exit_code, code, report.problems[0].id) == (1, "", "tests/test_cart.py::test_total")
