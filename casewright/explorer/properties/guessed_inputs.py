"""Calls and objects that the search did not come upon: guessed from names, and made by the package's functions."""

from __future__ import annotations

import collections.abc as abc
import enum
import inspect
import re
import sys
import typing
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from ..literals import literal
from ..operations import EMPTY, Parameter
from ..type_hints import options
from .claims import HOLDS
from .corpus import NAMED_VALUES, Argument, Corpus, History, Sample

_MOST_FUNCTIONS = 60
_MOST_OPTIONS = 30
_CONTENTS = {
    str: ["'apple'", "'two words'"],
    int: ["3", "120"],
    float: ["1.5", "120.25"],
    abc.Mapping: ["{'a': 1, 'b': 2, 'c': 3}", "{'a': 1}"],
    abc.Iterable: ["[1, 2, 3, 4, 5]", "[3, 1]"],
}
_DERIVED = {
    str: ["{it} + 'pie'", "'pie' + {it}", "{it}.replace('a', 'o')", "{it}[1:]", "{it} * 2"],
    int: ["{it} + 2", "{it} - 5", "-{it}", "{it} * 3"],
    float: ["{it} + 2.5", "{it} - 5", "-{it}", "{it} * 3"],
}
_OF_A_TYPE = {int: ["2"], float: ["0.5"], bool: ["True", "False"]}


def guess_calls(corpus: Corpus) -> None:
    """For functions with no call to rely on, the arguments that their parameters' names suggest."""
    for operation in corpus.runner.operations.roots:
        if not operation.function or not corpus.may_concern(operation.function.__qualname__):
            continue
        if "{args}" not in operation.form or any(it.trusted for it in corpus.samples.get(operation, ())):
            continue
        required = [
            it for it in operation.parameters if it.default is EMPTY and it.kind < it.kind.VAR_POSITIONAL
        ]
        choices = [
            next((sources for name, sources in NAMED_VALUES.items() if re.search(name, it.name)), [])
            for it in required
        ]
        for arguments in islice(product(*choices), 4):
            corpus.add([operation.form.format(args=", ".join(arguments))], natural=False)


def package_functions(corpus: Corpus) -> list[str]:
    """Source for each public function of the package, or of the module, that can be called with one argument."""
    subject, found = corpus.subject, {}
    offered = {f"{subject.package}.{name}": it for name, it in vars(sys.modules[subject.package]).items()}
    for source, function in {**offered, **subject.public()}.items():
        if inspect.isfunction(function) and subject.owns(function) and not function.__name__.startswith("_"):
            parameters = list(inspect.signature(function).parameters.values())
            fits = parameters and all(
                it.default is not EMPTY or it.kind is it.VAR_KEYWORD for it in parameters[1:]
            )
            if fits and not corpus.runner.hazards.can_change(function):
                found[function] = source
    return list(found.values())[:_MOST_FUNCTIONS]


def make_objects(corpus: Corpus) -> None:
    """A class that extends a built-in is often not meant to be called: a function of its package makes it."""
    for kind in dict.fromkeys(filter(inspect.isclass, corpus.subject.public().values())):
        base = next((it for it in _CONTENTS if issubclass(kind, it)), None)
        if not base or issubclass(kind, enum.Enum) or not corpus.may_concern(kind.__qualname__):
            continue
        name, title = corpus.name_for(kind), corpus.subject.name_of(kind)

        def makes(*steps: str, name: str = name, title: str | None = title) -> bool:
            return corpus.prover.run([*steps, f"assert type({name}) is {title}"]).verdict == HOLDS

        first = _CONTENTS[base][0]
        proof = (
            f"assert len({name}) == len({first})"
            if base in (abc.Mapping, abc.Iterable)
            else f"assert {name} == {first}"
        )
        makers = (it for it in [title, *package_functions(corpus)] if makes(f"{name} = {it}({first})", proof))
        if not (maker := next(makers, None)):
            continue
        made = [(f"{name} = {maker}({contents})",) for contents in _CONTENTS[base]]
        derived = [(*made[0], f"{name} = {way.format(it=name)}") for way in _DERIVED.get(base, ())]
        histories = [History(steps, name) for steps in [*made, *derived] if makes(*steps)]
        # What the search built by hand, where a function should have, may lack what that function sees to.
        others = [it for it in corpus.histories.get(kind, []) if it.natural or maker == title]
        corpus.histories[kind] = [*histories, *others]


def with_each_option(corpus: Corpus, sample: Sample) -> Iterator[Sample]:
    """The sample with one more option: a flag turned over, a choice that the code knows, or a number."""
    given = [argument.parameter for argument in sample.arguments]
    optional = [it for it in sample.operation.parameters if it.default is not EMPTY and it not in given]
    found = ((it, source) for it in optional for source in _settings(corpus, it))
    for parameter, source in islice(found, _MOST_OPTIONS):
        value = eval(source, dict(corpus.subject.values))
        yield replace(
            sample, arguments=(*sample.arguments, Argument(parameter, source, value, True)), natural=False
        )


def _settings(corpus: Corpus, parameter: Parameter) -> list[str]:
    default, hints = parameter.default, options(parameter.hint)
    if parameter.kind is inspect.Parameter.POSITIONAL_ONLY or parameter.name.startswith("_"):
        return []
    if type(default) is bool:
        return [repr(not default)]
    types, compared = corpus.reader.usage(parameter)
    choices = [
        it for hint in hints if typing.get_origin(hint) is typing.Literal for it in typing.get_args(hint)
    ]
    choices += list(type(default)) if isinstance(default, enum.Enum) else []
    choices += [it for it in compared if type(it) is str is type(default)]
    sources = [literal(it, corpus.subject, False) for it in choices if it != default]
    if type(default) in (int, float):
        sources.append(repr(default))
    elif default is None:
        sources += [
            source for kind, listed in _OF_A_TYPE.items() if kind in (*hints, *types) for source in listed
        ]
    return list(dict.fromkeys(filter(None, sources)))
