"""A random sample of generated tests, for a reader to judge as a reviewer would.

python -m benchmarks.sample COUNT SEED TEST_FILE=MODULE_FILE ... > sample.md

The files take turns, so that a large one does not fill the sample.
"""

import ast
import itertools
import random
import sys
import textwrap
from pathlib import Path

from casewright.chains.formatting import with_tidy_imports
from casewright.chains.merging import IMPORTS, split
from casewright.chains.unit.behaviours import OPERATIONS
from casewright.naming import words
from casewright.sources.python import read_module

MOST_FUNCTIONS = 3


def with_what_it_needs(test, parts):
    needed = [test, *(it for it in parts if it.node and it.is_implicit and not isinstance(it.node, ast.Expr))]
    for part in needed:
        needed += [it for it in parts if it.name in part.uses and not it.is_test and it not in needed]
    imports = [it for it in parts if it.name == IMPORTS]
    return with_tidy_imports("".join(it.text for it in parts if it in (*imports, *needed))).strip()


def functions_tested(test, path):
    """Those that its name mentions come first, and then those that it calls."""
    source, title = path.read_text("utf-8"), f" {' '.join(words(test.name))} "
    named = {getattr(it, "attr", None) or getattr(it, "id", "") for it in ast.walk(test.tree)}
    scored = []
    for name, node in read_module(path).definitions.items():
        owner, _, member = name.rpartition(".")
        spoken = OPERATIONS.get(member.strip("_"), member) if member.startswith("__") else member
        is_of_its_class = owner in named or f" {' '.join(words(owner))} " in title
        score = 2 * (f" {' '.join(words(spoken))} " in title) + (member in named)
        score += member == "__init__" and is_of_its_class
        if score:
            scored.append((-score - is_of_its_class * 1.5, node.lineno, name, node))
    for *_, name, node in sorted(scored)[:MOST_FUNCTIONS]:
        first = min(it.lineno for it in (node, *node.decorator_list))
        yield f"# {name}\n" + textwrap.dedent("\n".join(source.split("\n")[first - 1 : node.end_lineno]))
    if not scored:
        yield source


def main(count, seed, *pairs):
    chance, piles = random.Random(seed), []
    for pair in pairs:
        tests, module = map(Path, pair.split("="))
        parts = split(tests.read_text("utf-8"))
        pile = [(it, parts, module) for it in parts if it.is_test]
        piles.append(chance.sample(pile, len(pile)))
    drawn = [it for turn in itertools.zip_longest(*piles) for it in turn if it][: int(count)]
    chance.shuffle(drawn)
    for number, (test, parts, module) in enumerate(drawn, 1):
        code = "\n\n".join(functions_tested(test, module))
        print(f"## {number}. {test.name}\n\n```python\n{with_what_it_needs(test, parts)}\n```\n")
        print(f"The code under test:\n\n```python\n{code}\n```\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
