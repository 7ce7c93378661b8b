"""Matches clauses against the tables in `phrases/`. The head of `phrases/common.txt` explains their notation."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from http import HTTPStatus
from importlib.resources import files
from typing import Any

import regex

from casewright.prose import NotUnderstood, Prose
from casewright.reading import glossary
from casewright.reading.steps import Check, Reading, Step, Unread

MAX_CHARACTERS = 4_000
_LONGEST_CLAUSE = 400
_MOST_PIECES = 8  # of one phrase, as "a, b and c" has three
_FLAGS = regex.IGNORECASE | regex.ASCII
_ENTRY = re.compile(r"^(?:== (\w+)|<(\w+)> ([=~]) (.*)|(\w+)(?: after ([\w ]+))?: (.*))$", re.MULTILINE)
_NOTATION = re.compile(r'<(\w+)>|\{(\w+)\}|\{(\w+):|"([^"]+)"|([a-z][a-z\'-]*)(?:\[([a-z]+)\](?=\W|$))?|\S')
_OPERATORS = {"(": "(?:", "[": "(?:", "]": ")?", "}": ")", ")": ")", "|": "|", "*": "*", "+": "+"}
_LISTS = {
    "term": glossary.CHINESE_FIELDS,
    "thing": glossary.CHINESE_TERMS,
    "status_phrase": "|".join([*(status.phrase for status in HTTPStatus), "Unprocessable Entity"]),
}
_SIGNS = {"at_least": ">=", "at_most": "<=", "over": ">", "under": "<"}
_SPELT = ["zero no 零", "one 一", "two 二 两", "three 三", "four 四", "five 五"]
_NUMBERS = {word: number for number, words in enumerate(_SPELT) for word in words.split()}


@dataclass(frozen=True)
class Phrase:
    """A stretch of text that a template matched, or a part that the template captured."""

    meaning: str
    prose: Prose
    found: "regex.Match[str]"
    span: tuple[int, int]

    @property
    def text(self) -> str:
        return self.found.string[self.span[0] : self.span[1]].strip()

    @property
    def words(self) -> str:
        return self.prose.restore(self.text)

    @property
    def string(self) -> str:
        return self.prose.string(self.text)

    @property
    def value(self) -> Any:
        return self.prose.value(self.text)

    def all(self, name: str) -> list["Phrase"]:
        start, end = self.span
        spans = self.found.spans(name) if name in self.found.re.groupindex else []
        return [replace(self, span=span) for span in spans if start <= span[0] < span[1] <= end]

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def __getitem__(self, name: str) -> "Phrase":
        """The first part of that name, or an empty one."""
        return next(iter(self.all(name)), replace(self, span=(0, 0)))

    def which(self, *names: str) -> str:
        return next((name for name in names if name in self), "")

    @property
    def number(self) -> float:
        text = self["number"].text.lower()
        return _NUMBERS[text] if text in _NUMBERS else float(text) if "." in text else int(text)

    @property
    def sign(self) -> str:
        return _SIGNS.get(self.which(*_SIGNS), "==")

    @property
    def seconds(self) -> float:
        amount = self.number if "number" in self else 1
        return amount / 1000 if "milliseconds" in self else amount * 60 if "minutes" in self else amount

    def denying(self, predicate: str) -> str:
        """The predicate, or its opposite if the phrase has one negation."""
        if len(self.all("not")) > 1:
            raise NotUnderstood("a double negation")
        return f"not {predicate}" if "not" in self else predicate


Meanings = Callable[[Phrase], Iterable[Step | Check]]


def _translated(token: re.Match[str]) -> str:
    rule, captured, label, literal, word, ending = token.groups()
    if rule or captured:
        return f"(?&_{rule})" if rule else f"(?P<{captured}>(?&_{captured}))"
    if word:
        spelling = word.replace("'", "['’]") + (f"(?:{ending})?" if ending else "")
        return rf" ?{spelling}(?![\w@-]|\.\w)"
    if label:
        return f"(?P<{label}>"
    return _OPERATORS.get(token[0]) or f" ?{regex.escape(literal or token[0])}"


def _compiled(template: str) -> str:
    return "".join(map(_translated, _NOTATION.finditer(template)))


class Table:
    """One section of a file of phrases."""

    def __init__(self, rules: Mapping[str, str], patterns: Mapping[str, str], phrases: list[tuple[str, ...]]):
        self._rules, self._patterns, self._phrases = rules, patterns, phrases
        self._followed = {meaning for _, after, _ in phrases for meaning in after.split()}

    @cached_property
    def _pattern(self) -> "regex.Pattern[str]":
        # The text is matched behind the meaning of the phrase before it, which `after` may ask for.
        choices = [
            rf"(?:{'|'.join(after.split()) or r'[a-z_]*'})\x02(?P<phrase{at}>{_compiled(template)})"
            for at, (_, after, template) in enumerate(self._phrases)
        ]
        used: dict[str, str] = {}
        pending = list(choices)
        while pending:
            for name in set(re.findall(r"\(\?&_(\w+)\)", pending.pop())) - used.keys():
                used[name] = self._rules[name]
                pending.append(used[name])
        defined = "".join(f"(?P<_{name}>{rule})" for name, rule in sorted(used.items()))
        return regex.compile(f"(?(DEFINE){defined})(?:{'|'.join(choices)})", _FLAGS)

    def _phrase(self, found: "regex.Match[str] | None", prose: Prose) -> Phrase | None:
        if not found:
            return None
        at = next(at for at in range(len(self._phrases)) if found[f"phrase{at}"] is not None)
        return Phrase(self._phrases[at][0], prose, found, found.span(f"phrase{at}"))

    def whole(self, text: str, prose: Prose, after: str = "start") -> Phrase | None:
        if len(text) > _LONGEST_CLAUSE:
            return None
        return self._phrase(self._pattern.fullmatch(f"{after}\x02{text}"), prose)

    def finds(self, pattern: str, text: str) -> bool:
        return bool(regex.search(self._patterns[pattern], text, _FLAGS))

    def find_all(self, pattern: str, text: str) -> list[str]:
        return [found[0] for found in regex.finditer(self._patterns[pattern], text, _FLAGS)]

    def marked(self, pattern: str, text: str, mark: str) -> tuple[str, int]:
        """The text with each match replaced, and their number."""
        return regex.subn(self._patterns[pattern], mark, text, flags=_FLAGS)

    def parts(self, prose: Prose, text: str) -> list[Phrase]:
        """The text as one phrase after another, from the left."""
        phrases, rest, after = [], _spaced(text), "start"
        while rest and (phrase := self._phrase(self._pattern.match(f"{after}\x02{rest}"), prose)):
            phrases.append(phrase)
            rest, after = phrase.found.string[phrase.span[1] :], ""
        if rest.strip():
            raise NotUnderstood(f'"{prose.restore(rest.strip())}"')
        return phrases

    def clauses(self, prose: Prose) -> list[Phrase | Unread]:
        """The text, cut at the breaks that leave the least unread and, of those, give the most phrases."""
        text = _spaced(prose.text)
        pieces = _pieces(text, self._patterns["break"])
        Way = tuple[tuple[int, int], list[Phrase | range]]
        ways: list[dict[str, Way]] = [{"start": ((0, 0), [])}, *({} for _ in pieces)]
        for first, (start, end) in enumerate(pieces):
            for after, ((unread, count), taken) in ways[first].items():
                options: list[tuple[int, str, Way]]
                options = [(first, "", ((unread + end - start, count), [*taken, range(start, end)]))]
                for last in range(first, min(first + _MOST_PIECES, len(pieces))):
                    if phrase := self.whole(text[start : pieces[last][1]], prose, after):
                        state = phrase.meaning if phrase.meaning in self._followed else ""
                        options.append((last, state, ((unread, count - 1), [*taken, phrase])))
                for last, state, way in options:
                    if state not in ways[last + 1] or way[0] < ways[last + 1][state][0]:
                        ways[last + 1][state] = way
        best = _joined(min(ways[-1].values(), key=lambda way: way[0])[1])
        left = {it: text[it.start : it.stop] for it in best if isinstance(it, range)}
        # A condition that was not read may govern any of the clauses that were.
        if any(self.finds("condition", piece) for piece in left.values()):
            return [Unread(prose.restore(text))]
        return [Unread(prose.restore(left[it])) if isinstance(it, range) else it for it in best]

    def read(self, prose: Prose, meanings: Meanings) -> Reading:
        reading: Reading = []
        for clause in self.clauses(prose):
            try:
                reading += [clause] if isinstance(clause, Unread) else list(meanings(clause))
            except NotUnderstood:
                reading.append(Unread(clause.words))
        return reading


def _spaced(text: str) -> str:
    text = " \n".join(" ".join(line.split()) for line in text.replace("\x02", " ").splitlines()).strip()
    if len(text) > MAX_CHARACTERS:
        raise NotUnderstood(f"a text of over {MAX_CHARACTERS:,} characters outside quotes")
    return text


def _pieces(text: str, breaks: str) -> list[tuple[int, int]]:
    pieces, start = [], 0
    for cut in regex.finditer(f"{breaks}|$", text, _FLAGS):
        if words := text[start : cut.start()].strip():
            start = text.index(words, start)
            pieces.append((start, start + len(words)))
        start = cut.end()
    return pieces


def _joined(clauses: list[Phrase | range]) -> list[Phrase | range]:
    joined: list[Phrase | range] = []
    for clause in clauses:
        if joined and isinstance(clause, range) and isinstance(before := joined[-1], range):
            joined[-1] = range(before.start, clause.stop)
        else:
            joined.append(clause)
    return joined


def up_to_doubt(reading: Reading) -> Reading:
    """Words that were not read may narrow what follows them, as "in the second row" does."""
    for at, item in enumerate(reading):
        if isinstance(item, Unread):
            return [*reading[:at], *map(Unread, dict.fromkeys(it.words for it in reading[at:]))]
    return reading


@cache
def table(file: str, section: str) -> Table:
    texts = (
        files(__package__).joinpath(f"phrases/{name}.txt").read_text("utf-8") for name in ("common", file)
    )
    rules = {name: f" ?(?:{pattern})" for name, pattern in _LISTS.items()}
    patterns = dict(_LISTS)
    phrases: list[tuple[str, ...]] = []
    current = ""
    for heading, name, sign, rule, meaning, after, template in _ENTRY.findall(
        re.sub(r"\n +(?=\|)", "", "".join(texts)).replace("\n    ", " ")
    ):
        current = heading or current
        if sign == "~":
            patterns[name] = re.sub(r"<(\w+)>", lambda it: f"(?:{patterns[it[1]]})", rule)
            rules[name] = f" ?(?:{patterns[name]})"
        elif sign:
            rules[name] = _compiled(rule)
        elif meaning and current == section:
            phrases.append((meaning, after, template))
    return Table(rules, patterns, phrases)
