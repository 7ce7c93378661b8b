from pathlib import Path

import pytest

from casewright.errors import InputError
from casewright.settings import Settings, configured_python, home


def test_each_layer_beats_the_ones_below(monkeypatch):
    Path("pyproject.toml").write_text("[tool.casewright]\nretries=1\nconcurrency=1\nmax_tokens=1\ntimeout=1")
    Path(".env").write_text("LLM_CONCURRENCY=2\nLLM_MAX_TOKENS=2\nLLM_TIMEOUT=2\nOTHER=1\nLLM_OTHER=1")
    monkeypatch.setenv("LLM_MAX_TOKENS", "3")
    monkeypatch.setenv("LLM_TIMEOUT", "3")
    monkeypatch.setenv("LLM_RETRIES", "")
    settings = Settings(timeout=4, max_tokens=None)
    assert (settings.retries, settings.concurrency, settings.max_tokens, settings.timeout) == (1, 2, 3, 4)


def test_the_project_table_is_found_from_a_subfolder(monkeypatch):
    Path("pyproject.toml").write_text("[tool.casewright]\nretries=9", encoding="utf-8-sig")
    Path("deep").mkdir()
    monkeypatch.chdir("deep")
    assert Settings().retries == 9


@pytest.mark.parametrize(("url", "kept"), [("http://a.test/v1/", True), ("http://b.test/v1", False)])
def test_a_key_stays_with_its_endpoint(url, kept):
    Path(".env").write_text("LLM_BASE_URL=http://a.test/v1\nLLM_API_KEY=key-for-a")
    settings = Settings(base_url=url)
    assert (settings.api_key is not None) == kept
    assert "key-for-a" not in repr(settings)


@pytest.mark.parametrize(
    "values",
    [{"temperature": 3}, {"timeout": "inf"}, {"base_url": "a.test"}, {"retries": -1}, {"colour": 1}],
)
def test_a_bad_setting_is_named(values):
    with pytest.raises(InputError, match=next(iter(values))):
        Settings(**values)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("pyproject.toml", b"[tool", "not valid TOML"),
        ("pyproject.toml", b"[tool]\ncasewright = 3", "not a table"),
        (".env", "LLM_MODEL=x".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_explained(name, content, complaint):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        Settings()


def test_one_variable_moves_the_home(monkeypatch, tmp_path):
    monkeypatch.setenv("CASEWRIGHT_HOME", str(tmp_path))
    assert home() == tmp_path


def test_extra_body_is_json_or_a_table(monkeypatch):
    Path("pyproject.toml").write_text("[tool.casewright.extra_body]\ntop_k=1")
    assert Settings().extra_body == {"top_k": 1}
    Path(".env").write_text("LLM_EXTRA_BODY='{\"top_k\": 2}'")
    assert Settings().extra_body == {"top_k": 2}
    monkeypatch.setenv("LLM_EXTRA_BODY", '{"top_k": 3}')
    assert Settings().extra_body == {"top_k": 3}


@pytest.mark.parametrize("text", ["{top_k: 1}", "[1]", '{"stream": true}'])
def test_a_bad_extra_body_is_named(monkeypatch, text):
    monkeypatch.setenv("LLM_EXTRA_BODY", text)
    with pytest.raises(InputError, match="extra_body"):
        Settings()


def test_the_interpreter_is_relative_to_the_file_and_the_environment_wins(monkeypatch):
    Path("pyproject.toml").write_text("[tool.casewright]\npython = 'envs/a'\nretries = 9")
    Path("envs/a").mkdir(parents=True)
    assert (configured_python("envs"), Settings().retries) == (str(Path.cwd() / "envs/a"), 9)
    monkeypatch.setenv("CASEWRIGHT_PYTHON", "another")
    assert configured_python(".") == "another"


@pytest.mark.parametrize(
    ("value", "complaint"), [("3.12", "not a path"), ("'gone'", "gone, which is not there")]
)
def test_a_bad_interpreter_is_explained(value, complaint):
    Path("pyproject.toml").write_text(f"[tool.casewright]\npython = {value}")
    with pytest.raises(InputError, match=complaint):
        configured_python(".")
