"""Which known request a step means. Every word that the phrasebook left over must be a word of that request."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from casewright.naming import singular, words
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import METHODS, gist, values_in
from casewright.reading.glossary import CHINESE_TERMS, concepts, unknown_words
from casewright.reading.phrasebook import table
from casewright.reading.steps import Step
from casewright.targets.api import safety
from casewright.targets.api.catalog import Catalog, Known


@dataclass(frozen=True)
class Match:
    known: Known
    names: dict[str, str] = field(default_factory=dict)  # by kind, as "the library shelf" names a shelf


def _segments(path: str) -> list[str]:
    fixed = (it for it in path.split("/") if "{" not in it and not re.fullmatch(r"v?\d+", it))
    return [" ".join(words(segment)) for segment in fixed]


def _topics(path: str) -> list[set[str]]:
    """What each fixed segment is about. One that is only a verb, as in /order/list, is left out."""
    return [nouns for segment in _segments(path) if (nouns := safety.nouns(gist(segment)[1]))]


def is_about(noun: str, path: str, *, depth: int = 1) -> bool:
    """Whether the noun names what the path, within its last `depth` topics, leads to."""
    return not unknown_words(noun, set().union(*_topics(path)[-depth:]))


def does(verb: str, method: str, path: str) -> bool:
    """Whether the request does what the verb says. A POST may do anything, so its path must show what."""
    if method != "POST" or method not in METHODS[verb]:
        return method in METHODS[verb]
    if verb in ("read", "list"):
        return safety.is_query(method, path)
    if verb == "login":
        return safety.is_login(path)
    if verbs := gist("".join(_segments(path)[-1:]))[0]:
        return verb in verbs
    if verb == "update":
        return path.endswith("}") or safety.looks_like_id(path.rpartition("/")[2])
    return verb == "create" and not safety.changes_things(method, path)


def in_english(text: str, catalog: Catalog) -> str:
    """The text with each Chinese name that the summaries give to a resource replaced by the path's word."""
    if text.isascii():
        return text
    learnt: dict[str, set[str]] = {}
    for known in catalog.requests:
        last = "".join(_segments(known.path)[-1:])
        noun = "" if known.summary.isascii() or last == singular(last) else gist(known.summary)[1]
        if re.fullmatch(r"[\u4e00-\u9fff]+", noun) and not re.fullmatch(CHINESE_TERMS, noun):
            learnt.setdefault(noun, set()).add(singular(last))
    for noun in sorted(learnt, key=len, reverse=True):
        if len(learnt[noun]) == 1:
            text = text.replace(noun, f" {min(learnt[noun])} ")
    return text


def speaks_of(text: str, path: str, catalog: Catalog) -> bool:
    """Whether the text has a word for what the path leads to."""
    return bool(set().union(*_topics(path)[-1:]) & concepts(in_english(text, catalog)))


def stray_words(text: str, path: str, known: Known | None) -> list[str]:
    described = f"{known.summary} {known.label}" if known else ""
    return unknown_words(text, concepts(f"{path if path.strip('/') else 'root'} {described}"))


def match(step: Step, catalog: Catalog, made: Collection[str]) -> Match:
    """For a step that names no path. `made` has the kinds of thing that earlier steps created."""
    if not catalog.requests:
        raise NotUnderstood(
            f'"{step.words}" names no path. Write one, as in GET /users, or add a capture or spec'
        )
    said = in_english(step.object.hints, catalog)
    if not said and "same" in step.manner and "login" not in step.manner:
        said = "".join(list(made)[-1:])  # "delete it"
    distinct: dict[str, Known] = {}
    for known in filter(None, [catalog.login, *catalog.requests]):
        distinct.setdefault(known.path if "wrong_method" in step.manner else str(known), known)
    possible = [known for known in distinct.values() if _is_possible(step, known)]
    named = [known for known in possible if _is_named(step, said, known)]
    matches: list[Match] = []
    strays: list[str] = []
    for known in named:
        names, rest = _names(said, known)
        if stray := stray_words(rest, known.path, known):
            strays.append(" ".join(stray))
        else:
            matches.append(Match(known, names))
    if strays and not matches:
        raise NotUnderstood(
            f'"{min(strays, key=len)}" in the step "{step.words}". Write the path, and values as name=value'
        )
    ranks = [_rank(step, said, it, made) for it in matches]
    best = [it for it, rank in zip(matches, ranks, strict=True) if rank == min(ranks)]
    if len(best) == 1:
        return best[0]
    raise NotUnderstood(f'which request "{step.words}" means. Name its method and path')


