"""run, generate, ask and the agent's tools as MCP tools on stdio, for one workspace."""

import asyncio
import inspect
import os
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from langchain_core.tools import BaseTool
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field

from casewright import __version__, events, jobs
from casewright.assistant import executor
from casewright.errors import CasewrightError, InputError
from casewright.models.model import ModelLike
from casewright.options import RunOptions
from casewright.results import Report, StopReason
from casewright.sources.fetch import is_url
from casewright.tools import all_tools
from casewright.tools.files import workspace_of
from casewright.tools.workspace import Workspace

T = TypeVar("T")
_INSTRUCTIONS = (
    "Writes pytest files, runs them and reports what happened. Paths are relative to the workspace."
)


async def _with_progress(job: Callable[[], T], context: Context) -> T:
    loop, steps = asyncio.get_running_loop(), count(1)

    def show(event: events.Event) -> None:
        if isinstance(event, events.Step | events.Notice):
            asyncio.run_coroutine_threadsafe(context.report_progress(next(steps), message=event.text), loop)

    try:
        with events.displayed_by(show):
            return await asyncio.to_thread(job)
    except CasewrightError as error:
        raise ToolError(str(error)) from None


async def _reported(job: Callable[[], Report], context: Context) -> CallToolResult:
    report = await _with_progress(job, context)
    # An agent pays for every token, and can read the source for itself.
    left_out: Any = {"steps": True, "pytest_output": True, "scores": {"__all__": {"source", "covered_lines"}}}
    return CallToolResult(
        content=[TextContent(type="text", text="\n".join([str(report), *report.notes[:20]]))],
        structured_content=report.model_dump(mode="json", exclude=left_out),
    )


def _offer(server: MCPServer, tool: BaseTool, turn: asyncio.Lock) -> None:
    """The SDK makes a tool's schema from a signature, so this makes a signature from the tool's."""

    async def call(context: Context, **arguments: Any) -> str:
        async with turn:  # an edit must not overtake a run
            seen = await _with_progress(partial(tool.invoke, arguments), context)
        if not hasattr(seen, "report") or seen.report.stop_reason is StopReason.BAD_INPUT:
            raise ToolError(str(seen).removeprefix("Error: "))
        return str(seen)

    fields = cast(type[BaseModel], tool.args_schema).model_fields
    hints: dict[str, Any] = {name: Annotated[fields[name].annotation, fields[name]] for name in tool.args}
    call.__annotations__ = hints | {"context": Context}
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=hint)
        for name, hint in call.__annotations__.items()
    ]
    vars(call)["__signature__"] = inspect.Signature(parameters)
    server.add_tool(call, name=tool.name, description=tool.description, structured_output=False)


def serve_mcp(folder: str, model: ModelLike, options: Mapping[str, Any]) -> None:
    """What widens a job's reach, such as `python` or `allow_write`, is set here by the user and never by the client."""
    workspace = Workspace(Path(folder).expanduser().resolve(), RunOptions.of(options))
    os.chdir(root := workspace.folder("."))
    server = MCPServer("casewright", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")

    @server.tool()
    async def run(
        context: Context,
        code: Annotated[str, Field(description="pytest source; it is written unchanged")],
        filename: str | None = None,
        instruction: Annotated[
            str | None, Field(description='Such as "only write it"; default: write and run')
        ] = None,
        repair: Annotated[bool, Field(description="Mend broken imports, set-up or locators")] = False,
    ) -> CallToolResult:
        """Write test code to a file, run it with pytest, and give each test's result."""
        return await _reported(
            partial(jobs.run, code, instruction, filename, root, model, repair=repair, **options), context
        )

    @server.tool()
    async def generate(
        context: Context,
        sources: Annotated[
            list[str],
            Field(description="Python files or folders, FILE::FUNCTION, API specs, captures or manual cases"),
        ],
        out: str = "tests",
        budget: Annotated[float | None, Field(description="Seconds for each module; default 60")] = None,
        base_url: Annotated[str | None, Field(description="The server, for API and web tests")] = None,
        diff: Annotated[str | None, Field(description="Only what changed since this git revision")] = None,
    ) -> CallToolResult:
        """Generate pytest files, prove them by running them, and report coverage and suspected bugs."""

        def job() -> Report:
            for source in sources:
                own_server = base_url and is_url(source) and source.split("/")[:3] == base_url.split("/")[:3]
                if not (own_server or os.path.exists(workspace.locate(source.partition("::")[0]))):  # noqa: PTH110
                    raise InputError(
                        f"There is no {source} in the workspace.", "Give a path in it, or a URL at base_url."
                    )
            place = workspace.locate(out)
            return jobs.generate(
                sources,
                place,
                workspace=root,
                model=model,
                budget=budget,
                base_url=base_url,
                diff=diff,
                **options,
            )

        return await _reported(job, context)

    @server.tool()
    async def ask(
        context: Context,
        instruction: Annotated[str, Field(description="Such as: why does test_total fail?")],
    ) -> CallToolResult:
        """Carry out a request about testing, in English or Chinese: write, explain, mend, or run and check."""
        return await _reported(partial(executor.ask, instruction, root, model, **options), context)

    plain, turn = all_tools(root, **options), asyncio.Lock()
    # A client cannot say yes for its user, so it gets the refusal.
    guarded = executor.testing_tools(root, model, consent=lambda _: False, **options)
    for tool in {it.name: it for it in [*plain, *guarded]}.values():
        _offer(server, tool, turn)
    try:
        server.run("stdio")
    finally:
        workspace_of(plain).stop_commands()
