"""What the service takes and gives."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from casewright.options import GenerateOptions, RunOptions, one_or_many
from casewright.results import Outcome

Priority = Literal["high", "normal", "low"]
State = Literal["queued", "running", "finished", "cancelled"]
_NEEDS = {"run": "code", "generate": "sources", "ask": "instruction", "flow": "flow"}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Git(Strict):
    url: str = Field(description="It must lie under an entry of CASEWRIGHT_ALLOW_GIT.", max_length=2_000)
    ref: str = Field(
        default="HEAD", pattern=r"^\w[\w./+@-]*$", max_length=250, description="A branch, tag or commit."
    )


class Place(Strict):
    """What the workspace starts with: a checkout, under the files of an earlier job, under `files`."""

    git: Git | None = None
    from_job: str | None = Field(
        default=None,
        description="A finished job, whose git URL and ref, and uploaded and written files, to start with.",
    )
    files: dict[str, str] = Field(default={}, description="Text files, by their paths in the workspace.")
    options: dict[str, JsonValue] = Field(default={}, description="As the keywords of the Python functions.")


class JobRequest(Place):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "run", "code": "def test_sum():\n    assert 1 + 1 == 2\n"}]}
    )

    kind: Literal["run", "generate", "ask", "flow"]
    priority: Priority = "normal"
    code: str | None = Field(default=None, description="Needed by run.")
    instruction: str | None = Field(default=None, description="Needed by ask; run takes one too.")
    filename: str | None = Field(default=None, description="For run.")
    repair: bool = Field(default=False, description="For run.")
    sources: Annotated[list[str], BeforeValidator(one_or_many)] = Field(
        default=[], description="Needed by generate."
    )
    out: str = Field(default="tests", description="For generate.")
    flow: str | None = Field(
        default=None, description="Needed by flow: the path of its TOML file in the workspace."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not getattr(self, _NEEDS[self.kind]):
            raise ValueError(f"a job of the kind {self.kind} needs {_NEEDS[self.kind]}")
        # These are files of the workspace, which is not here.
        options = {
            name: it
            for name, it in self.options.items()
            if name not in ("ca_bundle", "requirements") or self.kind != "generate"
        }
        (GenerateOptions if self.kind == "generate" else RunOptions).of(options)
        return self


class ToolRequest(Place):
    arguments: dict[str, Any] = Field(default={}, description="As GET /v1/tools describes them.")

    @model_validator(mode="after")
    def _has_known_options(self) -> Self:
        RunOptions.of(self.options)
        return self


class Job(BaseModel):
    id: str
    kind: str
    state: State
    priority: Priority
    submitted: float = Field(description="Seconds since 1970, like the next.")
    finished: float | None = None
    git: Git | None = None
    attempts: int = Field(default=0, description="More than one if a worker was lost.")
    outcome: Outcome | None = Field(
        default=None, description="not_run if no test was run, as by most tools; error if cancelled."
    )
    message: str = ""
    output: str | None = Field(default=None, description="What a tool returned.")
    files: list[str] = []


class ToolDescription(BaseModel):
    name: str
    description: str
    arguments: dict[str, Any]


class Health(BaseModel):
    ok: bool
    detail: str
    redis: bool
    persistent: bool | None = Field(default=None, description="Whether Redis keeps an append-only file.")
    workers: int = 0
    queued: int = 0


class Problem(BaseModel):
    detail: str
