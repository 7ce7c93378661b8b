"""Ten functions that contradict their docs, among sound ones. benchmarks/findings.py lists them."""

from dataclasses import dataclass, field


def title_case(text: str) -> str:
    """Capitalize each word.

    >>> title_case("hello big world")
    'Hello Big World'
    """
    return text.capitalize()


def mean(values: list[float]) -> float:
    """The average of the values, or 0.0 for an empty list."""
    return sum(values) / len(values)


def square_root(x: float) -> float:
    """Raises ValueError if x is negative."""
    return abs(x) ** 0.5


def find_user(users: dict[str, int], name: str) -> int:
    """The user's id, or -1 if there is no such user."""
    for key, value in users.items():
        if key == name:
            return value


def collatz_steps(n: int) -> int:
    """How many steps it takes to reach 1."""
    if n < 1:
        raise ValueError("n must be positive")
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n - 1
        steps += 1
    return steps


def percent(part: int, whole: int) -> str:
    """计算百分比。

    percent(1, 4) 返回 "25%"
    """
    return f"{part // whole * 100}%" if whole else "0%"


def set_volume(level: int) -> int:
    """Set the volume.

    Raises:
        ValueError: If level is greater than 100.
    """
    if level > 101:
        raise ValueError("too loud")
    return level


def shipping_zone(country: str) -> str:
    """The zone for a country code."""
    if country == "US":
        return "domestic"
    if country == "CA":
        return neighbour  # noqa: F821
    return "world"


def half(n: int) -> int:
    """Half of n, rounded down."""
    return n / 2


@dataclass
class Stack:
    items: list[int] = field(default_factory=list)

    def push(self, item: int) -> None:
        self.items.append(item)

    def pop(self) -> int | None:
        """Remove the top item. Raises IndexError if the stack is empty."""
        return self.items.pop() if self.items else None


def clamp(x: int, low: int, high: int) -> int:
    """Keep x within bounds.

    >>> clamp(15, 0, 10)
    10
    """
    return max(low, min(x, high))


def first(items: list[int]) -> int:
    """The first item of a list that is not empty."""
    return items[0]


def divide(a: float, b: float) -> float:
    """Raises ZeroDivisionError if b is zero."""
    return a / b
