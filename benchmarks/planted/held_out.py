"""Ten more functions that contradict their docs, among sound ones."""

from collections.abc import Iterator


def chunks(items: list[int], size: int) -> Iterator[list[int]]:
    """Split a list into runs; the last may be shorter.

    >>> list(chunks([1, 2, 3, 4, 5], 2))
    [[1, 2], [3, 4], [5]]
    """
    if size < 1:
        raise ValueError("size must be positive")
    for start in range(0, len(items) - size + 1, size):
        yield items[start : start + size]


def parse_port(text: str) -> int:
    """Read a port number.

    :raises ValueError: if text is empty
    """
    return int(text) if text.strip() else 0


def discount(price: float, rate: float) -> float:
    """打折后的价格。如果 price 小于 0，抛出 ValueError。"""
    return round(price * (1 - rate), 2)


def last_word(sentence: str) -> str:
    """The last word. An empty sentence gives an empty string."""
    return sentence.split()[-1]


def grade(score: int) -> str:
    """The letter for a score."""
    if score >= 90:
        letter = "A"
    elif score > 60:
        letter = "B"
    elif score < 60:
        letter = "F"
    return letter


def greet(name: str, title: str | None = None) -> str:
    """A greeting, with the title if there is one."""
    return "Hello " + title.strip() + " " + name


def tags(line: str) -> list[str]:
    """The comma-separated tags of a line."""
    if "," not in line:
        return line
    return [tag.strip() for tag in line.split(",")]


def digit_sum(n: int) -> int:
    """The sum of the digits. A negative number is treated as positive."""
    total = 0
    while n:
        total += n % 10
        n //= 10
    return total


def colour_code(name: str) -> str:
    """The hex code of a colour.

    Raises
    ------
    ValueError
        If name is unknown.
    """
    return {"red": "#f00", "green": "#0f0"}[name]


class Account:
    """A balance.

    >>> account = Account(100)
    >>> account.withdraw(30)
    >>> account.balance
    70
    """

    def __init__(self, balance: int) -> None:
        self.balance = balance

    def withdraw(self, amount: int) -> None:
        self.balance += amount


def initials(name: str) -> str:
    """The first letter of each word; an empty name gives an empty string."""
    return "".join(word[0] for word in name.split())


def factorial(n: int) -> int:
    """The factorial of n, which must not be negative."""
    return 1 if n == 0 else n * factorial(n - 1)


def lookup(table: dict[str, int], key: str) -> int | None:
    """The value, or None."""
    return table.get(key)
