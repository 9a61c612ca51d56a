"""The verdict on an observation, from the earlier ones and from the forecasts of its row."""

import math
from typing import Any, NamedTuple

from mixture._base.arrays import Floats
from mixture._engine.jit import out_of_line
from mixture._screen.consensus import all_near_zero
from mixture._screen.departures import STEADY_JUMP, fits, is_wild
from mixture._screen.profile import is_young, lies_on_an_end, rate_after, take_in
from mixture._screen.verdicts import (
    CLOSE,
    SENTINEL,
    SENTINEL_MARGIN,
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

PATIENCE_DAYS, PATIENCE_ROWS = 9.9, 4  # after both, a new level is real
OPPOSED_ROWS = 99  # but it takes this many rows where no expert goes with it
EXTREME = 11.9  # a row is damped where its errors are this many times the usual ones
BRIEF_DAYS, BRIEF_EXTREME = 0.104, 149.0  # but not in a spell's first hours, unless they are this far out
SPELL_DAYS = 0.5  # a spell of them is forgotten in about this time
FORESEEN = 0.029  # a sentinel's digits are chance if a forecast is within this share of it
QUICK_RATE = 0.2  # of the consensus's recent error
BLANK_DAYS = 35.0  # rows of nothing but zeros are real if they recur this soon, as a plant's weekends do
LONG_SERIES, PASSES = 300, 10  # after so many rows, so many pass for each one sampled. 11 divides no day.
CLOCK_CHANGE = 0.05  # of a day: a little over an hour
RECORD = 10  # the scored rows after which an expert's typical error is believed
TYPICAL_ERROR, SCORED, RECORD_ROWS = range(3)  # the rows of `records`, which has a column for each expert


class Issued(NamedTuple):
    """A row's sound forecasts, as they were given. With none, `lowest` is the greater."""

    lowest: float
    highest: float
    consensus: float  # in the first unit
    unit: float  # the one that they were given in


def passes_as_routine(profile: Any, given: float, issued: Issued, days: float) -> bool:
    """Take in a plainly sound observation, unless it is its turn to go into the running means.

    In a long series those need only a sample of the rows, and the rest then cost next to nothing.
    """
    calm = profile.passes > 0 and issued.unit == profile.unit and given != profile.given
    y, error = given / profile.unit, max(issued.highest - given, given - issued.lowest)
    if not (calm and profile.low < y < profile.high and error <= EXTREME * profile.error * issued.unit):
        return False
    profile.passes -= 1
    profile.passed_days += days
    profile.count += 1
    profile.step, profile.last, profile.given = y - profile.last, y, given
    return True


@out_of_line
def observe(
    profile: Any, records: Floats, given: float, forecasts: Floats, verdicts: Any, issued: Issued, days: float
) -> tuple[int, float]:
    """Judge an observation, and learn from it if it is sound. Returns the verdict, and the row's importance.

    `verdicts` are those on the row's `forecasts`. The row comes `days` after the one before.
    """
    unit = issued.unit
    lowest, highest, consensus = issued.lowest / unit, issued.highest / unit, issued.consensus
    own_days, days = days, days + profile.passed_days
    profile.passes = profile.passed_days = 0.0
    if unit != profile.unit:  # the experts changed unit together, and y shows whether they were right to
        if fits(profile, given / unit):
            profile.unit = unit
        elif fits(profile, given / profile.unit):
            profile.misled, lowest, highest = True, math.inf, -math.inf

    profile.echoes -= days
    profile.blank -= days
    verdict = _verdict(profile, records, given, lowest, highest)
    if _is_weekly_closing(profile, given, days, own_days):
        verdict = SOUND
    elif verdict != SOUND and verdict != STUCK and _is_news(profile, given, forecasts, verdicts, days):
        verdict = SOUND
        if given != 0 and (lowest > highest or profile.faults > 0):
            _follow(profile, given / profile.unit)
    profile.given = given
    if verdict != SOUND:
        profile.faults, profile.echoes = profile.faults + 1, PATIENCE_DAYS
        return verdict, 1.0

    y = given / profile.unit
    profile.faults = profile.lasted = 0.0
    importance = 1.0 if unit == profile.unit else 0.0
    if lowest <= highest and unit == profile.unit:
        nearest = min(max(y, lowest), highest)
        if profile.misled or abs(y - nearest) > STEADY_JUMP * profile.error > 0:
            profile.misled = fits(profile, y) and not fits(profile, nearest, STEADY_JUMP)
        profile.consensus_error += QUICK_RATE * (abs(y - consensus) - profile.consensus_error)
        importance = _importance(profile, max(highest - y, y - lowest), days, own_days)
        _score(records, y, forecasts, verdicts, unit, days, importance)
    take_in(profile, y, days)
    if profile.count > LONG_SERIES and profile.repeats.run == 0 and not profile.misled:
        profile.passes = PASSES
    return SOUND, importance


def _verdict(profile: Any, records: Floats, given: float, lowest: float, highest: float) -> int:
    """The verdict on the value itself. The sound forecasts of its row lie from `lowest` to `highest`."""
    y, forecast, repeats = given / profile.unit, lowest <= highest, profile.repeats
    count_repeat(repeats, given == profile.given and given != 0)
    if repeats.run > 0 and repeats_too_long(repeats, profile.count + profile.faults):
        unforeseen = not forecast or max(lowest - y, y - highest) > profile.error / 2
        repeats.stuck = repeats.stuck or (
            unforeseen and profile.faults == 0 and not lies_on_an_end(profile, y)
        )
    if repeats.stuck:
        return STUCK
    if profile.low < y < profile.high:
        return SOUND

    if is_sentinel(given):
        outside = max(profile.low - y, y - profile.high) > SENTINEL_MARGIN * (profile.high - profile.low)
        if outside and not (forecast and max(lowest - y, y - highest) <= FORESEEN * abs(y)):
            return SENTINEL
    profile.best_error = _best_error(records)
    most = CLOSE if profile.faults > 0 else math.inf  # a run of faults is over only once the values are back
    if is_wild(profile, y, lowest, highest, most):
        return reason_for(y, profile.last if profile.count > 0 else highest)
    return SOUND


def _is_weekly_closing(profile: Any, given: float, days: float, own_days: float) -> bool:
    """Whether a zero begins a week after two whole days of them, themselves a week apart, as Sundays do."""
    profile.since_closing += days
    if given != 0:
        return False
    if profile.given != 0:
        weekly = abs(profile.since_closing - 7) < CLOCK_CHANGE and profile.closed > 1 - CLOCK_CHANGE
        profile.closings = profile.closings + 1 if weekly else 0.0
        profile.since_closing = profile.closed = 0.0
    profile.closed += own_days
    return profile.closings >= 2


def _best_error(records: Floats) -> float:
    """The least typical error of an expert with a record, or zero."""
    best = math.inf
    for k in range(records.shape[1]):
        if records[SCORED, k] > RECORD:
            best = min(best, records[TYPICAL_ERROR, k])
    return best if best < math.inf else 0.0


@out_of_line
def _is_news(profile: Any, given: float, forecasts: Floats, verdicts: Any, days: float) -> bool:
    """Whether a value that looks faulty is real: an expert foresaw it, or it lasts.

    A new unit is followed only if the experts do not keep to the old one.
    """
    foreseen = opposed = False
    for k in range(forecasts.size):
        if verdicts[k] == SOUND:
            opposed = opposed or not math.isnan(forecasts[k])
        elif verdicts[k] != STUCK and within(given, forecasts[k], CLOSE):
            foreseen = True
    if given == 0 and not foreseen and all_near_zero(forecasts, profile.level * profile.unit):
        return True
    if is_sentinel(given):
        return False
    if given == 0 and not foreseen:
        return False
    if given == 0 and not opposed:  # a whole row of zeros is a hole in the export, unless it recurs or lasts
        recurs = profile.faults == 0 and profile.blank > 0
        profile.lasted, profile.blank = profile.lasted + days, BLANK_DAYS
        return recurs or profile.lasted > PATIENCE_DAYS
    if profile.unit != 1 and fits(profile, given) and not opposed:  # back in the first unit
        return True
    if profile.faults == 0 and profile.echoes <= 0:
        return foreseen
    profile.lasted = profile.lasted + days if profile.faults and within(given, profile.given, CLOSE) else 0.0
    rows = OPPOSED_ROWS if opposed and not foreseen else PATIENCE_ROWS
    lasting = profile.lasted > PATIENCE_DAYS and profile.faults >= rows
    new_unit = profile.count > 0 and unit_between(given / profile.unit, profile.last) != 1
    return lasting and (foreseen or not (opposed and new_unit))


@out_of_line
def _follow(profile: Any, y: float) -> None:
    """Take up a new unit, or else start afresh at a new level."""
    unit = unit_between(y, math.copysign(profile.level, profile.last))
    if unit == 1:
        profile.count = profile.error = profile.errors = 0.0
        profile.restarts += 1
    profile.unit, profile.misled = nearest_power(profile.unit * unit), False


def _importance(profile: Any, error: float, days: float, own_days: float) -> float:
    """1, or for a row of extreme errors the factor that shrinks them towards the usual ones.

    Brief spikes come back, so rules learn from them in full. A storm would outweigh years of usual rows.
    Errors below the series' own level are a break such as a lockdown, which must be learned at once.
    """
    usual, importance = profile.error, 1.0
    profile.spell *= max(1 - days / SPELL_DAYS, 0.0)
    if error > EXTREME * usual > 0 and error > profile.level and not is_young(profile):
        profile.spell += own_days
        if profile.spell > BRIEF_DAYS or error > BRIEF_EXTREME * usual:
            importance = max((EXTREME * usual / error) ** 3, usual / error)
    profile.errors += 1
    profile.error += rate_after(days, profile.errors) * (importance * error - usual)
    return importance


def _score(
    records: Floats, y: float, forecasts: Floats, verdicts: Any, unit: float, days: float, importance: float
) -> None:
    """Add each sound forecast's error to its expert's mean."""
    slowest, scale = rate_after(days, math.inf), 1 / unit
    for k in range(forecasts.size):
        error = importance * abs(forecasts[k] * scale - y)
        scored = (verdicts[k] == SOUND) & (error == error)
        count = records[SCORED, k] = records[SCORED, k] + scored
        change = max(slowest, 1 / count) * (error - records[TYPICAL_ERROR, k])
        records[TYPICAL_ERROR, k] += change if scored else 0.0