def _is_possible(step: Step, known: Known) -> bool:
    method, path = known.call.method, known.path
    if "wrong_method" in step.manner:
        return True
    if step.operation in METHODS:
        fits = does(step.operation, method, path)
    elif step.operation == "send":
        # "Call the order endpoint" asks for no change, while "cancel order 7" has the path's own verb.
        action = safety.nouns("".join(_segments(path)[-1:]))
        is_asked_for = method == "POST" and action <= concepts(step.object.hints)
        fits = is_asked_for or not safety.changes_things(method, path)
    else:
        fits = method == step.operation
    if "many" in step.manner:
        return fits and not path.endswith("}")
    # "Delete the order" never means all of them.
    return fits and (method != "DELETE" or "{" in path or bool(known.name or values_in(step, "")))


def _is_named(step: Step, said: str, known: Known) -> bool:
    if "login" in step.manner:
        return safety.is_login(known.path)
    topics, ideas = _topics(known.path), concepts(said)
    if topics and topics[-1] <= ideas:
        return True
    if not topics and (verb := values_in(step, "verb").get("")):  # as /search and /register are
        return bool(concepts(verb) & concepts(known.path) - {"get"})
    about = gist(known.summary)[1]
    return bool(about) and not unknown_words(about, ideas | concepts(step.object.hints))


def _names(said: str, known: Known) -> tuple[dict[str, str], str]:
    """The name beside the word for each kind of thing in the path, and the other words."""
    tokens = re.findall(r"[\w.@-]+|[^\x00-\x7f]+", said, re.ASCII)
    kinds = [singular(kind) for kind in re.findall(r"([^/{}]+)/\{", known.path)]
    own = set().union(*_topics(known.path))
    names = {}
    for kind in kinds:
        for at, token in enumerate(tokens):
            if kind not in concepts(token) or token.lower() != singular(token.lower()):
                continue
            free = [
                beside
                for beside in (at - 1, at + 1)
                if 0 <= beside < len(tokens) and _may_be_a_name(tokens[beside], own)
            ]
            if free:
                names[kind], tokens[free[0]] = tokens[free[0]], ""
                break
    return names, " ".join(tokens)


def _may_be_a_name(token: str, own: set[str]) -> bool:
    is_own = not unknown_words(token, own)
    return token.isascii() and not is_own and not table("api", "step").finds("describing", token)


def _rank(step: Step, said: str, found: Match, made: Collection[str]) -> tuple[int, ...]:
    """Lower is better."""
    known = found.known
    method, topics, ideas = known.call.method, _topics(known.path), concepts(said)
    gives_id = values_in(step, "unnamed") or "id" in values_in(step, "")
    is_singular = topics and topics[-1] <= set(words(step.object.hints))
    is_one = (
        gives_id
        or is_singular
        or step.manner & {"same", "absent"}
        or found.names.keys() & set().union(*topics[-1:])
    )
    wants_one = "many" not in step.manner and method != "POST" and (is_one or method != "GET")
    usual = METHODS.get(step.operation, ("GET",))
    return (
        sum(not topic & {*ideas, *made} for topic in topics)
        if "login" not in step.manner
        else not known.name,
        usual.index(method) if method in usual else len(usual),
        known.path.endswith("}") != bool(wants_one),
    )
