import os
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import casewright as cw
from casewright.chains.unit.measuring import measure
from tests.doubles import fenced, scripted

SIGN = """
    def sign(n: int) -> str:
        if n == 4711:
            return "cologne"
        return "plus" if n > 0 else "minus"
"""
KINDS = """
    import contextlib, dataclasses

    @dataclasses.dataclass
    class Counter:
        total: int = 0

        def add(self, n: int) -> None:
            if n < 0:
                raise ValueError("only forwards")
            self.total += n

        @property
        def big(self) -> bool:
            return self.total > 10

        def __len__(self):
            return self.total

    def countdown(n: int):
        yield from range(min(n, 3), 0, -1)

    async def third(x: float) -> float:
        return x / 3

    @contextlib.contextmanager
    def tag(name: str):
        yield f"<{name}>"
"""


def test_the_file_is_plain_pytest_and_a_second_run_adds_nothing(generate):
    report, code = generate(SIGN)
    assert (report.outcome, report.scores[0].coverage_after, report.scores[0].mutation_after) == (
        "passed",
        100,
        100,
    )
    assert "4711" in code
    assert "import casewright" not in code
    again, nothing = generate(SIGN)
    assert (again.outcome, nothing, again.scores[0].coverage_before) == ("passed", "", 100)


@pytest.mark.slow
def test_objects_generators_coroutines_and_context_managers(generate):
    report, code = generate(KINDS, budget=8)
    assert (report.outcome, report.scores[0].coverage_after) == ("passed", 100)
    for expected in (
        "pytest.raises(ValueError",
        "list(countdown(",
        "asyncio.run(third(",
        "pytest.approx(",
        "with tag(",
    ):
        assert expected in code


@pytest.mark.slow
def test_only_what_the_existing_tests_miss_is_added(generate):
    Path("tests").mkdir()
    mine = "from lib import sign\n\ndef test_it():\n    assert [sign(0), sign(1)] == ['minus', 'plus']\n"
    Path("tests/test_lib.py").write_text(mine)
    report, code = generate(SIGN)
    assert Path("tests/test_lib.py").read_text() == mine
    assert (report.counts.passed, "cologne" in code) == (1, True)
    assert 0 < report.scores[0].coverage_before < report.scores[0].coverage_after


@pytest.mark.slow
def test_time_chance_addresses_and_set_order_make_no_flaky_test(generate):
    report, _ = generate(
        """
        import datetime, random, uuid

        def stamp(name: str) -> dict:
            return {"name": name, "at": datetime.datetime.now().isoformat(), "id": str(uuid.uuid4())}

        def roll(sides: int) -> int:
            return random.randint(1, max(sides, 2))

        def letters(word: str) -> list:
            return list(set(word))

        def where(n: int) -> str:
            return repr(object())
        """
    )
    assert report.counts.passed
    for seed in ("11", "12", "13"):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:langsmith_plugin", "tests"]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout


def test_exploring_harms_nothing_and_copies_no_secret(generate):
    Path("precious.txt").write_text("keep")
    report, code = generate(
        """
        import os

        API_KEY = "hunter-two-42"

        def tidy(really: bool) -> int:
            if really:
                os.remove(os.path.join(os.path.dirname(__file__), "precious.txt"))
            return 1

        def header(name: str) -> str:
            return name + API_KEY

        def crash(n: int) -> int:
            return os._exit(1) if n == 2 else n
        """
    )
    assert Path("precious.txt").read_text() == "keep"
    assert report.outcome == "passed"
    assert "hunter" not in code + report.to_json()
    assert any("Not called" in warning and "tidy" in warning for warning in report.warnings)


def test_the_model_gives_inputs_but_never_results(generate):
    source = f"""
        import zlib

        def check(word: str) -> str:
            return "open" if zlib.crc32(word.encode()) == {zlib.crc32(b"sesame")} else "shut"
    """
    report, code = generate(source, model=scripted('assert check("sesame") == "wrong guess"'), budget=10)
    assert ('"sesame"' in code, "wrong guess" in code, report.findings) == (True, False, [])


@pytest.mark.slow
def test_a_whole_test_from_the_model_is_corrected_and_its_bad_neighbour_dropped(generate):
    source = """
        import os

        def branch() -> str:
            return "parent" if os.fork() else "child"
    """
    good = "def test_branch():\n    with patch('os.fork', return_value=7):\n        assert branch() == 'parent'\n"
    bad = "def test_bad():\n    assert branch() == 1\n"
    chat = scripted(fenced(bad), fenced(bad + good))
    report, code = generate(source, model=chat, budget=20)
    assert (report.outcome, "def test_branch" in code, "test_bad" in code) == ("passed", True, False)
    assert "test_bad failed" in chat.prompts[1]


