"""The features that a builder sees. Each row holds the target only from before its own issue time."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from mixture._base.arrays import Floats, Ints, read_only
from mixture.experts._features.covariates import Column
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import cycle_slots, values_at

_WINDOW_CELLS = 2_000_000


class LookAheadError(ValueError):
    """A builder reads what its issue could not know."""


class Roles(NamedTuple):
    """The names of the features, by what they are."""

    measurements: list[str]  # covariates with many values, and the smoothed forms of lesser weather
    flags: list[str]  # covariates with two values, or categories
    weather: list[str]  # the leading measurement, then its smoothed forms
    lags: list[str]  # in the target's units
    lagged: dict[str, str]  # covariates at the times of the lags, and the covariate behind each
    day_before: list[str]  # the flags of the day before, where a holiday still shows
    holidays: list[str]  # the holiday flag, as it is coded, then the 0/1 features of the days around; or none

    @property
    def changes(self) -> list[str]:
        """The lags that are differences: the last known value less an earlier one."""
        return [name for name in self.lags if name.startswith("change")]

    @property
    def past_values(self) -> list[str]:
        """The other lags, which lie at the target's own level."""
        return [name for name in self.lags if name not in self.changes]

    @property
    def few_lagged(self) -> list[str]:
        """Those of `lagged` that a cheap model reads: of the weather, only its first smoothed form."""
        left_out = self.weather[:1] + self.weather[2:]
        return [name for name, source in self.lagged.items() if source not in left_out]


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
    _times: pd.Index
    _columns: dict[str, Column]
    _target: Floats
    _origins: Ints
    _observed: Floats
    _weather_filled: np.ndarray
    _hindsight: dict[str, Floats]  # the observations of the features that come from vintages
    _given: dict[Hashable, Floats]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A column for each feature, on the rows' own index."""
        columns = {name: values[self.span] for name, values in self._columns.items()}
        return pd.DataFrame(columns, self._times[self.span])

    @property
    def names(self) -> list[str]:
        """The features' names."""
        return list(self._columns)

    @property
    def slots(self) -> Ints:
        """Where each row lies on the grid."""
        return self.grid.slots[self.span]

    @property
    def origins(self) -> Ints:
        """For each row, the first slot that was unknown when it was forecast."""
        return self._origins[self.span]

    def __len__(self) -> int:
        return self.span.stop - self.span.start

    def between(self, start: int, stop: int) -> Features:
        """Another run of rows, which ends no later than this one.

        Args:
            start, stop: its limits, counted from the first row of the data.
        """
        if stop > self.span.stop:
            raise LookAheadError(
                f"These features end before row {self.span.stop}, and later rows would show the future. Ask "
                f"for no more than between({start}, {self.span.stop})."
            )
        return replace(self, span=slice(start, stop))

    def since(self, slot: int) -> Features:
        """These rows, with those before them back to a slot.

        Args:
            slot: a place on the grid.
        """
        first = int(np.searchsorted(np.maximum.accumulate(self.grid.slots), slot))
        return self.between(min(first, self.span.start), self.span.stop)

    def on_scale(self, change: Callable[[Floats], Floats]) -> Features:
        """The same rows, with the target and its lags on another scale.

        Args:
            change: an increasing function, such as a logarithm.
        """
        columns, last = self._columns, self._columns["last"]
        lags = {name: change(columns[name]) for name in self.roles.past_values}
        lags |= {name: change(last) - change(last - columns[name]) for name in self.roles.changes}
        target, observed = change(self._target), change(self._observed)
        return replace(self, _columns=columns | lags, _target=target, _observed=observed)

    def numbers(self, name: Any, rows: Ints | slice = slice(None)) -> Floats:
        """One feature as floats; categories give their codes.

        Args:
            name: the feature.
            rows: which rows of this run. The default is all.
        """
        column = self._column(name)[self.span][rows]
        if isinstance(column, pd.Categorical):
            return np.where(column.codes < 0, np.nan, column.codes)
        return read_only(column)

    def given(self, column: Hashable) -> Floats:
        """A forecast that came with the data, as each row's issue could read it.

        Args:
            column: one of the builder's `given_columns`.
        """
        return self._given[column][self.span]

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
            if np.isfinite(kept).sum() >= max(np.isfinite(y).sum() / 4, self.grid.ample_rows):
                y = kept
        return y

    def known_target(self) -> Floats:
        """The target on these rows, as the last one's issue knew it. Read only up to a row's origin."""
        return np.where(self.slots < self.origins.max(), self._target[self.span], np.nan)

    def last_in_cycle(self, span: int) -> Floats:
        """The latest known observation that lies a whole number of `span` slots before each row.

        Args:
            span: the cycle's length, in slots.
        """
        values = self.grid.on_slots(self._observed)
        cycles = np.append(values, np.full(-len(values) % span, np.nan)).reshape(-1, span)
        latest = pd.DataFrame(cycles).ffill().to_numpy().ravel()
        return values_at(latest, cycle_slots(self.grid.slots, self._origins, span)[self.span])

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
            rows = self.since(ends.min() - count)
            if self._hindsight:  # the weather of those rows is known by now
                rows = replace(rows, _columns=self._columns | self._hindsight)
            values -= grid.on_slots(baseline(rows), rows.span)
        windows = sliding_window_view(np.append(np.full(count, np.nan), values), count)
        issues, lines = np.unique(ends, return_inverse=True)
        steps = grid.slots[self.span] - ends + 1
        batch = max(_WINDOW_CELLS // count, 1)
        for low in range(0, len(issues), batch):
            chosen = np.flatnonzero((lines >= low) & (lines < low + batch))
            yield Recent(windows[issues[low : low + batch]], chosen, lines[chosen] - low, steps[chosen])

    def leading_up_to(self, name: Any, rows: Ints, count: int) -> Floats:
        """For each of some rows, a line of one feature that ends at that row, with NaN in gaps.

        Where the feature comes from vintages, its observations stand on the slots that the row's issue knew.

        Args:
            name: the feature.
            rows: which rows of this run.
            count: how many slots a line has.
        """
        grid, earlier, rows = self.grid, self.between(0, self.span.stop), rows + self.span.start
        slots = grid.slots[rows, None] + np.arange(1 - count, 1)
        lines = values_at(grid.on_slots(earlier.numbers(name), earlier.span), slots)
        if name not in self._hindsight:
            return lines
        observed = values_at(grid.on_slots(self._hindsight[name]), slots)
        return np.where(slots < self._origins[rows, None], observed, lines)

    def _column(self, name: Any) -> Column:
        if str(name) not in self._columns:
            raise ValueError(f"There is no feature {name!r}. The features are {self.names}.")
        return self._columns[str(name)]
