"""Experts' forecasts as they were issued, where a revision has since replaced them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints


class Superseded(NamedTuple):
    """An entry for each forecast that was revised. Saved files hold these names.

    Rules learn from the revised values. These explain what was issued, and are the ones that are scored.
    """

    rows: Ints = np.empty(0, np.int64)
    columns: Ints = np.empty(0, np.int64)
    given: Floats = np.empty(0)
    sound: Floats = np.empty(0)  # NaN where the screen had set the given value aside

    def written_over(self, experts: Floats, values: Floats) -> Floats:
        """The revised forecasts of every row, with `given` or `sound` back in their places."""
        if not len(self.rows):
            return experts
        experts = experts.copy()
        experts[self.rows, self.columns] = values
        return experts
