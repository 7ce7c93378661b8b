import json
import socket
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from casewright import initialise
from casewright.errors import InputError
from casewright.settings import Settings, configured_python

OLLAMA = {
    "/api/tags": {
        "models": [
            {"model": "small:1b", "size": 1},
            {"model": "nomic-embed-text:latest", "size": 99},
            {"model": "coder:7b", "size": 7},
            {"model": "huge:120b-cloud", "size": 120},
        ]
    }
}
OPENAI = {"/v1/models": {"data": [{"id": "qwen"}, {"id": "other"}]}}


@pytest.fixture(autouse=True)
def no_model_anywhere(monkeypatch):
    """Ollama's address is a port of ours that takes no connection."""
    monkeypatch.delenv("LLM_MODEL")
    monkeypatch.setattr(initialise, "require_module", lambda python: "Python 3, pytest 8")
    Path(".git").mkdir()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        yield


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.keys.add(self.headers["Authorization"])
            self.send_response(200 if self.path in server.pages else 404)
            self.end_headers()
            self.wfile.write(json.dumps(server.pages.get(self.path, {})).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.keys, server.url = {}, set(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def environment(name):
    Path(name, "bin").mkdir(parents=True)
    Path(name, "pyvenv.cfg").touch()
    Path(name, "bin/python").symlink_to(sys.executable)


def init(**flags):
    return "\n".join(initialise.initialise(**flags))


def saved():
    return tomllib.loads(Path("pyproject.toml").read_text())["tool"]["casewright"]


def test_it_saves_the_environment_and_ollamas_largest_local_chat_model(server, monkeypatch):
    environment("env311")
    Path("app.py").write_text("from flask import Flask\nimport sqlalchemy.orm\n")
    Path("env311/library.py").write_text("import django\n")
    server.pages = OLLAMA
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    said = init()
    assert "Framework    Flask, SQLAlchemy (" in said
    assert "It also has ollama:small:1b." in said
    assert saved() == {"python": "env311", "model": "ollama:coder:7b"}
    assert (Settings().model, configured_python(".")) == ("ollama:coder:7b", str(Path.cwd() / "env311"))


def test_a_second_run_and_other_flags_overwrite_nothing():
    environment(".venv")
    environment("other")
    Path("pyproject.toml").write_text("# mine\n[project]\nname = 'shop'\n")
    init(model="none")
    first = Path("pyproject.toml").read_text()
    assert first.startswith("# mine\n[project]\nname = 'shop'\n")
    assert "nothing to add" in init()
    assert "already sets model, and that is kept" in init(python="other", model="ollama:x")
    assert Path("pyproject.toml").read_text() == first


def test_a_compatible_server_is_saved_with_its_address_and_without_its_key(server, monkeypatch):
    server.pages = OPENAI
    Path(".env").write_text(f"LLM_BASE_URL={server.url}/v1\nLLM_API_KEY=key-of-this-server")
    monkeypatch.setenv("OLLAMA_API_KEY", "key-of-another-server")
    assert "key-of" not in init()
    assert saved() == {"model": "openai:qwen", "base_url": f"{server.url}/v1"}
    assert server.keys == {"Bearer key-of-this-server"}


def test_an_address_with_a_password_is_neither_saved_nor_shown(server, monkeypatch):
    server.pages = OPENAI
    monkeypatch.setenv("LLM_BASE_URL", server.url.replace("//", "//ada:hunter2-long@") + "/v1")
    said = init()
    assert "Set LLM_MODEL=openai:qwen" in said
    assert "hunter2" not in said
    assert not Path("pyproject.toml").exists()


def test_with_nothing_to_save_it_says_why_and_writes_no_file():
    said = init()
    assert "No server answers at 127.0.0.1" in said
    assert "That is casewright's own" in said
    assert not Path("pyproject.toml").exists()


def test_a_server_that_lists_no_models_is_named(server, monkeypatch):
    monkeypatch.setenv("LLM_BASE_URL", server.url)
    assert f"The server at {server.url} gave no list of models" in init()


def test_settings_further_up_are_extended_and_not_hidden(monkeypatch):
    Path("pyproject.toml").write_text("[tool.casewright]\nretries = 1\n")
    environment("api/.venv")
    monkeypatch.chdir("api")
    init(model="none")
    monkeypatch.chdir("..")
    assert not Path("api/pyproject.toml").exists()
    assert saved() == {"retries": 1, "model": "none"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("[tool", "not valid TOML"), ("[tool.casewright]\nmodle = 'x'", "no model setting named 'modle'")],
)
def test_a_bad_file_is_explained_and_left_alone(text, complaint):
    Path("pyproject.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        init(model="none")
    assert Path("pyproject.toml").read_text() == text
