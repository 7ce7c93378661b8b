import asyncio
import functools
import threading

import pytest

from casewright.errors import InputError
from casewright.results import StopReason
from casewright.tools import read_file
from casewright.tools.files import workspace_of
from casewright.tools.functions import as_tool


def share(total: int, people: int = 2):
    """Each one's share."""
    return total // people or None


async def later(word: str):
    """Answers after a pause."""
    await asyncio.sleep(0)
    return word.upper()


def undescribed(): ...


def locking(lock: threading.Event):
    """Takes what JSON cannot give."""


def test_a_function_keeps_its_name_description_and_parameters():
    tool = as_tool(share)
    assert (tool.name, tool.description, list(tool.args)) == (
        "share",
        "Each one's share.",
        ["total", "people"],
    )
    assert (tool.invoke({"total": 9}), tool.invoke({"total": 1})) == ("4", "Done.")
    assert as_tool(read_file) is read_file


def test_a_coroutine_is_awaited_even_inside_a_running_loop():
    async def in_a_notebook():
        return as_tool(later).invoke({"word": "hi"})

    assert asyncio.run(in_a_notebook()) == "HI"


def test_a_mistake_goes_back_to_the_model():
    raised = as_tool(share).invoke({"total": 1, "people": 0})
    assert raised.startswith("Error: share raised ZeroDivisionError: integer")
    assert raised.report.stop_reason is StopReason.BAD_INPUT
    assert as_tool(share).invoke({"people": []}) == (
        "Error: bad arguments. total: Field required; people: Input should be a valid integer"
    )


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (lambda: 1, "neither a function with a name"),
        (functools.partial(share, 1), "neither a function with a name"),
        (undescribed, "undescribed has no docstring"),
        (locking, "A parameter of locking cannot be given as JSON: [^\n]* Use plain types"),
    ],
)
def test_what_cannot_be_a_tool_is_bad_input(given, cause):
    with pytest.raises(InputError, match=cause):
        as_tool(given)


def test_the_workspace_is_that_of_our_first_tool():
    assert workspace_of([as_tool(share), read_file]) is read_file.workspace
    with pytest.raises(InputError, match="None of the tools"):
        workspace_of([as_tool(share)])
