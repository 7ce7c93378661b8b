"""Prices and labels for a small web shop."""


def shipping_cost(weight_kg: float, express: bool = False) -> float:
    """Price of one parcel: 5 up to 2 kg, then 1.5 for each further kg. Express doubles it."""
    if weight_kg <= 0:
        raise ValueError("weight must be positive")
    cost = 5.0 if weight_kg <= 2 else 5.0 + 1.5 * (weight_kg - 2)
    return cost * 2 if express else cost


def apply_coupon(total: int, code: str) -> int:
    """The total after a coupon. HALF halves it; TEN takes 10 off an order of 50 or more."""
    if code == "HALF":
        return total // 2
    if code == "TEN" and total >= 50:
        return total - 10
    return total


def escape(name: str) -> str:
    """A customer's name, made safe for the HTML of a parcel label.

    >>> escape("Smith & Sons")
    'Smith &amp; Sons'
    """
    return name.replace("&", "&amp;").replace("<", "&lt;")


def unescape(html: str) -> str:
    """The name on a label, as the customer typed it."""
    return html.replace("&amp;", "&").replace("&lt;", "<")
