"""The account of what a model made of each sentence of an instruction."""

import pytest

from casewright.cases.programs.readings import _line
from casewright.reading.steps import Reference, Step, Value


def step(operation, name="", *values, manner=(), **named):
    given = [Value(value, key) for key, value in ({"number": 2, "folder": "."} | named).items()]
    return Step("words", operation, Reference(name), (*given, *values), manner=frozenset(manner))


@pytest.mark.parametrize(
    ("read", "line"),
    [
        (step("nothing"), "nothing to do or check"),
        (step("stop", of=1), "step 2: stop, for the program of step 1"),
        (Step("", "call", Reference("price"), (Value(2, "number"), Value({"item": "梨"}, "values"))), 'step 2: call price {"item": "梨"}'),
        (step("test", "tests/test_a.py"), "step 2: run pytest tests/test_a.py"),
        (step("run", "serve.py", manner=["background"], folder="app"), "step 2: start serve.py in app"),
        (
            step("run", "add.py", Value("1", "DEBUG", "env"), Value("3", "", "argument"), Value("yes", "", "input")),
            "step 2: run DEBUG=1 add.py 3 with the input 'yes'",
        ),
    ],
)  # fmt: skip
def test_a_step_is_shown_as_what_will_be_done(read, line):
    assert _line(read) == line
