import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch):
    """Each test starts in an empty folder, with none of the developer's settings or state."""
    for name in list(os.environ):
        if name.startswith(("LLM_", "OPENAI_", "OLLAMA_")) or name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
            monkeypatch.delenv(name)
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("CASEWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
        monkeypatch.setenv("LLM_MODEL", "none")  # so that no test downloads a model by accident
    monkeypatch.setenv("LLM_CACHE_DAYS", "0")
    # The plugins of our own dependencies would add seconds to each pytest that a test starts.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.chdir(tmp_path)
