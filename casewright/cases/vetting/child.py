"""Run as a script: evaluates vetted predicates from stdin, and prints a line of JSON for each."""

import builtins
import json
import runpy
import sys
from contextlib import suppress
from pathlib import Path

MEMORY_BYTES = 1024**3
VALUE_CHARACTERS = 1_000_000


def main() -> None:
    with suppress(ImportError, ValueError):  # Windows has no such limit, and macOS refuses it
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    job = json.load(sys.stdin)
    own = runpy.run_path(str(Path(__file__).with_name("functions.py")))
    names = {name: own.get(name) or getattr(builtins, name) for name in job["names"]}
    for predicate, values in job["trials"]:
        result = None
        try:
            result = eval(predicate, {"__builtins__": {}, **names, **values})
            state, reason = "true" if result else "false", ""
        except (own["Unclear"], MemoryError, RecursionError) as error:
            state, reason = "unclear", str(error) or "the check is too large"
        except AssertionError as error:
            state, reason = "false", str(error)
        except Exception as error:  # such as a key that is missing
            state, reason = "broken", f"{type(error).__name__}: {error}"
        is_text = isinstance(result, str) and len(result) <= VALUE_CHARACTERS
        is_plain = is_text or (type(result) in (int, float) and abs(result or 0) < 1e100)
        print(json.dumps([state, reason[:300], result if is_plain else None]))


if __name__ == "__main__":
    main()
