"""Do `run` and `generate` work under a project's own pytest plugins and options?

    python -m benchmarks.pytest_plugins [--python PYTHON] [SET_UP ...]

The plugins are installed together, and each set-up combines the usual options of several. `run` must
give each test its true outcome. `generate` must measure the existing tests and add tests that pass.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.environments import environment

PLUGINS = [
    *("allure-pytest", "anyio", "flaky", "hypothesis", "syrupy", "pytest-asyncio", "pytest-base-url"),
    *("pytest-bdd", "pytest-benchmark", "pytest-check", "pytest-cov", "pytest-dependency", "pytest-django"),
    *("pytest-env", "pytest-forked", "pytest-html", "pytest-instafail", "pytest-json-report"),
    *("pytest-metadata", "pytest-mock", "pytest-order", "pytest-randomly", "pytest-repeat"),
    *("pytest-reportlog", "pytest-rerunfailures", "pytest-retry", "pytest-socket", "pytest-split"),
    *("pytest-sugar", "pytest-testmon", "pytest-timeout", "pytest-xdist"),
]
# The three plugins that rerun tests get in each other's way, so a set-up that reruns keeps one.
SET_UPS = {
    "installed": "",
    "reports": """addopts = --html=out/report.html --self-contained-html --alluredir=out/allure --clean-alluredir
        --junitxml=out/junit.xml --json-report --report-log=out/log.jsonl --metadata team shop --instafail
        --cov=shop --cov-report=xml --cov-report=html --benchmark-autosave --benchmark-json=benchmark.json
        --basetemp=.temp --store-durations
log_file = logs/pytest.log
log_cli = true""",
    "parallel": """addopts = -n 2 --dist loadscope --reruns 1 -p no:flaky -p no:pytest-retry --cov=shop --timeout=60
        --randomly-seed=7 --strict-markers --strict-config -x --maxfail=9 --stage test -m 'not live'
stage_name = test""",
    "behaviour": """addopts = --ds=settings --reuse-db --asyncio-mode=auto --disable-socket --allow-unix-socket --count=2
        --base-url=http://127.0.0.1:9 --order-dependencies --splits 1 --group 1 --snapshot-warn-unused
        --hypothesis-show-statistics --import-mode=importlib --force-sugar --retries 1 -p no:flaky -p no:rerunfailures
env = SHOP_MODE=test""",
    "forked": "addopts = --forked --doctest-modules",
    "flaky": "addopts = --force-flaky -p no:rerunfailures -p no:pytest-retry --testmon",
}
# pytest-forked 1.7.5 fails every test under pytest 9.2, with or without casewright.
FOR_FORKED = [
    *("pytest<9.2", "hypothesis", "pytest-asyncio", "pytest-benchmark", "pytest-check", "pytest-forked"),
    "pytest-mock",
]
RERUNNING = ("parallel", "behaviour", "flaky")
FILES = {
    "shop.py": "def double(n: int) -> int:\n    return n * 2\n\n\ndef is_free(total: int) -> bool:\n    return total > 50\n",
    "settings.py": "SECRET_KEY = 'x'\n",
    "conftest.py": """
def pytest_addoption(parser):
    parser.addoption("--stage")
    parser.addini("stage_name", "")
def pytest_configure(config):
    config.addinivalue_line("markers", "live: needs the real shop")
""",
    "tests/test_old.py": "from shop import double\ndef test_double():\n    assert double(2) == 4\n",
}
OUTCOMES = """
import pathlib, warnings, pytest
from hypothesis import given, strategies
import shop

def test_passes_mocked(mocker):
    mocker.patch("shop.double", return_value=1)
    warnings.warn("double is going away", DeprecationWarning)
    assert shop.double(5) == 1
@given(strategies.integers())
def test_passes_property(n):
    assert shop.double(n) == n + n
def test_passes_benchmark(benchmark):
    assert benchmark.pedantic(shop.double, [2]) == 4
def test_fails():
    assert shop.double(2) == 5
def test_fails_softly(check):
    check.equal(shop.double(2), 5)
@pytest.mark.asyncio
async def test_fails_async():
    return False
def test_unsteady(request):
    mark = pathlib.Path(request.node.name + ".tried")
    tried = mark.exists()
    mark.touch()
    assert tried
"""


def python_for(name):
    if name == "forked":
        return environment("pytest-forked", *FOR_FORKED) / "python"
    return environment("pytest-plugins", "django", *PLUGINS) / "python"


def casewright(folder, python, *arguments):
    command = [Path(sys.executable).with_name("casewright"), *arguments, "--python", python, "--json"]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout)


def faults_of_run(report, name):
    # On a rerun by pytest-retry, pytest itself reports a failed soft check as an error.
    soft_failure = "error" if "--retries" in SET_UPS[name] else "failed"
    if len(report["tests"]) < 7 or report["outcome"] != soft_failure:
        yield f"{report['outcome']} with {len(report['tests'])} tests: {report['message']}"
    for test in report["tests"]:
        rerun = "unsteady" in test["id"] and name in RERUNNING
        failure = soft_failure if "softly" in test["id"] else "failed"
        if test["outcome"] != ("passed" if "passes" in test["id"] or rerun else failure):
            yield f"{test['id']} is {test['outcome']}: {test['message']}"
        if rerun != (f"{test['id']} passed only on a rerun." in report["warnings"]):
            yield f"the report is wrong about reruns of {test['id']}"
    if "double is going away" in report["pytest_output"] and "going away" not in str(report["warnings"]):
        yield "pytest's warning is missing"


def faults_of_generate(report):
    if report["outcome"] != "passed" or not report["files"]:
        yield f"{report['outcome']}: {report['message']} {report['warnings']}"
    for score in report["scores"]:
        if not (
            score["mutation_before"] and score["coverage_before"] == 75 and score["coverage_after"] == 100
        ):
            yield f"wrongly measured: {score} {report['warnings']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set_ups", nargs="*", default=list(SET_UPS))
    parser.add_argument("--python", help="an interpreter that has the plugins, instead of a new one")
    arguments = parser.parse_args()
    wrong = 0
    for name in arguments.set_ups:
        python = arguments.python or python_for(name)
        with tempfile.TemporaryDirectory() as folder:
            for file, text in (FILES | {"pytest.ini": f"[pytest]\n{SET_UPS[name]}\n"}).items():
                Path(folder, file).parent.mkdir(exist_ok=True)
                Path(folder, file).write_text(text)
            made = casewright(folder, python, "generate", "shop.py", "--budget", "3", "--model", "none")
            Path(folder, "test_outcomes.py").write_text(OUTCOMES)
            ran = casewright(folder, python, "run", "test_outcomes.py")
        for command, faults in (
            ("generate", [*faults_of_generate(made)]),
            ("run", [*faults_of_run(ran, name)]),
        ):
            print(
                f"{name:10} {command:9}", "\n    ".join(["WRONG", *faults]) if faults else "right", flush=True
            )
            wrong += bool(faults)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
