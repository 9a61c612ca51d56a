"""Which rows a band can vouch for."""

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.stretch import Stretch

RELIABLE = "reliable"  # the name under which a band's rule issues its verdict, as 0 or 1
WARM_UP, WARM_UP_BLOCKS = 20, 5  # the observations, and the blocks of them, that a band needs


def overdue(rows: Stretch, reach: Floats) -> Floats:
    """How many rows further ahead than the schedule each row is, with `reach` past the last one learned.

    It holds for the new rows of a stretch. Pending rows may have been due before the stretch begins.
    """
    index = rows.labels() if rows.schedule.timed else range(len(rows.y))
    return np.maximum(rows.schedule.known(index, rows.first) - reach, 0)


def verdict(seen: Floats, late: Floats, block: Floats | int = 1) -> dict[str, Floats]:
    return {RELIABLE: ((seen >= np.maximum(WARM_UP, WARM_UP_BLOCKS * block)) & (late == 0)).astype(float)}


def trusted(rows: Stretch, learned: np.ndarray) -> np.ndarray:
    """The verdict for a whole history at once, given which of its rows are learned."""
    seen = np.append(0, learned.cumsum())
    reach = np.append(0, np.maximum.accumulate(learned * np.arange(1, len(learned) + 1)))
    return verdict(seen[rows.known], overdue(rows, reach[rows.known]))[RELIABLE] > 0
