"""The rule for the lowest error: a convex base, corrections of its error, and BOA over them."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arguments import positive
from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS, read_loss
from mixture._kernel.calendar import Seasons, calendar
from mixture._kernel.regression import Filter
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules._parts import chaining_tree, local_weights
from mixture.rules._parts.base import Rule, set_fields
from mixture.rules._parts.block_boa import block_boa, weigh_experts
from mixture.rules._parts.cells import Cells, positions
from mixture.rules._parts.error_regression import ErrorRegression, regression, usual_error
from mixture.rules.mlpol import MLpol

DEPTH = 6
BASE_SHARES = (0.2, 0.2, 0.6)  # of MLpol, BOA, and BOA under the absolute loss
BASE_PRIOR, AVERAGE_PRIOR = 0.3, 0.2  # in the guard
GUARD_CLIP = 2  # in usual errors
GUARD_FORGET = 0.0008  # on each row, or what served through a break would be kept long after it
OFFSETS = np.array([-6.0, -2, 0, 2, 6])  # in usual errors
_MLPOL, _ABSOLUTE_LOSS = MLpol(), read_loss("absolute")


@dataclass(frozen=True, repr=False)
class Auto(Rule):
    """A mix of MLpol and BOA, plus a correction by Kalman filters and the chaining tree, weighed by BOA.

    Pick it for the lowest error. It learns what the experts get wrong together from past errors, the
    calendar and the context. It has no proved bound.

    Args:
        clip: The filters cut errors off at this many usual errors.
        doubt: Sets the variance that the filters' coefficients start with.
        drift: Sets how much of it they regain on each row.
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
        with np.errstate(invalid="ignore"):  # what is not known yet is NaN
            error = regression(base.predictions, cycles, context, self.clip, rows, run)
        start = base.predictions[:, None]
        rows = rows.over(start)
        filtered = start + error.in_units(self._expected(error, seasons, rows, run))
        average = start + error.in_units(error.pull[:, None])
        if rows.loss == SQUARE_LOSS:
            aim = filtered.mean(axis=1)
            members, priors = [start, average, filtered], [BASE_PRIOR, AVERAGE_PRIOR]
            judged = _without_spikes(rows, aim, error.scale)
        else:
            aim = _for_loss(np.hstack([start, filtered, average]), seasons, rows, run)
            members, priors, judged = [start, aim], [BASE_PRIOR], rows

        cells = Cells.of(np.hstack([positions(start, rows, run), context, cycles]), DEPTH)
        chained = chaining_tree.grow(aim, cells, rows, run).predictions
        mixed = block_boa(np.column_stack([*members, chained]), judged, run, priors, forget=GUARD_FORGET)
        predictions, alpha = mixed.predictions[:, 0], mixed.weights[:, 0, 1:].sum(axis=1)
        correction = np.nan_to_num(predictions - base.predictions)
        return Forecast(predictions, base.weights, correction, {"alpha": alpha})

    def _expected(self, error: ErrorRegression, seasons: Seasons, rows: Stretch, run: Run) -> Floats:
        """Three forecasts of the error: from a steady filter, a quick one, and one for each hour."""
        returning = self.drift / self.doubt
        steady = Filter(self.doubt / 2, returning / 100, largest_surprise=1.5, most_correlation=0.9)
        quick = Filter(4 * self.doubt, 5 * returning, largest_surprise=2.5)
        hourly = Filter(2 * self.doubt, returning, largest_surprise=1.5)
        both = error.expected([steady, quick], rows, run)
        return np.column_stack([both, error.expected_by_hour(both[:, 0], hourly, seasons.hours, rows, run)])


def _base(context: Floats, rows: Stretch, run: Run) -> Forecast:
    """MLpol, which is quick to drop poor experts, and BOA by blocks, which is the steadier.

    Under the square loss a few bad days would set the weights, so a second BOA takes the absolute loss.
    """
    if context.shape[1]:
        quick = local_weights.local_weights(Cells.of(context, local_weights.DEPTH), rows, run)
    else:
        quick = _MLPOL.forecast(rows, run)
    robust = rows._replace(loss=_ABSOLUTE_LOSS) if rows.loss == SQUARE_LOSS else rows
    steady = [weigh_experts(each, run) for each in (rows, robust)]
    assert quick.weights is not None
    predictions = np.array([quick.predictions, *(each.predictions[:, 0] for each in steady)])
    weights = np.array([quick.weights, *(each.weights[:, 0] for each in steady)])
    return Forecast(np.average(predictions, 0, BASE_SHARES), np.average(weights, 0, BASE_SHARES))


def _without_spikes(rows: Stretch, forecast: Floats, scale: Floats) -> Stretch:
    """The rows with y drawn in towards a forecast, since under the square loss one spike would decide."""
    reach = GUARD_CLIP * scale
    return rows._replace(y=np.where(scale > 0, np.clip(rows.y, forecast - reach, forecast + reach), rows.y))


def _for_loss(means: Floats, seasons: Seasons, rows: Stretch, run: Run) -> Floats:
    """What the loss asks for, such as a quantile, as a mix of offsets from the forecasts of the mean."""
    mean = block_boa(means, rows._replace(loss=SQUARE_LOSS), run).predictions
    _, scale = usual_error(mean[:, 0], seasons, rows, run)
    return block_boa(mean + np.nan_to_num(scale[:, None]) * OFFSETS, rows, run).predictions[:, 0]
