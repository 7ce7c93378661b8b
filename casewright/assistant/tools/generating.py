"""Tools that read a source of any kind, and generate tests from it."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field, SkipValidation

from casewright import jobs
from casewright.assistant.editing import relative
from casewright.assistant.project import Project
from casewright.assistant.tools.base import WorkInput, WorkTool
from casewright.assistant.work import Work
from casewright.errors import InputError
from casewright.history.recording import scoped
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.results import Report, StopReason
from casewright.runner.project import is_source_folder
from casewright.sources.describe import describe
from casewright.sources.fetch import is_url
from casewright.text import clip
from casewright.tools.files import WorkspaceTool
from casewright.tools.ledger import sparing
from casewright.tools.observation import Observation, refusing
from casewright.tools.workspace import Workspace

BUDGET_SECONDS = 20
_SHOWN_CHARACTERS = 6_000


class InspectInput(BaseModel):
    source: str = Field(description="Python code, an API spec, a capture or a file of manual cases")


class GenerateInput(WorkInput):
    sources: list[str] = Field(
        min_length=1,
        max_length=20,
        description="Python files or folders, FILE::FUNCTION, API specs, captures, manual cases or requirements",
    )
    out: str = Field(default="", description="A folder; by default, where the project has its tests")
    diff: str = Field(default="", description="Only the functions that changed since this git revision")
    base_url: str = Field(default="", description="The server that the user named, for API and web tests")
    draft: bool = Field(
        default=False, description="First draft cases from a requirements document, for a server at base_url"
    )
    budget: float = Field(default=BUDGET_SECONDS, gt=0, le=300, description="Seconds for each module")


def _located(workspace: Workspace, source: str) -> str:
    name, separator, function = source.partition("::")
    if not os.path.exists(path := workspace.locate(name)):  # noqa: PTH110 - Path.exists raises on a long name
        raise InputError(f"There is no {name} in the workspace.", "Give the path of a file or folder in it.")
    return f"{path}{separator}{function}"


def _origin(url: str) -> list[str]:
    return url.lower().split("/")[:3]


def usual_folder(project: Project) -> str:
    folders = Counter(name.rpartition("/")[0] or "." for name in project.tests)
    return "tests" if "tests" in folders or not folders else folders.most_common(1)[0][0]


class InspectSource(WorkspaceTool):
    name: str = "inspect_source"
    description: str = "List the functions, operations, requests or cases in a source."
    args_schema: type[BaseModel] = InspectInput

    @refusing
    def _run(self, source: str) -> Observation:
        options = GenerateOptions(**self.workspace.options.model_dump())
        found = describe(jobs.read([_located(self.workspace, source)], options, self.workspace.root))
        items = [{key: it for key, it in item.items() if it and key != "kind"} for item in found["items"]]
        lines = [f"{found['kind']}: {len(items)} items", *found["warnings"]]
        lines += [json.dumps(item, ensure_ascii=False, default=str) for item in items]
        return Observation.of(clip("\n".join(lines), _SHOWN_CHARACTERS), Report())


class GenerateTests(WorkTool):
    name: str = "generate_tests"
    description: str = (
        "Generate tests into a new file and run them. For Python code, a search records what the code does now, "
        "so it cannot test a stated expectation."
    )
    args_schema: type[BaseModel] = GenerateInput
    model: Annotated[Model, SkipValidation] = Field(exclude=True, repr=False)

    @refusing
    def _run(
        self,
        sources: Sequence[str],
        out: str = "",
        diff: str = "",
        base_url: str = "",
        draft: bool = False,
        budget: float = BUDGET_SECONDS,
        work: Work | None = None,
    ) -> Observation:
        workspace, work = self.workspace, work or self.shared
        sources = [sources] if isinstance(sources, str) else sources
        self._check_leave(work, base_url)
        at_server = [it for it in sources if is_url(it) and _origin(it) == _origin(base_url)]
        places = [it if it in at_server else _located(workspace, it) for it in sources]
        folder = workspace.locate(out or usual_folder(Project(workspace.root)))
        if not all(is_source_folder(it) for it in (folder, *folder.parents) if workspace.root in it.parents):
            raise InputError(f"{out} is no place for tests.", "Name a folder such as tests.")
        is_python = all(it.partition("::")[0].endswith(".py") or os.path.isdir(it) for it in places)  # noqa: PTH112
        options: dict[str, Any] = workspace.options.model_dump() | {
            "overwrite": False,
            "budget": budget if is_python else None,
        }
        options |= {"diff": diff or None, "base_url": base_url or None}
        options["kind"] = "requirements" if draft else None
        # The agent itself writes what the search misses, with the whole project in view.
        model = "none" if is_python and work.goal else self.model
        # Recording an earlier run's tests anew would turn their failures into passes.
        fresh = work.new_files if work.goal else []
        earlier = [workspace.root / it for it in Project(workspace.root).tests if it not in fresh]
        with scoped(f"generation {len(work.generated)}"), sparing(earlier):
            report = jobs.generate(places, folder, workspace=workspace.root, model=model, **options)
        for file in report.files:
            work.changed(relative(workspace, file), "")
        if report.stop_reason is StopReason.INTERRUPTED:
            raise KeyboardInterrupt
        report.steps, report.run_id = [], ""
        work.generated.append(report)
        text = "\n".join([str(report), *report.notes[:10]]).replace(f"{workspace.root}{os.sep}", "")
        return Observation.of(clip(text, _SHOWN_CHARACTERS), report)

    def _check_leave(self, work: Work, base_url: str) -> None:
        if not work.goal:
            return
        if not work.goal.may_edit:
            raise InputError("The request asks for no change to any file.")
        named = re.findall(r"https?://[\w.:@\[\]-]*[\w\]]", work.goal.request, re.ASCII)
        if base_url and _origin(base_url) not in map(_origin, named):
            raise InputError("Requests go only to a server whose URL is in the user's words.", "Ask for it.")
