"""The adaptive band: forecast the error's centre, then its size, then calibrate quantiles around them.

Every feature is a ratio, so nothing depends on the data's unit or origin. The numbers beside the features
set their priors, which matter on short series: a larger factor lets a coefficient move sooner.
"""

from typing import NamedTuple

import numpy as np

from mixture._bands.calibration import calibrated
from mixture._bands.features import BandFeatures, features_of, filled, within
from mixture._bands.holidays import widening
from mixture._bands.levels import LEVELS
from mixture._bands.regression import fitted
from mixture._bands.reliability import RELIABLE, is_reliable
from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS
from mixture._kernel.calendar import DAILY, WEEKLY, Seasons, calendar
from mixture._kernel.contract import ROUNDING
from mixture._kernel.running import Mean, RunningMeans
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules import Rule

RATES = {"last": 1.0, "fast": 0.4, "short": 0.12, "medium": 0.03, "long": 0.005, "ever": 0.001}
QUICKLY, SLOWLY = 0.8, 0.97  # two ways for the last known error to fade with the horizon


class AdaptiveBand(Rule):
    """The rule that issues the quantiles at `LEVELS` for each row."""

    def breadth(self) -> int:
        return 16

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        forecasts = rows.issued
        assert forecasts is not None
        gaps = rows.experts - forecasts[:, None]
        if rows.awake is not None:
            gaps[rows.awake == 0] = np.nan
        rows = rows.over(forecasts[:, None])._replace(loss=SQUARE_LOSS, importance=None)
        seasons = Seasons.of(calendar(rows, blocks_a_week=1))
        with np.errstate(all="ignore"):  # what is not known yet is NaN
            means = RunningMeans(rows, run, seasons)
            features = features_of(forecasts, gaps, means)
            centre = _centre(features, means)
            scale = filled(_scale(features, centre, means), filled(2 * features.typical, features.spread))
            scale[features.certain] = 0
            scale *= widening(means, (features.errors - centre.shift) / scale)
            telling = (scale > 0) & (features.typical > 0)
            standardised = np.where(telling, (rows.y - forecasts - centre.shift) / scale, np.nan)
            quantiles = calibrated(rows, run, standardised, features.weight, features.reach, seasons.hours)
        # What few blocks have taught is unsure. This comes last, or the calibration would undo it.
        scale *= 1 + 0.5 / np.maximum(features.seen / features.block, 1)
        quantiles = (forecasts + centre.shift)[:, None] + scale[:, None] * quantiles
        # A hit to within rounding is covered, at every level.
        quantiles += np.outer(2 * ROUNDING * np.abs(forecasts), np.sign(LEVELS - 0.5))
        block = features.block if rows.issue_sizes is None else rows.issue_sizes
        reliable = is_reliable(features.seen, features.late, block)
        return Forecast(quantiles, parameters={RELIABLE: reliable.astype(float)})


class Centre(NamedTuple):
    """The centre of each row's error, and what its size is then measured against."""

    shift: Floats  # the error to expect
    bias: Floats  # the errors' mean over the last few dozen rows
    unit: Floats  # their size around zero
    # For each rate, what turns a mean over all times of day into one for this time.
    profiles: dict[str, Floats]


def _centre(features: BandFeatures, means: RunningMeans) -> Centre:
    """The error to expect, by a regression on recent errors and on how the forecast has moved."""
    errors, moves = features.errors, features.moves
    profile = np.where(np.isnan(errors), np.nan, features.profile)  # averaged over the same rows as they are
    past = means(
        features.scale_shift,
        **{name: Mean(errors, RATES[name]) for name in ("last", "fast", "short", "medium")},
        **{f"{name} profile": Mean(profile, rate) for name, rate in RATES.items()},
        short_size=Mean(np.abs(errors), RATES["short"]),
        medium_size=Mean(np.abs(errors), RATES["medium"]),
        daily=Mean(errors, 0.15, DAILY),
        weekly=Mean(within(errors / features.typical, 5), 0.15, WEEKLY),
    )
    profiles = {name: features.profile / past[f"{name} profile"] for name in RATES}
    unit = (past["short_size"] * profiles["short"] + past["medium_size"] * profiles["medium"]) / 2
    bias = past["medium"] * profiles["medium"]
    quickly, slowly = features.fading(QUICKLY) / unit, features.fading(SLOWLY) / unit
    terms = [
        past["last"] * profiles["last"] * slowly,
        past["fast"] * profiles["fast"] * quickly,
        past["short"] * profiles["short"] * slowly,
        bias / unit,
        past["daily"] / unit,
        past["weekly"] * features.typical / unit,
        within(features.pull / unit, 3),
        within(features.new_pull * quickly, 3),
        within(0.2 * moves["last"].size / unit, 3),
        *(0.45 * moves[name].signed for name in ("last", "lately", "days", "weeks")),
    ]
    shift = unit * fitted(means, errors / unit, features.weight, [(feature, 0.0) for feature in terms])
    shift = np.where(features.certain, 0, filled(shift, 0) * (1 - features.exact))
    return Centre(shift, bias, unit, profiles)


def _scale(features: BandFeatures, centre: Centre, means: RunningMeans) -> Floats:
    """The mean distance to expect between the error and its centre."""
    sizes, moves = np.abs(features.errors - centre.shift), features.moves
    relative = np.minimum(sizes / centre.unit, 4)  # a weekly mean is too slow to follow the level itself
    past = means(
        features.scale_shift,
        **{name: Mean(sizes, rate) for name, rate in RATES.items()},
        daily=Mean(sizes, 0.15, DAILY),
        weekly=Mean(relative, 0.2, WEEKLY),
        unaided=Mean(np.abs(features.errors - centre.bias), RATES["medium"]),
        usual=Mean(relative, RATES["long"]),
    )
    recent = {name: past[name] * centre.profiles[name] for name in RATES}
    base = recent["medium"]

    def against_base(size: Floats, floor: float = 0.1) -> Floats:
        return np.log((size / base + floor) / (1 + floor))

    terms = [
        (np.full(len(base), 0.5), 0.0),
        (against_base(recent["last"], 0.5) * features.fading(QUICKLY), 0.0),
        (against_base(recent["fast"]) * features.fading(SLOWLY), 0.12),
        (against_base(recent["short"]), 0.05),
        (against_base(recent["long"]), 0.5),
        (against_base(recent["ever"]), 0.1),
        (against_base(past["daily"]), 0.15),
        (against_base(base * past["weekly"] / past["usual"], 0.5), 0.0),
        (against_base(features.spread, 0.5), 0.0),
        (against_base(np.abs(centre.shift), 1.0), 0.0),
        (np.log(features.profile), 0.0),
        (features.spread_surprise, 0.1),
        (0.5 * moves["last"].surprise, 0.25),
        (0.5 * moves["yesterday"].surprise, 0.0),
        (0.27 * moves["lately"].signed, 0.0),
        (0.27 * moves["days"].signed, 0.0),
    ]
    # What holds while the means catch up will not last.
    weight = features.weight * (1 - 0.9 * features.scale_shift)
    growth = within(fitted(means, sizes / base, weight, terms, log=True), 5)
    # Past the schedule, the latest errors stop telling the centre, and the size without them comes back.
    unaided = 1.2 * past["unaided"] * centre.profiles["medium"] * np.sqrt(1 - 0.85**features.late)
    return np.fmax(base * np.exp(growth), unaided)
