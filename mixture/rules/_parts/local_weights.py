"""Weights that depend on the context."""

import numpy as np

from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules._parts.block_boa import block_boa
from mixture.rules._parts.cells import Cells
from mixture.rules._parts.tuning import blend
from mixture.rules.mlpol import MLpol

DEPTH = 5
_MLPOL = MLpol()


def local_weights(cells: Cells, rows: Stretch, run: Run) -> Forecast:
    """MLpol in each cell, another over the cells that hold the row, and BOA between that and the root's."""
    spare = 2 ** int(cells.levels.max())  # the state that rows go to when their covariate is missing
    each = _MLPOL.lanes(
        rows, run, slots=np.where(cells.active < 0, spare, cells.active), slot_count=spare + 1
    )
    # A cell sleeps on the rows outside it. Node −1 lands in an extra column, which is left out.
    nodes, offers = cells.nodes(), np.full((len(rows.y), cells.size + 1), np.nan)
    np.put_along_axis(offers, nodes, each.predictions, axis=1)
    local = _MLPOL.lanes(rows.over(offers[:, :-1]), run)
    shares = np.take_along_axis(local.weights[:, 0], nodes, axis=1) * (nodes >= 0)
    mixed = block_boa(np.column_stack([each.predictions[:, 0], local.predictions]), rows, run)
    trust = mixed.weights[:, 0, 1]
    shares *= trust[:, None]
    shares[:, 0] += mixed.weights[:, 0, 0]
    return Forecast(mixed.predictions[:, 0], blend(shares, each.weights), None, {"local": trust})
