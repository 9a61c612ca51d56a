"""Experts' forecasts as they were issued, where a revision has since replaced them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints, read_only
from mixture._state.snapshot import Screened


class Superseded(NamedTuple):
    """An entry for each forecast that was revised. Saved files hold these names.

    Rules learn from the revised values. These explain what was issued, and are the ones that are scored.
    """

    rows: Ints = np.empty(0, np.int64)
    columns: Ints = np.empty(0, np.int64)
    given: Floats = np.empty(0)
    verdicts: np.ndarray = np.empty(0, np.int8)  # the screen's, on the given values

    def restored(self, revised: Screened) -> Screened:
        """Every row, with these forecasts and their verdicts back in their places."""
        if not len(self.rows):
            return revised
        data, verdicts = revised
        experts = data.experts.copy()
        codes = np.zeros(experts.shape, np.int8) if verdicts.experts is None else verdicts.experts.copy()
        experts[self.rows, self.columns], codes[self.rows, self.columns] = self.given, self.verdicts
        return Screened(data._replace(experts=read_only(experts)), verdicts._replace(experts=codes))
