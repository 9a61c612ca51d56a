"""Regress a base forecast's error on what is known of the past, in units of the usual error.

The factors beside the features set their priors: a larger one lets a coefficient move sooner.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._kernel.calendar import ALL, DAILY, SLOT_COUNTS, WEEKLY, Seasons, yearly_waves
from mixture._kernel.regression import Filter, regress
from mixture._kernel.running import Mean, RunningMeans, running_mean_by_slot
from mixture._kernel.stretch import Run, Stretch

# Shares of the past that a mean drops on each row, or on each visit to its slot.
LATEST, RECENT, LATELY, SLOWER, FRESH, LONG = 1.0, 0.2, 0.1, 0.05, 0.03, 0.003
MOST_EXPERTS = 100  # a row costs the square of the number of features, so more experts enter as their mean


class Regression(NamedTuple):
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
) -> Regression:
    """Errors and features are cut off at `clip` usual errors: a spike is neither learned nor echoed."""
    alone = rows.over(base[:, None])  # the means need no experts, and are quicker without them
    seasons = Seasons.of(cycles)
    means = RunningMeans(alone, run, seasons)
    overall, scale = usual_error(base, seasons, alone, run)
    error = rows.y - base
    error = np.where(scale > 0, np.clip(error, -clip * scale, clip * scale), error)
    y, number = base + error, rows.first + np.arange(len(base), dtype=float)
    leads = _leads(base, rows)
    pull, spread = _mean_awake(leads), _mean_awake(abs(leads))

    def scaled(values: Floats, limit: float = clip) -> Floats:
        return np.clip(values / scale, -limit, limit)

    past_errors = {
        "latest": Mean(error, LATEST),
        "recent": Mean(error, RECENT),
        "days": Mean(error, RECENT, DAILY),
        "month": Mean(error, SLOWER, DAILY),
        "weeks": Mean(error, RECENT, WEEKLY),
    }
    # Past values of y are naive forecasts.
    past_values = {
        "long y": Mean(y, LONG),
        "fresh y": Mean(y, FRESH),
        "days y": Mean(y, RECENT, DAILY),
        "latest y": Mean(y, LATEST),
        "yesterday y": Mean(y, LATEST, DAILY),
        "last week y": Mean(y, LATEST, WEEKLY),
        "weeks y": Mean(y, RECENT, WEEKLY),
    }
    past = means(number=Mean(number, LATEST), spread=Mean(spread, LONG), **past_errors, **past_values)
    horizon = np.fmax(number - past["number"], 1)
    fading = horizon**-0.5  # the latest row tells less the further back it lies
    past["latest"] *= fading
    errors = scaled(np.array([past[name] for name in past_errors]))

    # Naive forecasts that are usually far from the base count for less.
    gaps = np.array([past[name] for name in past_values]) - base
    gaps /= np.fmax(running_mean_by_slot(abs(gaps.T), LONG, alone, run)[:, 0].T, overall)
    # Forecasts tend to overshoot or to fall short where they are unusually high or low.
    heights = np.clip(gaps[:3], -clip, clip)
    # The experts together weigh the same, however many they are.
    share, each = np.sqrt(3 / leads.shape[1]), np.nan_to_num(leads)
    latest_leads = running_mean_by_slot(each, LATEST, alone, run)[:, 0].T * fading
    features = np.vstack(
        [
            np.ones(len(base)),
            4 * context.T - 2,  # about unit variance
            0.5 * yearly_waves(cycles, 1),
            errors,
            scaled(gaps * overall),
            0.8 * (abs(heights[1:]) - 1),
            0.5 * np.maximum(heights[0] - 1, 0),
            0.5 * np.minimum(heights[0] + 1, 0),
            0.5 * np.clip(heights[0], -2, 2) * errors[[0, 2]],
            2 * scaled(pull),
            2 * scaled(_lead_of_the_best(leads, error, seasons, alone, run) - pull),
            scaled(spread - past["spread"]),
            share * scaled(np.vstack([each.T, latest_leads]), 3 * clip),
        ]
    )
    return Regression(
        scale=scale,
        target=error / scale,
        features=features.T,
        shared=len(features) - len(latest_leads),
        weight=fading,
        latest=past["number"],
        pull=scaled(pull, 3 * clip),
    )


def _leads(base: Floats, rows: Stretch) -> Floats:
    """How far each expert is above the base. It is NaN for sleepers, and for experts with a prior of zero."""
    say = (rows.prior > 0) * (1.0 if rows.awake is None else rows.awake)
    leads = np.where(say > 0, say * (rows.experts - base[:, None]), np.nan)
    return leads if leads.shape[1] <= MOST_EXPERTS else _mean_awake(leads)[:, None]


def _mean_awake(values: Floats, weights: Floats | float = 1.0) -> Floats:
    """Each row's weighted mean, over the experts that have both a value and a weight."""
    products = values * weights
    missing = np.isnan(products)
    total = np.einsum("tk->t", np.where(missing, 0.0, weights))
    return np.einsum("tk->t", np.where(missing, 0.0, products)) / np.where(total > 0, total, np.nan)


def _lead_of_the_best(leads: Floats, error: Floats, seasons: Seasons, rows: Stretch, run: Run) -> Floats:
    """The mean lead, with most weight on the experts that have lately been right at this time of day."""
    slots = {"slots": seasons.slots[:, DAILY], "slot_count": SLOT_COUNTS[DAILY]}
    misses = running_mean_by_slot((leads - error[:, None]) ** 2, SLOWER, rows, run, **slots)[:, 0]
    usual = _mean_awake(misses)[:, None]
    return _mean_awake(leads, (usual / (misses + 1e-6 * usual)) ** 2)
