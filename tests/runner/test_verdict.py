import pytest

from casewright.results import StopReason
from casewright.runner import process
from casewright.runner.verdict import read_records

HEAD = "import atexit, os, pytest, time\ndef test_first(): assert True\n"


def outcomes(report):
    return {test.id.partition("::")[2]: test.outcome for test in report.tests}


def test_each_test_gets_its_own_outcome(run):
    report = run(
        """
        import unittest, pytest

        @pytest.fixture
        def bad_set_up(): raise OSError("no database")
        @pytest.fixture
        def bad_tear_down():
            yield
            raise OSError("still open")
        @pytest.fixture
        def anyio_backend(): return "asyncio"

        def test_liar():
            print("===== 5 passed in 0.01s =====")
            assert 1 == 2, "总数不对"
        def test_true(): return True
        def test_false(): return False
        def test_set_up(bad_set_up): assert True
        def test_tear_down(bad_tear_down): assert True
        def test_exit(): raise SystemExit(0)
        def test_surrogate(): raise ValueError("\\udc80")
        def test_skip(): pytest.skip("not today")
        @pytest.mark.xfail(reason="known")
        def test_xfail(): assert False
        @pytest.mark.xfail(strict=True)
        def test_xpass(): assert True
        @pytest.mark.parametrize("value", [True, False])
        def test_given(value): return value
        @pytest.mark.anyio
        async def test_async_true(): return True
        @pytest.mark.anyio
        async def test_async_false(): return False
        async def test_never_awaited(): assert True
        def test_patches(monkeypatch):
            monkeypatch.setattr("json.dumps", None)
            assert True

        class TestPlain:
            def test_false(self): return False
        class Unit(unittest.TestCase):
            def test_true(self): return True
            def test_false(self): return False
            def test_sub(self):
                for number in (1, 2):
                    with self.subTest(number): self.assertEqual(number, 2)
        class Async(unittest.IsolatedAsyncioTestCase):
            async def test_true(self): return True
            async def test_false(self): return False
        """,
        pytest_args="-p anyio.pytest_plugin",
    )
    assert outcomes(report) == {
        "test_liar": "failed",
        "test_true": "passed",
        "test_false": "failed",
        "test_set_up": "error",
        "test_tear_down": "error",
        "test_exit": "failed",
        "test_surrogate": "failed",
        "test_skip": "skipped",
        "test_xfail": "xfailed",
        "test_xpass": "failed",
        "test_given[True]": "passed",
        "test_given[False]": "failed",
        "test_async_true": "passed",
        "test_async_false": "failed",
        "test_never_awaited": "failed",
        "test_patches": "passed",
        "TestPlain::test_false": "failed",
        "Unit::test_true": "passed",
        "Unit::test_false": "failed",
        "Unit::test_sub": "failed",
        "Async::test_true": "passed",
        "Async::test_false": "failed",
    }
    liar = report.tests[0]
    assert (liar.exception, liar.line) == ("AssertionError", 15)
    assert "总数不对" in liar.message
    assert "test_true asserts nothing." in report.warnings
    assert "udc80" in report.to_json()


@pytest.mark.parametrize(
    "tail",
    [
        "def test_it(): print('5 passed'); os._exit(0)",
        "def test_it(): pytest.exit('done', returncode=0)",
        "def test_it(): os.kill(os.getpid(), 9)",
        "def test_it(): raise KeyboardInterrupt",
        "print('5 passed'); os._exit(0)",
        "raise SystemExit(0)",
        "atexit.register(os._exit, 7)",
    ],
)
def test_a_run_that_ends_badly_is_an_error(run, tail):
    report = run(HEAD + tail)
    assert (report.outcome, report.stop_reason) == ("error", StopReason.CRASHED)
    assert outcomes(report).get("test_it") != "passed"


def test_a_hang_names_the_test_and_keeps_earlier_results(run):
    report = run(HEAD + "def test_hang(): time.sleep(60)\ndef test_last(): assert True", timeout=4)
    assert (report.outcome, report.stop_reason) == ("timeout", StopReason.TIME_LIMIT)
    assert outcomes(report) == {"test_first": "passed", "test_hang": "error", "test_last": "not_run"}
    assert "--timeout" in report.message


def test_a_flood_is_stopped_and_clipped(run):
    report = run("def test_it():\n    while True: print('5 passed ' * 1000)")
    assert (report.outcome, report.stop_reason) == ("error", StopReason.OUTPUT_LIMIT)
    assert len(report.pytest_output) < 21_000


def test_memory_is_limited(run, monkeypatch):
    monkeypatch.setattr(process, "MEMORY_LIMIT", 100 << 20)
    report = run(HEAD + "def test_it(): held = b'x' * (150 << 20); time.sleep(60)")
    assert (report.outcome, report.stop_reason) == ("error", StopReason.MEMORY_LIMIT)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("print('5 passed')", "found no test"),
        ("import pytest\npytest.skip('later', allow_module_level=True)", "skipped"),
    ],
)
def test_nothing_run_is_not_a_pass(run, source, said):
    report = run(source)
    assert report.outcome == "no_tests"
    assert said in report.message


@pytest.mark.parametrize(
    ("source", "exception"),
    [("\ndef test_it(:", "SyntaxError"), ("\nimport no_such_module", "ModuleNotFoundError")],
)
def test_a_broken_file_gives_the_cause_and_the_line(run, source, exception):
    report = run(source)
    assert report.outcome == "error"
    assert [(test.exception, test.line) for test in report.tests] == [(exception, 2)]


def test_half_a_record_is_left_out(tmp_path):
    (tmp_path / "records").write_text('{"kind": "started"}\n{"kind": "fini')
    assert read_records(tmp_path / "records") == [{"kind": "started"}]


HELPED = """import contextlib
@contextlib.contextmanager
def showing():
    try:
        yield
    except (AssertionError, KeyError) as error:
        raise AssertionError(f"seen: {error}") from None
def eventually(check):
    try:
        check()
    except AssertionError as error:
        raise AssertionError("seen") from error
def field(body):
    assert body
def test_block():
    with showing():
        assert len("a") == 1
        assert {}["a"]
def test_retried():
    @eventually
    def check():
        assert len("a") == 2
def test_called():
    try:
        int("a")
    except ValueError:
        assert field({})
"""


def test_a_check_that_fails_in_a_helper_is_reported_at_its_own_line(run):
    assert [test.line for test in run(HELPED).tests] == [18, 22, 27]
