"""Several mixtures of one series, on the rows of the first."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._inputs.frames import read_beside
from mixture._screen.screening import Verdicts
from mixture._screen.verdicts import SOUND
from mixture._state.snapshot import Screened, Snapshot


def pooled(snapshots: Mapping[str, Snapshot]) -> tuple[Screened, dict[str, Floats]]:
    """The observations with the experts of all the mixtures, and each mixture's forecasts.

    Experts that share a name count as one, with the forecasts that the earliest mixture has.
    """
    first_label, first = next(iter(snapshots.items()))
    forecasts, experts, awake, codes = {}, {}, {}, {}
    for label, snapshot in snapshots.items():
        data = snapshot.given
        try:
            found = read_beside(
                pd.Series(np.arange(len(data.y), dtype=float), data.index), first.data, "mixture"
            )
        except (TypeError, ValueError):
            raise ValueError(
                f"The rows of {label!r}, from {data.index[0]}, do not line up with those of {first_label!r}, "
                f"from {first.data.index[0]}. Compare mixtures on one kind of index, with times in common."
            ) from None
        absent, rows = np.isnan(found), np.nan_to_num(found).astype(int)
        y = np.where(absent, np.nan, snapshot.data.y[rows])
        differs = np.abs(y - first.data.y) > 1e-6 * np.abs(y)
        if differs.any():
            raise ValueError(
                f"The mixtures {first_label!r} and {label!r} have different observations at "
                f"{first.data.index[differs.argmax()]}. Compare mixtures of one series, in one unit."
            )
        forecasts[label] = np.where(absent, np.nan, snapshot.predictions[rows])
        verdicts = snapshot.verdicts.experts
        for column, name in enumerate(data.names):
            if name not in experts:
                experts[name] = np.where(absent, np.nan, data.experts[rows, column])
                awake[name] = np.ones(len(rows)) if data.awake is None else data.awake[rows, column]
                codes[name] = np.where(absent, SOUND, SOUND if verdicts is None else verdicts[rows, column])
    given = first.given._replace(
        names=pd.Index(list(experts), tupleize_cols=False),
        experts=np.array(list(experts.values())).T,
        awake=np.array(list(awake.values())).T,
    )
    return Screened(given, Verdicts(first.verdicts.y, np.array(list(codes.values())).T)), forecasts
