"""The verdict on one expert's forecast."""

import math
from typing import Any, NamedTuple

import numpy as np

from mixture._screen.consensus import AGREE, AGREE_CLOSELY
from mixture._screen.departures import LARGEST_JUMP, PAST_THE_RANGE, YOUNG_JUMP
from mixture._screen.expectation import Expectation
from mixture._screen.observations import RECORD
from mixture._screen.profile import NEAR_ZERO, lies_on_an_end
from mixture._screen.verdicts import (
    CLOSE,
    NEW_UNIT,
    REPEATS,
    SENTINEL,
    SENTINEL_MARGIN,
    SOUND,
    STUCK,
    count_repeat,
    is_sentinel,
    reason_for,
    repeats_too_long,
    within,
)

UNUSUAL = 4.9  # a wild forecast lies this many of its expert's typical errors from the consensus
UNHEARD_OF, UNHEARD_OF_RANGE = 24.0, 0.74  # at this many, and this share of the range, it is wild anywhere
LONE_SPIKE = 7.9  # in a rough series, one expert may foresee this many times what the others do
SUBSTANTIAL = 0.24  # the share of the series' size from which a consensus shows that a forecast is too small

# What the screen keeps about each expert.
EXPERT = np.dtype(
    [
        ("repeats", REPEATS),
        ("examined", float),  # its rows that were not ordinary, which the first ones never are
        ("has_moved", bool),  # whether any of them was other than zero
        ("suspect", bool),  # set aside, and not yet seen to agree with the others again
    ],
    align=True,
)


class Offered(NamedTuple):
    """One forecast."""

    raw: float
    value: float  # in the unit of the first rows
    repeated: bool  # whether it equals the one on the row before


class Record(NamedTuple):
    """An expert's typical error, over its scored rows."""

    error: float
    scored: float


def judge_forecast(profile: Any, expert: Any, given: Offered, record: Record, expected: Expectation) -> int:
    """The verdict on a forecast. It also keeps the `expert`'s habits up to date."""
    value, consensus = given.value, expected.consensus
    expert.examined += 1
    expert.has_moved = expert.has_moved or value != 0
    count_repeat(expert.repeats, given.repeated and value != 0)
    if _is_stuck(profile, expert, value, record, expected):
        expert.repeats.stuck = True

    if is_sentinel(given.raw):
        return SOUND if _may_be_real(value, expected) else SENTINEL
    if not expert.has_moved and (expected.takes_bounds or record.scored > 0):  # a lower bound
        return SOUND
    if math.isnan(consensus):
        return reason_for(value, expected.previous)

    # In a storm or a lockdown, the few that follow it are right.
    if within(value, expected.latest, CLOSE) or abs(value - consensus) < UNUSUAL * expected.astray:
        expert.suspect = expert.suspect and not within(value, consensus, NEW_UNIT)
    elif _is_wild(given, record, expected) or (expert.suspect and _is_still_off(value, record, expected)):
        expert.suspect = True
        return reason_for(value, consensus)
    elif within(value, consensus, PAST_THE_RANGE) and abs(consensus) >= NEAR_ZERO * expected.size:
        expert.suspect = False
    return STUCK if expert.repeats.stuck else SOUND


def _is_stuck(profile: Any, expert: Any, value: float, record: Record, expected: Expectation) -> bool:
    """Whether an expert repeats itself against its habit, and the others do not bear it out."""
    if expert.repeats.run == 0 or not repeats_too_long(expert.repeats, max(record.scored, expert.examined)):
        return False
    if value == expected.consensus:
        return expected.backers < 3 and not lies_on_an_end(profile, value)
    return abs(value - expected.consensus) > CLOSE * record.error


def _may_be_real(value: float, expected: Expectation) -> bool:
    """Whether a value that looks like a sentinel lies among those to expect."""
    margin = SENTINEL_MARGIN * (expected.high - expected.low)
    in_range = expected.low - margin <= value <= expected.high + margin
    return in_range or within(value, expected.consensus, 1 + SENTINEL_MARGIN)


def _is_still_off(value: float, record: Record, expected: Expectation) -> bool:
    consensus = expected.consensus
    back = within(value, consensus, CLOSE) if expected.clear else within(abs(value), abs(consensus), NEW_UNIT)
    return not back and abs(value - consensus) > max(record.error, NEAR_ZERO * expected.size)


def _is_wild(given: Offered, record: Record, expected: Expectation) -> bool:
    """Whether a forecast is unusual for its expert, and too large, too small, or too far from the others."""
    value = given.value
    gap, recorded = abs(value - expected.consensus), record.scored > RECORD
    near = within(value, expected.consensus, AGREE_CLOSELY if expected.smooth else LONE_SPIKE)
    if gap <= UNUSUAL * record.error or near or 0 < abs(value) < LONE_SPIKE * expected.scatter:
        return False
    if expected.idle:
        return False
    if expected.size == 0:  # a series that has only ever been zero gives no scale
        return False
    if value == 0 and not (expected.clear or (recorded and given.repeated)):
        return False

    factor = LARGEST_JUMP  # with no record to go by, the expert may be a bound, or just poor
    if recorded:
        factor = AGREE
    elif expected.clear:
        factor = YOUNG_JUMP if expected.settled else NEW_UNIT
    if _is_too_large(value, factor, expected) or _is_too_small(value, factor, expected):
        return True
    unheard_of = gap > max(UNHEARD_OF * record.error, UNHEARD_OF_RANGE * (expected.high - expected.low))
    return unheard_of and recorded and expected.backers > 1


def _is_too_large(value: float, factor: float, expected: Expectation) -> bool:
    consensus = abs(expected.consensus)
    if abs(value) > factor * max(expected.size, consensus, expected.scatter) > 0:
        return True
    return expected.shared and abs(value) > max(NEW_UNIT * consensus, AGREE * expected.size) > 0


def _is_too_small(value: float, factor: float, expected: Expectation) -> bool:
    """In a rough series, only a value that is next to nothing beside a substantial consensus is."""
    consensus = abs(expected.consensus)
    towards = value * math.copysign(1.0, expected.consensus)  # negative if it has the other sign
    if towards < 0 and expected.low == expected.high:  # one row says nothing of the series' sign
        return False
    if expected.smooth and factor * towards < min(abs(expected.low), abs(expected.high), consensus):
        return True
    substantial = SUBSTANTIAL * expected.size < consensus <= AGREE * expected.size
    return 0 <= LARGEST_JUMP * towards < consensus and substantial and (expected.clear or expected.shared)
