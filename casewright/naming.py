"""Names and docstrings for generated code."""

import keyword
import re
import unicodedata
from collections.abc import Callable

from casewright.sources.kinds import Case
from casewright.text import clip

_LONGEST = 70


def words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text))]


def singular(word: str) -> str:
    if re.search(r"(ss|us|is)$", word):
        return word
    return (
        re.sub(r"ies$", "y", word)
        if word.endswith("ies")
        else re.sub(r"(?:(?<=ch|sh|ss|us)|(?<=x))es$|s$", "", word)
    )


def identifier(text: str) -> str:
    name = "_".join(words(unicodedata.normalize("NFKC", text)))[:_LONGEST].rstrip("_")
    name = "".join(letter for letter in name if f"_{letter}".isidentifier())
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"item_{name}".rstrip("_")


class Names:
    """Hands out each identifier once."""

    def __init__(self, *taken: str) -> None:
        self._uses = dict.fromkeys(taken, 1)

    @property
    def taken(self) -> set[str]:
        return set(self._uses)

    def claim(self, name: str) -> str:
        unique = name
        while unique in self._uses:
            self._uses[name] += 1
            unique = f"{name}_{self._uses[name]}"
        self._uses[unique] = 1
        return unique


def docstring(text: str) -> str:
    """Any text as a docstring, out of which it cannot break."""
    safe = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text.strip())
    safe = safe.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    if "\n" in safe:
        safe += "\n"
    elif safe.endswith('"'):
        safe += " "
    return f'"""{safe}"""'


def story(case: Case, hide: Callable[[str], str]) -> str:
    """The docstring that traces a test to its case."""
    steps = [f"{step.action} -> {step.expected}" if step.expected else step.action for step in case.steps]
    lines = [
        clip(" ".join(hide(line).split()), 300).replace("\n", " ") for line in [*case.preconditions, *steps]
    ]
    return docstring("\n".join([f"{hide(f'{case.id} {case.title}'.strip())} ({case.where})", "", *lines]))


def function(name: str, parameters: list[str], body: list[str], decorators: list[str] | None = None) -> str:
    lines = [line for statement in body for line in statement.split("\n")]
    return "\n".join(
        [*(decorators or []), f"def {name}({', '.join(parameters)}):", *(f"    {line}" for line in lines)]
    )
