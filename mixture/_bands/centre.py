"""The error to expect of a forecast, which is where its band is centred."""

from typing import NamedTuple

import numpy as np

from mixture._bands.features import QUICKLY, RATES, SLOWLY, BandFeatures, filled, within
from mixture._bands.regression import RETURNING, fitted
from mixture._base.arrays import Floats
from mixture._kernel.calendar import DAILY, WEEKLY
from mixture._kernel.regression import Filter
from mixture._kernel.running import Mean, RunningMeans

ERROR = Filter(0.04, RETURNING, largest_surprise=2, most_correlation=0.8)
TRUST, FIRST_TRUST = Filter(0.2, RETURNING, largest_surprise=1.5), 0.8


class Centre(NamedTuple):
    """The centre of each row's error, and what its size is then measured against."""

    shift: Floats  # the error to expect
    bias: Floats  # the errors' mean over the last few dozen rows
    unit: Floats  # their recent size around zero
    # For each rate, what turns a mean over all times of day into one for this time.
    profiles: dict[str, Floats]


def centre_of(features: BandFeatures, means: RunningMeans) -> Centre:
    """The error to expect, by a regression on recent errors and on how the forecast has moved."""
    errors, moves = features.errors, features.moves
    profile = np.where(np.isnan(errors), np.nan, features.profile)  # averaged over the same rows as they are
    past = means(
        features.scale_shift,
        **{name: Mean(errors, RATES[name]) for name in ("last", "short", "medium")},
        **{f"{name} profile": Mean(profile, rate) for name, rate in RATES.items()},
        **{f"{name} size": Mean(np.abs(errors), RATES[name]) for name in ("short", "medium", "long")},
        daily=Mean(errors, 0.15, DAILY),
        weekly=Mean(within(errors / features.typical, 5), 0.15, WEEKLY),
    )
    profiles = {name: features.profile / past[f"{name} profile"] for name in RATES}
    short, medium, long = (past[f"{name} size"] * profiles[name] for name in ("short", "medium", "long"))
    lately = (short + medium) / 2
    unit = (lately + long) / 2
    bias = past["medium"] * profiles["medium"]
    quickly, slowly = features.fading(QUICKLY) / unit, features.fading(SLOWLY) / unit
    terms = [
        past["last"] * profiles["last"] * slowly,
        past["short"] * profiles["short"] * slowly,
        past["daily"] / unit,
        past["weekly"] * features.typical / unit,
        within(features.pull / unit, 3),
        within(features.new_pull * quickly, 3),
        within(0.2 * moves["last"].size / unit, 3),
        *(0.45 * moves[name].signed for name in ("last", "days", "weeks")),
    ]
    expected = fitted(errors / unit, terms, features.weight(0.3), ERROR, means, blocks=features.reach)
    # Where the rule has left nothing to forecast, that is mere noise. So it is trusted as far as it has held.
    trusted = fitted(errors / unit, [expected], features.weight(0.6), TRUST, means, guesses=FIRST_TRUST)
    shift = unit * expected * np.clip(trusted / expected, 0, 1)
    shift = np.where(features.certain, 0, filled(shift, 0) * (1 - features.exact))
    return Centre(shift, bias, lately, profiles)
