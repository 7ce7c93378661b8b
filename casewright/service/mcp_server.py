"""run, generate and ask as MCP tools on stdio, for one workspace."""

import asyncio
import os
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from casewright import __version__, events, jobs
from casewright.errors import CasewrightError, InputError
from casewright.models.model import ModelLike
from casewright.options import RunOptions
from casewright.results import Report
from casewright.sources.fetch import is_url
from casewright.tools.workspace import Workspace

_INSTRUCTIONS = (
    "Writes pytest files, runs them and reports what happened. Paths are relative to the workspace."
)


async def _reported(job: Callable[[], Report], context: Context) -> CallToolResult:
    loop, steps = asyncio.get_running_loop(), count(1)

    def show(event: events.Event) -> None:
        if isinstance(event, events.Step | events.Notice):
            asyncio.run_coroutine_threadsafe(context.report_progress(next(steps), message=event.text), loop)

    try:
        with events.displayed_by(show):
            report = await asyncio.to_thread(job)
    except CasewrightError as error:
        raise ToolError(str(error)) from None
    # An agent pays for every token, and can read the source for itself.
    left_out: Any = {"steps": True, "pytest_output": True, "scores": {"__all__": {"source", "covered_lines"}}}
    return CallToolResult(
        content=[TextContent(type="text", text="\n".join([str(report), *report.notes[:20]]))],
        structured_content=report.model_dump(mode="json", exclude=left_out),
    )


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
        instruction: Annotated[
            str, Field(description='Such as: run check.py and confirm that it prints "ok"')
        ],
    ) -> CallToolResult:
        """Run something and check it against rules stated in plain English or Chinese."""
        return await _reported(partial(jobs.ask, instruction, root, model, **options), context)

    server.run("stdio")
