"""A rule for experts that give quantiles: another rule at each level, under that level's pinball loss."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import read_loss
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture._quantiles import smoothing
from mixture.rules import KernelRule, Rule
from mixture.rules._parts import tuning


class LevelColumns(NamedTuple):
    """Where each expert's quantiles lie among the columns."""

    levels: Floats  # sorted
    columns: Ints  # levels × experts; −1 where an expert does not give a level

    def gathered(self, values: Floats, blank: float = np.nan) -> Floats:
        """Values by column, as levels × experts."""
        cube = values.take(self.columns, axis=-1, mode="clip")
        cube[..., self.columns < 0] = blank
        return cube

    def scattered(self, cube: Floats) -> Floats:
        """The reverse of `gathered`."""
        places = np.argsort(self.columns, axis=None)[np.count_nonzero(self.columns < 0) :]
        return cube.reshape(len(cube), -1).take(places, axis=1)


@dataclass(frozen=True, repr=False, eq=False)
class Levelwise(Rule):
    """A rule for each level, which issues sorted quantiles.

    The weights are as large as the input, so it issues them only on request.
    """

    rule: Rule
    bandwidths: tuple[float, ...]  # none for no smoothing, and several to tune it
    layout: LevelColumns
    with_weights: bool = False

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        layout = self.layout
        prior = layout.gathered(rows.prior, 0.0).max(axis=0)
        awake = None if rows.awake is None else layout.gathered(rows.awake, 1.0).min(axis=1)
        rows = rows._replace(experts=layout.gathered(rows.experts), awake=awake, prior=prior / prior.sum())
        issued = self._each_level(rows, run)
        if self.bandwidths:
            issued = self._smoothed(issued, rows, run)
        weights = (
            layout.scattered(issued.weights) if self.with_weights and issued.weights is not None else None
        )
        return Forecast(in_order(issued.predictions), weights, None, issued.parameters)

    def _each_level(self, rows: Stretch, run: Run) -> Forecast:
        rule, levels = self.rule, self.layout.levels
        # A plain kernel with nothing to tune can take the levels as the lanes of one run.
        if isinstance(rule, KernelRule) and type(rule).forecast is KernelRule.forecast and not rule.tunes:
            lanes = rule.lanes(rows, run, taus=levels)
            return Forecast(lanes.predictions, lanes.weights)
        each = [
            rule.forecast(rows._replace(experts=rows.experts[:, j], loss=read_loss("pinball", tau)), run)
            for j, tau in enumerate(levels)
        ]
        predictions = np.stack([issued.predictions for issued in each], axis=1)
        if not (self.with_weights or self.bandwidths):
            return Forecast(predictions)
        return Forecast(predictions, np.array([issued.weights for issued in each]).swapaxes(0, 1).copy())

    def _smoothed(self, issued: Forecast, rows: Stretch, run: Run) -> Forecast:
        assert issued.weights is not None
        levels, rough, weights = self.layout.levels, issued.weights, np.empty_like(issued.weights)

        def smooth(bandwidth: float) -> Floats:
            return smoothing.smoothed(rough, rows.experts, levels, bandwidth, weights)

        candidates = np.stack([smooth(bandwidth) for bandwidth in self.bandwidths], axis=1)
        if len(self.bandwidths) == 1:
            return Forecast(candidates[:, 0], weights)
        shares = smoothing.shares(candidates, levels, rows, run)
        blended = None
        if self.with_weights:
            blended = np.zeros_like(weights)
            for bandwidth, share in zip(self.bandwidths, shares.T, strict=True):
                smooth(bandwidth)
                blended += share[:, None, None] * weights
        leader = np.take(self.bandwidths, shares.round(9).argmax(axis=1))
        return Forecast(tuning.blend(shares, candidates), blended, None, {"smoothing": leader})


def in_order(quantiles: Floats) -> Floats:
    """Each row sorted, with its missing levels left where they are."""
    result, ordered = quantiles.copy(), np.sort(quantiles)
    result[~np.isnan(quantiles)] = ordered[~np.isnan(ordered)]
    return result
