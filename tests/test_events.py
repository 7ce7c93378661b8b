import sys

from casewright import events
from casewright.results import Usage


def test_meters_nest_and_stop():
    called = events.ModelCalled(Usage(model_calls=1, input_tokens=5), 0.1)
    with events.metered() as outer:
        with events.metered() as inner:
            events.emit(called)
        events.emit(called)
    events.emit(called)
    assert (inner.input_tokens, outer.input_tokens) == (5, 10)


def test_only_notices_are_shown_when_nobody_watches(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    events.emit(events.Step("Running"))
    events.emit(events.Notice("Downloading"))
    assert tuple(capsys.readouterr()) == ("", "casewright: Downloading\n")
