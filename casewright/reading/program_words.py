"""What code can tell about a freely worded instruction, and so holds a model's reading to."""

import re
from dataclasses import dataclass
from functools import cached_property

from casewright.prose import Prose
from casewright.reading.phrasebook import Table, table

_FENCED = re.compile(r"```\w*\n(.*?)```", re.DOTALL)
_BREAK = "\x02"


def _patterns() -> Table:
    return table("programs", "orders")


def sentences_in(instruction: str) -> list[str]:
    prose = Prose(instruction.replace(_BREAK, " "), verbatim=True)
    marked, _ = _patterns().marked("sentence_end", prose.text, rf"\g<0>{_BREAK}")
    sentences: list[str] = []
    for piece in map(prose.restore, marked.split(_BREAK)):
        if sentences and not re.search(r"[^\W\d_]", piece):  # a line of data, or stray punctuation
            sentences[-1] += piece
        elif piece.strip():
            sentences.append(piece)
    return [sentence.strip() for sentence in sentences]


def names_a_run(instruction: str) -> bool:
    return _patterns().finds("named_run", instruction)


def expects_something(sentence: str) -> bool:
    return _patterns().finds("expectation", Prose(sentence, verbatim=True).text)


@dataclass(frozen=True)
class Wording:
    text: str

    @cached_property
    def _asked(self) -> str:
        """The text without what it forbids."""
        return _patterns().marked("forbidding", self.text, " ")[0]

    def states(self, value: str) -> bool:
        """Whether the value stands there whole, and not only as something to avoid."""
        return bool(_mentions(value, self._asked))

    def forbids(self, value: str) -> bool:
        return bool(_mentions(value, self.text)) and not self.states(value)

    def has_fenced(self, code: str) -> bool:
        return code.strip() in [block.strip() for block in _FENCED.findall(self._asked)]

    @property
    def describes_a_value(self) -> bool:
        return _patterns().finds("described_value", self._asked)

    @property
    def spells_a_number(self) -> bool:
        return _patterns().finds("spelt_number", self._asked)

    @property
    def scripts(self) -> list[str]:
        return list(dict.fromkeys(_patterns().find_all("script", self._asked)))

    def unasked_harm(self, name: str) -> str:
        """A word in the name of a file or flag, such as "wipe", that the text does not have."""
        harmful = _patterns().find_all("harmful", name)
        return next((word for word in harmful if word.lower() not in self._asked.lower()), "")

    def flags_after(self, program: str) -> list[list[str]]:
        """For each mention of the program, the flags that follow it directly."""
        rests = (self._asked[found.end() :] for found in _mentions(program, self._asked))
        typed = (re.match(r"(?: +-[\w=.-]*\w(?: +[\w./]+(?= +-))?)*", rest, re.ASCII) for rest in rests)
        return [re.findall(r"(?<= )--?[A-Za-z][\w-]*", found[0], re.ASCII) for found in typed if found]

    def receivers(self, value: str, programs: list[str]) -> list[str]:
        """The programs that are named in one breath with the value or, if none is, nearest to it."""
        parts = _patterns().marked("pause", self._asked.replace(value, "\0"), _BREAK)[0].split(_BREAK)
        places = [at for at, part in enumerate(parts) if "\0" in part]
        named = [
            (abs(at - place), at > place, program)
            for at, part in enumerate(parts)
            for program in programs
            if _mentions(program, part)
            for place in places
        ]
        return [program for *distance, program in named if distance == list(min(named)[:2])]


def _mentions(value: str, text: str) -> list[re.Match[str]]:
    pattern = rf"(?<![\w-])(?<!\w[./]){re.escape(value)}(?!\w|[./-]\w)"
    return list(re.finditer(pattern, text, re.ASCII)) if value else []
