"""The verdicts on a row's forecasts, from each other and from what was known when they were issued."""

import math
from typing import Any

import numpy as np

from mixture._base.arrays import Floats
from mixture._engine.jit import out_of_line
from mixture._screen.consensus import (
    AGREE,
    AGREE_CLOSELY,
    all_near_zero,
    backers_of,
    consensus_of,
    is_shared,
    is_split,
)
from mixture._screen.departures import is_wild
from mixture._screen.expectation import expectation_of
from mixture._screen.experts import Offered, Record, judge_forecast
from mixture._screen.observations import SCORED, TYPICAL_ERROR
from mixture._screen.profile import NEAR_ZERO, PROFILE, is_young, take_in
from mixture._screen.verdicts import CLOSE, SOUND, is_sentinel, nearest_power, unit_between, within

UNBACKED_JUMP = 19.0  # no larger jump of the consensus is taken on one expert's word

# What the screen keeps about the rows that it has issued.
ISSUES = np.dtype(
    [
        ("unit", float),  # what the forecasts are now divided by
        ("known_unit", float),  # that of the observations, when it was last looked at
        ("consensus", float),  # on the last row that had one
        ("early", PROFILE),  # of the consensus, which stands in for the observations until they are known
        ("watching", bool),  # whether any expert is suspect or repeating itself
    ],
    align=True,
)


def is_ordinary(issues: Any, profile: Any, lowest: float, highest: float) -> bool:
    """Whether a row's forecasts are near each other and near the recent range, as on nearly every row.

    They lie from `lowest` to `highest`, as they were given. With none, `lowest` is the greater.
    """
    if issues.watching or profile.misled or profile.unit != issues.known_unit:
        return False
    if lowest > highest:
        return True
    if lowest <= 0 <= highest or is_sentinel(lowest) or is_sentinel(highest):
        return False
    if issues.unit != 1:
        lowest, highest = lowest / issues.unit, highest / issues.unit
    near = within(lowest, highest, AGREE) or highest - lowest < NEAR_ZERO * (profile.high - profile.low)
    if not (near and profile.ordinary_low < lowest <= highest < profile.ordinary_high):
        return False
    issues.consensus = (lowest + highest) / 2
    return True


@out_of_line
def judge_forecasts(
    issues: Any,
    experts: Any,
    known: Any,
    records: Floats,
    row: Floats,
    before: Floats,
    verdicts: Any,
    values: Floats,
    takes_bounds: bool,
    days: float,
) -> bool:
    """Fill in the `verdicts` on a `row` of forecasts, and say whether any is faulty.

    The row comes `days` after the row `before`. `known` is the observations' profile, and `values` scratch.
    """
    if known.misled or known.unit != issues.known_unit:
        issues.unit = issues.known_unit = known.unit
    profile = issues.early if is_young(known) and known.count < issues.early.count / 2 else known
    for k in range(row.size):
        values[k] = math.nan if is_sentinel(row[k]) else row[k] / issues.unit
    consensus = _credible_consensus(issues, profile, experts, values)
    expected = expectation_of(profile, experts, values, consensus, issues.consensus, takes_bounds)

    issues.watching = faulty = False
    for k in range(row.size):
        expert = experts[k]
        if not math.isnan(row[k]):
            forecast = Offered(row[k], row[k] / issues.unit, row[k] == before[k])
            record = Record(records[TYPICAL_ERROR, k], records[SCORED, k])
            verdicts[k] = judge_forecast(profile, expert, forecast, record, expected)
        issues.watching = issues.watching or expert.suspect or expert.repeats.run > 0
        faulty = faulty or verdicts[k] != SOUND

    if not math.isnan(consensus):
        issues.consensus = consensus
        if known.count < issues.early.count or known.count == 0:
            take_in(issues.early, consensus, days)
    return faulty


def _credible_consensus(issues: Any, profile: Any, experts: Any, values: Floats) -> float:
    """The row's consensus, or NaN if it is itself wild. Where all the experts change unit, it follows."""
    previous = issues.consensus
    consensus = consensus_of(profile, experts, values, previous)
    if profile.count == 0:
        return math.nan if is_split(consensus, values) else consensus
    if profile.misled:
        return math.nan if is_wild(profile, consensus, math.inf, -math.inf, CLOSE) else consensus
    if not is_wild(profile, consensus, previous, previous, UNBACKED_JUMP):
        return consensus
    if consensus == 0:
        return math.nan
    agreed = is_shared(consensus, values) and backers_of(consensus, values, AGREE_CLOSELY) > 1
    if all_near_zero(values, profile.level) and not agreed:
        return consensus  # an outage: in a new unit, the experts would still agree
    if backers_of(consensus, values, AGREE) < 2:
        return math.nan
    unit = unit_between(consensus, previous)
    if unit != 1 and within(consensus, unit * previous, AGREE):
        issues.unit = nearest_power(issues.unit * unit)
        for k in range(values.size):
            values[k] /= unit
        return consensus / unit
    return consensus
