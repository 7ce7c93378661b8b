"""A chain that generates on first use and then repeats itself."""

import threading
from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda

from casewright.code import Code


def once(make: Callable[[], Code]) -> Runnable[Any, Code]:
    """Placed in front of an agent, a chain is called at every step, and must not generate each time."""
    made: list[Code] = []
    lock = threading.Lock()

    def load_case(_: Any) -> Code:
        with lock:
            if not made:
                made.append(make())
        return made[0]

    return RunnableLambda(load_case)
