"""One refusal for all that is wrong with a frame. Code in a mend is in backticks, and calls it `frame`."""

from collections.abc import Hashable, Sequence

Fault = TypeError | ValueError
_MOST_NAMES = 8


class SeveralFaults(TypeError, ValueError):
    """A list of faults. It is caught wherever one of them alone would be."""


def refuse(faults: Sequence[Fault]) -> None:
    """Raise the faults as one, if there are any."""
    if len(faults) == 1:
        raise faults[0] from None
    if faults:
        lines = [f"{number}. {fault}" for number, fault in enumerate(faults, 1)]
        raise SeveralFaults("\n".join([f"There are {len(faults)} things to mend.", *lines])) from None


def about_columns(names: Sequence[Hashable], role: str, cause: str, mend: str) -> str:
    """The message for columns that share a fault. `cause` is said of the first."""
    others = ", ".join(map(repr, names[1:_MOST_NAMES]))
    if len(names) > _MOST_NAMES:
        others += f" and {len(names) - _MOST_NAMES} more"
    same = f" The same goes for {others}." if others else ""
    return f"Column {names[0]!r} of {role} {cause}.{same} {mend}"
