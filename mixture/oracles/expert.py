"""The best single expert."""

from collections.abc import Iterator

import numpy as np

from mixture.arrays import Floats
from mixture.losses import Loss
from mixture.oracles.forecasts import Forecasts


def best_expert(y: Floats, forecasts: Forecasts, loss: Loss) -> Floats:
    """Weights that pick the expert of lowest loss. While it sleeps, the mean of the awake ones stands in."""
    filled = forecasts.filled()
    totals = sum(losses_of(filled[rows], y[rows], loss).sum(axis=0) for rows in blocks(filled))
    return (np.arange(filled.shape[1]) == np.argmin(totals)).astype(np.float64)


def losses_of(table: Floats, y: Floats, loss: Loss) -> Floats:
    """The loss of every forecast in a table."""
    losses = loss(table, y[:, None])
    if loss.function is not None and (wrong := ~np.isfinite(losses) & ~np.isnan(table)).any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"The loss gave {losses[row, column]} for the prediction {table[row, column]:g} "
            f"and y = {y[row]:g}."
        )
    return losses


def blocks(table: Floats) -> Iterator[slice]:
    """Runs of rows whose temporary arrays stay in the processor's cache."""
    size = max(2048, 2**15 // table.shape[1])
    return (slice(start, start + size) for start in range(0, len(table), size))
