"""Which operations a model is shown for a case: all of a small API, and those that fit of a large one."""

import math
import re
from collections import Counter
from contextlib import suppress
from itertools import zip_longest

from casewright import events
from casewright.errors import UnusableReply
from casewright.models.budget import estimate_tokens
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.reading.api_cues import stated_paths
from casewright.reading.glossary import concepts
from casewright.targets.api.catalog import Catalog, Known

_OUTLINED = 0.8  # of the room; the rest is for operations in one line each
_SEARCHES = {"type": "array", "items": {"type": "string", "maxLength": 200}, "maxItems": 20}
_SCHEMA = {
    "type": "object",
    "properties": {"searches": _SEARCHES},
    "required": ["searches"],
    "additionalProperties": False,
}


class Index:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._requests = list({str(it): it for it in reversed(catalog.requests)}.values())[::-1]
        self._routes = [concepts(re.sub(r"\{[^}]*\}", " ", str(it))) for it in self._requests]
        self._summaries = [concepts(f"{it.summary} {it.label}") for it in self._requests]
        self._counts = Counter(term for terms in (*self._routes, *self._summaries) for term in terms)

    def search(self, text: str) -> list[Known]:
        """Best first. A rare word counts for more, and a word of the path that the text lacks counts against."""
        wanted = concepts(text)

        def weight(terms: set[str]) -> float:
            return sum(math.log(1 + 2 * len(self._requests) / self._counts[term]) for term in sorted(terms))

        scores = [
            2 * weight(route & wanted) - weight(route - wanted) + weight(summary & wanted - route) / 2
            for route, summary in zip(self._routes, self._summaries, strict=True)
        ]
        order = sorted(range(len(scores)), key=lambda at: -scores[at])
        return [self._requests[at] for at in order]

    def listing(self, model: Model, case: str, actions: list[str], room: int) -> str:
        """In about `room` tokens. `actions` are the clauses that may need a request."""
        searches = [action for action in actions if not stated_paths(action)]
        if searches and estimate_tokens("\n".join(map(_line, self._requests))) > room * (1 - _OUTLINED):
            searches = self._searches(model, case) or searches
        at_paths = [it for path in stated_paths(case) for it in self._at(path)]
        by_rank = zip_longest(*map(self.search, searches or [case]))
        ranked = {str(it): it for it in [*at_paths, *(it for rank in by_rank for it in rank if it)]}
        lines: list[str] = []
        used, has_room = 0, True
        for known in ranked.values():
            line = _line(known)
            if has_room:
                outlined = line + known.outline()
                has_room = used + estimate_tokens(outlined) <= room * _OUTLINED
                line = outlined if has_room else line
            if (used := used + estimate_tokens(line)) > room:
                break
            lines.append(line)
        return "\n".join(lines)

    def _at(self, path: str) -> list[Known]:
        found = self._catalog.at(path) or self._catalog.at(self._catalog.prefix + path)
        return [it for it in found if it.path == found[0].path]

    def _searches(self, model: Model, case: str) -> list[str]:
        """The case in the API's own words, which may be in another language."""
        events.emit(events.Step("Asking the model which operations a case needs"))
        segments = Counter(it for known in self._requests for it in known.segments if "{" not in it)
        vocabulary = " ".join(word for word, _ in segments.most_common())[: model.prompt_room]
        with suppress(UnusableReply):
            return list(
                ask_json(model, render("api_search", vocabulary=vocabulary, case=case), _SCHEMA)["searches"]
            )
        return []


def _line(known: Known) -> str:
    return f"- {known}: {' '.join(known.summary.split())[:100]}".removesuffix(": ")
