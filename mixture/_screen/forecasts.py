"""The verdicts on a row's forecasts, from each other and from what was known when they were issued."""

import math
from typing import Any, NamedTuple

import numpy as np

from mixture._base.arrays import Floats
from mixture._engine.jit import out_of_line
from mixture._screen.consensus import AGREE, backers_of, consensus_of, is_shared, is_split, scatter_of
from mixture._screen.departures import (
    LARGEST_JUMP,
    STEADY_JUMP,
    YOUNG_JUMP,
    is_clear_of_zero,
    is_steady,
    is_wild,
    largest_jump,
)
from mixture._screen.observations import RECORD, SCORED, TYPICAL_ERROR
from mixture._screen.profile import NEAR_ZERO, PROFILE, is_young, lies_on_an_end, resting_value, take_in
from mixture._screen.verdicts import (
    CLOSE,
    NEW_UNIT,
    REPEATS,
    SENTINEL,
    SOUND,
    STUCK,
    count_repeat,
    is_sentinel,
    nearest_power,
    reason_for,
    repeats_too_long,
    unit_between,
    within,
)

LONE_SPIKE = 7.9  # in a rough series, one expert may foresee this many times what the others do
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
EXPERT = np.dtype(
    [
        ("repeats", REPEATS),
        ("examined", float),  # its rows that were not ordinary, which the first ones never are
        ("has_moved", bool),  # whether any of them was other than zero
        ("suspect", bool),  # set aside, and not yet seen to agree with the others again
    ],
    align=True,
)


class Expected(NamedTuple):
    """What a row's forecasts are held against."""

    consensus: float  # NaN where no forecast is credible
    shared: bool  # by the experts, who may else be too scattered to prove anything about one another
    scatter: float  # their size, where they do not share it
    backers: int
    low: float
    high: float
    size: float  # the largest recent absolute value
    clear: bool  # of zero
    smooth: bool  # as load is, so that no sound forecast falls far below the range
    latest: float  # the last observation, where it vouches for forecasts near it; otherwise NaN


def is_ordinary(
    issues: Any, profile: Any, row: Floats, before: Floats, lowest: float, highest: float
) -> bool:
    """Whether the forecasts are new, near each other and near the recent range, as on nearly every row.

    They lie from `lowest` to `highest`, as they were given.
    """
    if issues.watching or profile.misled or profile.unit != issues.known_unit or is_young(profile):
        return False
    repeated = False
    for k in range(row.size):
        repeated |= row[k] == before[k]
    if repeated or lowest <= 0 <= highest or is_sentinel(lowest) or is_sentinel(highest):
        return False
    lowest, highest, span = lowest / issues.unit, highest / issues.unit, profile.high - profile.low
    low, high = profile.low - 0.49 * span, profile.high + 0.49 * span
    if profile.wary <= 0:
        low, high = (
            max(low, profile.low - abs(profile.low) / 3),
            min(high, profile.high + abs(profile.high) / 3),
        )
    near = highest - lowest < NEAR_ZERO * span or within(lowest, highest, AGREE)
    if not (near and low < lowest <= highest < high):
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
    expected = _expected(profile, experts, _credible_consensus(issues, profile, experts, values), values)
    consensus, bounded = expected.consensus, takes_bounds or _has_upper_bound(expected, values)

    issues.watching = faulty = False
    for k in range(row.size):
        expert, value, scored = experts[k], row[k] / issues.unit, records[SCORED, k]
        if not math.isnan(value):
            expert.examined += 1
            expert.has_moved = expert.has_moved or value != 0
            count_repeat(expert.repeats, row[k] == before[k] and value != 0)
            _note_if_stuck(profile, expert, value, expected, records[TYPICAL_ERROR, k], scored)
            if is_sentinel(row[k]) and not _is_expected(value, expected):
                verdicts[k] = SENTINEL
            elif expert.has_moved or not (bounded or scored > 0):  # else it is a lower bound
                verdicts[k] = _verdict(
                    expert, value, expected, records[TYPICAL_ERROR, k], scored, issues.consensus
                )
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
    if backers_of(consensus, values, AGREE) < 2 or consensus == 0:
        return math.nan
    unit = unit_between(consensus, previous)
    if unit != 1 and within(consensus, unit * previous, AGREE):
        issues.unit = nearest_power(issues.unit * unit)
        for k in range(values.size):
            values[k] /= unit
        return consensus / unit
    return consensus


