import pytest


@pytest.fixture(params=["openai", "ollama"])
def provider(request):
    return request.param


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": seconds.append}))
    return seconds
