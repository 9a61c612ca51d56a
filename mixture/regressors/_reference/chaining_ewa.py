"""Chaining EWA over the nested nets of a finite family."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import between
from mixture._base.arrays import Floats, require_memory
from mixture._base.schedule import Schedule
from mixture._engine.run import Runner
from mixture._inputs.sleepers import AwakeForecasts
from mixture._kernel.stretch import Stretch
from mixture.regressors._inputs import Problem, Range
from mixture.regressors._reference.multivariable import forecast_sums
from mixture.regressors._reference.nets import distances_of, nested_nets
from mixture.rules.ewa import EWA


def chaining_ewa(
    y: Any,
    x: Any,
    *,
    gamma: float = 0.25,
    nets: str = "causal",
    y_range: Range = (-1, 1),
    schedule: Schedule | str | None = None,
) -> pd.Series:
    """Chaining EWA (Gaillard and Gerchinovitz, 2015). Each column of `x` is one function's value on each row.

    Net k covers the functions within γ / 2^k, in units of half of `y_range`. Multi-variable EG refines each
    of the N_0 coarsest functions by the N_k increments between nets, and EWA mixes the results. With
    `nets="hindsight"`, the nets come from all the rows of `x`, and the square-loss regret against the best
    column is at most 5 + 50 ln N_0 + 30 γ √(2T) Σ 2^−k √(ln N_k), on the default range. "causal" nets come
    from known rows only, and all starts afresh after rows 1, 2, 4, and so on.

    Args:
        y: the observations, or the name of a column of `x`.
        x: a column for each function of the family, within `y_range`.
        gamma: the radius γ of the coarsest net, above 0 and up to 1.
        nets: 'causal' or 'hindsight'.
        y_range: (low, high), which y never passes.
        schedule: what is known of y at issue time. The default is one step ahead.

    >>> from mixture.regressors.examples import line, lines, sample
    >>> y, x = sample(line, 1000)
    >>> round(float(((chaining_ewa(y, lines(x), nets="hindsight") - line(x)) ** 2).mean()), 2)
    0.01
    """
    if nets not in ("causal", "hindsight"):
        raise ValueError(f"Unknown nets {nets!r}. Use causal or hindsight.")
    gamma, problem = between(gamma, "gamma", 0, 1), Problem.of(y, x, schedule)
    data, (count, size) = problem.data, problem.data.experts.shape
    require_memory(32 * size**2, f"The nets of {size:,} functions", "Keep fewer columns in x.")
    outcomes = problem.rescaled(data.y, y_range, "y", "y_range")
    family = AwakeForecasts.of(problem.rescaled(data.experts, y_range, "x", "y_range"), None).filled()
    present = np.flatnonzero(~np.isnan(family[:, 0]))

    def rows_in(start: int, stop: int) -> np.ndarray:
        return present[slice(*np.searchsorted(present, [start, stop]))]

    predictions, distances = np.full(count, np.nan), np.zeros((size, size))
    start = measured = 0
    while start < count:
        horizon, known = (max(start, 1), problem.known[start]) if nets == "causal" else (count, count)
        np.maximum(distances, distances_of(family[rows_in(measured, known)]), out=distances)
        picked = rows_in(start, start + horizon)
        if len(picked):
            rows = problem.rows(picked, outcomes[picked], family[picked])
            predictions[picked] = _forecast(rows, distances, gamma, horizon)
        start, measured = start + horizon, known
    return problem.result(predictions, "chaining_ewa", y_range)


def _forecast(rows: Stretch, distances: Floats, gamma: float, horizon: int) -> Floats:
    coarse, increments = nested_nets(distances, gamma, horizon)
    bounds = 30 * gamma / 2.0 ** np.arange(1, len(increments) + 1)
    refined = forecast_sums(rows, coarse, increments, bounds, horizon)
    return EWA(1 / 50).forecast(rows.over(refined), Runner()).predictions
