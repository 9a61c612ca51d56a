"""Wording that messages and views share."""


def count(number: int, noun: str) -> str:
    """A number and its noun, such as "1 row" or "2,000 switches"."""
    if number == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{number:,} {noun}{ending}"
