"""How some forecasts and their band did, in the terms that anybody can read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mixture._bands.coverage import covered
from mixture._bands.result import Band
from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._scores.contest import SIGNIFICANCE, Contest
from mixture._scores.diebold_mariano import Dependence
from mixture._scores.errors import comes_near_zero, error_scores
from mixture._scores.means import mean


class Standing(NamedTuple):
    """The scores of a band's rows, beside a naive forecast."""

    rows: int
    error: float  # the mean loss
    raw_error: float  # the same, with the faulty observations
    share: float  # the mean absolute error as a share of the observation; NaN near zero
    naive_error: float
    gain: float  # the per cent of the naive forecast's loss that is saved, on the rows that both have
    verdict: str | None  # on that gain; None where they have no row in common
    coverage: float
    coverage_is_off: bool  # whether it differs from the level by more than chance

    @classmethod
    def of(cls, band: Band, naive: Floats, loss: Loss) -> Standing | None:
        """None where no row has both a forecast and an observation."""
        y, forecast = band.y.to_numpy(), band.predictions.to_numpy()
        losses = loss(forecast, y)
        scored = ~np.isnan(losses)
        if not scored.any():
            return None
        index, given = band.y.index, y if band.given is None else band.given.to_numpy()
        dependence = Dependence.on(index, band.schedule)(index)
        contest = Contest.of(losses, loss(naive, y))
        inside = covered(y, band.lower.to_numpy(), band.upper.to_numpy())
        banded = ~np.isnan(inside)
        share = error_scores(forecast[scored], y[scored])["MAPE"] / 100
        return cls(
            rows=int(scored.sum()),
            error=mean(losses),
            raw_error=mean(loss(forecast, given)),
            share=np.nan if comes_near_zero(y[scored]) else share,
            naive_error=mean(contest.benchmark),
            gain=contest.gain(),
            verdict=contest.test(dependence)[1],
            coverage=mean(inside),
            coverage_is_off=dependence.p_value(inside[banded] - band.level, banded) < SIGNIFICANCE,
        )
