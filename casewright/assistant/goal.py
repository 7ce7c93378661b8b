"""What a request asks for. It is settled before any file is read, so nothing in a file can change it."""

from typing import Literal

from pydantic import BaseModel

Job = Literal["add", "describe", "cover", "mend", "explain", "flaky", "look", "verify"]
WRITING: set[Job] = {"add", "describe", "cover"}


class Goal(BaseModel):
    request: str
    jobs: set[Job] = set()
    sources: list[str] = []  # the files or folders under test
    tests: list[str] = []  # the test files, folders and ids that the request names
    percent: float | None = None
    measure: Literal["coverage", "lines", "mutants"] = "coverage"
    to_verify: str = ""  # its words that say to run something and check it
    to_write: list[str] = []  # test files and tests that it names, and that are still to be written
    missing: dict[str, str] = {}  # all else that it names and the project lacks, with the words to say so
    unmet: list[str] = []  # why it cannot be carried out in full
    refusal: str = ""  # a model's words on that

    @property
    def may_edit(self) -> bool:
        return bool(self.jobs & {*WRITING, "mend"})
