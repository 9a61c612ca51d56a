"""Array types, small helpers for arrays, and the limit on what one call may allocate."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MEMORY_LIMIT = 8e9  # bytes of working memory for one call, beyond its input and results
_GOLDEN = (5**0.5 - 1) / 2


def require_memory(size: float, what: str, mend: str) -> None:
    """Refuse a job before it starts, where it would need more than the limit."""
    if size > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would need {size / 1e9:,.1f} GB, and the limit is {MEMORY_LIMIT / 1e9:g} GB. {mend}"
        )


def read_only(values: np.ndarray) -> np.ndarray:
    """The same memory, through a view that refuses changes."""
    view = values.view()
    view.flags.writeable = False
    return view


def spaced_rows(size: int, most: int) -> Ints:
    """Some of `size` rows from all over, in order. A fixed step of a day would only ever see midnight."""
    if size <= most:
        return np.arange(size)
    return np.sort((np.arange(most) * _GOLDEN % 1 * size).astype(int))
