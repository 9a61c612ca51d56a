"""One forecast against another, on the rows that both have."""

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats
from mixture._scores.diebold_mariano import Dependence
from mixture._scores.errors import gain
from mixture._scores.means import mean

SIGNIFICANCE = 0.05


class Contest(NamedTuple):
    """The losses of a forecast and of its benchmark, on the `rows` where neither is missing."""

    losses: Floats
    benchmark: Floats
    rows: slice | np.ndarray

    @classmethod
    def of(cls, losses: Floats, benchmark: Floats) -> "Contest":
        """From their losses on every row."""
        missing = np.isnan(losses) | np.isnan(benchmark)
        rows = np.flatnonzero(~missing) if missing.any() else slice(None)
        return cls(losses[rows], benchmark[rows], rows)

    def gain(self) -> float:
        """The per cent of the benchmark's loss that is saved."""
        return float(gain(mean(self.losses), mean(self.benchmark)))

    def test(self, dependence: Dependence) -> tuple[float, str | None]:
        """The p-value, and whether the forecast is "better", "worse" or "unclear". None on no rows."""
        if not len(self.losses):
            return np.nan, None
        saved = self.benchmark - self.losses
        p_value = dependence.p_value(saved, self.rows)
        if not p_value < SIGNIFICANCE:
            return p_value, "unclear"
        return p_value, "better" if saved.sum() > 0 else "worse"
