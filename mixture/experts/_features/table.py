"""The features that a builder sees. Each row holds the target only from before its own issue time."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.covariates import (
    Covariates,
    distinct_name,
    explained_change,
    is_flag,
    smoothed,
)
from mixture.experts._features.dates import calendar
from mixture.experts._features.filling import fill_measurement
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import (
    cycle_slots,
    error_lags,
    fill_target,
    lag_slots,
    target_lags,
    values_at,
)

_WINDOW_CELLS = 2_000_000


class Roles(NamedTuple):
    """The names of the features, by what they are."""

    measurements: list[str]  # covariates with many values
    flags: list[str]  # covariates with two values, or categories
    weather: list[str]  # the leading measurement, then its smoothed forms
    lags: list[str]  # in the target's units
    lagged: dict[str, str]  # covariates at the times of the lags, and the covariate behind each


class Source(NamedTuple):
    """What features are made from, beside the covariates."""

    times: pd.Index
    target: Floats  # NaN where it is missing, or a spike
    observed: Floats  # the same, with its spikes
    grid: TimeGrid
    origins: Ints  # for each row, the first slot that is unknown at its issue time
    history: int  # the rows known at the first issue time. Only they decide which features there are.


class Recent(NamedTuple):
    """The past as known at some issue times."""

    values: Floats  # a line for each issue time, oldest value first, with NaN in gaps
    rows: Ints  # the rows that were issued at those times
    lines: Ints  # the line of each row
    steps: Ints  # how far each row lies beyond the end of its line, from 1


@dataclass(frozen=True)
class Features:
    """A run of rows, as a builder sees them: `table` holds what was known when each was forecast."""

    grid: TimeGrid
    roles: Roles
    span: slice
    _table: pd.DataFrame
    _target: Floats
    _origins: Ints
    _observed: Floats
    _weather_filled: np.ndarray
    dead: dict[Hashable, np.ndarray]  # for each measurement, the leading one first: where its feed is dead

    @classmethod
    def make(cls, source: Source, covariates: Covariates) -> Features:
        """The features of all rows.

        Args:
            source: the target and its times.
            covariates: the other columns.
        """
        index, target, observed, grid, origins, history = source
        sources = lag_slots(grid, origins)
        on_grid = grid.on_slots(target)
        lags = target_lags(on_grid, sources, grid)
        dates = calendar(grid, target[:history]) | {"horizon": grid.slots - origins + 1.0}
        given: dict[str, Any] = {}
        names: dict[str, Hashable] = {}
        for name, values in covariates.columns.items():
            label = distinct_name(str(name), dates | lags | given)
            given[label], names[label] = values, name
        flags = [name for name, values in given.items() if is_flag(values[:history])]
        measured = {
            name: fill_measurement(values, grid, origins, history)
            for name, values in given.items()
            if name not in flags
        }
        for name, filled in measured.items():
            given[name] = np.where(np.isnan(given[name]), filled.values[grid.slots], given[name])

        weather: dict[str, Floats] = {}
        dead: dict[Hashable, np.ndarray] = {}
        weather_filled = np.zeros(len(target), bool)
        if measured:
            past = grid.on_slots(target[:history], slice(history))
            live = {name: np.where(each.dead, np.nan, each.values) for name, each in measured.items()}
            leading = max(live, key=lambda name: explained_change(live[name], past, grid.season))
            weather = smoothed(leading, measured[leading].values, grid)
            weather_filled = np.isnan(live[leading])[grid.slots]
            dead = {names[name]: measured[name].dead[grid.slots] for name in (leading, *measured)}

        columns = dates | lags | {name: values[grid.slots] for name, values in weather.items()}
        columns |= {name: given[name] for name in [*measured, *flags]}
        # Where a lag is a guess from earlier rows, its weather must be the same guess from the same rows.
        weather_as_lags = {
            name: fill_target(np.where(np.isnan(on_grid), np.nan, weather[name]), grid)
            for name in list(weather)[:3]
        }
        lagged = {}
        for name, (lag, slots) in product([*flags, *weather_as_lags], sources.items()):
            label = f"{name} at {lag}"
            if label in columns:
                continue
            lagged[label] = name
            if name in weather_as_lags:
                columns[label] = values_at(weather_as_lags[name], slots)
            else:
                columns[label] = _lagged_flag(given[name], slots, grid)
        roles = Roles(list(measured), flags, list(weather), list(lags), lagged)
        table, span = pd.DataFrame(columns, index), slice(0, len(target))
        return cls(grid, roles, span, table, target, origins, observed, weather_filled, dead)

    def with_columns_of(self, other: Features) -> Features:
        """These features, with NaN for those that only the other has. A model may ask for them by name.

        Args:
            other: features of the same rows.
        """
        names = self._table.columns.union(other.table.columns, sort=False)
        return replace(self, _table=self._table.reindex(columns=names))

    @property
    def table(self) -> pd.DataFrame:
        """A column for each feature, on the rows' own index."""
        return self._table.iloc[self.span]

    def __len__(self) -> int:
        return self.span.stop - self.span.start

    def between(self, start: int, stop: int) -> Features:
        """Another run of rows.

        Args:
            start, stop: its limits, counted from the first row of the data.
        """
        return replace(self, span=slice(start, stop))

    def numbers(self, name: Any, rows: Ints | slice = slice(None)) -> Floats:
        """One feature as floats; categories give their codes.

        Args:
            name: the feature.
            rows: which rows of this run. The default is all.
        """
        column = self._column(name).array[self.span][rows]
        if isinstance(column, pd.Categorical):
            return np.where(column.codes < 0, np.nan, column.codes)
        return np.asarray(column, np.float64)

    def levels(self, name: Any) -> pd.Index | None:
        """What the codes of a categorical feature stand for, or None for a numeric one.

        Args:
            name: the feature.
        """
        return getattr(self._column(name).dtype, "categories", None)

    def trainable(self, y: Floats, names: Iterable[Any]) -> Floats:
        """`y` with NaN on the rows that lack a lag or the weather, unless few rows would remain.

        Args:
            y: the target on these rows.
            names: the features that the model reads. Only these count.
        """
        used = set(map(str, names))
        lacking = [np.isnan(self.numbers(name)) for name in self.roles.lags if name in used]
        if used.intersection(self.roles.weather):
            lacking.append(self._weather_filled[self.span])
        for rows in lacking:
            kept = np.where(rows, np.nan, y)
            if np.isfinite(kept).sum() >= max(np.isfinite(y).sum() / 4, self.grid.fewest_rows):
                y = kept
        return y

    def last_in_cycle(self, span: int) -> Floats:
        """The latest known observation that lies a whole number of `span` slots before each row.

        Args:
            span: the cycle's length, in slots.
        """
        series = pd.Series(self.grid.on_slots(self._observed))
        latest = series.groupby(series.index % span).ffill()
        return values_at(latest, cycle_slots(self.grid, self._origins, span)[self.span])

    def past_errors(self, forecasts: Floats) -> pd.DataFrame:
        """For each row, what was known at issue time of the errors of these forecasts.

        Args:
            forecasts: one for each row of this run.
        """
        errors = self.grid.on_slots(self._target[self.span] - forecasts, self.span)
        sources = {name: slots[self.span] for name, slots in lag_slots(self.grid, self._origins).items()}
        return pd.DataFrame(error_lags(errors, sources, self.grid), self.table.index)

    def recent(self, count: int, baseline: Callable[[Features], Floats] | None = None) -> Iterator[Recent]:
        """The target's latest known values at each issue time, in batches.

        Args:
            count: how many slots, up to the last known value.
            baseline: a model whose forecasts are taken from those values.
        """
        grid, origins = self.grid, self._origins[self.span]
        values = grid.on_slots(self._target)
        observed = np.append(0, np.flatnonzero(~np.isnan(values)) + 1)
        ends = observed[np.searchsorted(observed, origins, "right") - 1]
        if baseline:
            first = np.searchsorted(np.maximum.accumulate(grid.slots), ends.min() - count)
            rows = self.between(int(first), self.span.stop)
            values -= grid.on_slots(baseline(rows), rows.span)
        windows = sliding_window_view(np.append(np.full(count, np.nan), values), count)
        issues, lines = np.unique(ends, return_inverse=True)
        steps = grid.slots[self.span] - ends + 1
        batch = max(_WINDOW_CELLS // count, 1)
        for low in range(0, len(issues), batch):
            chosen = np.flatnonzero((lines >= low) & (lines < low + batch))
            yield Recent(windows[issues[low : low + batch]], chosen, lines[chosen] - low, steps[chosen])

    def _column(self, name: Any) -> pd.Series:
        if str(name) not in self._table:
            raise ValueError(f"There is no feature {name!r}. The features are {list(self._table)}.")
        return self._table[str(name)]


def _lagged_flag(values: Floats | pd.Categorical, slots: Ints, grid: TimeGrid) -> Floats | pd.Categorical:
    if not isinstance(values, pd.Categorical):
        return values_at(grid.on_slots(values), slots)
    codes = np.nan_to_num(values_at(grid.on_slots(values.codes), slots), nan=-1)
    return pd.Categorical.from_codes(codes.astype(int), dtype=values.dtype)
