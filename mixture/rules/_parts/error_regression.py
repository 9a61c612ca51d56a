"""Regress a base forecast's error on what is known of the past, in units of the usual error."""

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import SQUARE_LOSS
from mixture._kernel.calendar import ALL, DAILY, SLOT_COUNTS, Seasons
from mixture._kernel.running import running_mean_by_slot
from mixture._kernel.stretch import Run, Stretch
from mixture.rules.kalman import Kalman

# Shares of the past that a mean drops on each row.
LATEST, RECENT, LATELY, FRESH, LONG = 1.0, 0.2, 0.1, 0.03, 0.003
MOST_EXPERTS = 100  # a row costs the square of the number of features, so more experts enter as their mean


class Regression(NamedTuple):
    """The target and its features, in multiples of `scale`."""

    scale: Floats  # rows × 1; NaN until there is an error to measure
    target: Floats
    features: Floats
    shared: int  # the leading features, which are worth a coefficient for each hour

    def forecast(
        self, variance: float, drift: float, rows: Stretch, run: Run, hours: Ints | None = None
    ) -> Floats:
        """The expected error, by a Kalman filter, or by one for each hour.

        Each coefficient starts at zero with variance `variance`, and gains `drift` on each row.
        """
        features = self.features if hours is None else self.features[:, : self.shared]
        size = features.shape[1]
        noise = 1 / (variance * size)  # the rule starts from a variance of 1/size, and only the ratios matter
        problem = rows.over(features, np.zeros(size))._replace(y=self.target, loss=SQUARE_LOSS)
        slots = {} if hours is None else {"slots": hours, "slot_count": 24}
        return np.nan_to_num(
            self.scale * Kalman(drift * noise, noise).lanes(problem, run, **slots).predictions
        )


def usual_error(forecast: Floats, seasons: Seasons, rows: Stretch, run: Run) -> tuple[Floats, Floats]:
    """The mean absolute error in the long run, and halfway from that to its recent value at this time of day.

    Both are rows × 1, and NaN until there is an error to measure.
    """
    errors = np.repeat(abs(rows.y - forecast)[:, None], 2, axis=1)
    forget, slots = [[LONG, FRESH], [LATELY, LATEST]], seasons.slots[:, [ALL, DAILY]]
    means = running_mean_by_slot(errors, forget, rows, run, slots=slots, slot_count=SLOT_COUNTS[DAILY])
    overall, at_this_time = np.where(means[:, 0, 0] > 0, means[:, 0, 0], np.nan), means[:, 1, 0]
    both = np.array([overall, np.where(np.isnan(at_this_time), overall, (overall + at_this_time) / 2)])
    # After a spell of huge errors the means stay high for long, so the latest errors set a ceiling.
    ceiling = 2 * np.fmax(means[:, 0, 1], means[:, 1, 1])
    capped = np.where(ceiling > 0, np.minimum(both, ceiling), both)[:, :, None]
    return capped[0], capped[1]


def regression(
    base: Floats, seasons: Seasons, context: Floats, clip: float, rows: Stretch, run: Run
) -> Regression:
    """Errors and features are cut off at `clip` usual errors: a spike is neither learned nor echoed."""
    alone = rows.over(base[:, None])  # the means need no experts, and are quicker without them
    overall, scale = usual_error(base, seasons, alone, run)
    error = (rows.y - base)[:, None]
    error = np.where(scale > 0, np.clip(error, -clip * scale, clip * scale), error)
    y, leads = base[:, None] + error, _leads(base, rows)

    # The latest row tells less the further back it lies.
    number = rows.first + np.arange(len(base))[:, None]
    latest = running_mean_by_slot(np.hstack([number, error, leads]), LATEST, alone, run)[:, 0]
    latest = latest[:, 1:] / np.sqrt(np.maximum(number - latest[:, :1], 1))

    forget = [[RECENT, LATEST, LONG]] + 3 * [[RECENT, LATEST, RECENT]]
    past = running_mean_by_slot(
        np.hstack([error, y, y]), forget, alone, run, slots=seasons.slots, slot_count=max(SLOT_COUNTS)
    )
    # Past values of y are naive forecasts. Those that are usually far from the base count for less.
    naive = past[:, :, 1:].reshape(len(base), -1) - base[:, None]
    naive *= overall / np.fmax(running_mean_by_slot(abs(naive), LONG, alone, run)[:, 0], overall)

    def scaled(values: Floats, limit: float) -> Floats:
        return np.clip(values / scale, -limit, limit)

    share = np.sqrt(3 / leads.shape[1])  # the experts together weigh the same, however many they are
    features = np.hstack(
        [
            np.ones_like(scale),
            4 * context - 2,  # about unit variance
            scaled(np.hstack([latest[:, :1], past[:, :, 0], naive]), clip),
            share * scaled(np.hstack([leads, latest[:, 1:]]), 3 * clip),
        ]
    )
    features[np.isnan(features)] = 0.0
    return Regression(scale, (error / scale)[:, 0], features, features.shape[1] - leads.shape[1])


def _leads(base: Floats, rows: Stretch) -> Floats:
    """How far each expert is above the base. Sleepers, and experts with a prior of zero, have no say."""
    leads = (rows.experts - base[:, None]) * (rows.prior > 0) * (1.0 if rows.awake is None else rows.awake)
    leads[np.isnan(leads)] = 0.0
    return leads if leads.shape[1] <= MOST_EXPERTS else leads.mean(axis=1, keepdims=True)
