"""From one state of a forecaster to the next. No step changes the old one, so a failure loses nothing."""

from __future__ import annotations

import copy
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.clock import DAY, wall_clock
from mixture._base.leads import times_of
from mixture._forecaster.future import next_times
from mixture._forecaster.rows import later_rows, with_rows, with_vintages, without_values
from mixture._forecaster.state import State
from mixture._forecaster.timetable import Timetable
from mixture._inputs.vetting import VOUCHED
from mixture._screen.flags import warn_of
from mixture.experts._backtest.inputs import read_vintages
from mixture.experts._backtest.run import resume
from mixture.experts._features.grid import TimeGrid

_SHORT_GAP = DAY // 4  # the builders bridge so much
_MOST_DAYS_LATE, _MOST_ISSUES_LATE = 92, 12  # an issue that is later than both has a mistyped date


def caught_up(state: State, progress: bool = False) -> State:
    """With the issues that are `due`."""
    table = state.timetable()
    return advanced(state, table, due(state, table), progress)


def due(state: State, table: Timetable) -> int:
    """The last issue to make without being asked.

    At first, that is the latest that the readings have reached, though the last ones may wait for their
    covariates. Under a horizon only the very last waits. Later, it is the last of the missed issues that have
    nothing more to wait for.
    """
    if state.has_begun:
        made = table.made(state.ledger.until)
        latest = table.reached(_unbroken(state, int(table.known[made])))
        return max(_last_ready(state, table, made + 1, latest - 1), made)
    latest = table.reached(state.observed)
    ready = _last_ready(state, table, 0, latest)
    return max(ready, latest - 1 if state.recipe.schedule.horizon else 0, 0)


def advanced(state: State, table: Timetable, issue: int, progress: bool = False) -> State:
    """With an issue that is due. Under a horizon, those of the first backtest reach as far as the rows do."""
    if state.has_begun:
        return issued(state, table, issue) if issue > table.made(state.ledger.until) else state
    is_past = issue < table.reached(state.observed)
    if state.recipe.schedule.horizon and is_past and state.lacks(table, issue, 0):
        return _resumed(state, table, issue, progress)
    return issued(state, table, issue, progress=progress)


def with_new_rows(state: State, data: Any, revise: bool) -> State:
    """With further rows, whose readings the mixture takes too. In a revision, NaN alone withdraws values."""
    target, mixture = state.recipe.target, state.mixture
    new = later_rows(data, state.rows, target)
    if revise and new.isna().all(axis=None):
        times = times_of(mixture.y.index)
        rows = without_values(state.rows, new, times.max())
        if target in new and new.index.isin(times).any():
            mixture = copy.copy(mixture).update(new[target], revise=True)
        return state._replace(rows=rows, mixture=mixture)
    rows = with_rows(state.rows, new, target, revise)
    _require_same_blocks(state, rows.index)
    if not rows[target].dropna().equals(state.readings.dropna()):
        mixture = copy.copy(mixture).update(rows[target], revise=revise)
    return state._replace(rows=rows, mixture=mixture)


def with_new_vintages(state: State, vintages: Any, revise: bool) -> State:
    """With further forecasts of covariates."""
    new = read_vintages(vintages, state.rows.index, state.recipe.target)
    if not state.has_begun:
        return state._replace(vintages=with_vintages(state.vintages, new, None, True))
    table = state.timetable()
    last_issue = table.issued[table.made(state.ledger.until)]
    return state._replace(vintages=with_vintages(state.vintages, new, last_issue, revise))


