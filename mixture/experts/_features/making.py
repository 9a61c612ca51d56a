"""From the target and the covariates to the features, at any lead."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.covariates import Column, Covariates, distinct_name, explained_change, is_flag
from mixture.experts._features.dates import calendar, summer_time
from mixture.experts._features.filling import Filled, fill_measurement
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.holidays import BRIDGE_DAY, around_holidays
from mixture.experts._features.issues import Issues
from mixture.experts._features.lags import TargetLags, fill_target, lag_slots, values_at
from mixture.experts._features.outlook import Outlook, as_observed
from mixture.experts._features.smoothing import smoothed
from mixture.experts._features.table import Features, Roles
from mixture.experts._features.vintages import as_read

_MOST_WEATHER = 4  # so many measurements get smoothed forms,
_LEAST_SHARE = 0.1  # if they explain this share of what the leading one does
_SHORT_FORMS = 3  # a measurement and its two quickest smoothed forms


class Source(NamedTuple):
    """What features are made from, beside the covariates."""

    times: pd.Index
    target: Floats  # NaN where it is missing, or a spike
    observed: Floats  # the same, with its spikes
    grid: TimeGrid
    issues: Issues
    history: int  # the rows known at the first issue time. Only they decide which features there are.

    def origins(self, issues: Ints) -> Ints:
        """For each row, the first slot that is unknown when one of the issues forecasts it."""
        return np.minimum(self.issues.origins[issues], self.grid.slots)


class FeatureMaker:
    """Holds all that the features of every lead share, so that those of one lead are quickly made.

    The features that are named in `also` and cannot be made are NaN, since a model may ask for them.
    """

    def __init__(self, source: Source, covariates: Covariates, also: Sequence[str] = ()) -> None:
        grid, issues, history = source.grid, source.issues, source.history
        self.source, self.covariates, self._also = source, covariates, also
        target = grid.on_slots(source.target)
        self.lags, self._dates = TargetLags.of(target, grid), calendar(grid, source.target[:history])
        around = around_holidays(covariates, grid)
        self._dates |= summer_time(source.times, grid) | around
        self.nearest_lags = self.lags.at(source.origins(issues.latest), grid)
        taken = {*self._dates, "horizon", *self.nearest_lags}
        self._names: dict[str, Hashable] = {}
        for name in covariates.columns:
            self._names[distinct_name(str(name), taken.union(self._names))] = name
        self._values = {label: covariates.columns[name] for label, name in self._names.items()}
        self._past_only = [label for label, name in self._names.items() if name in covariates.past_only]
        self._with_vintages = [label for label, name in self._names.items() if name in covariates.vintages]
        self._flags = [
            label
            for label, values in self._values.items()
            if label not in self._with_vintages and is_flag(values[:history])
        ]
        leading_flag = [label for label in self._flags if self._names[label] in covariates.holiday_flags[:1]]
        self._holidays = [*leading_flag, *around]
        self._measured = {label: self._filled(label) for label in self._values if label not in self._flags}

        self._weather: dict[str, Floats] = {}
        self._forms: dict[str, dict[str, Floats]] = {}  # of each measurement that matters, itself first
        self._weather_filled = np.zeros(len(source.times), bool)
        self.dead: dict[Hashable, np.ndarray] = {}  # for each measurement, the leading one first
        if self._measured:
            leading, *lesser = self._weighty()
            self._weather = self._forms[leading] = smoothed(leading, self._measured[leading].values, grid)
            for label in lesser:
                forms = smoothed(label, self._measured[label].values, grid)
                self._forms[label] = dict(list(forms.items())[:_SHORT_FORMS])
            self._weather_filled = np.isnan(self._measured[leading].live)[grid.slots]
            self.dead = {self._names[label]: self._dead(label) for label in (leading, *self._measured)}
        self._outlooks = {label: self._outlook(label) for label in self._measured if self._is_late(label)}
        # Where a lag is a guess from earlier rows, its weather must be the same guess from the same rows.
        self._smoothed = {form: values for forms in self._forms.values() for form, values in forms.items()}
        self._as_lags = {
            label: fill_target(np.where(np.isnan(target), np.nan, self._smoothed[label]), grid)
            for label in (*list(self._weather)[:_SHORT_FORMS], *list(self._forms)[1:])
        }
        for label in self._past_only:
            if label in self._measured:
                self._as_lags.setdefault(label, self._measured[label].values)

    def at(self, leads: range, training: bool = False) -> Features:
        """The features of all rows, each at one of some leads.

        For `training`, an issue that has no vintage of a covariate takes its observations instead.
        """
        if leads == range(1) and not self._with_vintages:  # with no vintages, training reads the same
            return self._nearest
        return self._made(leads, training)

    @cached_property
    def _nearest(self) -> Features:
        return self._made(range(1), False)

    def _made(self, leads: range, training: bool) -> Features:
        source, grid = self.source, self.source.grid
        issues = source.issues.at(leads)
        origins = source.origins(issues)
        lags = self.nearest_lags if leads == range(1) else self.lags.at(origins, grid)
        columns: dict[str, Any] = self._dates | {"horizon": grid.slots - origins + 1.0} | lags
        columns |= {label: values[grid.slots] for label, values in self._smoothed.items()}
        for label, filled in self._measured.items():
            given = self._values[label]
            columns[label] = np.where(np.isnan(given), filled.values[grid.slots], given)
        for label in self._flags:
            given = self._values[label]
            columns[label] = _flag_at(given, origins - 1, grid) if label in self._past_only else given

        hindsight = self._add_outlooks(columns, issues, training)
        lagged, day_before = self._add_lagged(columns, origins), self._add_day_before(columns)
        lesser_forms = [form for forms in list(self._forms.values())[1:] for form in list(forms)[1:]]
        roles = Roles(
            [*self._measured, *lesser_forms],
            self._flags,
            list(self._weather),
            list(lags),
            lagged,
            day_before,
            self._holidays,
        )
        columns |= {name: np.full(len(origins), np.nan) for name in self._also if name not in columns}
        return Features(
            grid,
            roles,
            slice(0, len(origins)),
            source.times,
            columns,
            source.target,
            origins,
            source.observed,
            self._weather_filled,
            hindsight,
            self._given_forecasts(leads.start),
        )

    def without(self, name: Hashable) -> FeatureMaker:
        """The maker of the same features, with nothing but NaN in one covariate."""
        return FeatureMaker(self.source, self.covariates.without(name), self.at(range(1)).names)

    @property
    def weekend(self) -> Floats:
        """1 on the rows of a weekend. Rows that are further apart than a day have none."""
        return self._dates.get("weekend", np.zeros(len(self.source.times)))

    @property
    def arrivals(self) -> list[int]:
        """The row on which each covariate that has vintages gets its first value."""
        present = [
            ~np.isnan(self._measured[label].values[self.source.grid.slots]) for label in self._with_vintages
        ]
        return [int(rows.argmax()) for rows in present if rows.any()]

    def _given_forecasts(self, lead: int) -> dict[Hashable, Floats]:
        grid, issues = self.source.grid, self.source.issues
        forecasts = {}
        for name, given in self.covariates.forecasts.items():
            if isinstance(given, list):
                given = as_read(given, issues.moments[issues.latest - lead], grid.slots[:, None], grid)[:, 0]
            forecasts[name] = given
        return forecasts

    def _add_outlooks(self, columns: dict[str, Any], issues: Ints, training: bool) -> dict[str, Floats]:
        """Put what each row's issue expected in place of late observations. Give those that have vintages."""
        source, grid = self.source, self.source.grid
        hindsight: dict[str, Floats] = {}
        steps = grid.slots - source.issues.origins[issues]
        for label, outlook in self._outlooks.items():
            ahead = steps >= 0  # all rows, but for those in the second visit of an hour
            if label in self._with_vintages:
                hindsight |= {form: columns[form] for form in outlook.forms}
                if training:
                    ahead &= ~outlook.unforecast[issues]
            for form, lines in outlook.forms.items():
                seen = self._smoothed.get(form, self._measured[label].values)[grid.slots]
                columns[form] = np.where(ahead, lines[issues, steps.clip(0)], seen)
        return hindsight

    def _add_lagged(self, columns: dict[str, Any], origins: Ints) -> dict[str, str]:
        """Add covariates at the times of the lags, and give the covariate behind each."""
        grid, lagged = self.source.grid, {}
        days: list[str] = [name for name in ("weekend", "summer_time") if name in self._dates]
        days += [name for name in self._holidays if name == BRIDGE_DAY]
        for name, (lag, slots) in product(
            [*self._flags, *days, *self._as_lags], lag_slots(grid, origins).items()
        ):
            label = f"{name} at {lag}"
            if label in columns or label in ("weekend at last_week", "summer_time at last"):
                continue
            lagged[label] = name
            if name in self._as_lags:
                columns[label] = values_at(self._as_lags[name], slots)
            else:
                columns[label] = _flag_at((self._dates | self._values)[name], slots, grid)
        return lagged

    def _add_day_before(self, columns: dict[str, Any]) -> list[str]:
        """Name the flags of the day before. Under a horizon they are added, as the lags lie further back."""
        grid = self.source.grid
        if not grid.has_week:
            return []
        if not self.source.issues.has_horizon:
            return [f"{name} at {'last_day' if grid.per_day > 1 else 'last'}" for name in self._flags]
        added = {
            distinct_name(f"{name} the day before", columns): _flag_at(
                self._values[name], grid.slots - grid.per_day, grid
            )
            for name in self._flags
            if name not in self._past_only
        }
        columns |= added
        return list(added)

    def _is_late(self, label: str) -> bool:
        """Whether a covariate is observed only up to each issue."""
        return label in self._past_only or label in self._with_vintages

    def _filled(self, label: str) -> Filled:
        source, values = self.source, self._values[label]
        if self._is_late(label):
            vintages = self.covariates.vintages.get(self._names[label], [])
            return as_observed(values, vintages, source.grid, source.history)
        return fill_measurement(values, source.grid, source.origins(source.issues.latest), source.history)

    def _weighty(self) -> list[str]:
        """The measurements that matter, by how well they explain the target.

        Those that are never known ahead count only where there are no others.
        """
        grid, history = self.source.grid, self.source.history
        past = grid.on_slots(self.source.target[:history], slice(history))
        ahead = [label for label in self._measured if label not in self._past_only]
        if len(candidates := ahead or list(self._measured)) == 1:
            return candidates
        explained = {
            label: explained_change(self._measured[label].live, past, grid.season) for label in candidates
        }
        leading, *others = sorted(explained, key=lambda label: -explained[label])[:_MOST_WEATHER]
        return [leading, *(label for label in others if explained[label] > _LEAST_SHARE * explained[leading])]

    def _dead(self, label: str) -> np.ndarray:
        """The rows on which a feed is dead. One that is observed late has its outlook to go by instead."""
        dead = self._measured[label].dead[self.source.grid.slots]
        return np.zeros_like(dead) if self._is_late(label) else dead

    def _outlook(self, label: str) -> Outlook:
        observed = self._measured[label]
        forms = self._forms.get(label, {label: observed.values})
        vintages = self.covariates.vintages.get(self._names[label], [])
        return Outlook.make(observed, forms, vintages, self.source.issues, self.source.grid)


def _flag_at(values: Column, slots: Ints, grid: TimeGrid) -> Column:
    if not isinstance(values, pd.Categorical):
        return values_at(grid.on_slots(values), slots)
    codes = np.nan_to_num(values_at(grid.on_slots(values.codes), slots), nan=-1)
    return pd.Categorical.from_codes(codes.astype(int), dtype=values.dtype)
