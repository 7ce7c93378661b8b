"""The whole job with a real model. The smallest one proves the protocols; benchmarks measure quality."""

import json
import os
import runpy
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import nbclient
import nbformat
import pytest
from huggingface_hub import snapshot_download

import casewright as cw
from casewright.cli import main
from casewright.initialise import initialise
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from tests.servers import free_port, serving

pytestmark = pytest.mark.real_model

ROOT = Path(__file__).parents[1]
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHATML = """
TEMPLATE \"\"\"{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
\"\"\"
PARAMETER stop <|im_end|>
"""


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    if not shutil.which("ollama"):
        pytest.fail("These tests need the ollama program on PATH; .ci/run installs it.")
    folder, port = tmp_path_factory.mktemp("ollama"), free_port()
    env = os.environ | {"HOME": str(folder), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    weights = snapshot_download(SMALL, allow_patterns=["*.json", "*.safetensors"], ignore_patterns="*/*")
    shutil.copytree(weights, folder / "weights", ignore=shutil.ignore_patterns("onnx", "runs"))
    (folder / "Modelfile").write_text(f"FROM ./weights{CHATML}")
    with serving(["ollama", "serve"], port, env=env) as url:
        subprocess.run(["ollama", "create", "small", "--quantize", "q8_0"], cwd=folder, env=env, check=True)
        yield url


@pytest.fixture(params=["embedded", "ollama", "ollama /v1"])
def model(request, monkeypatch):
    monkeypatch.setenv("LLM_MAX_TOKENS", "200")  # a model this small goes on until it is stopped
    if request.param == "embedded":
        return f"embedded:{SMALL}"
    url = request.getfixturevalue("ollama")
    monkeypatch.setenv("LLM_BASE_URL", url if request.param == "ollama" else f"{url}/v1")
    return "ollama:small" if request.param == "ollama" else "openai:small"


@pytest.fixture
def casewright(capsys, monkeypatch, tmp_path):
    """The command, in this process, so that the libraries and the embedded model load once."""
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def casewright(*arguments):
        code = main([*arguments, "--json"])
        out, err = capsys.readouterr()
        assert code == 0, out + err
        return json.loads(out)

    return casewright


def run_example(name):
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


@pytest.mark.parametrize("model", ["ollama"], indirect=True)
def test_a_served_model_takes_part_in_generating(model, casewright):
    Path("sizes.py").write_text(
        'def double(size: int) -> int:\n    """Twice the size."""\n    return size * 2\n'
    )
    report = casewright("generate", "sizes.py", "--model", model, "--budget", "10")
    assert report["counts"]["passed"] >= 1
    assert report["usage"]["output_tokens"] > 0


@pytest.mark.parametrize("model", ["embedded"], indirect=True)
def test_demo_generates_writes_and_runs(model, casewright):
    report = casewright("demo", "--model", model)
    assert [finding["id"] for finding in report["findings"]] == ["shipping.escape:round-trip"]
    assert report["counts"]["passed"] >= 2
    assert report["usage"]["output_tokens"] > 0


def test_the_model_chooses_a_legal_action_at_its_first_attempt(model):
    """So small a model may choose wrongly, and code then refuses the instruction."""
    report = cw.run("def test_one():\n    assert 1 == 2\n", "Try it out and show me what breaks", model=model)
    assert report.outcome in ("failed", "not_run") or report.stop_reason == "not_understood"
    # The embedded model is first asked about the clause.
    assert report.usage.model_calls == (2 if model.startswith("embedded") else 1)


def test_decoding_is_held_to_the_schema(model):
    schema = {
        "type": "object",
        "properties": {"答": {"enum": ["zq7"]}},
        "required": ["答"],
        "additionalProperties": False,
    }
    assert ask_json(Model(model), render("correction", problem="Say hello."), schema) == {"答": "zq7"}


def test_doctor_reaches_the_model(model, casewright, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", "no-browser")  # starting one takes seconds
    Model(model).invoke("Hello", max_tokens=1)  # doctor itself quantizes nothing
    assert "answers" in casewright("doctor", "--model", model)["checks"][0]["detail"]


@pytest.mark.parametrize("variable", ["OLLAMA_HOST", "LLM_BASE_URL"])
def test_init_saves_a_model_that_answers(ollama, variable, monkeypatch):
    Path(".git").mkdir()
    monkeypatch.setenv(variable, ollama)
    monkeypatch.setenv("LLM_MAX_TOKENS", "4")
    assert '    model = "ollama:small:latest"' in list(initialise())
    assert Model().invoke("Hello").response_metadata["model"] == "small:latest"


def test_example_with_the_default_model(capsys):
    run_example("demo.py")
    assert "leap_year(" in capsys.readouterr().out


def test_the_model_works_a_users_own_functions():
    run_example("data_quality.py")
    assert "users.csv: 2 rows, 1 empty" in Path("quality.md").read_text("utf-8")


# Drafting cases takes a large model; test_requirements.py runs that notebook with a scripted one.
NOTEBOOKS = [path for path in sorted(ROOT.glob("notebooks/*.ipynb")) if path.stem != "requirements"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_and_shows_a_report(path, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", f"embedded:{SMALL}")
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, timeout=600)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("PASSED" in data.get("text/html", "") for data in shown)
