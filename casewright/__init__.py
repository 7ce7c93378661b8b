"""Turn code, API descriptions and manual cases into pytest files, run them, report what happened."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casewright.agent.executor import create_agent
    from casewright.assistant.executor import ask, create_executor, testing_tools
    from casewright.errors import CasewrightError
    from casewright.flows import flow
    from casewright.jobs import generate, load_case, review, run
    from casewright.prompts import structured_chat_prompt
    from casewright.requirements import cases, create_case_chain
    from casewright.results import Report
    from casewright.resuming import resume
    from casewright.settings import Settings
    from casewright.tools import default_tools
    from casewright.tools.openapi import OpenAPIToolkit

__version__ = "0.1.0"

__all__ = [
    "CasewrightError",
    "OpenAPIToolkit",
    "Report",
    "Settings",
    "ask",
    "cases",
    "create_agent",
    "create_case_chain",
    "create_executor",
    "default_tools",
    "flow",
    "generate",
    "load_case",
    "resume",
    "review",
    "run",
    "structured_chat_prompt",
    "testing_tools",
]

# LangChain takes seconds to import, so each name is loaded on first use.
_HOMES = {
    "CasewrightError": "errors",
    "OpenAPIToolkit": "tools.openapi",
    "Report": "results",
    "Settings": "settings",
    "ask": "assistant.executor",
    "cases": "requirements",
    "create_agent": "agent.executor",
    "create_case_chain": "requirements",
    "create_executor": "assistant.executor",
    "default_tools": "tools",
    "flow": "flows",
    "generate": "jobs",
    "load_case": "jobs",
    "resume": "resuming",
    "review": "jobs",
    "run": "jobs",
    "structured_chat_prompt": "prompts",
    "testing_tools": "assistant.executor",
}

# Python binds a subpackage's name here when it first imports it, which would hide the function `cases`.
import_module("casewright.cases")
del globals()["cases"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'casewright' has no attribute {name!r}")
    return getattr(import_module(f"casewright.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
