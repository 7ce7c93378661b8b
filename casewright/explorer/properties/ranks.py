"""How sure a finding is to be a bug. One of low rank is a nit."""

HIGH, MEDIUM, LOW = RANKS = ("high", "medium", "low")


def lowered(rank: str) -> str:
    return RANKS[min(RANKS.index(rank) + 1, len(RANKS) - 1)]
