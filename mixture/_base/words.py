"""Wording that messages and views share."""

from collections.abc import Sequence

MOST_LISTED = 3


def count(number: int, noun: str) -> str:
    """A number and its noun, such as "1 row" or "2,000 switches"."""
    if number == 1 or noun == "series":
        return f"{number:,} {noun}"
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{number:,} {noun}{ending}"


def listing(items: Sequence[object], separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    rest = [f"and {len(items) - MOST_LISTED:,} more"] if len(items) > MOST_LISTED else []
    return separator.join([*map(str, items[:MOST_LISTED]), *rest])
