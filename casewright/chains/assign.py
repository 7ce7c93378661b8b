"""`RunnablePassthrough.assign`, for a chain that must hear Ctrl-C."""

from typing import Any

from langchain_core.runnables import Runnable, RunnableAssign, RunnableConfig, RunnableParallel


def assign_in_this_thread(**chains: Runnable[Any, Any]) -> RunnableAssign:
    """LangChain gives each chain a worker thread, which Ctrl-C never reaches, and then waits for it to end."""
    return RunnableAssign(_InThisThread(steps__=chains))


class _InThisThread(RunnableParallel[dict[str, Any]]):
    def invoke(
        self, input: dict[str, Any], config: RunnableConfig | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        return {key: chain.invoke(input, config) for key, chain in self.steps__.items()}
