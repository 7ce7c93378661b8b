"""The whole job with a real model. The smallest one proves the protocols; benchmarks measure quality."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from huggingface_hub import snapshot_download

import casewright as cw
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from tests.servers import free_port, serving

pytestmark = pytest.mark.real_model

ROOT = Path(__file__).parents[1]
SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"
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
    if request.param == "embedded":
        return f"embedded:{SMALL}"
    url = request.getfixturevalue("ollama")
    monkeypatch.setenv("LLM_BASE_URL", url if request.param == "ollama" else f"{url}/v1")
    return "ollama:small" if request.param == "ollama" else "openai:small"


def casewright(*arguments):
    done = subprocess.run([sys.executable, "-m", "casewright", *arguments, "--json"], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_demo_generates_writes_and_runs(model):
    report = casewright("demo", "--model", model)
    assert report["outcome"] == "passed"
    assert report["counts"]["passed"] >= 2
    assert report["usage"]["output_tokens"] > 0


def test_the_model_chooses_a_legal_action_at_its_first_attempt(model):
    report = cw.run("def test_one():\n    assert 1 == 2\n", "Try it out and show me what breaks", model=model)
    assert report.outcome in ("failed", "not_run")
    assert report.usage.model_calls == 1


def test_decoding_is_held_to_the_schema(model):
    schema = {
        "type": "object",
        "properties": {"答": {"enum": ["zq7"]}},
        "required": ["答"],
        "additionalProperties": False,
    }
    assert ask_json(Model(model), render("correction", problem="Say hello."), schema) == {"答": "zq7"}


def test_doctor_reaches_the_model(model):
    assert "answers" in casewright("doctor", "--model", model)["checks"][0]["detail"]


def test_example_with_the_default_model():
    done = subprocess.run([sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "leap_year(" in done.stdout


def test_the_model_works_a_users_own_functions():
    done = subprocess.run([sys.executable, ROOT / "examples/data_quality.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


# Drafting cases takes a large model; test_requirements.py runs that notebook with a scripted one.
NOTEBOOKS = [path for path in sorted(ROOT.glob("notebooks/*.ipynb")) if path.stem != "requirements"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_and_shows_a_report(path, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", f"embedded:{SMALL}")
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, timeout=600)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("PASSED" in data.get("text/html", "") for data in shown)
