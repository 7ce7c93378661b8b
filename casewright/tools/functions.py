"""A user's own function as a tool."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, create_schema_from_function
from pydantic import PydanticUserError

from casewright.errors import InputError
from casewright.redaction import Redactor
from casewright.tools.files import explain_arguments
from casewright.tools.observation import Observation

ToolLike = BaseTool | Callable[..., Any]


def as_tool(given: ToolLike) -> BaseTool:
    """The function runs in this process, outside the sandbox, like any code that calls casewright."""
    if isinstance(given, BaseTool):
        return given
    if not inspect.isroutine(given) or not given.__name__.isidentifier():
        raise InputError(
            f"{given!r} is neither a function with a name nor a LangChain tool.", "Pass one of those."
        )
    name = given.__name__
    if not (description := inspect.getdoc(given)):
        raise InputError(
            f"The function {name} has no docstring.", "Write one: it tells the model what it does."
        )

    def call(**arguments: Any) -> str:
        try:
            result = given(**arguments)
            if inspect.iscoroutine(result):
                with ThreadPoolExecutor(1) as thread:  # this one may have a running loop, as in Jupyter
                    result = thread.submit(asyncio.run, result).result()
        except Exception as error:  # the model may do better with other arguments
            return Observation.refusal(
                InputError(Redactor().hide(f"{name} raised {type(error).__name__}: {error}"))
            )
        return "Done." if result is None else str(result)

    try:
        schema: Any = create_schema_from_function(name, given)
        schema.model_json_schema()
    except (PydanticUserError, NameError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"A parameter of {name} cannot be given as JSON: {cause}.", "Use plain types."
        ) from None
    return StructuredTool(
        name=name,
        description=description,
        args_schema=schema,
        func=call,
        handle_validation_error=explain_arguments,
    )
