"""Regress a base forecast's error on what is known of the past, in units of the usual error.

The factors beside the features set their priors: a larger one lets a coefficient move sooner.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._base.holidays import BRIDGE, HOLIDAY
from mixture._kernel.calendar import ALL, DAILY, SLOT_COUNTS, WEEKLY, Seasons, day_kinds, yearly_waves
from mixture._kernel.regression import Filter, regress
from mixture._kernel.running import Mean, RunningMeans, running_mean_by_slot
from mixture._kernel.stretch import Run, Stretch

# Shares of the past that a mean drops on each row, or on each visit to its slot.
LATEST, RECENT, LATELY, SLOWER, FRESH, LONG = 1.0, 0.2, 0.1, 0.05, 0.03, 0.003
MOST_EXPERTS = 100  # a row costs the square of the number of features, so more experts enter as their mean


class ErrorRegression(NamedTuple):
    """The target and its features, in multiples of `scale`."""

    scale: Floats  # NaN until there is an error to measure
    target: Floats
    features: Floats
    shared: int  # the leading features, which are worth a coefficient for each hour
    weight: Floats  # how much each row teaches: the rows of a block err together
    latest: Floats  # the last row that each row knew, which is the same throughout a block
    pull: Floats  # the experts' plain average, less the base

    def in_units(self, errors: Floats) -> Floats:
        """Columns of errors in the data's unit, and zero where there is no scale yet."""
        return np.nan_to_num(self.scale[:, None] * errors)

    def expected(self, filters: Sequence[Filter], rows: Stretch, run: Run) -> Floats:
        """The error that each filter expects, as rows × filters."""
        return regress(self.target, self.features, self.weight, filters, rows, run, blocks=self.latest)

    def expected_by_hour(self, start: Floats, own: Filter, hours: Ints, rows: Stretch, run: Run) -> Floats:
        """An expected error, plus what a filter for each hour makes of the rest."""
        features = self.features[:, : self.shared]
        rest = regress(self.target - start, features, 1.0, [own], rows, run, slots=hours, slot_count=24)
        return start + rest[:, 0]


def usual_error(forecast: Floats, seasons: Seasons, rows: Stretch, run: Run) -> tuple[Floats, Floats]:
    """The mean absolute error in the long run, and halfway from that to its recent value at this time of day.

    Both are NaN until there is an error to measure.
    """
    errors = np.repeat(abs(rows.y - forecast)[:, None], 2, axis=1)
    forget, slots = [[LONG, FRESH], [LATELY, LATEST]], seasons.slots[:, [ALL, DAILY]]
    means = running_mean_by_slot(errors, forget, rows, run, slots=slots, slot_count=SLOT_COUNTS[DAILY])
    overall, at_this_time = np.where(means[:, 0, 0] > 0, means[:, 0, 0], np.nan), means[:, 1, 0]
    both = np.array([overall, np.where(np.isnan(at_this_time), overall, (overall + at_this_time) / 2)])
    # After a spell of huge errors the means stay high for long, so the latest errors set a ceiling.
    ceiling = 2 * np.fmax(means[:, 0, 1], means[:, 1, 1])
    capped = np.where(ceiling > 0, np.minimum(both, ceiling), both)
    return capped[0], capped[1]


