"""Multi-variable Exponentiated Gradient: a sum of convex mixes, learned together."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import positive
from mixture._base.arrays import Floats, Ints
from mixture._base.losses import Function, Loss, read_loss
from mixture._base.schedule import Schedule
from mixture._engine.run import Runner
from mixture._inputs.sleepers import AwakeForecasts
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.maths import decay
from mixture._kernel.stretch import Stretch
from mixture.regressors._inputs import Problem

# Rows of the state. A member of a group is one column less another, and a column of −1 stands for zero.
PLUS, MINUS, VALUE, SUM = range(4)  # for each member
END, BOUND, ROUNDS = range(4, 7)  # for each group
GROUPS, ADAPTIVE, GROWS = range(3)  # single numbers


def column(row: Row, number: float) -> float:
    return row.experts[int(number)] if number >= 0 else 0.0


def play(state: Floats, row: Row, weights: Floats) -> float:
    prediction, first = column(row, row.parameters[0]), 0
    for group in range(int(state[NUMBERS, GROUPS])):
        end, bound = int(state[END, group]), state[BOUND, group]
        values, sums, least = state[VALUE, first:end], state[SUM, first:end], math.inf
        for i in range(values.size):
            values[i] = column(row, state[PLUS, first + i]) - column(row, state[MINUS, first + i])
            least = min(least, sums[i])
        eta = math.sqrt(math.log(values.size) / state[ROUNDS, group]) / bound if bound > 0 else 0.0
        total, mixed = 0.0, 0.0
        for i in range(values.size):
            weight = decay(eta * (least - sums[i]))
            total += weight
            mixed += weight * values[i]
        prediction, first = prediction + mixed / total, end
    return prediction


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    """Add the row to the gradient sums. `VALUE` still holds its members, from `play`."""
    first = 0
    for group in range(int(state[NUMBERS, GROUPS])):
        end, largest = int(state[END, group]), 0.0
        for i in range(first, end):
            state[SUM, i] += outcome.slope * state[VALUE, i]
            largest = max(largest, abs(state[VALUE, i]))
        if state[NUMBERS, ADAPTIVE] and largest > 0:
            state[ROUNDS, group] += 1
        if state[NUMBERS, GROWS]:
            state[BOUND, group] = max(state[BOUND, group], abs(outcome.slope) * largest)
        first = end


def forecast_sums(
    rows: Stretch, bases: Ints, groups: Sequence[Ints], bounds: Floats | None, horizon: int | None
) -> Floats:
    """A lane for each base column, which adds one convex mix from each group of (plus, minus) pairs."""
    pairs = np.concatenate([np.empty((0, 2), np.int64), *groups])

    def start(prior: Floats) -> Floats:
        state, count = blank(ROUNDS + 1, len(pairs)), len(groups)
        state[[PLUS, MINUS], : len(pairs)] = pairs.T
        state[END, :count] = np.cumsum([len(group) for group in groups])
        state[BOUND, :count] = 0 if bounds is None else bounds
        state[ROUNDS] = 1 if horizon is None else horizon / 2
        state[NUMBERS, [GROUPS, ADAPTIVE, GROWS]] = count, horizon is None, bounds is None
        return state

    lanes = bases[:, None].astype(np.float64)
    return Runner()(Kernel(play, learn), start, rows, parameters=lanes, width=0).predictions


def multivariable_eg(
    y: Any,
    x: Any,
    groups: Sequence[Sequence[Hashable]],
    *,
    bounds: float | Sequence[float] | None = None,
    horizon: int | None = None,
    loss: str | Loss | Function = "square",
    tau: float | None = None,
    schedule: Schedule | str | None = None,
) -> pd.Series:
    """Forecast a sum of convex mixes, one of each group of columns (Gaillard and Gerchinovitz, 2015).

    Group k has N_k columns, and `bounds` G_k on |slope of the loss × column|. Against the best fixed mixes,
    the regret is at most √(2T) Σ G_k √(ln N_k) for a known `horizon` T. Without one it is at most
    2 Σ G_k √(n_k ln N_k), where n_k counts the rows on which the group is not all zero. Without `bounds`,
    the largest values so far stand in, and nothing is guaranteed.

    Args:
        y: the observations, or the name of a column of `x`.
        x: the columns to mix.
        groups: lists of column names, as in `[['a', 'b'], ['c', 'd']]`.
        bounds: G_k for each group, or one number for all.
        horizon: the number of rows T, where it is known.
        loss: a name such as 'square' or 'pinball', or a convex function of (prediction, y).
        tau: the level of the pinball loss.
        schedule: what is known of y at issue time. The default is one step ahead.

    >>> x = pd.DataFrame({"low": 0.0, "high": 10.0, "down": -1.0, "up": 1.0}, index=range(500))
    >>> forecasts = multivariable_eg([3.0] * 500, x, [["low", "high"], ["down", "up"]], bounds=[160, 16])
    >>> forecasts.iloc[[0, -1]].round(1).tolist()
    [5.0, 3.1]
    """
    problem = Problem.of(y, x, schedule, read_loss(loss, tau))
    data = problem.data
    members = _read_groups(groups, data.names)
    limits = None
    if bounds is not None:
        limits = np.array([positive(bound, "Each of bounds") for bound in np.ravel(bounds).tolist()])
        if len(limits) not in (1, len(members)):
            raise ValueError(f"bounds has {len(limits)} numbers for {len(members)} groups.")
    horizon = None if horizon is None else problem.horizon(horizon)

    table = np.hstack([AwakeForecasts.of(data.experts[:, group], None).filled() for group in members])
    picked = np.flatnonzero(~np.isnan(table).any(axis=1))
    pairs = np.column_stack([np.arange(table.shape[1]), np.full(table.shape[1], -1)])
    predictions = np.full(len(table), np.nan)
    if len(picked):
        rows = problem.rows(picked, data.y[picked], table[picked])
        parts = np.split(pairs, np.cumsum([len(group) for group in members])[:-1])
        predictions[picked] = forecast_sums(rows, np.array([-1]), parts, limits, horizon)[:, 0]
    return problem.result(predictions, "multivariable_eg")


def _read_groups(groups: Sequence[Sequence[Hashable]], names: pd.Index) -> list[Ints]:
    def is_filled_list(value: Any) -> bool:
        return isinstance(value, list | tuple | range | np.ndarray | pd.Index) and len(value) > 0

    if not is_filled_list(groups) or not all(map(is_filled_list, groups)):
        raise ValueError("groups must be lists of the columns of x, as in [['a', 'b'], ['c', 'd']].")
    unknown = [name for group in groups for name in group if name not in names]
    if unknown:
        raise ValueError(f"groups names {unknown[0]!r}, which is no column of x: it has {list(names)}.")
    return [names.get_indexer(list(group)) for group in groups]
