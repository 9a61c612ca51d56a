"""Regressors on one covariate that cut its range into independent cells."""

import math
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import between, whole
from mixture._base.arrays import Floats, require_memory
from mixture._base.schedule import Schedule
from mixture.regressors._inputs import LARGEST_COUNT, Problem, Range
from mixture.regressors._reference.dyadic_cell import Tuning, forecast_cell

_FLAT = np.zeros(1)
_DEEPEST = 52  # a position has no more binary digits


def dyadic_chaining(
    y: Any,
    x: Any,
    *,
    x_range: Range = (0, 1),
    y_range: Range = (-1, 1),
    horizon: int | None = None,
    schedule: Schedule | str | None = None,
) -> pd.Series:
    """Dyadic Chaining (Gaillard and Gerchinovitz, 2015), for Lipschitz functions of one covariate.

    On the default ranges, with T the `horizon` and A = ⌈T^⅓⌉, its square-loss regret against any 1-Lipschitz
    function is at most 32 A ln(2A + 1) + 65 √(T/A) + 3.

    Args:
        y: the observations, or the name of a column of `x`.
        x: one covariate.
        x_range: (low, high), which x never passes.
        y_range: (low, high), which y never passes.
        horizon: the number of rows that it is tuned for. The default is the number given.
        schedule: what is known of y at issue time. The default is one step ahead.

    >>> from mixture.regressors.examples import rough, sample
    >>> y, x = sample(rough, 1000)
    >>> round(float(((dyadic_chaining(y, x) - rough(x)) ** 2).sum()))
    17
    """
    problem = Problem.of(y, x, schedule)
    rounds = problem.horizon(horizon)
    cells = _ceiling(rounds ** (1 / 3))
    depth = _ceiling(math.log2(rounds / cells))
    tuning = Tuning(rate=1 / 32, depth=depth, radius=1 / cells, shrink=1 / 2, gradient_bound=8)
    predictions = _by_cell(problem, x_range, y_range, cells, _grid(1 / cells, 1), _FLAT, tuning)
    return problem.result(predictions, "dyadic_chaining", y_range)


def holder_chaining(
    y: Any,
    x: Any,
    *,
    smoothness: float = 2,
    constant: float = 1,
    x_range: Range = (0, 1),
    y_range: Range = (-1, 1),
    horizon: int | None = None,
    schedule: Schedule | str | None = None,
) -> pd.Series:
    """Dyadic Chaining for Hölder functions m, of a `smoothness` β above ½ and up to 2.

    With λ the `constant`, on the default ranges: |m(x) − m(x')| ≤ λ |x − x'|^β for β ≤ 1. Above that,
    |m'| ≤ 1 and m' meets that condition with β − 1, so β = 2 means |m''| ≤ λ; lines then replace constants.
    It aims at a regret of order T^(1/(2β + 1)), and no bound is proved for this tuning.

    Args:
        y: the observations, or the name of a column of `x`.
        x: one covariate.
        smoothness: the exponent β.
        constant: the factor λ.
        x_range: (low, high), which x never passes.
        y_range: (low, high), which y never passes.
        horizon: the number of rows that it is tuned for. The default is the number given.
        schedule: what is known of y at issue time. The default is one step ahead.

    >>> from mixture.regressors.examples import sample, smooth
    >>> y, x = sample(smooth, 1000)
    >>> round(float(((holder_chaining(y, x, constant=6) - smooth(x)) ** 2).sum()))
    4
    """
    beta, constant = between(smoothness, "smoothness", 0.5, 2), between(constant, "constant", 0, 1e6)
    problem = Problem.of(y, x, schedule)
    rounds = problem.horizon(horizon)
    gamma, terms = rounds ** (-beta / (2 * beta + 1)), math.ceil(beta)
    # Cells so narrow that a Taylor polynomial errs by at most γ in each.
    cells = max(_ceiling((constant / max(beta, 1) / gamma) ** (1 / beta) / 2), 1)
    depth = min(_ceiling(math.log2(gamma * rounds) / beta), _DEEPEST)
    error_bound = 2 + terms * sum(2 * gamma / 2 ** (beta * level) for level in range(depth))
    tuning = Tuning(1 / (2 * error_bound**2), depth, 2 * gamma, 2**-beta, 2 * error_bound, terms)
    tilts = _grid(gamma, 1 / (2 * cells)) if terms == 2 else _FLAT
    predictions = _by_cell(problem, x_range, y_range, cells, _grid(gamma, 1), tilts, tuning)
    return problem.result(predictions, "holder_chaining", y_range)


def net_ewa(
    y: Any,
    x: Any,
    *,
    cells: int | None = None,
    x_range: Range = (0, 1),
    y_range: Range = (-1, 1),
    horizon: int | None = None,
    schedule: Schedule | str | None = None,
) -> pd.Series:
    """EWA on an ε-net of step functions, with ε = 1 / `cells`: the baseline that chaining improves on.

    On the default ranges, with A cells, its square-loss regret against any 1-Lipschitz function is at most
    8 A ln(2A + 1) + 4T/A. The default, A = ⌈√T⌉ for the `horizon` T, makes that of order √T ln T.

    Args:
        y: the observations, or the name of a column of `x`.
        x: one covariate.
        cells: how many equal cells cover `x_range`.
        x_range: (low, high), which x never passes.
        y_range: (low, high), which y never passes.
        horizon: the number of rows that it is tuned for. The default is the number given.
        schedule: what is known of y at issue time. The default is one step ahead.

    >>> from mixture.regressors.examples import rough, sample
    >>> y, x = sample(rough, 1000)
    >>> round(float(((net_ewa(y, x, cells=10) - rough(x)) ** 2).sum()))
    7
    """
    problem = Problem.of(y, x, schedule)
    if cells is None:
        cells = _ceiling(problem.horizon(horizon) ** 0.5)
    cells = whole(cells, "cells", 1, LARGEST_COUNT)
    require_memory(256 * cells, f"A net of {cells:,} cells", "Use fewer cells.")
    predictions = _by_cell(problem, x_range, y_range, cells, _grid(1 / cells, 1), _FLAT, Tuning(rate=1 / 8))
    return problem.result(predictions, "net_ewa", y_range)


def _by_cell(
    problem: Problem,
    x_range: Range,
    y_range: Range,
    cells: int,
    levels: Floats,
    tilts: Floats,
    tuning: Tuning,
) -> Floats:
    """The forecasts of all cells. They share nothing, so they run in turn, and only one is in memory."""
    data = problem.data
    if len(data.names) != 1:
        raise ValueError(f"This regressor takes one covariate, and x has {len(data.names)} columns.")
    y = problem.rescaled(data.y, y_range, "y", "y_range")
    place = (problem.rescaled(data.experts[:, 0], x_range, "x", "x_range") + 1) / 2 * cells
    present = np.flatnonzero(~np.isnan(place))
    cell, position = np.divmod(np.clip(place, 0, np.nextafter(cells, 0)), 1)
    order = present[np.argsort(cell[present], kind="stable")]
    predictions = np.full(len(y), np.nan)
    if not len(order):
        return predictions
    for picked in np.split(order, np.flatnonzero(np.diff(cell[order])) + 1):
        rows = problem.rows(picked, y[picked], position[picked, None])
        predictions[picked] = forecast_cell(rows, levels, tilts, tuning)
    return predictions


def _grid(step: float, reach: float) -> Floats:
    count = _ceiling(reach / step)
    return np.arange(-count, count + 1, dtype=np.float64) * step


def _ceiling(value: float) -> int:
    return math.ceil(value - 1e-9)  # so that rounding cannot push an exact root up by one
