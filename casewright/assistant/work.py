"""The record of one request: the runs, edits and files so far. The tools write it, and the verdict is drawn from it."""

from typing import Annotated

from langchain_core.tools import InjectedToolArg
from pydantic import BaseModel, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from casewright.assistant.goal import Goal
from casewright.results import ModuleScore, Report


class Run(BaseModel):
    targets: list[str]  # none for the whole suite
    report: Report


class Work(BaseModel):
    goal: Goal | None = None  # None where another agent uses the tools
    originals: dict[str, str] = {}  # each file that was written, as it was before; empty if it is new
    protected: dict[str, str] = {}  # for each, the text whose expectations an edit must keep
    stated: dict[str, list[str]] = {}  # checks in the agent's own tests, which an edit must keep too
    edited: list[str] = []  # those that were not just generated
    by_model: list[str] = []  # the files to which a model added code
    generated: list[Report] = []
    runs: list[Run] = []  # since the last edit
    reruns: list[Run] = []  # the same, for flakiness
    scores: dict[str, ModuleScore] = {}  # the first measurement of each module
    measured: list[str] = []  # the sources of those
    failed_once: dict[str, list[str]] = {}  # the agent's own tests that did, by file
    fixes: dict[str, str] = {}  # the latest change that was tried on a copy, by source file
    refused: dict[str, str] = {}  # the latest edit that lacked the user's yes, by test file
    remarks: Report = Report()  # what else belongs in the report

    def __repr__(self) -> str:
        return "Work()"  # LangChain's callbacks print a tool's input, and this holds whole files

    def changed(self, file: str, before: str) -> None:
        """An edit voids every earlier result."""
        self.originals.setdefault(file, before)
        self.runs, self.reruns = [], []

    @property
    def new_files(self) -> list[str]:
        return [file for file, before in self.originals.items() if not before]


# Only code can make one, so no model sees or sets it.
GivenWork = Annotated[SkipJsonSchema[InstanceOf[Work] | None], InjectedToolArg]
