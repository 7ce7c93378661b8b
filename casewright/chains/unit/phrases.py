"""Arguments, error messages and docstrings, in words for a test's name."""

import ast
import re
from collections.abc import Iterator

from casewright.chains.unit.conditions import spoken
from casewright.naming import words
from casewright.sources.python import Function

_VERB = (
    "add|apply|build|calculate|capitalize|change|check|clear|collect|compare|compute|convert|copy|count|create|"
    "decode|delete|determine|encode|extract|fetch|filter|find|format|generate|get|give|insert|join|load|make|"
    "merge|normalize|parse|read|register|remove|render|replace|reset|return|run|save|schedule|send|set|"
    "sort|split|strip|turn|update|validate|write|yield"
)
_FILLERS = ("a", "an", "the", "given", "this", "specified", "provided")
# A sentence can be cut before one of these, and still be true.
_JOINTS = ("and", "but", "by", "that", "which", "used", "using", "so", "with", "for", "in", "from", "as")
_LOOSE_ENDS = (
    *_JOINTS,
    "to",
    "of",
    "or",
    "be",
    "is",
    "if",
    "got",
    "not",
    "must",
    "should",
    "into",
    "whether",
)
_ANY_TEXT = ("hello", "world", "apple", "pear", "Hello World")
_MOST_WORDS = 7
_KINDS = {ast.List: "list", ast.Tuple: "tuple", ast.Dict: "dict", ast.Set: "set", ast.Lambda: "function"}
_TYPES = {str: "string", int: "integer", float: "float", bytes: "bytes"}
_LOOKS = {
    r"\n.": "multiline",
    r"[^\x00-\x7f]": "non ascii",
    r"^\s+$": "blank",
    r"^\s|\s$": "padded",
    r"^-?\d+(\.\d+)?$": "numeric",
    r"^[^a-z]*[A-Z]{2}[^a-z]*$": "upper case",
    r"^.{100}": "long",
    r"\w \w": "multi word",
}


def edge(name: str, value: ast.expr) -> str:
    """What is worth saying of an argument in any case."""
    source = ast.unparse(value)
    name = name if len(name) > 2 else "input"
    if source in ("''", "[]", "{}", "()", "b''"):
        return f"with empty {name}"
    if source in ("True", "False", "None"):
        return {"True": f"with {name}", "False": f"without {name}", "None": f"when {name} is none"}[source]
    if source in ("0", "0.0"):
        return f"with zero {name}"
    return f"with negative {name}" if re.fullmatch(r"-[\d.e+-]+", source) else ""


def looks(name: str, value: ast.expr) -> Iterator[str]:
    """What may tell an argument from that of another test."""
    name = name if len(name) > 2 else "input"
    constant = value.value if isinstance(value, ast.Constant) else None
    if constant and spoken(constant) and constant not in _ANY_TEXT:
        yield f"when {name} is {spoken(constant)}"
    if isinstance(constant, str):
        yield from (f"with {it} {name}" for pattern, it in _LOOKS.items() if re.search(pattern, constant))
    elif isinstance(constant, int | float) and abs(constant) >= 1000:
        yield f"with large {name}"
    built = re.match(r"[\w.]*?([A-Z]\w*)[\w.]*\(", ast.unparse(value))
    kind = _KINDS.get(type(value)) or _TYPES.get(type(constant)) or (built[1] if built else "")
    if kind and kind.lower() != name:
        yield f"when {name} is {kind}"


def _starts(sentence: list[str]) -> Iterator[str]:
    """The sentence, and then its beginnings that can stand alone, the longest first."""
    for end in range(len(sentence), 1, -1):
        if (end == len(sentence) or sentence[end] in _JOINTS) and sentence[end - 1] not in _LOOSE_ENDS:
            yield " ".join(sentence[:end])


def gist(message: str) -> str:
    sentence = re.split(r"[.:;,(] |\(", re.sub(r"\\+[a-z]?|'|%\w|\{.*?\}", "", message))[0]
    kept = [word for word in words(sentence) if word not in (*_FILLERS, *_ANY_TEXT) and not word.isdigit()]
    while kept and kept[-1] in _LOOSE_ENDS:  # a value followed
        kept.pop()
    return next((it for it in _starts(kept) if len(it.split()) <= _MOST_WORDS), "")


def refusal(message: str) -> str:
    """What follows a function's name to say when it raises this, or an empty string."""
    text = gist(message)
    adjective = r"invalid|unknown|unsupported|unexpected|unrecognized|illegal|malformed|missing|duplicate|bad"
    if found := re.search(rf"\b((?:{adjective}) .+)", re.sub(r"\bnot valid\b", "invalid", text)):
        return f"rejects {found[1]}"
    if text.startswith("is "):
        return f"rejects value that {text}"
    if found := re.match(r"(?:expected|expecting|requires|needs) (.+)", text):
        return f"requires {found[1]}"
    if found := re.match(r"(.+) (?:must|should) (be|have|contain) (.+)", text):
        return f"requires {found[1]} to {found[2]} {found[3]}"
    if re.search(r"\b(cannot|can only|cant|must|should)\b", text):
        return text
    if re.search(r"\w (is|are|has|was|does|exceeds|contains)\b|\bnot found", text):
        return f"raises when {text}"
    return ""


def purposes(definition: Function | None) -> list[str]:
    """The docstring "Convert a string to CamelCase." gives "converts string to camel case"."""
    text = " ".join(((definition and ast.get_docstring(definition)) or "").partition("\n\n")[0].split())
    found = re.match(rf"(?i)({_VERB})s? ([\w' -]+?)(\.(?: |$)|$|, | \()", re.sub(r"[`*]|:\w+:", "", text))
    if not found or (found[3].strip() in (",", "(") and found[2].count(" ") < 3):
        return []
    sentence = words(f"{found[1]} {found[2]}".replace("'", ""))
    for at, word in enumerate(sentence):
        # In "remove prerelease and build metadata", the second is no verb.
        has_object = at == 2 or not {*_FILLERS, "some", "all", "it", "them"}.isdisjoint(
            sentence[at + 1 : at + 2]
        )
        if re.fullmatch(_VERB, word) and (at == 0 or (sentence[at - 1] == "and" and has_object)):
            sentence[at] = re.sub(r"(?<=[sh])s$", "es", re.sub(r"ys$", "ies", f"{word}s"))
    sentence = [it for it in sentence if it not in _FILLERS]
    if re.fullmatch(rf"({_VERB})s", sentence[-1]) and sentence[-2:-1] == ["and"]:  # its object was not read
        return []
    return [it for it in _starts(sentence) if not re.search(r"\b(self|iter|str|repr)\b", it)]
