"""Which rows a band can vouch for."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.timing import Timing
from mixture._kernel.stretch import Stretch

RELIABLE = "reliable"  # the name under which a band's rule issues `is_reliable`, as 0 or 1
WARM_UP, WARM_UP_BLOCKS = 20, 5  # the observations, and the blocks of them, that a band needs


def overdue(rows: Stretch, reach: Floats) -> Floats:
    """How many rows further ahead than the schedule each row is, with `reach` past the last one learned."""
    assert rows.due is not None
    return np.maximum(rows.due() - reach, 0)


def is_reliable(seen: Floats, late: Floats, block: Floats | int = 1) -> np.ndarray:
    """Whether each row comes after the warm-up, and is no further ahead than the schedule."""
    return (seen >= np.maximum(WARM_UP, WARM_UP_BLOCKS * block)) & (late == 0)


def trusted(schedule: Timing, index: pd.Index, known: Ints, learned: np.ndarray) -> np.ndarray:
    """`is_reliable` for a whole history at once, given how many rows each knew, and which are learned."""
    seen = np.append(0, learned.cumsum())
    past_each = np.where(learned, np.arange(1, len(learned) + 1), 0)
    reach = np.append(0, np.maximum.accumulate(past_each))
    return is_reliable(seen[known], np.maximum(schedule.known(index) - reach[known], 0))