@pytest.mark.parametrize("target", ["lib.py::other", "lib.other"])
@pytest.mark.slow
def test_one_function(generate, target):
    _, code = generate(SIGN + "\n    def other(n: int) -> int:\n        return n + 1\n", target)
    assert ("other(" in code, "sign(" in code) == (True, False)


@pytest.mark.slow
def test_diff_limits_the_work_to_what_changed(generate):
    Path("lib.py").write_text("def old(n: int) -> int:\n    return n + 1\n")
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"):
        subprocess.run(["git", *command.split()], check=True)
    _, code = generate(
        Path("lib.py").read_text() + "\ndef new(n: int) -> int:\n    return n * 2\n", diff="HEAD"
    )
    assert ("new(" in code, "old(" in code) == (True, False)


@pytest.mark.slow
def test_a_module_that_cannot_be_imported_is_named_and_the_rest_go_on():
    Path("shop").mkdir()
    Path("shop/__init__.py").touch()
    Path("shop/bad.py").write_text("import no_such_thing\n\ndef f():\n    return 1\n")
    Path("shop/good.py").write_text("def double(n: int) -> int:\n    return n * 2\n")
    report = cw.generate("shop", model="none", budget=3)
    assert (report.outcome, [Path(file).name for file in report.files]) == ("error", ["test_good.py"])
    assert "shop.bad" in report.message
    assert "no_such_thing" in report.message


@pytest.mark.slow
def test_without_fork_each_job_gets_a_new_process(generate, monkeypatch):
    monkeypatch.setattr("casewright.runner.warm.CAN_FORK", False)
    assert generate(SIGN)[0].scores[0].coverage_after == 100


@pytest.mark.slow
def test_chance_and_the_environment_are_as_when_recorded(generate):
    report, code = generate("""
        import os, random

        def jitter() -> float:
            return random.uniform(1, 2)

        def region() -> str:
            return os.environ.get("SHOP_REGION", "eu")
    """)
    assert "jitter() ==" in code
    assert cw.run(code, env={"SHOP_REGION": "us"}).counts == report.counts


@pytest.mark.skipif("OLDEST_PYTHON" not in os.environ, reason="it names a Python 3.9 with pytest")
@pytest.mark.slow
def test_the_project_may_have_an_older_python(generate):
    report, _ = generate(SIGN, python=os.environ["OLDEST_PYTHON"])
    assert (report.outcome, report.scores[0].mutation_after) == ("passed", 100)


@pytest.mark.slow
def test_a_model_that_talks_nonsense_is_named(generate):
    report, _ = generate(SIGN, model=scripted("banana {{["), budget=1)
    assert report.outcome == "passed"
    assert "held Python" in report.warnings[0]


@pytest.mark.slow
def test_a_returned_partial_is_called_and_a_pattern_is_shown(generate):
    _, code = generate("""
        import re
        from functools import partial

        def _scale(value, factor):
            return value * factor + 1

        def scaler(factor: int):
            return partial(_scale, factor=factor)

        def digits(signed: bool):
            return re.compile("-?[0-9]+" if signed else "[0-9]+")
    """)
    assert "assert function(" in code
    assert ".pattern == " in code
    assert '"-?[0-9]+"' in code


@pytest.mark.slow
def test_a_result_that_holds_the_temporary_folder_is_asserted(generate):
    report, code = generate("""
        from pathlib import Path

        def shown(path: Path) -> str:
            return f"{path}/" if path.is_dir() else str(path)

        def backup_of(path: Path) -> Path:
            return path / "old" if path.is_dir() else path.with_suffix(".bak")
    """)
    assert report.outcome == "passed"
    assert 'assert shown(tmp_path) == f"{tmp_path}/"' in code
    assert '== tmp_path / "old"' in code


def test_mutants_that_were_not_tried_are_neither_survivors_nor_scored(generate, monkeypatch):
    def hurried(warm, files, path, seconds, mutants):
        return measure(warm, files, path, 0, mutants)

    monkeypatch.setattr("casewright.chains.unit.baseline.measure", hurried)
    Path("test_own.py").write_text("from lib import double\n\ndef test_it():\n    assert double(3) == 6\n")
    report, code = generate("def double(n: int) -> int:\n    return n * 2\n", budget=1)
    [score] = report.scores
    assert (score.mutation_before, score.mutation_after, score.surviving_mutants) == (None, None, [])
    assert "there is no mutation score" in report.warnings[0]
    assert not code
