"""The guest's small plugins, with plain objects in the place of pytest's and Playwright's."""

import json
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from casewright.runner.guest.casewright_guest import (
    alone,
    choosing,
    evidence,
    locate,
    reverse,
    screens,
    serial,
    trial,
)


def around(hook, *arguments, result=None):
    """Calls a hook wrapper as pytest does."""
    wrapper = hook(*arguments)
    next(wrapper)
    with pytest.raises(StopIteration):
        wrapper.send(SimpleNamespace(get_result=lambda: result))


def config(**more):
    return SimpleNamespace(option=SimpleNamespace(), **more)


@pytest.fixture(autouse=True)
def temporary_folder(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    monkeypatch.setattr(evidence, "_requests", [])
    monkeypatch.setattr(evidence, "_traced", [])


def test_a_private_run_writes_no_file_and_stops_at_nothing():
    asked = config(
        args=["from_addopts", "ours.py"], invocation_params=SimpleNamespace(args=["ours.py", "-q"])
    )
    around(alone.pytest_cmdline_main, asked)
    assert asked.args == ["ours.py"]
    assert {name: it for name, it in vars(asked.option).items() if it} == {
        "log_file": os.devnull,
        "no-testmon": True,
    }
    assert vars(asked.option).keys() >= {"xmlpath", "basetemp", "maxfail", "stepwise", "usepdb", "forked"}
    early = SimpleNamespace(known_args_namespace=SimpleNamespace(cov_source=["shop"]))
    around(alone.pytest_load_initial_conftests, early)
    assert early.known_args_namespace.cov_source == []


def test_a_serial_run_has_no_workers_and_hides_xdist():
    asked = config(pluginmanager=SimpleNamespace(has_plugin=lambda name: name != "absent"))
    around(serial.pytest_cmdline_main, asked)
    assert {name: it for name, it in vars(asked.option).items() if it} == {"dist": "no"}
    assert list(map(asked.pluginmanager.hasplugin, ["xdist", "cov", "absent"])) == [False, True, False]
    around(serial.pytest_load_initial_conftests, early := SimpleNamespace(known_args_namespace=config()))
    assert early.known_args_namespace.numprocesses == 0


def test_a_trial_drops_every_selection_and_unknown_option():
    around(trial.pytest_cmdline_main, asked := config())
    assert vars(asked.option) == {
        "keyword": "",
        "markexpr": "",
        "deselect": None,
        "lf": False,
        "collectonly": False,
    }
    parser = SimpleNamespace(parse_known_and_unknown_args=lambda _: (None, ["--own", "a.py"]))
    around(trial.pytest_load_initial_conftests, config(), parser, arguments := ["-q", "--own", "a.py"])
    assert arguments == ["-q", "a.py"]


@pytest.mark.parametrize(
    ("chosen", "folder", "arguments"),
    [
        ({}, "", ["given"]),
        ({"targets": ["a.py"]}, "", ["a.py"]),
        ({"targets": []}, "", ["shop/deep/tests", "shop/tests"]),
        ({"targets": []}, "other", ["given"]),
    ],
)
def test_with_no_target_the_suite_is_what_plain_pytest_would_run(monkeypatch, chosen, folder, arguments):
    monkeypatch.setattr(choosing, "_CHOSEN", chosen)
    for name in ("shop/tests", "shop/deep/tests"):
        Path(name).mkdir(parents=True)
    place = {"rootpath": Path(), "invocation_params": SimpleNamespace(dir=Path(folder))}
    choosing.pytest_configure(
        asked := config(args=["given"], getini={"testpaths": ["**/tests"]}.get, **place)
    )
    assert asked.args == arguments


def test_tests_run_in_the_chosen_order(monkeypatch):
    def ordered(order):
        monkeypatch.setattr(choosing, "_CHOSEN", {"order": order} if order else {})
        choosing.pytest_collection_modifyitems(items := list("abcdefgh"))
        return "".join(items)

    assert (ordered(""), ordered("reversed")) == ("abcdefgh", "hgfedcba")
    assert ordered("1") == ordered("1") != ordered("2")
    reverse.pytest_collection_modifyitems(items := [1, 2])
    assert items == [2, 1]


def test_a_module_is_located_without_being_run(monkeypatch):
    Path("shop_package").mkdir()
    for name in ("shop_package/__init__.py", "shop_module.py"):
        Path(name).write_text("raise SystemExit")
    monkeypatch.syspath_prepend(Path.cwd())
    found = [locate.top_level(it) for it in ("shop_package", "shop_module", "shop_absent")]
    assert found == [str(Path.cwd() / "shop_package"), str(Path.cwd() / "shop_module.py"), None]


def test_only_the_named_cases_run_with_all_their_rows(monkeypatch):
    Path("only").write_text("test_a\ntest_c")
    monkeypatch.setenv("CASEWRIGHT_ONLY", "only")
    row, other, plain = (SimpleNamespace(name=it) for it in ("test_a[1]", "test_b", "test_c"))
    row.originalname = "test_a"
    evidence.pytest_collection_modifyitems(None, items := [row, other, plain])
    assert items == [row, plain]


def evidence_after_the_call(*, failed=False):
    report = SimpleNamespace(failed=failed)
    around(evidence.pytest_runtest_makereport, SimpleNamespace(when="call"), result=report)
    return json.loads(report.casewright_evidence or "{}")


def send(url, body=None, content=b""):
    prepare = evidence._marking_probes(
        lambda: SimpleNamespace(method="POST", url=url, body=body, headers={"A": 1})
    )
    evidence._noting(lambda *_: SimpleNamespace(status_code=201, _content=content))(None, prepare())


def test_requests_are_noted_for_their_phase_and_probes_apart():
    def needs_account():
        send("/probe")

    send("/a", "in", b"out")
    needs_account()
    own, probe = evidence_after_the_call()["requests"]
    assert own == {
        "method": "POST",
        "url": "/a",
        "headers": {"A": "1"},
        "status": 201,
        "phase": "call",
        "sent": "in",
        "received": "out",
    }
    assert (probe["phase"], probe["sent"], evidence_after_the_call()) == ("probe", "", {})


def test_long_and_binary_bodies_are_left_out_and_the_last_request_is_kept():
    for number in range(150):
        send(str(number), b"\xff\xfe", b"x" * (19_852 + number))
    requests = evidence_after_the_call()["requests"]
    assert [it["url"] for it in requests] == [*map(str, range(99)), "149"]
    assert (requests[-1]["sent"], requests[-1]["received"]) == ("(2 bytes)", "(20,001 bytes)")
    assert evidence._text("x" * 20_000) == "x" * 20_000


def test_a_browsers_failure_has_its_trace_cookies_and_page_traffic():
    handlers, saved = {}, []
    tracing = SimpleNamespace(
        start=lambda snapshots: saved.append(snapshots), stop=lambda path: saved.append(path)
    )
    context = SimpleNamespace(on=handlers.__setitem__, tracing=tracing, cookies=lambda: [{"value": "crumb"}])
    assert evidence._tracing(lambda: context)() is context
    for kind in ("xhr", "image"):
        request = SimpleNamespace(resource_type=kind, method="GET")
        handlers["response"](SimpleNamespace(request=request, url=f"/{kind}", status=200))
    kept = evidence_after_the_call(failed=True)
    assert ([it["url"] for it in kept["requests"]], kept["cookies"]) == (["/xhr"], ["crumb"])
    assert (saved, kept["trace"][:5], kept["trace"][-4:]) == (
        [True, str(Path.cwd() / kept["trace"])],
        "trace",
        ".zip",
    )
    handlers["close"](context)
    assert evidence_after_the_call(failed=True) == {}


def failure_holding(module, name, **members):
    held = type(name, (), {"__module__": module, **members})()
    try:
        raise AssertionError(held)
    except AssertionError as error:
        return error


PAGE = {"screenshot": lambda self, timeout: b"png", "aria_snapshot_json": lambda self, mode: [mode]}
APP = {"get_screenshot_as_png": lambda self: b"png", "page_source": "<app/>"}


@pytest.mark.parametrize(
    ("module", "name", "members", "elements"),
    [
        ("playwright.sync_api._generated", "Page", PAGE, ["ai"]),
        ("playwright.sync_api", "Page", {"screenshot": PAGE["screenshot"]}, []),
        ("appium.webdriver.webdriver", "WebDriver", APP, "<app/>"),
    ],
)
def test_the_screen_that_a_failed_test_held_is_saved(module, name, members, elements):
    stem = screens.capture(failure_holding(module, name, **members), __file__)
    assert (Path(f"{stem}.png").read_bytes(), json.loads(Path(f"{stem}.json").read_text())) == (
        b"png",
        elements,
    )
    assert screens.capture(failure_holding(module, name, **members), "another_test.py") == ""


@pytest.mark.parametrize(("module", "members"), [("shop.pages", PAGE), ("playwright.sync_api", {})])
def test_another_kind_of_page_or_a_dead_one_gives_no_screen(module, members):
    assert screens.capture(failure_holding(module, "Page", **members), __file__) == ""
