import pytest


@pytest.mark.parametrize(("options", "outcome"), [("", "failed"), ("-qs", "passed")])
def test_reading_input_fails_unless_the_project_turns_capturing_off(run, workspace, options, outcome):
    (workspace / "pytest.ini").write_text(f"[pytest]\naddopts = {options}\n")
    assert run("import sys\ndef test_it():\n    assert sys.stdin.read() == ''").outcome == outcome
