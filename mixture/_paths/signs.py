"""Signs that a period's error will be larger than its paths say, or lie to one side.

None has a unit. Their first weights are the best on thirteen series of load and prices, for sums and extremes
alike, and do as well on a series that is left out of the choice.
"""

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats
from mixture._paths.record import PeriodRecord

SLOW, USUAL, MEDIUM = 0.01, 0.02, 0.05  # the rates of running means, for each period
LARGEST_ERROR = 5.0  # in units of the usual one
LARGEST_SIGN = 4.0
NEGLIGIBLE = 0.01  # of the scale. Where forecasts repeat, rounding must not pass for a sign.
ANALOGUES, ANALOGUE_HALF_LIFE = 60, 30  # how many periods are searched for like ones, and how they fade


class Sign(NamedTuple):
    """A value for each period, and the weight that it has before anything is learned."""

    values: Floats
    weight: float


class Signs(NamedTuple):
    """A first centre and scale for each period, and the signs by which to move them."""

    centre: Floats
    scale: Floats
    shifts: list[Sign]  # of the centre, in units of the scale
    growths: list[Sign]  # of the scale's logarithm
    skew: Floats  # what that logarithm gains above the centre, and loses below it


def signs_of(record: PeriodRecord) -> Signs:
    """The paths' centre and spread, corrected by their record so far, and the signs around those."""
    y, spread, past = record.y, record.below + record.above, record.past
    unit = np.where(spread > 0, spread, np.nan)
    centre = record.median + spread * past(_bounded((y - record.median) / unit), SLOW, 0.0)
    errors = _bounded((y - centre) / unit)
    sizes, scale = np.abs(errors) * unit, spread * past(np.abs(errors), SLOW, 1.0)
    trust = record.trust(errors)

    def sign(values: Floats, weight: float) -> Sign:
        """One that cannot be worked out says nothing, and one that rests on few periods says little."""
        bounded = values.clip(-LARGEST_SIGN, LARGEST_SIGN)
        return Sign(np.where(np.isfinite(values), trust * bounded, 0), weight)

    def surprise(values: Floats) -> Floats:
        """The logarithm of a distance over the usual one, with a floor."""
        values = values + NEGLIGIBLE * scale
        return np.log((values / past(values, USUAL) + 0.3) / 1.3)

    def move(values: Floats) -> Floats:
        """A change, in units of the usual one."""
        return values / (past(np.abs(values), USUAL) + NEGLIGIBLE * scale)

    novelty, size_on_like_ones = _analogues(record, sizes, scale)
    last_seen = np.insert(record.observed, 0, np.nan, axis=0)[record.known]
    change = np.abs(record.outline - last_seen).mean(axis=1)
    dissent, top = np.log1p(record.dissent / scale), record.outline.max(axis=1)
    discord = record.discord / scale + 0.3
    shifts = [
        sign((record.forecast - centre) / scale, 0.38),  # what moves each row is overdone for a period
        sign(move(centre - past(y, 1)), -0.05),  # and so are steps from the last period
    ]
    growths = [
        sign(np.ones(len(y)), 0.0),  # the intercept
        sign(np.log(size_on_like_ones / scale), 0.3),
        sign(np.log(past(sizes, SLOW / 2) / scale), 0.15),  # the size of errors in the long run
        sign(surprise(novelty), 0.2),
        sign(surprise(change), 0.13),
        sign(np.log(discord / past(discord, USUAL)), 0.06),
        sign(dissent - past(dissent, USUAL), 0.18),
        sign(move(top - past(top, MEDIUM)), 0.03),  # errors grow with the peak
    ]
    skew = sign(np.log(record.above / record.below), 0.22)
    return Signs(centre, scale, shifts, growths, skew.weight * skew.values)


def _analogues(record: PeriodRecord, sizes: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """How far each forecast curve lies from the nearest earlier one, and the error's size on like ones."""
    lags = np.arange(ANALOGUES)
    earlier = record.known - 1 - lags[:, None]
    distances = np.array(
        [np.abs(record.outline - record.outline.take(each, 0, mode="clip")).mean(axis=1) for each in earlier]
    )
    distances = np.where(earlier < 0, np.nan, distances + NEGLIGIBLE * scale)
    nearest, sizes = np.fmin.reduce(distances), sizes.take(earlier, mode="clip")
    weights = (nearest / distances) ** 2 * 0.5 ** (lags[:, None] / ANALOGUE_HALF_LIFE)
    weights[np.isnan(sizes)] = np.nan
    return nearest, (np.nansum(weights * sizes, axis=0) + scale) / (np.nansum(weights, axis=0) + 1)


def _bounded(errors: Floats) -> Floats:
    return errors.clip(-LARGEST_ERROR, LARGEST_ERROR)
