"""How a program is run, beyond its arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from langchain_core.tools import InjectedToolArg
from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema


@dataclass(frozen=True, repr=False)  # it may hold secrets, and LangChain's callbacks print a tool's input
class Conditions:
    env: Mapping[str, str] = field(default_factory=dict)
    unset: tuple[str, ...] = ()
    input: str | None = None
    pytest_args: tuple[str, ...] = ()
    to_its_end: bool = False  # a task is waited for when it is looked at, rather than when it starts


# Only code can make one, so no model sees or sets it.
GivenConditions = Annotated[SkipJsonSchema[InstanceOf[Conditions] | None], InjectedToolArg]
