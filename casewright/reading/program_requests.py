"""What code can tell about a request to the testing agent: its set wordings, its cues and what it names."""

import re
from dataclasses import dataclass
from functools import cached_property

from casewright.prose import NotUnderstood, Prose
from casewright.reading.phrasebook import Table, table

CUED_JOBS = ("add", "cover", "mend", "explain", "flaky")


def _table() -> Table:
    return table("program_requests", "requests")


@dataclass(frozen=True)
class Request:
    text: str

    @cached_property
    def set_job(self) -> str:
        """The job, if all of the request is one set wording."""
        try:
            prose = Prose(self.text, verbatim=True)
        except NotUnderstood:
            return ""
        phrase = _table().whole(" ".join(prose.text.split()), prose)
        return phrase.meaning if phrase else ""

    @cached_property
    def _wording(self) -> str:
        """Without quotes, URLs and paths: fix.py asks for no fix."""
        text = _table().marked("url", Prose(self.text, verbatim=True).text, " ")[0]
        return _table().marked("path", text, " ")[0]

    def says(self, cue: str) -> bool:
        return _table().finds(cue, self._wording)

    @property
    def cues(self) -> list[str]:
        return [job for job in CUED_JOBS if self.says(f"{job}_cue")]

    @property
    def is_about_tests(self) -> bool:
        return _table().finds("a_test", self.text)

    @property
    def urls(self) -> list[str]:
        return _table().find_all("url", self.text)

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(_table().find_all("path", _table().marked("url", self.text, " ")[0])))

    @property
    def test_names(self) -> list[str]:
        return list(dict.fromkeys(_table().find_all("test_name", self._without_paths)))

    @property
    def identifiers(self) -> list[str]:
        """Words that can only be names in code."""
        found = _table().find_all("identifier", self._without_paths)
        return [it for it in dict.fromkeys(found) if it not in self.test_names]

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"[A-Za-z_][\w.]*(?<!\.)", self._without_paths, re.ASCII))

    @property
    def _without_paths(self) -> str:
        return _table().marked("path", _table().marked("url", self.text, " ")[0], " ")[0]

    @property
    def figures(self) -> list[float]:
        return [float(it) for it in _table().find_all("figure", self.text)]

    @property
    def clauses(self) -> list["Request"]:
        pieces = _table().marked("clause_end", self.text, "\x02")[0].split("\x02")
        return [Request(it.strip()) for it in pieces if it.strip()]
