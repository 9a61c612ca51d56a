"""The screen's one pass: it judges each forecast as it is issued, and each observation once it is known."""

import math
from typing import Any, NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._screen.forecasts import is_ordinary, judge_forecasts
from mixture._screen.observations import Issued, observe, passes_as_routine
from mixture._screen.profile import resting_value
from mixture._screen.verdicts import SOUND

# The columns of `Findings.notes`: the row's unit, the floor and ceiling that it knew, how much it counts, how
# often the series had changed level for good, and the extent and consensus of its sound forecasts.
UNIT, FLOOR, CEILING, IMPORTANCE, RESTARTS, LOWEST, HIGHEST, CONSENSUS, NOTES = range(9)
ROW, VALUES, BLANK, SCRATCH_ROWS = range(4)  # each has an entry for each expert
# Which kinds of finding there have been, so that sound data needs no further pass.
FOUND = np.dtype([(name, bool) for name in ("faulty_y", "faulty_experts", "new_unit", "damped", "resting")])


class ScreenedRows(NamedTuple):
    """The rows as the screen reads them. `known` has an entry for each; the others may be longer."""

    y: Floats
    experts: Floats
    awake: Floats  # or empty
    known: Ints
    stamps: Ints  # or empty, for rows with no times
    tick: float  # the days in one step of the stamps, or else in one row


class ScreenState(NamedTuple):
    """The first two parts are all that observations change, and forecasts only read them.

    So the verdict on an observation does not depend on how many later rows were issued before it came.
    """

    profile: Any  # one PROFILE
    records: Floats  # each expert's errors
    issues: Any  # one ISSUES
    experts: Any  # an EXPERT for each


class Findings(NamedTuple):
    """What the pass writes, for each row."""

    y: Any
    experts: Any
    notes: Floats
    found: Any  # one FOUND


def scan(
    rows: ScreenedRows,
    state: ScreenState,
    findings: Findings,
    scratch: Floats,
    takes_bounds: bool,
    judged: int,
    issued: int,
    observed: int,
) -> None:
    """Go on from `judged` observations and `issued` rows, to the last row and then to `observed` of them.

    `scratch` starts as NaN, and the verdicts on new rows as sound.
    """
    y, experts, awake, known = rows.y, rows.experts, rows.awake, rows.known
    profile, records, issues = state.profile[0], state.records, state.issues[0]
    verdicts, notes, found = findings.experts, findings.notes, findings.found[0]
    for t in range(issued, known.size + 1):
        while judged < (known[t] if t < known.size else observed):
            s, verdict, importance = judged, SOUND, 1.0
            if not math.isnan(y[s]):
                days = _days_before(rows, s)
                sound = Issued(notes[s, LOWEST], notes[s, HIGHEST], notes[s, CONSENSUS], notes[s, UNIT])
                if not passes_as_routine(profile, y[s], sound, days):
                    row = _awake(experts[s], awake, s, scratch[ROW])
                    verdict, importance = observe(profile, records, y[s], row, verdicts[s], sound, days)
                    found.faulty_y |= verdict != SOUND
                    found.damped |= importance < 1
            findings.y[s], notes[s, IMPORTANCE] = verdict, importance
            judged += 1
        if t == known.size:
            return

        row, before = _awake(experts[t], awake, t, scratch[ROW]), experts[t - 1] if t > 0 else scratch[BLANK]
        lowest, highest, repeated = _survey(row, before)
        if repeated or not is_ordinary(issues, profile, lowest, highest):
            found.faulty_experts |= judge_forecasts(
                issues,
                state.experts,
                profile,
                records,
                row,
                before,
                verdicts[t],
                scratch[VALUES],
                takes_bounds,
                _days_before(rows, t),
            )
            found.new_unit |= issues.unit != 1
            for k in range(row.size):
                scratch[VALUES, k] = row[k] if verdicts[t, k] == SOUND else math.nan
            lowest, highest, _ = _survey(scratch[VALUES], before)
        notes[t, LOWEST], notes[t, HIGHEST] = lowest, highest
        floor, ceiling = resting_value(profile.floor), -resting_value(profile.ceiling)
        found.resting |= floor > -math.inf or ceiling < math.inf
        notes[t, IMPORTANCE], notes[t, UNIT] = 1.0, issues.unit
        notes[t, RESTARTS], notes[t, CONSENSUS] = profile.restarts, issues.consensus
        notes[t, FLOOR], notes[t, CEILING] = floor * issues.unit, ceiling * issues.unit


def _awake(forecasts: Floats, awake: Floats, t: int, out: Floats) -> Floats:
    """A row's forecasts, with NaN for the experts that the user put to sleep."""
    if not awake.size:
        return forecasts
    for k in range(out.size):
        out[k] = forecasts[k] if awake[t, k] > 0 else math.nan
    return out


def _survey(values: Floats, before: Floats) -> tuple[float, float, bool]:
    """The lowest and highest values, and whether any equals the one `before`. NaN is passed over."""
    lowest, highest, repeated = math.inf, -math.inf, False
    for k in range(values.size):
        value = values[k]
        lowest = value if value < lowest else lowest
        highest = value if value > highest else highest
        if value == before[k]:
            repeated = True
    return lowest, highest, repeated


def _days_before(rows: ScreenedRows, t: int) -> float:
    """The days from the row before."""
    return (rows.stamps[t] - rows.stamps[max(t - 1, 0)]) * rows.tick if rows.stamps.size else rows.tick
