"""The best single expert."""

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._inputs.sleepers import AwakeForecasts


def best_expert(y: Floats, forecasts: AwakeForecasts, loss: Loss) -> Floats:
    """Weights that pick the expert of lowest loss. While it sleeps, the mean of the awake ones stands in."""
    totals = np.zeros(forecasts.values.shape[1])
    for rows, part in forecasts.blocks():
        totals += losses_of(part.filled(), y[rows], loss).sum(axis=0)
    return (np.arange(len(totals)) == totals.argmin()).astype(np.float64)


def losses_of(table: Floats, y: Floats, loss: Loss) -> Floats:
    """The loss of every forecast in a table."""
    losses = loss(table, y[:, None])
    if loss.function is None:
        return losses
    wrong = ~np.isfinite(losses) & ~np.isnan(table)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"The loss gave {losses[row, column]} for the prediction {table[row, column]:g} "
            f"and y = {y[row]:g}."
        )
    return losses
