"""The two tools of the main job: write a file, and run it with pytest."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from langchain_core.tools import BaseTool
from pydantic import BaseModel, Field, SkipValidation, field_validator

from casewright import events
from casewright.code import Code, dereference
from casewright.errors import InputError
from casewright.results import Report
from casewright.text import clip, plural
from casewright.tools.conditions import Conditions, GivenConditions
from casewright.tools.observation import Observation, refusing
from casewright.tools.workspace import Workspace

OUTPUT_CHARACTERS = 3_000


def _as_given(value: Any, validate: Any) -> Any:
    # pydantic would turn a subclass into a plain str, and lose what it carries.
    return value if isinstance(value, str) else validate(value)


class WriteFileInput(BaseModel):
    filename: str = Field(description="Path inside the workspace, such as test_cart.py")
    source_code: str = Field(description="The file's whole text, or the reference to it that the prompt gave")

    _keep_origin = field_validator("source_code", mode="wrap")(_as_given)


class WrittenFile(str):
    """A file name that knows the code which its run wrote there. Parallel runs share their tools."""

    code: Code

    @classmethod
    def of(cls, filename: str, code: Code) -> Self:
        written = cls(filename)
        written.code = code
        return written


class ExecuteTestFileInput(BaseModel):
    filename: str = Field(description="Path of a pytest file, or a folder of them, inside the workspace")
    conditions: GivenConditions = None

    _keep_code = field_validator("filename", mode="wrap")(_as_given)


def explain_arguments(error: Any) -> str:
    problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
    return f"Error: bad arguments. {'; '.join(problems)}"


class WorkspaceTool(BaseTool):
    workspace: Annotated[Workspace, SkipValidation] = Field(exclude=True, repr=False)
    handle_validation_error: Any = explain_arguments
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"


def workspace_of(tools: Iterable[BaseTool]) -> Workspace:
    for tool in tools:
        if isinstance(tool, WorkspaceTool):
            return tool.workspace
    raise InputError("None of the tools is casewright's own.", "Start from casewright.tools.all_tools().")


class WriteFile(WorkspaceTool):
    name: str = "write_file"
    description: str = "Save source code to a file."
    args_schema: type[BaseModel] = WriteFileInput

    @refusing
    def _run(self, filename: str, source_code: str | None = None) -> Observation:
        if source_code is None:  # LangChain passes a lone string as the first argument
            raise InputError("source_code is missing.", "Give both filename and source_code.")
        source = dereference(source_code)
        unchanged = self.workspace.holds(filename, source)
        path = self.workspace.write(filename, source)
        text = (
            f"{filename} is already up to date"
            if unchanged
            else f"Wrote {filename} ({plural(len(source.splitlines()), 'line')})"
        )
        events.emit(events.Step(text))
        return Observation.of(f"{text}.", Report(files=[str(path)]))


class ExecuteTestFile(WorkspaceTool):
    name: str = "execute_test_file"
    description: str = "Run a saved test file with pytest, and return the verdict and pytest's output."
    args_schema: type[BaseModel] = ExecuteTestFileInput

    @refusing
    def _run(self, filename: str, conditions: Conditions | None = None) -> Observation:
        events.emit(events.Step(f"Running {filename} with pytest"))
        written = filename.code if isinstance(filename, WrittenFile) else None
        workspace, options = self.workspace, self.workspace.options
        if conditions:
            changes = {
                "env": {**options.env, **conditions.env},
                "pytest_args": (*options.pytest_args, *conditions.pytest_args),
            }
            workspace = Workspace(workspace.root, options.model_copy(update=changes))
        report = workspace.run_tests(filename, written)
        return Observation.of(f"{report}\n\n{clip(report.pytest_output, OUTPUT_CHARACTERS)}", report)
