"""The best sequence of awake experts with few switches, by dynamic programming.

A row's table holds the lowest loss so far, by the expert in use and by the switches allowed. Switches are
counted beyond those that sleeping experts force, which keeps the table small. Only one table in about √T is
kept; the others are computed again on the way back.
"""

import math

import numpy as np

from mixture._base.arrays import Floats, Ints, require_memory
from mixture._base.losses import Loss
from mixture._engine.jit import compiled
from mixture._inputs.sleepers import AwakeForecasts
from mixture._oracles.expert import losses_of

SHORT, SPARE = 1000, 100  # by default: every count up to SHORT rows, and else SPARE unforced switches
WORK_LIMIT = 1e11  # rows × experts × switches


def best_path(
    y: Floats, forecasts: AwakeForecasts, loss: Loss, switches: int | None, times: Ints | None = None
) -> tuple[Ints, Floats]:
    """The expert on each row, and the lowest mean loss with at most 0, 1, … switches (NaN if infeasible).

    Where several rows forecast one time, `times` numbers them from 0, and the path has an expert for each
    time. One that is awake on only some of a time's rows is charged the mean of the others on the rest.
    """
    awake = None if forecasts.awake is None else forecasts.awake > 0
    if awake is not None and times is not None:
        awake = _summed(awake, times) > 0
    rows, size = len(y) if times is None else int(times.max()) + 1, forecasts.values.shape[1]
    forced = np.zeros(rows, np.int64) if awake is None else _forced_switches(awake)
    least = int(forced.sum())
    if switches is None:
        switches = rows if rows <= SHORT else least + SPARE
    spare = min(switches, rows - 1) - least
    if spare < 0:
        raise ValueError(
            f"No sequence of awake experts has at most {switches:,} switches, since the experts sleep too "
            f"often. Allow {least:,} or more, or leave switches out."
        )
    stride = math.isqrt(rows) + 1
    what = f"The shifting oracle for {rows:,} rows, {size:,} experts and {switches:,} switches"
    require_memory(16 * stride * size * (spare + 3), what, "Allow fewer switches.")
    if rows * size * spare > WORK_LIMIT:
        raise ValueError(
            f"{what} is past the limit of {WORK_LIMIT:g} for the product of the three. "
            f"Allow at most {least + int(WORK_LIMIT / rows / size):,} switches."
        )

    if times is None:
        losses = np.empty((rows, size))
        for run, block in forecasts.blocks():
            np.fmin(losses_of(block.own(), y[run], loss), np.inf, out=losses[run])  # infinite where asleep
    else:
        losses = _summed(losses_of(forecasts.filled(), y, loss), times)
        if awake is not None:
            losses[~awake] = np.inf
    path, totals = _solve(losses, forced, spare, stride)
    return path, np.concatenate([np.full(least, np.nan), totals / len(y)])


def _summed(table: np.ndarray, times: Ints) -> Floats:
    """The total of each column at each time."""
    return np.column_stack([np.bincount(times, column) for column in table.T])


def _forced_switches(awake: np.ndarray) -> Ints:
    """1 on the rows where a path that switches as late and as seldom as it can must do so."""
    rows = len(awake)
    reach = np.zeros(rows, np.int64)  # the first row that no expert gets to, from each row, without sleeping
    for column in awake.T:
        asleep_at = np.where(column, rows, np.arange(rows))
        next_sleep = np.minimum.accumulate(asleep_at[::-1])[::-1]
        np.maximum(reach, next_sleep, out=reach)
    forced, row = np.zeros(rows, np.int64), reach[0]
    while row < rows:
        forced[row] = 1
        row = reach[row]
    return forced


def _solve(losses: Floats, forced: Ints, spare: int, stride: int) -> tuple[Ints, Floats]:
    """The best path, and the lowest total loss for each count of spare switches."""
    rows, size = losses.shape
    # Counts run to spare + 1, since a path may make a forced switch early. One more stays infinite.
    tables = np.full((stride + 1, size, spare + 3), np.inf)
    lowest = np.full((stride + 1, spare + 3), np.inf)
    tables[0, :, :-1] = 0
    advance, kept = compiled(_advance), {}
    for start in range(0, rows, stride):
        kept[start] = tables[0].copy()
        length = min(stride, rows - start)
        advance(losses[start : start + length], forced[start : start + length], tables, lowest)
        tables[0] = tables[length]

    totals = tables[0, :, : spare + 1].min(axis=0)
    count = int(totals.argmin())
    expert, path = tables[0, :, count].argmin(), np.empty(rows, np.int64)
    for start in reversed(kept):
        tables[0] = kept[start]
        run = slice(start, start + stride)
        advance(losses[run], forced[run], tables, lowest)
        expert, count = compiled(_retrace)(forced[run], tables, lowest, int(expert), count, path[run])
    return path, totals


def _advance(losses: Floats, forced: Ints, tables: Floats, lowest: Floats) -> None:
    """Fill tables[t + 1] for each row t. lowest[t, n] is the best of tables[t] with a switch left of n."""
    counts = tables.shape[2] - 1
    for t in range(len(losses)):
        best = lowest[t, 1:]
        for n in range(counts):
            best[n] = np.inf
        for k in range(losses.shape[1]):
            stay = tables[t, k]
            for n in range(counts):
                best[n] = stay[n] if stay[n] < best[n] else best[n]
        switch = lowest[t, forced[t] :]
        for k in range(losses.shape[1]):
            stay, after, loss = tables[t, k, forced[t] :], tables[t + 1, k], losses[t, k]
            for n in range(counts):
                after[n] = loss + (switch[n] if switch[n] < stay[n] else stay[n])


def _retrace(
    forced: Ints, tables: Floats, lowest: Floats, expert: int, count: int, path: Ints
) -> tuple[int, int]:
    """Walk a run of rows backwards, and return the expert and the count before it."""
    for t in range(len(path) - 1, -1, -1):
        path[t] = expert
        count += forced[t]
        if lowest[t, count] < tables[t, expert, count]:
            count -= 1
            for k in range(tables.shape[1]):
                if tables[t, k, count] < tables[t, expert, count]:
                    expert = k
    return expert, count
