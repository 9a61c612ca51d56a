"""The rule for the lowest error: a convex base, corrections of its error, and BOA over them."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arguments import positive
from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS
from mixture._kernel.calendar import Seasons, calendar
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules._parts import chaining_tree, local_weights
from mixture.rules._parts.base import Rule, set_fields
from mixture.rules._parts.block_boa import block_boa
from mixture.rules._parts.cells import Cells, positions
from mixture.rules._parts.error_regression import regression, usual_error
from mixture.rules.boa import BOA
from mixture.rules.mlpol import MLpol

DEPTH = 6
BASE_PRIOR = 0.5
OFFSETS = np.array([-6.0, -2, 0, 2, 6])  # in usual errors
_MLPOL, _BOA = MLpol(), BOA()


@dataclass(frozen=True, repr=False)
class Auto(Rule):
    """A mix of MLpol and BOA, plus a correction by Kalman filters and the chaining tree, weighed by BOA.

    Pick it for the lowest error. It learns what the experts get wrong together from past errors, the
    calendar and the context. It has no proved bound.

    Args:
        clip: The filters cut errors off at this many usual errors.
        doubt: The variance that the filters' coefficients start with.
        drift: The variance that they gain on each row.
        screen: False turns the mixture's screen off, as `Mixture(screen=False)` does.

    >>> from mixture import Mixture
    >>> y = np.sin(np.arange(200.0))
    >>> mix = Mixture(y, np.column_stack([y + 1, y + 2]), "auto")
    >>> print(mix.coefficients.round(1).tolist(), mix.correction.iloc[-1].round(1))
    [1.0, 0.0] -1.0
    """

    clip: float = 4.0
    doubt: float = 0.02
    drift: float = 1e-4
    screen: bool = True

    uses_context = True

    def __post_init__(self) -> None:
        set_fields(
            self,
            clip=positive(self.clip, "clip"),
            doubt=positive(self.doubt, "doubt"),
            drift=positive(self.drift, "drift"),
            screen=bool(self.screen),
        )

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        cycles = calendar(rows)
        context = cycles[:, :0] if rows.context is None else positions(rows.context, rows, run)
        base, seasons = _base(context, rows, run), Seasons.of(cycles)
        corrected = self._filtered(base.predictions, seasons, context, rows, run)
        if rows.loss != SQUARE_LOSS:
            corrected = _for_loss(np.column_stack([base.predictions, corrected]), seasons, rows, run)

        level = positions(base.predictions[:, None], rows, run)
        cells = Cells.of(np.hstack([level, context, cycles]), DEPTH)
        # The tree starts from the steadiest forecast, since it would inherit the noise of the others.
        chained = chaining_tree.grow(corrected[:, 0], cells, rows, run).predictions
        mixed = block_boa(np.column_stack([base.predictions, corrected, chained]), rows, run, BASE_PRIOR)
        predictions, alpha = mixed.predictions[:, 0], mixed.weights[:, 0, 1:].sum(axis=1)
        correction = np.nan_to_num(predictions - base.predictions)
        return Forecast(predictions, base.weights, correction, {"alpha": alpha})

    def _filtered(self, base: Floats, seasons: Seasons, context: Floats, rows: Stretch, run: Run) -> Floats:
        """Three forecasts of the mean: from a steady filter, a quick one, and one for each hour."""
        error = regression(base, seasons, context, self.clip, rows, run)
        steady = error.forecast(self.doubt / 4, self.drift / 1000, rows, run)
        quick = error.forecast(self.doubt, self.drift, rows, run)
        hourly = error.forecast(self.doubt, self.drift, rows, run, seasons.hours)
        return base[:, None] + np.hstack([steady, quick, hourly])


def _base(context: Floats, rows: Stretch, run: Run) -> Forecast:
    """The mean of MLpol, which is quick to drop poor experts, and BOA, which is the steadier."""
    if context.shape[1]:
        quick = local_weights.local_weights(Cells.of(context, local_weights.DEPTH), rows, run)
    else:
        quick = _MLPOL.forecast(rows, run)
    steady = _BOA.forecast(rows, run)
    assert quick.weights is not None and steady.weights is not None
    return Forecast((quick.predictions + steady.predictions) / 2, (quick.weights + steady.weights) / 2)


def _for_loss(means: Floats, seasons: Seasons, rows: Stretch, run: Run) -> Floats:
    """What the loss asks for, such as a quantile, as a mix of offsets from the forecasts of the mean."""
    mean = block_boa(means, rows._replace(loss=SQUARE_LOSS), run).predictions
    _, scale = usual_error(mean[:, 0], seasons, rows, run)
    return block_boa(mean + np.nan_to_num(scale) * OFFSETS, rows, run).predictions
