"""One refusal for all that is wrong with a frame. Code in a mend is in backticks, and calls it `frame`."""

from collections.abc import Hashable, Sequence

import pandas as pd

Fault = TypeError | ValueError
_MOST_NAMES = 8
_MOST_TITLE_ROWS = 20


class SeveralFaults(TypeError, ValueError):
    """A list of faults. It is caught wherever one of them alone would be."""


def refuse(faults: Sequence[Fault]) -> None:
    """Raise the faults as one, if there are any."""
    if len(faults) == 1:
        raise faults[0] from None
    if faults:
        lines = [f"{number}. {fault}" for number, fault in enumerate(faults, 1)]
        raise SeveralFaults("\n".join([f"There are {len(faults)} things to mend.", *lines])) from None


def layout_faults(frame: pd.DataFrame, role: str) -> list[Fault]:
    """Signs that a file was split at the wrong places. Its other faults cannot be seen until it is not."""
    header = [str(name) for name in (*frame.index.names, *frame.columns) if name is not None]
    for separator in ";\t":
        if header and header[0].count(separator) > 1:
            mend = f"Read the file with `sep={separator!r}`."
            return [ValueError(f"The names of {role} run together, as in {header[0][:40]!r}. {mend}")]
    if 2 * sum(name.startswith("Unnamed: ") for name in header) >= len(header) > 1:
        for row, cells in enumerate(frame.head(_MOST_TITLE_ROWS).to_numpy(object), 1):
            if all(isinstance(cell, str) for cell in cells):
                mend = f"Read the file with `header={row}`."
                return [ValueError(f"The names of {role} are in a row, under a title: {list(cells)}. {mend}")]
    return []


def about_columns(names: Sequence[Hashable], role: str, cause: str, mend: str) -> str:
    """The message for columns that share a fault. `cause` is said of the first."""
    others = ", ".join(map(repr, names[1:_MOST_NAMES]))
    if len(names) > _MOST_NAMES:
        others += f" and {len(names) - _MOST_NAMES} more"
    same = f" The same goes for {others}." if others else ""
    return f"Column {names[0]!r} of {role} {cause}.{same} {mend}"
