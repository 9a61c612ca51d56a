"""Forecasts from a fit that is not trusted to keep to what each issue knew."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture.experts._backtest.roster import OWN_BUILDERS
from mixture.experts._features.table import Features, LookAheadError
from mixture.experts.ar import AR
from mixture.experts.builder import Builder, Fit

_EARLY_CUTS = 7  # a week of daily issues, so that a fit that peeks on some days only is caught too
_ROUNDING = 1e-5  # of the largest forecast. In single precision, a sum may depend on the batch's size.


def is_trusted(builder: Builder | None) -> bool:
    """Whether all of a builder's code is ours, which the tests hold to `check_builder`."""
    if type(builder) is AR:
        return builder.base is None or is_trusted(builder.base)
    return type(builder) in OWN_BUILDERS


def forecasts_of(fit: Fit, features: Features) -> pd.DataFrame:
    """A fit's forecasts, on the numbers of the rows."""
    forecasts = pd.DataFrame(fit.predict(features))
    if len(forecasts) != len(features):
        raise ValueError(f"{fit!r} gave {len(forecasts):,} forecasts for {len(features):,} rows.")
    return pd.DataFrame(
        forecasts.to_numpy(float), range(features.span.start, features.span.stop), forecasts.columns
    )


def checked_forecasts(name: Hashable, fit: Fit, features: Features, issues: Ints) -> pd.DataFrame:
    """`forecasts_of`, refused if they change when the rows of later issues are withheld.

    `issues` numbers each row's issue. A fit that draws at random cannot be checked, and is instead handed
    one issue at a time.
    """
    start, stop = features.span.start, features.span.stop
    edges = (start + 1 + np.flatnonzero(np.diff(issues))).tolist()
    forecasts = forecasts_of(fit, features)
    for cut in sorted({*edges[:_EARLY_CUTS], *edges[len(edges) // 2 :][:1]}):
        earlier = features.between(start, cut)
        blind = forecasts_of(fit, earlier)
        if not (changed := _differing(blind, forecasts.iloc[: cut - start])).any():
            continue
        if _differing(blind, forecasts_of(fit, earlier)).any():
            limits = pairwise([start, *edges, stop])
            return pd.concat([forecasts_of(fit, features.between(*issue)) for issue in limits])
        raise LookAheadError(
            f"{name!r} looks ahead: its forecast of {earlier.table.index[changed.argmax()]} changes with the "
            "rows of later issues, whose lags show what was not yet known. In predict, read only a row's own "
            "features, earlier rows or features.recent: no shift(-n), bfill, or mean over the whole table."
        )
    return forecasts


def _differing(some: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """The rows on which two tables differ by more than rounding."""
    values = some.to_numpy()
    slack = _ROUNDING * np.abs(values[np.isfinite(values)]).max(initial=0)
    alike = np.isclose(values, others.reindex(columns=some.columns), rtol=0, atol=slack, equal_nan=True)
    return ~alike.all(axis=1)
