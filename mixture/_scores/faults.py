"""What the screen kept out of the scores, and the scores with it put back."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS
from mixture._scores.comparison import Comparison
from mixture._state.snapshot import Screened


def fault_columns(screened: Screened, forecasts: Mapping[str, Floats], names: pd.Index) -> pd.DataFrame:
    """For each name of a score table: the values set aside, and its RMSE with every value as it was given.

    An oracle was fitted without them, so it has no such RMSE.
    """
    comparison = Comparison.of(screened.given, SQUARE_LOSS, forecasts).with_faults(screened)
    faulty = {entry.name: entry.faulty for entry in comparison.entries}
    errors = {entry.name: comparison.error(entry) for entry in comparison.entries}
    columns = {
        "left_out": comparison.left_out,
        "faulty": [faulty.get(name, 0) for name in names],
        "raw_RMSE": [errors.get(name, np.nan) for name in names],
    }
    return pd.DataFrame(columns, names)


def without_empty_counts(table: pd.DataFrame) -> pd.DataFrame:
    """A table without those counts of faulty values that are zero on every line."""
    return table.drop(columns=[name for name in ("left_out", "faulty") if not table[name].any()])
