"""Describing a recorded test, for its name: what it calls, what comes of that, and under which circumstances."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from casewright.chains.unit.conditions import branches_taken, condition, is_about, noun, spoken
from casewright.chains.unit.phrases import edge, gist, looks, purposes, refusal
from casewright.explorer.mutation.tracing import lines_of
from casewright.explorer.syntax import decorators_of, last_name
from casewright.naming import words
from casewright.sources.python import Function, Module

LONGEST = 65  # with "test_", all that an identifier keeps
OPERATIONS = {
    "init": "",
    "new": "",
    "post_init": "",
    "getitem": "lookup",
    "setitem": "assignment",
    "delitem": "deletion",
    "iter": "iteration",
    "eq": "equality",
    "ne": "inequality",
    "lt": "less than",
    "le": "at most",
    "gt": "greater than",
    "ge": "at least",
    "len": "length",
    "contains": "membership",
    "ior": "in place union",
    "or": "union",
    **dict.fromkeys(("getstate", "setstate", "reduce", "getnewargs"), "pickle round trip"),
    "ror": "reflected union",
    "enter": "as context manager",
    "exit": "as context manager",
}
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__contains__")
_VIEWS = ("__str__", "__repr__", "__iter__", "__len__")
_EFFECTS = {
    r"\.sent\b": "sends request",
    r"\bprograms\.": "runs program",
    r"\.read_(text|bytes)\(\S*\) ==": "writes file",
    r"capsys": "prints",
    r"pytest\.warns": "warns",
}


class Traits(Protocol):
    lines: list[str]
    calls: list[str]
    documented: bool
    title: str
    deeds: list[str]
    arcs: list[int]
    last_arcs: list[int]
    last_calls: int
    held_before: list[str]


@dataclass
class Title:
    subject: str
    outcome: str
    telling: list[str]  # circumstances that are worth naming in any case
    further: list[str]  # those that only serve to tell two tests apart
    purposes: list[str] = field(default_factory=list)  # whole titles from the docstring, the longest first

    def text(self, *circumstances: str) -> str:
        return " ".join(words(" ".join([self.subject, self.outcome, " and ".join(circumstances)])))

    def fits(self, *circumstances: str) -> bool:
        return len(self.text(*circumstances)) <= LONGEST


class Behaviour:
    def __init__(self, test: Traits, module: Module) -> None:
        self.test, self.module = test, module
        self.text = "\n".join(test.lines)
        self.tree = ast.parse(self.text)
        last = test.calls[-(test.last_calls or 1) :]
        # In `str(version.bump())`, str() only shows what was done.
        acts = [call for call in last if not self._only_shows(call)]
        # A generator that runs late is listed too, though the test did not call it.
        acts = [it for it in acts if it.endswith("__") or it.rpartition(".")[2] in self.text] or acts
        acts = [call for call in acts if "." in call or call not in module.classes] or acts or last
        self.called = acts[-1].partition(".<locals>")[0] if acts else ""
        if last and self._only_shows(last[-1]) and (not acts or self._only_builds(self.called)):
            self.called = last[-1]
        self.definition = module.definitions.get(self.called) or module.definitions.get(
            f"{self.called}.__init__"
        )

        self.positional, self.named = self._given()
        self.parameters = {name for name, _ in (*self.positional, *self.named)}

    def _is_marked(self, name: str, *decorators: str) -> bool:
        marks = decorators_of(self.module.definitions.get(name))
        return any(last_name(mark) in decorators for mark in marks)

    def _only_shows(self, name: str) -> bool:
        return name.endswith(_VIEWS) or self._is_marked(name, "property", "cached_property", "setter")

    def _only_builds(self, name: str) -> bool:
        return (
            name in self.module.classes or name.endswith(".__init__") or self._is_marked(name, "classmethod")
        )

    def title(self) -> Title:
        telling, further = self._arguments()
        deeds = [it for it in self.test.deeds if " ".join(words(it)) not in " ".join(words(self.test.title))]
        # "saves user" is an outcome, and "server answers 404" a circumstance.
        done = [it for it in deeds if re.match(r"[a-z]+[^s]s ", it)]
        telling[:0] = [
            it if it.startswith(("when ", "with")) else f"when {it}" for it in deeds if it not in done
        ]
        further[:0] = [f"and {it}" for it in (done if self.test.title else done[1:])]
        branches = list(self._branches())
        further += [*self._history(), *self._state(), *(["as in docstring"] if self.test.documented else [])]
        if self.test.title:
            branches = [it for it in branches if " method " not in it]  # the title has that
            return Title(self.test.title, " ", [], [*telling, *further, *branches])
        if raised := re.search(r"pytest\.raises\(([\w.]+)", self.text):
            return self._refusal(raised[1].rpartition(".")[2], [*telling, *further, *branches])
        telling += branches[:1] if self._takes_a_branch() else []
        subject = " ".join(words(self._subject()))
        # "parse parses text" stutters.
        stated = [re.sub(r"\b(\w+) (\1e?s)\b", r"\2", f"{subject} {it}") for it in purposes(self.definition)]
        return Title(subject, done[0] if done else self._outcome(), telling, [*branches, *further], stated)

    def _subject(self) -> str:
        built = re.search(r"\b[A-Z]\w*(?=\()", self.text)  # a dataclass has no __init__ of its own
        owner, _, member = (self.called or (built[0] if built else "result")).rpartition(".")
        member = OPERATIONS.get(member.strip("_"), member) if member.startswith("__") else member
        if member.startswith("_"):  # a public name leads to it
            member = (re.findall(r"\.(\w+)\(", self.text) or [member])[-1]
        stands_alone = (
            sum(name.endswith(f".{member}") or name == member for name in self.module.definitions) == 1
        )
        return member if stands_alone and len(owner + member) > LONGEST // 3 else f"{owner} {member}"

    def _branches(self) -> Iterator[str]:
        arcs, own = set(self.test.arcs), set(self.test.last_arcs)
        others = (it for it in self.module.definitions.values() if it is not self.definition)
        for definition in filter(None, (self.definition, *others)):
            if not lines_of(own).isdisjoint(range(definition.lineno, (definition.end_lineno or 0) + 1)):
                yield from branches_taken(definition, arcs, own, self.parameters)

    def _takes_a_branch(self) -> bool:
        """Whether the first of `_branches` was entered, in the function itself."""
        arcs, own = set(self.test.arcs), set(self.test.last_arcs)
        return bool(
            self.definition and any(branches_taken(self.definition, arcs, own, self.parameters, entered=True))
        )

    def _refusal(self, error: str, further: list[str]) -> Title:
        attempt = getattr(self._last_act(), "body", [None])[0]
        if error == "AttributeError" and isinstance(attempt, ast.Assign):
            return Title(self._subject(), "is read only", [], further)
        looks_up = self.called.endswith(("__getitem__", "__delitem__")) or re.search(
            r"\.pop\w*\([^)]", self.text
        )
        if error == "KeyError" and looks_up:
            return Title(self._subject(), "raises KeyError for missing key", [], further)
        reached = lines_of(set(self.test.last_arcs))
        causes = [
            condition(node.test, True)
            for definition in self.module.definitions.values()
            for node in ast.walk(definition)
            if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
            if node.body[-1].lineno in reached and is_about(node.test, definition, self.parameters)
        ]
        matched = re.search(r"match=.(.*).\):", self.text)
        cause, message = causes[-1] if causes else "", matched[1] if matched else ""
        options = [f"raises {error} {cause}", f"raises {cause}"] if cause else []
        if hasattr(builtins, error) and refusal(message):  # an exception of the project's says enough
            options.append(refusal(message))
        subject = self._subject()
        for name in (subject, subject.rpartition(" ")[2] or subject):
            for outcome in options:
                if (title := Title(name, outcome, [], further)).fits():
                    return title
        further += [f"saying {gist(message)}"] if gist(message) else []
        return Title(subject, f"raises {error}", [], further)

    def _outcome(self) -> str:
        if effect := next((it for pattern, it in _EFFECTS.items() if re.search(pattern, self.text)), ""):
            return effect
        if mocked := re.search(r"\.(\w+)\.assert_(?!not)|call\.(\w+)\(", self.text):
            return f"calls {mocked[1] or mocked[2]}"
        claims = [
            it.test
            for it in self.tree.body
            if isinstance(it, ast.Assert) and isinstance(it.test, ast.Compare)
        ]
        member = self.called.rpartition(".")[2]
        direct = [it for it in claims if member in map(last_name, ast.walk(it.left))][-1:]
        if member.startswith("__") and member != "__init__":  # an operator, or a function such as len()
            direct = [it for it in claims if isinstance(it.left, ast.Compare | ast.BinOp)][-1:]
        if member in self.module.classes or member == "__init__":  # `Cache(5).size` is a fact about it
            direct = []
        result = result_in_words(direct[0]) if direct else ""
        if member in _COMPARISONS and claims:
            is_false = result == "false" or isinstance(claims[-1].ops[0], ast.NotIn)
            return "returns false" if is_false else "returns true"
        facts = [it for it in claims if it not in direct and _fact(it)]
        if direct and not (facts and result in ("itself", "none")):
            return f"returns {result}" if result else ""
        return self._change(facts)

    def _change(self, facts: list[ast.Compare]) -> str:
        before = {_facet(it) for it in self.test.held_before}
        new = [it for it in facts if _facet(ast.unparse(it)) not in before]
        names = list(dict.fromkeys(map(_fact, new or facts)))
        named = " and ".join(names[:2])
        named = named if len(named) < LONGEST // 3 else names[0]
        if not named:
            return ""
        if not new:
            return f"keeps {named}"
        if self._only_builds(self.called):
            return f"sets {named}"
        act = self._last_act()
        if act is None or (isinstance(act, ast.Assign) and isinstance(act.targets[0], ast.Name)):
            return (
                "" if "contents" in named else f"gives {'new ' if '.' in self.called else ''}{named}"
            )  # of the object that it returns
        return f"updates {named}"

    def _last_act(self) -> ast.stmt | None:
        return next((it for it in reversed(self.tree.body) if not isinstance(it, ast.Assert)), None)

    def _given(self) -> tuple[list[tuple[str, ast.expr]], list[tuple[str, ast.expr]]]:
        """The positional and the named arguments of the call that the test is about."""
        member = self.called.removesuffix(".__init__").rpartition(".")[2]
        calls = [
            it for it in ast.walk(self.tree) if isinstance(it, ast.Call) and last_name(it.func) == member
        ]
        if not calls or not member:
            return [], []
        call = max(calls, key=lambda it: (it.lineno, it.end_col_offset or 0))
        positional = list(zip(parameters_of(self.definition), call.args, strict=False))
        named = [(it.arg, it.value) for it in call.keywords if it.arg]
        if self.definition and self.definition.args.kwarg:  # any name would do for those that it collects
            own = (*parameters_of(self.definition), *(it.arg for it in self.definition.args.kwonlyargs))
            named = [(name, value) for name, value in named if name in own]
        return positional, named

    def _arguments(self) -> tuple[list[str], list[str]]:
        positional, named = self.positional, self.named
        defaults = len(self.definition.args.defaults) if self.definition else 0
        optional = positional[max(len(parameters_of(self.definition)) - defaults, 1) :]
        telling = [edge(name, value) for name, value in (*named, *positional)]
        telling += [f"with {name}" for name, value in (*named, *optional) if not edge(name, value)]
        further = [it for name, value in (*named, *positional) for it in looks(name, value)]
        return list(filter(None, telling)), further

    def _state(self) -> Iterator[str]:
        """What the object that the test begins with was made from, and what it is compared with."""
        calls = (it for it in ast.walk(self.tree.body[0]) if isinstance(it, ast.Call))
        built = next((it for it in calls if last_name(it.func) in self.module.classes), None)
        if built and not (built.args or built.keywords):
            yield from () if any(self._history()) else ["when new"]
        elif built and built.args and isinstance(given := built.args[0], ast.List | ast.Tuple | ast.Dict):
            count = len(given.keys if isinstance(given, ast.Dict) else given.elts)
            yield {0: "when empty", 1: "with one item"}.get(count, "with several items")
        if self.called.endswith(_COMPARISONS) and isinstance(last := self.tree.body[-1], ast.Assert):
            for claim in [it for it in ast.walk(last) if isinstance(it, ast.Compare)][-1:]:
                other = claim.comparators[0]
                itself = "for itself" if ast.dump(claim.left) == ast.dump(other) else ""
                yield from filter(None, [itself, edge("other", other), *looks("other", other)])

    def _history(self) -> Iterator[str]:
        for call in reversed(self.test.calls[: -(self.test.last_calls or 1)]):
            member = call.rpartition(".")[2]
            if "." in call and "<" not in call and not self._only_builds(call):
                name = OPERATIONS.get(member.strip("_"), member)
                yield "when called again" if call == self.called else f"after {name}"


def parameters_of(definition: Function | None) -> list[str]:
    found = [*definition.args.posonlyargs, *definition.args.args] if definition else []
    return [parameter.arg for parameter in found if parameter.arg not in ("self", "cls")]


def _fact(claim: ast.Compare) -> str:
    """What of an object it is about."""
    if re.search(r"\.(call_args|mock_calls|call_count|await_)", ast.unparse(claim.left)):
        return ""
    if isinstance(claim.left, ast.Call) and last_name(claim.left.func) in ("list", "dict", "set"):
        return "contents" if re.fullmatch(r"\w+\(.*?(\w|\.items\(\))\)", ast.unparse(claim.left)) else ""
    return noun(claim.left) if isinstance(claim.left, ast.Attribute) else ""


def _facet(claim: str) -> str:
    """Without its variable, so that a copy can be compared with its origin."""
    return re.sub(r"^(\w+\()?\w+(?=[.)])", r"\1", claim)


def result_in_words(claim: ast.Compare) -> str:
    expected, source = claim.comparators[0], ast.unparse(claim.comparators[0])
    if not isinstance(claim.ops[0], ast.Eq | ast.Is) or isinstance(claim.left, ast.Subscript):
        return ""
    if empty := {
        "''": "string",
        "[]": "list",
        "{}": "dict",
        "()": "tuple",
        "set()": "set",
        "b''": "bytes",
    }.get(source):
        return f"empty {empty}"
    if source in ("True", "False", "None", "0"):
        return spoken(ast.literal_eval(source))
    if isinstance(claim.left, ast.Call) and source in map(ast.unparse, claim.left.args[:1]):
        return "input unchanged"
    if isinstance(expected, ast.Name) and ast.unparse(claim.left).startswith(f"{source}."):
        return "itself"
    return noun(expected) if isinstance(expected, ast.Name | ast.Attribute) else ""
