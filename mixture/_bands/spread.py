"""How far errors stray from their centre, and on which side they stray further."""

import numpy as np

from mixture._bands.centre import Centre
from mixture._bands.features import RATES, SLOWLY, BandFeatures, filled, within
from mixture._bands.regression import RETURNING, fitted
from mixture._base.arrays import Floats
from mixture._kernel.calendar import DAILY, MONTHLY, SLOT_COUNTS, WEEKLY, yearly_waves
from mixture._kernel.regression import Filter
from mixture._kernel.running import Mean, RunningMeans, running_mean_by_slot

SIZE = Filter(0.025, RETURNING, largest_surprise=2, log=True)
SKEW = Filter(0.003, RETURNING, largest_surprise=2)
MEMORIES = ("fast", "short", "medium", "ever")
MOST_SKEW = 2.0
DAY_PARTS, SEASONAL_RATE = 8, 0.003  # on hourly rows, that is a memory of about four years


def scale_of(features: BandFeatures, centre: Centre, means: RunningMeans) -> Floats:
    """The mean distance to expect between the error and its centre."""
    sizes, moves = np.abs(features.errors - centre.shift), features.moves
    relative = np.minimum(sizes / centre.unit, 4)  # a weekly mean is too slow to follow the level itself
    past = means(
        features.scale_shift,
        **{name: Mean(sizes, RATES[name]) for name in MEMORIES},
        daily=Mean(sizes, 0.15, DAILY),
        weekly=Mean(relative, 0.2, WEEKLY),
        unaided=Mean(np.abs(features.errors - centre.bias), RATES["medium"]),
        usual=Mean(relative, RATES["long"]),
    )
    recent = {name: past[name] * centre.profiles[name] for name in MEMORIES}
    base = recent["medium"]

    def against_base(size: Floats, floor: float = 0.1) -> Floats:
        return np.log((size / base + floor) / (1 + floor))

    # Far ahead, the season tells more than the latest errors do.
    seasonal, far = against_base(_seasonal(sizes, means)), 1 - features.fading(SLOWLY)
    terms = [
        (against_base(recent["fast"]) * features.fading(SLOWLY), 0.12),
        (against_base(recent["short"]), 0.05),
        (against_base(recent["ever"]), 0.25),
        (against_base(past["daily"]), 0.15),
        (against_base(base * past["weekly"] / past["usual"], 0.5), 0.0),
        (against_base(features.spread, 0.5), 0.0),
        (features.spread_surprise, 0.1),
        (0.5 * moves["last"].surprise, 0.25),
        (0.5 * moves["yesterday"].surprise, 0.0),
        (0.27 * moves["lately"].signed, 0.0),
        (0.27 * moves["long"].signed, 0.0),
        (0.4 * (np.abs(moves["long"].signed) - 1), 0.0),
        (seasonal, 0.0),
        (2 * far * seasonal, 0.25),
        (far * against_base(recent["ever"]), 0.15),
        (0.5 * np.log(2 * features.horizon / (features.block + 1)), 0.0),
    ]
    # What holds while the means catch up will not last.
    weight = features.weight(0.55) * (1 - 0.9 * features.scale_shift)
    columns, guesses = zip(*terms, strict=True)
    growth = within(fitted(sizes / base, columns, weight, SIZE, means, guesses=guesses), 5)
    # Past the schedule, the latest errors stop telling the centre, and the size without them comes back.
    unaided = 1.2 * past["unaided"] * centre.profiles["medium"] * np.sqrt(1 - 0.85**features.late)
    return np.fmax(base * np.exp(growth), unaided)


def _seasonal(sizes: Floats, means: RunningMeans) -> Floats:
    """The mean size in this month and this part of the day, over the years."""
    seasons = means.seasons
    slots = DAY_PARTS * seasons.slots[:, MONTHLY] + DAY_PARTS * seasons.hours // 24
    options = {"slots": slots, "slot_count": DAY_PARTS * SLOT_COUNTS[MONTHLY]}
    return running_mean_by_slot(sizes[:, None], SEASONAL_RATE, means.rows, means.run, **options)[:, 0, 0]


def skew_of(
    standardised: Floats, scale: Floats, features: BandFeatures, cycles: Floats, means: RunningMeans
) -> Floats:
    """The factor by which errors above the centre are larger than the scale, and those below it smaller."""
    terms = [
        np.ones(len(scale)),
        within(features.pull / scale, 3),
        *(0.5 * features.moves[name].signed for name in ("long", "lately", "days")),
        *(0.5 * yearly_waves(cycles, 2)),
    ]
    excess = np.sign(standardised) * (np.minimum(np.abs(standardised), 4) - 1)
    logarithm = filled(fitted(excess, terms, features.weight(0.75), SKEW, means), 0)
    return np.exp(within(logarithm, np.log(MOST_SKEW)))
