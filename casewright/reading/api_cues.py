"""What the words of an API case plainly state, by which a model's reading of them is held to account."""

import re
from urllib.parse import unquote

from casewright.reading.glossary import field_names
from casewright.reading.phrasebook import table

# For each kind of request that cannot be taken back, the words of its path.
_PATHS = {"deletes": "deleting_path", "pays": "paying_path", "sends": "sending_path"}
_QUOTED = re.compile(r'"[^"\n]*"|“[^“”\n]*”')


def has_cue(cue: str, words: str) -> bool:
    """A quoted text or a path asks for nothing."""
    unquoted = _QUOTED.sub(" ", words)
    return table("api", "cues").finds(cue, table("api", "cues").marked("stated_path", unquoted, " ")[0])


def effects(method: str, action: str) -> list[str]:
    """Whether a request "deletes", "pays" or "sends". `action` has the words that say what it does."""
    found = [effect for effect, cue in _PATHS.items() if table("api", "cues").finds(cue, action)]
    if method == "DELETE":
        return ["deletes"]
    # GET /payments only reads, but some APIs do delete by GET.
    return [it for it in found if it == "deletes"] if method in ("GET", "HEAD", "OPTIONS") else found


def stated_paths(words: str) -> list[str]:
    """With no query."""
    return [it.partition("?")[0] for it in table("api", "cues").find_all("stated_path", words)]


def stated_methods(words: str) -> list[str]:
    return table("api", "cues").find_all("stated_method", words)


def stated_requests(words: str) -> list[tuple[str, str]]:
    """Each method with its path and query."""
    cues = table("api", "cues")
    found = cues.find_all("stated_request", words)
    return [
        (re.split("[^A-Z]", it)[0], path) for it in found for path in cues.find_all("stated_path", it)[:1]
    ]


def named_actors(words: str) -> list[str]:
    return table("api", "cues").find_all("actor_name", _QUOTED.sub(" ", words))


def states(words: str, value: object) -> bool:
    """Whether the value stands whole in the words."""
    return mentions(words, value) > 0


def mentions(words: str, value: object) -> int:
    """How often the value stands whole in the words."""
    pattern = rf"(?<![A-Za-z0-9]){re.escape(unquote(str(value)))}(?![A-Za-z0-9])"
    return len(re.findall(pattern, unquote(words), re.IGNORECASE))


def names_field(words: str, name: str) -> bool:
    """Whether the words have the field's name, or the glossary's Chinese for it."""
    terms = table("api", "cues").find_all("term", words)
    is_translated = any(name in field_names(term) for term in terms)
    return is_translated or any(states(words, it) for it in (name, name.replace("_", " "), f"re{name}"))