def _expected(profile: Any, experts: Any, consensus: float, values: Floats) -> Expected:
    low, high, backers = profile.low, profile.high, backers_of(consensus, values, AGREE)
    if profile.count == 0:
        low = high = consensus
    elif is_young(profile) and not math.isnan(consensus):
        low, high = min(low, consensus), max(high, consensus)
    evident = profile.count > 2 or backers_of(consensus, values, 1.24) > 1
    clear = is_clear_of_zero(profile, low, high) and evident
    shared = is_shared(consensus, values)
    if is_young(profile):
        clear = clear and shared
    scatter = 0.0 if shared or clear else scatter_of(experts, values)
    smooth = clear and is_steady(profile, low, high) and largest_jump(profile, clear) <= YOUNG_JUMP
    size = max(abs(low), abs(high), profile.peak)
    at_rest = abs(profile.last) < NEAR_ZERO * size and resting_value(profile.floor) > -math.inf
    latest = math.nan if smooth or at_rest or is_young(profile) else profile.last
    return Expected(consensus, shared, scatter, backers, low, high, size, clear, smooth, latest)


def _has_upper_bound(expected: Expected, values: Floats) -> bool:
    """Whether some forecast lies as far above the others as an upper bound would."""
    found, size = False, abs(expected.consensus)
    for k in range(values.size):
        found = found or 1.29 * size < values[k] < STEADY_JUMP * size
    return found


def _is_expected(value: float, expected: Expected) -> bool:
    margin = 0.09 * (expected.high - expected.low)
    return expected.low - margin <= value <= expected.high + margin or within(value, expected.consensus, 1.09)


def _note_if_stuck(
    profile: Any, expert: Any, value: float, expected: Expected, error: float, scored: float
) -> None:
    """An expert is stuck once it repeats itself against its habit, and the others do not bear it out."""
    if expert.repeats.run > 0 and repeats_too_long(expert.repeats, max(scored, expert.examined)):
        unchecked = (
            value == expected.consensus and expected.backers < 3 and not lies_on_an_end(profile, value)
        )
        expert.repeats.stuck = (
            expert.repeats.stuck or unchecked or abs(value - expected.consensus) > CLOSE * error
        )


def _verdict(
    expert: Any, value: float, expected: Expected, error: float, scored: float, previous: float
) -> int:
    """The verdict on a forecast whose expert has this typical `error`, over `scored` rows."""
    consensus, substantial = expected.consensus, NEAR_ZERO * expected.size
    if math.isnan(consensus):
        return SOUND if is_sentinel(value) else reason_for(value, previous)
    if within(value, expected.latest, CLOSE):  # in a storm, the few that follow it are right
        expert.suspect = False
        return STUCK if expert.repeats.stuck else SOUND
    gap = abs(value - consensus)
    back = within(value, consensus, CLOSE) if expected.clear else within(abs(value), abs(consensus), NEW_UNIT)
    still_off = expert.suspect and not back and gap > max(error, substantial)
    if still_off or (gap > 4.9 * error and _is_out_of_reason(value, expected, error, scored)):
        expert.suspect = True
        return reason_for(value, consensus)
    if within(value, consensus, 1.49) and abs(consensus) >= substantial:
        expert.suspect = False
    return STUCK if expert.repeats.stuck else SOUND


def _is_out_of_reason(value: float, expected: Expected, error: float, scored: float) -> bool:
    """Whether a forecast is too large, too small, or too far from all the others."""
    consensus, recorded = expected.consensus, scored > RECORD
    if within(value, consensus, 1.29) or (value == 0 and not (recorded or expected.clear)):
        return False
    if not expected.smooth and within(value, consensus, LONE_SPIKE):
        return False
    if abs(value) < LONE_SPIKE * expected.scatter and value != 0:
        return False
    factor = LARGEST_JUMP  # with no record to go by, the expert may be a bound, or just poor
    if recorded or expected.clear:
        factor = AGREE if recorded else YOUNG_JUMP
    if abs(value) > factor * max(expected.size, abs(consensus), expected.scatter) > 0:
        return True

    if expected.shared and abs(value) > max(NEW_UNIT * abs(consensus), AGREE * expected.size) > 0:
        return True

    least = min(abs(expected.low), abs(expected.high), abs(consensus))
    if expected.smooth and factor * value * math.copysign(1.0, consensus) < least:
        return True
    if value * consensus >= 0 and LARGEST_JUMP * abs(value) < abs(consensus):
        substantial = 0.24 * expected.size < abs(consensus) <= AGREE * expected.size
        return substantial and (expected.clear or expected.shared)

    gap = abs(value - consensus)
    return recorded and expected.backers > 1 and gap > max(0.74 * (expected.high - expected.low), 24 * error)
