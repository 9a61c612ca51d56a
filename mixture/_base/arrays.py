"""Array types, and the limit on what one call may allocate."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MEMORY_LIMIT = 8e9  # bytes of working memory for one call, beyond its input and results


def require_memory(size: float, what: str, mend: str) -> None:
    """Refuse a job before it starts, where it would need more than the limit."""
    if size > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would need {size / 1e9:,.1f} GB, and the limit is {MEMORY_LIMIT / 1e9:g} GB. {mend}"
        )
