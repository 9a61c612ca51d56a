"""All that a builder may see. Only this file reads the target, and only before each row's issue time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from mixture.arrays import Floats, Ints
from mixture.clock import DAY, MONDAY
from mixture.experts.covariates import bridge, explained, read_covariates
from mixture.experts.grid import YEAR, Grid

CALENDAR = ("trend", "time_of_day", "weekday", "time_of_year", "year_end", "horizon")
LAGS = (
    "last",
    "last_day",
    "last_week",
    "last_year",
    "before_last",
    "change_day",
    "change_week",
    "change_year",
)
MEANS = ("mean_day", "mean_week", "mean_year")
_HALF_LIVES = {"3h": 1 / 8, "12h": 1 / 2, "3D": 3}  # days; buildings follow the weather slowly
_WINDOW_CELLS = 2_000_000


class Roles(NamedTuple):
    """The names of the features, by what they are."""

    measurements: list[str]  # covariates with many values
    flags: list[str]  # covariates with two values, or categories
    weather: list[str]  # the leading measurement, then its smoothed forms
    lags: list[str]  # in the target's units
    echoes: list[str]  # covariates at the times of the lags


class Recent(NamedTuple):
    """The past as known at some issue times."""

    values: Floats  # a line for each issue time, oldest value first, with NaN in gaps
    rows: Ints  # the rows that were issued at those times
    lines: Ints  # the line of each row
    steps: Ints  # how far each row lies beyond the end of its line, from 1


@dataclass(frozen=True)
class Features:
    """A run of rows, as a builder sees them: `table` holds what was known when each was forecast."""

    grid: Grid
    roles: Roles
    span: slice
    _table: pd.DataFrame
    _target: Floats
    _origins: Ints

    @classmethod
    def make(
        cls, target: Floats, covariates: pd.DataFrame, grid: Grid, origins: Ints, history: int
    ) -> Features:
        """The features of all rows. Only the first `history` rows decide which features there are."""
        given = read_covariates(covariates, taken=CALENDAR + LAGS + MEANS)
        flags = [name for name, values in given.items() if _is_flag(values[:history])]
        measured = {name: grid.spread(values) for name, values in given.items() if name not in flags}
        past = grid.spread(target[:history], slice(history))
        leading = sorted(measured, key=lambda name: -explained(measured[name], past, grid.season))[:1]

        smoothed: dict[str, Floats] = {}
        for name, values in measured.items():
            bridged = bridge(values, grid)
            given[name] = np.where(np.isnan(given[name]), bridged[grid.slots], given[name])
            if name in leading:
                smoothed = {name: bridged, **_smoothed(name, bridged, grid)}
        sources = _lag_slots(grid, origins)
        lags = _lags(grid.spread(target), sources, grid)
        echoes = {
            f"{name} at {lag}": _echo(given[name], slots, grid)
            for name in flags
            for lag, slots in sources.items()
        }
        for name in list(smoothed)[:3]:
            echoes |= {f"{name} at {lag}": _at(smoothed[name], slots) for lag, slots in sources.items()}

        weather = {name: values[grid.slots] for name, values in smoothed.items()}
        columns = _calendar(grid, origins) | weather | lags | echoes | given
        roles = Roles(list(measured), flags, list(weather), list(lags), list(echoes))
        return cls(
            grid, roles, slice(0, len(target)), pd.DataFrame(columns, covariates.index), target, origins
        )

    @property
    def table(self) -> pd.DataFrame:
        return self._table.iloc[self.span]

    def __len__(self) -> int:
        return self.span.stop - self.span.start

    def between(self, start: int, stop: int) -> Features:
        return replace(self, span=slice(start, stop))

    def numbers(self, name: Any) -> Floats:
        """One feature as floats; categories give their codes."""
        if str(name) not in self._table:
            raise ValueError(f"There is no feature {name!r}. The features are {list(self._table)}.")
        column = self._table[str(name)].array[self.span]
        if isinstance(column, pd.Categorical):
            return np.where(column.codes < 0, np.nan, column.codes)
        return np.asarray(column, np.float64)

    def levels(self, name: Any) -> pd.Index | None:
        """What the codes of a categorical feature stand for."""
        return getattr(self._table[str(name)].dtype, "categories", None)

    def recent(self, count: int, baseline: Callable[[Features], Floats] | None = None) -> Iterator[Recent]:
        """At each issue time, the `count` slots up to the last known value, less a baseline's forecasts."""
        grid, origins = self.grid, self._origins[self.span]
        values = grid.spread(self._target)
        observed = np.append(0, np.flatnonzero(~np.isnan(values)) + 1)
        ends = observed[np.searchsorted(observed, origins, "right") - 1]
        if baseline:
            first = np.searchsorted(np.maximum.accumulate(grid.slots), ends.min() - count)
            rows = self.between(int(first), self.span.stop)
            values -= grid.spread(baseline(rows), rows.span)
        windows = sliding_window_view(np.append(np.full(count, np.nan), values), count)
        issues, lines = np.unique(ends, return_inverse=True)
        steps = grid.slots[self.span] - ends + 1
        batch = max(_WINDOW_CELLS // count, 1)
        for low in range(0, len(issues), batch):
            chosen = np.flatnonzero((lines >= low) & (lines < low + batch))
            yield Recent(windows[issues[low : low + batch]], chosen, lines[chosen] - low, steps[chosen])


def _is_flag(values: Floats | pd.Categorical) -> bool:
    return isinstance(values, pd.Categorical) or pd.Series(values).nunique() <= 2


def _calendar(grid: Grid, origins: Ints) -> dict[str, Any]:
    dates = pd.DatetimeIndex(grid.clock.view("datetime64[us]"))
    day = dates.day_of_year.to_numpy() - 1.0
    length = 365.0 + dates.is_leap_year
    calendar = {"trend": grid.slots * grid.days / YEAR, "time_of_year": day / length}
    if grid.per_day > 1:
        calendar["time_of_day"] = grid.clock % DAY / DAY * 24
    if "week" in grid.seasons:
        calendar["weekday"] = (grid.clock - MONDAY) // DAY % 7.0
    if grid.days <= 7:
        # Days since 17 December, for three weeks: load changes faster then than a yearly curve can.
        since = np.where(day > 180, day - length, day) + 15
        calendar["year_end"] = np.where((since > 0) & (since < 24), since, 0)
    return calendar | {"horizon": grid.slots - origins + 1.0}


def _smoothed(name: str, values: Floats, grid: Grid) -> dict[str, Floats]:
    series = pd.Series(values)
    forms = {
        f"{name} smoothed {label}": series.ewm(halflife=days / grid.days).mean()
        for label, days in _HALF_LIVES.items()
        if days >= grid.days
    }
    if grid.per_day > 1:
        day = series.rolling(grid.per_day, min_periods=1)
        forms |= {f"{name} max 24h": day.max(), f"{name} min 24h": day.min()}
    return {label: form.where(series.notna()).to_numpy() for label, form in forms.items()}


def _lag_slots(grid: Grid, origins: Ints) -> dict[str, Ints]:
    """The last known slot, and the last known one at the row's own point of each season."""
    ahead = grid.slots - origins
    seasonal = {
        f"last_{name}": grid.slots - (ahead // span + 1) * span for name, span in grid.seasons.items()
    }
    return {"last": origins - 1, **seasonal}


def _lags(target: Floats, sources: dict[str, Ints], grid: Grid) -> dict[str, Floats]:
    filled, last = _fill(target, grid), sources["last"]
    lags = {name: _at(filled, slots) for name, slots in sources.items()}
    lags["before_last"] = _at(filled, last - 1)
    for name, span in grid.seasons.items():
        lags[f"change_{name}"] = lags["last"] - _at(filled, last - span)
        lags[f"mean_{name}"] = _at(pd.Series(filled).rolling(span, min_periods=1).mean().to_numpy(), last)
    return lags


def _fill(target: Floats, grid: Grid) -> Floats:
    """Each gap filled from its past: the season before, plus the latest change on it, which fades."""
    filled, season = target.copy(), grid.season
    fade = 0.5 ** (1 / max(grid.per_day, 4))
    for slot in np.flatnonzero(np.isnan(target[1:])) + 1:
        if slot > season and not np.isnan(filled[slot - 1 - season]):
            filled[slot] = filled[slot - season] + fade * (filled[slot - 1] - filled[slot - 1 - season])
        else:
            filled[slot] = filled[slot - 1]
    return filled


def _at(values: Floats, slots: Ints) -> Floats:
    return np.where(slots < 0, np.nan, values[np.maximum(slots, 0)])


def _echo(values: Floats | pd.Categorical, slots: Ints, grid: Grid) -> Floats | pd.Categorical:
    if not isinstance(values, pd.Categorical):
        return _at(grid.spread(values), slots)
    codes = np.nan_to_num(_at(grid.spread(values.codes), slots), nan=-1)
    return pd.Categorical.from_codes(codes.astype(int), dtype=values.dtype)
