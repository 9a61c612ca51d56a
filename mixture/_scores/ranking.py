"""The order of experts that did not all forecast the same rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import Loss
from mixture._scores.means import mean


def expert_order(
    experts: Sequence[Floats],
    y: Floats,
    loss: Loss,
    mean_of: Callable[[np.ndarray], Any] = mean,
    series: Any = (),
) -> Ints:
    """The experts' numbers from the best down, with a column for each series if there are several.

    Errors on different rows do not compare, so each expert goes by its loss over a leader's, on the rows that
    they share. The best must have half as many rows as any other: a few could flatter it.

    Args:
        experts: each one's forecasts, with NaN where it sleeps.
        y, loss: what they are scored on.
        mean_of, series: as for `comes_near_zero`.
    """
    own = np.array([mean_of(loss(values, y)) for values in experts])
    observed = ~np.isnan(y)
    if not any((np.isnan(values) & observed).any() for values in experts):
        return np.argsort(own, axis=0, kind="stable")
    shares = np.array([mean_of(~np.isnan(values) & observed) for values in experts])
    seldom = shares < shares.max(axis=0) / 2
    led = loss(chosen_forecasts(experts, np.lexsort((own, seldom), axis=0)[0], series), y)
    ratios = np.array([_ratio(loss(values, y), led, mean_of) for values in experts])
    best = np.lexsort((own, ratios, seldom), axis=0)[:1]
    np.put_along_axis(ratios, best, -np.inf, axis=0)
    return np.lexsort((own, ratios), axis=0)


def chosen_forecasts(experts: Sequence[Floats], chosen: Any, series: Any = ()) -> Floats:
    """On each row, the forecast of the expert whose number is chosen for its series."""
    forecasts = np.full(len(experts[0]), np.nan)
    for number in np.unique(chosen):
        np.copyto(forecasts, experts[number], where=np.asarray(chosen == number)[series])
    return forecasts


def _ratio(losses: Floats, benchmark: Floats, mean_of: Callable[[np.ndarray], Any]) -> Any:
    """One mean loss over another, on the rows that both have; NaN if there is none."""
    shared = ~np.isnan(losses + benchmark)
    own, other = (mean_of(np.where(shared, each, 0)) for each in (losses, benchmark))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((own == other) & (mean_of(shared) > 0), 1.0, np.divide(own, other))
