"""A small shop's prices, in cents. It has one bug, which docs/developer.md finds."""


def shipping(total: int) -> int:
    """Shipping costs 495, and is free from a total of 5000."""
    if total < 0:
        raise ValueError("the total is negative")
    return 0 if total >= 5000 else 495


def format_price(cents: int) -> str:
    """Write a price as the customer sees it.

    >>> format_price(1250)
    '12.50'
    """
    return f"{cents / 100:.2f}"


def parse_price(text: str) -> int:
    """Read a price back into cents.

    >>> parse_price("12.50")
    1250
    """
    return int(float(text) * 100)