def issued(
    state: State, table: Timetable, issue: int, without: Collection[Hashable] = (), progress: bool = False
) -> State:
    """With an issue and all before it. It is refused for want of a covariate that `without` does not name."""
    last = state.readings.last_valid_index()
    days_late = np.diff(wall_clock(pd.Index([last, table.rows(issue)[0]])))[0] / DAY
    if days_late > _MOST_DAYS_LATE and issue - table.reached(state.observed) > _MOST_ISSUES_LATE:
        raise ValueError(
            f"The issue of {table.issued[issue]} lies {days_late:,.0f} days after the last reading, {last}, "
            "and every issue up to it would be recorded for good. Check the date, or add the readings."
        )
    lacks = {
        name: times for name, times in state.lacks(table, issue, _SHORT_GAP).items() if name not in without
    }
    if lacks:
        needs = "; ".join(f"{name!r} from {times[0]} to {times[-1]}" for name, times in lacks.items())
        mend = "Pass those values to update"
        if as_vintages := [name for name in lacks if name in state.vintage_columns]:
            mend += f", {as_vintages} in vintages made by then"
        if state.mixture.empty:
            mend = "Add those values, or give an earlier start"
        else:
            mend += f". If there are none to be had, call forecast(without={[*without, *lacks]})"
        raise ValueError(f"The issue of {table.issued[issue]} needs {needs}. {mend}.")
    rows = state.rows.reindex(state.rows.index.union(table.times[: table.stops[issue]]))
    return _resumed(state._replace(rows=rows), table, issue, progress)


def _resumed(state: State, table: Timetable, issue: int, progress: bool) -> State:
    """Resume the backtest up to an issue, and hand the mixture what is new."""
    ledger, rows = state.ledger.continued(table.labels[issue]), state.rows.loc[: table.rows(issue)[-1]]
    result = resume(ledger, rows, vintages=state.vintages, progress=progress, **state.recipe._asdict())
    forecasts = result.forecasts.iloc[ledger.wanted(result.forecasts.index, 0, len(result.forecasts))]
    if isinstance(forecasts.columns, pd.MultiIndex):
        raise ValueError(
            "A Forecaster mixes point forecasts, and makes its own bands. Leave the builders' quantiles out, "
            "or mix those of experts.build with QuantileMixture."
        )
    if state.recipe.screen:
        warn_of(_new_flags(state, result.flags, table.rows(0)[0]))
    # Only a column that the user gave can be something other than a forecast.
    given = [name for name, builder in state.recipe.builders.items() if builder.given_columns]
    forecasts.attrs[VOUCHED] = list(forecasts.columns.drop(given, errors="ignore"))
    context = None
    if state.context:
        context = rows.loc[times_of(forecasts.index), state.context].set_axis(forecasts.index)
    mixture = copy.copy(state.mixture).update(state.readings, forecasts, context=context)
    return state._replace(ledger=ledger, flags=result.flags, mixture=mixture)


def _last_ready(state: State, table: Timetable, first: int, last: int) -> int:
    """The latest of some issues that has all its covariates, or a number below `first`."""
    while last >= first and state.lacks(table, last, 0):
        last -= 1
    return last


def _unbroken(state: State, known: int) -> int:
    """How many leading rows come before the first reading that is missing, from row `known` on."""
    times, known = state.rows.index, max(min(known, state.observed), 1)
    steps = 8 * (state.observed - known + 1)  # enough, where rows come on some days or hours only
    expected = next_times(times[:known], TimeGrid.from_index(times), steps)
    return known + int(np.append(state.readings.reindex(expected).isna(), True).argmax())


def _require_same_blocks(state: State, times: pd.Index) -> None:
    if state.recipe.schedule.timed or state.recipe.schedule.block == 1:
        return
    added = times.difference(state.rows.index)
    if len(among := added[(added > state.mixture.y.index[0]) & (added < state.ledger.until)]):
        raise ValueError(
            f"The new row {among[0]} lies among those already forecast, and would shift the schedule's "
            "blocks of rows. Leave it out, or make a new Forecaster with a schedule in durations."
        )


def _new_flags(state: State, flags: pd.DataFrame, first: Any) -> pd.DataFrame:
    """The runs that have not been warned of. The mixture warns of the target's, from its `first` row on."""
    seen = set(zip(state.flags["start"], state.flags["column"], strict=True))
    new = np.array([run not in seen for run in zip(flags["start"], flags["column"], strict=True)], bool)
    return flags[new & ((flags["column"] != state.recipe.target) | (flags["end"] < first))]
