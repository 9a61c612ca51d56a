"""MLpol, corrected by the chaining tree, as far as BOA finds that it helps."""

from dataclasses import dataclass

import numpy as np

from mixture._kernel.calendar import calendar
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules._parts import chaining_tree, local_weights
from mixture.rules._parts.base import Rule, set_fields
from mixture.rules._parts.block_boa import block_boa
from mixture.rules._parts.cells import Cells, positions
from mixture.rules.mlpol import MLpol

BASE_PRIOR = 2 / 3  # at one half, long blocks pay too much before BOA can judge the tree
_BASE = MLpol()


@dataclass(frozen=True, repr=False)
class Chaining(Rule):
    """b + α (q − b), where b is MLpol's forecast, q the chaining tree's correction of it, and α BOA's weight.

    After Gaillard and Gerchinovitz (2015), as a practical variant with no proved rate. Pick it when the
    experts share an error that depends on the level of b or on the context, which is by default the
    calendar.

    Args:
        depth: How many times the tree halves each covariate, from 1 to 16.
        local: Whether the weights depend on the context too.

    >>> from mixture import Mixture
    >>> hour = np.arange(2400) % 24
    >>> mix = Mixture(np.where(hour < 12, 9, 11), np.full((2400, 1), 10), "chaining", context=hour)
    >>> mix.correction.iloc[[-24, -1]].round(1).tolist()
    [-1.0, 1.0]
    """

    depth: int = chaining_tree.DEPTH
    local: bool = False

    uses_context = True

    def __post_init__(self) -> None:
        set_fields(self, depth=chaining_tree.check_depth(self.depth), local=bool(self.local))

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        context = calendar(rows) if rows.context is None else positions(rows.context, rows, run)
        if self.local:
            base = local_weights.local_weights(Cells.of(context, local_weights.DEPTH), rows, run)
        else:
            base = _BASE.forecast(rows, run)
        level = positions(base.predictions[:, None], rows, run)
        cells = Cells.of(np.hstack([level, context]), self.depth)
        corrected = chaining_tree.grow(base.predictions, cells, rows, run).predictions[:, 0]
        mixed = block_boa(np.column_stack([base.predictions, corrected]), rows, run, BASE_PRIOR)
        alpha = mixed.weights[:, 0, 1]
        correction = np.nan_to_num(alpha * (corrected - base.predictions))
        return Forecast(
            base.predictions + correction, base.weights, correction, {"alpha": alpha, **base.parameters}
        )
