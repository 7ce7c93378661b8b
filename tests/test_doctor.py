from langchain_core.language_models import FakeListChatModel

from casewright import doctor
from casewright.runner import sandbox


def test_a_working_set_up_has_no_problem():
    model, interpreter, confinement, _ = doctor.examine(FakeListChatModel(responses=["ready"]), None)
    assert (model.status, interpreter.status) == ("ok", "ok")
    assert confinement.status == ("ok" if sandbox.landlock_abi() >= 4 else "warning")


def test_each_fault_comes_with_a_remedy(monkeypatch):
    monkeypatch.setattr(sandbox, "landlock_abi", lambda: 0)
    monkeypatch.setenv("BROWSER_PATH", "no-such-browser")
    _, interpreter, confinement, browser = doctor.examine("none", "./missing")
    assert (interpreter.status, confinement.status) == ("problem", "warning")
    assert "--python" in interpreter.detail
    assert "BROWSER_PATH names no-such-browser" in browser.detail
    assert "Linux 5.13" in confinement.detail
