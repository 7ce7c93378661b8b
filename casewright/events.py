"""The one stream of events that progress displays and usage counts are fed from."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from casewright.redaction import hidden
from casewright.results import Usage


@dataclass(frozen=True)
class Step:
    text: str


@dataclass(frozen=True)
class Notice:
    """Something that the user must see even with no display, such as a large download."""

    text: str


@dataclass(frozen=True)
class Progress:
    label: str
    done: int
    total: int


@dataclass(frozen=True)
class ModelCalled:
    usage: Usage
    seconds: float


Event = Step | Notice | Progress | ModelCalled
Listener = Callable[[Event], None]


def _plain_display(event: Event) -> None:
    watched = "ipykernel" in sys.modules or sys.stderr.isatty()
    if isinstance(event, Notice) or (watched and isinstance(event, Step)):
        print(f"casewright: {event.text}", file=sys.stderr, flush=True)


# Context variables follow LangChain into its threads and tasks, so parallel runs stay apart.
_display: ContextVar[Listener] = ContextVar("display", default=_plain_display)
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


def emit(event: Event) -> None:
    if isinstance(event, Step | Notice):
        event = replace(event, text=hidden(event.text))
    elif isinstance(event, Progress):
        event = replace(event, label=hidden(event.label))
    for listener in (_display.get(), *_listeners.get()):
        listener(event)


@contextmanager
def displayed_by(display: Listener) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def metered() -> Iterator[Usage]:
    """Count the model calls made inside the block."""
    usage = Usage()
    with listening(lambda event: usage.add(event.usage) if isinstance(event, ModelCalled) else None):
        yield usage