def regression(
    base: Floats, cycles: Floats, context: Floats, clip: float, rows: Stretch, run: Run
) -> ErrorRegression:
    """Errors and features are cut off at `clip` usual errors: a spike is neither learned nor echoed."""
    offsets = _offsets(base, rows)
    pull, spread, each = _mean_awake(offsets), _mean_awake(abs(offsets)), np.nan_to_num(offsets)
    rows = rows.over(base[:, None])  # the means need no experts, and are quicker without them
    means = RunningMeans(rows, run, Seasons.of(cycles))
    overall, scale = usual_error(base, means.seasons, rows, run)
    error = rows.y - base
    error = np.where(scale > 0, np.clip(error, -clip * scale, clip * scale), error)
    # A holiday tells little of the same time on other days.
    typical = np.where(np.isin(day_kinds(rows), (HOLIDAY, BRIDGE)), np.nan, error)

    def scaled(values: Floats, limit: float = clip) -> Floats:
        return np.clip(values / scale, -limit, limit)

    number = rows.first + np.arange(len(base), dtype=float)
    past = means(
        number=Mean(number, LATEST),
        spread=Mean(spread, LONG),
        latest=Mean(error, LATEST),
        recent=Mean(error, RECENT),
        days=Mean(typical, RECENT, DAILY),
        month=Mean(typical, SLOWER, DAILY),
        weeks=Mean(typical, RECENT, WEEKLY),
    )
    fading = np.fmax(number - past["number"], 1) ** -0.5  # the latest row tells less the further back it lies
    past["latest"] *= fading
    errors = {name: scaled(past[name]) for name in ("latest", "recent", "days", "month", "weeks")}
    latest_offsets = running_mean_by_slot(each, LATEST, rows, run)[:, 0].T * fading
    share = np.sqrt(3 / offsets.shape[1])  # the experts together weigh the same, however many they are

    naive = _naive_gaps(base, base + error, base + typical, overall, means)
    # Forecasts tend to overshoot or to fall short where they are unusually high or low.
    long, fresh, days = (np.clip(naive[name], -clip, clip) for name in ("long", "fresh", "days"))
    features = np.vstack(
        [
            np.ones(len(base)),
            4 * context.T - 2,  # about unit variance
            0.5 * yearly_waves(cycles, 1),
            *errors.values(),
            *(scaled(gap * overall) for gap in naive.values()),
            *(0.8 * (abs(gap) - 1) for gap in (fresh, days)),
            0.5 * np.maximum(long - 1, 0),
            0.5 * np.minimum(long + 1, 0),
            *(0.5 * np.clip(long, -2, 2) * errors[name] for name in ("latest", "days")),
            2 * scaled(pull),
            2 * scaled(_pull_of_the_best(offsets, typical, means) - pull),
            scaled(spread - past["spread"]),
            share * scaled(np.vstack([each.T, latest_offsets]), 3 * clip),
        ]
    )
    return ErrorRegression(
        scale=scale,
        target=error / scale,
        features=features.T,
        shared=len(features) - len(latest_offsets),
        weight=fading,
        latest=past["number"],
        pull=scaled(pull, 3 * clip),
    )


def _naive_gaps(
    base: Floats, y: Floats, typical_y: Floats, least_unit: Floats, means: RunningMeans
) -> dict[str, Floats]:
    """How far past values of y lie above the base, each in units of its own usual distance.

    So naive forecasts that are usually far from the base count for less.
    """
    naive = means(
        latest=Mean(y, LATEST),
        fresh=Mean(y, FRESH),
        long=Mean(y, LONG),
        yesterday=Mean(typical_y, LATEST, DAILY),
        days=Mean(typical_y, RECENT, DAILY),
        last_week=Mean(typical_y, LATEST, WEEKLY),
        weeks=Mean(typical_y, RECENT, WEEKLY),
    )
    gaps = np.array([*naive.values()]) - base
    usual = running_mean_by_slot(abs(gaps.T), LONG, means.rows, means.run)[:, 0].T
    return dict(zip(naive, gaps / np.fmax(usual, least_unit), strict=True))


def _offsets(base: Floats, rows: Stretch) -> Floats:
    """How far each expert is above the base. It is NaN for sleepers, and for experts with a prior of zero."""
    say = (rows.prior > 0) * (1.0 if rows.awake is None else rows.awake)
    offsets = np.where(say > 0, say * (rows.experts - base[:, None]), np.nan)
    return offsets if offsets.shape[1] <= MOST_EXPERTS else _mean_awake(offsets)[:, None]


def _mean_awake(values: Floats, weights: Floats | float = 1.0) -> Floats:
    """Each row's weighted mean, over the experts that have both a value and a weight."""
    products = values * weights
    missing = np.isnan(products)
    total = np.einsum("tk->t", np.where(missing, 0.0, weights))
    return np.einsum("tk->t", np.where(missing, 0.0, products)) / np.where(total > 0, total, np.nan)


def _pull_of_the_best(offsets: Floats, error: Floats, means: RunningMeans) -> Floats:
    """The mean offset, with most weight on the experts that have lately been right at this time of day."""
    slots = {"slots": means.seasons.slots[:, DAILY], "slot_count": SLOT_COUNTS[DAILY]}
    squares = (offsets - error[:, None]) ** 2
    misses = running_mean_by_slot(squares, SLOWER, means.rows, means.run, **slots)[:, 0]
    usual = _mean_awake(misses)[:, None]
    return _mean_awake(offsets, (usual / (misses + 1e-6 * usual)) ** 2)
