"""The columns beside the target, as numbers or as categories."""

from __future__ import annotations

from collections.abc import Container, Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import DAY, instants
from mixture._base.holidays import NO_HOLIDAYS, Holidays
from mixture._base.leads import times_of
from mixture._inputs.numeric import numbers
from mixture._screen.screening import without
from mixture._screen.series import screen_series
from mixture._screen.verdicts import REASONS, SOUND
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.vintages import Vintage, judged, on_grid

FINDINGS = (*REASONS, "dead feed")
_CODED, _HUGE = 0.9, 99  # the share of steps by 0 or 1 in a column of codes; a factor on its usual size
_FIGURES = r"[-+]?\d[-\d.,:/+TZ \u00a0\u202f]*"  # numbers and dates, however they are written
_MOST_CODES = 24  # text with more distinct figures than this is a measurement that was read wrongly


Column: TypeAlias = Floats | pd.Categorical


class Covariates(NamedTuple):
    """The columns beside the target, sorted by name so that their order changes nothing."""

    columns: dict[Hashable, Column]  # with NaN in place of faulty values
    verdicts: dict[Hashable, np.ndarray]  # the screen's, on the numeric ones
    vintages: dict[Hashable, list[Vintage]]  # the forecasts of those that are observed only up to each issue
    past_only: list[Hashable]  # those that are observed likewise, and have no forecasts
    forecasts: dict[Hashable, Floats | list[Vintage]]  # of the target itself, as given. They are no features.
    holidays: Holidays = NO_HOLIDAYS
    holiday_flags: tuple[Hashable, ...] = ()  # the columns that mark them

    @classmethod
    def read(
        cls,
        frame: pd.DataFrame,
        grid: TimeGrid,
        history: int,
        screen: bool,
        vintages: pd.DataFrame,
        past_only: list[Hashable],
        forecast_columns: list[Hashable],
    ) -> Covariates:
        """`history` is how many rows are known at the first issue time."""
        covariates = cls({}, {}, {}, past_only, {})
        for name in forecast_columns:
            if name in vintages:
                covariates.forecasts[name] = on_grid(vintages[name], frame.index, grid)
            elif name in frame and name not in past_only:
                covariates.forecasts[name] = numbers(frame[name], f"Column {name!r} of data")
            else:
                raise ValueError(
                    f"A given forecast must be a column that is known ahead, and {name!r} is none of "
                    f"{[each for each in (*frame, *vintages) if each not in past_only]}. Name one of those."
                )
        if forecast_columns:
            frame, vintages = (
                each.drop(columns=forecast_columns, errors="ignore") for each in (frame, vintages)
            )
        if unobserved := [name for name in vintages if name not in frame]:
            frame = frame.reindex(columns=[*frame, *unobserved])
        for given, column in sorted(frame.items(), key=lambda pair: str(pair[0])):
            name = distinct_name(given, covariates.columns)
            if given not in vintages and is_categorical(column):
                # Codes go by first appearance, so that a later category changes no earlier code.
                codes, levels = pd.factorize(column.astype(object).map(str, na_action="ignore"))
                codes = np.nan_to_num(_whole_days(np.where(codes < 0, np.nan, codes), grid), nan=-1)
                covariates.columns[name] = pd.Categorical.from_codes(codes.astype(int), levels)
                continue
            values = _whole_days(numbers(column, f"Column {given!r} of data"), grid)
            if screen:
                values, covariates.verdicts[name] = _screened(values, frame.index, history)
            covariates.columns[name] = values
        for name, forecasts in vintages.items():
            if screen:
                verdicts = judged(forecasts, pd.Series(covariates.columns[name], frame.index))
                covariates.verdicts[f"{name} (vintages)"] = _by_row(verdicts, forecasts.index, frame.index)
                forecasts = forecasts.where(verdicts == SOUND)
            covariates.vintages[name] = on_grid(forecasts, frame.index, grid)
        return covariates

    @property
    def known_ahead(self) -> dict[Hashable, Column]:
        """The columns that are taken as known at issue time."""
        late = {*self.vintages, *self.past_only}
        return {name: values for name, values in self.columns.items() if name not in late}

    def findings(self, dead: dict[Hashable, np.ndarray]) -> dict[Hashable, np.ndarray]:
        """Each column's verdicts as places in FINDINGS, with the whole of each gap in which it was `dead`."""
        found = dict(self.verdicts)
        for name, rows in dead.items():
            missing = np.isnan(self.columns[name])
            gap = np.cumsum(~missing)
            verdicts, outage = found.get(name, SOUND), missing & np.isin(gap, gap[rows])
            found[name] = np.where(outage & (verdicts == SOUND), FINDINGS.index("dead feed"), verdicts)
        return found

    def without(self, name: Hashable) -> Covariates:
        """The same, with nothing but NaN in one column."""
        return self._replace(columns=self.columns | {name: np.full(len(self.columns[name]), np.nan)})


def distinct_name(name: Hashable, taken: Container[Hashable]) -> Any:
    """The name, with " (given)" added for as long as it is taken."""
    while name in taken:
        name = f"{name} (given)"
    return name


def _whole_days(values: Floats, grid: TimeGrid) -> Floats:
    """Each midnight's value spread over its day, for as long as the other rows have said nothing."""
    at_midnight = grid.clock % DAY == 0
    if grid.per_day == 1 or at_midnight.all():
        return values
    blank = values[at_midnight.argmin()]
    silent = np.logical_and.accumulate(at_midnight | np.isnan(values) | (values == blank))
    if not silent[: grid.per_day].all():
        return values
    midnights = pd.Series(values).where(at_midnight).groupby(grid.clock // DAY).ffill().to_numpy()
    return np.where(silent & ~at_midnight & ~np.isnan(midnights), midnights, values)


def _by_row(verdicts: np.ndarray, pairs: pd.MultiIndex, times: pd.Index) -> np.ndarray:
    """Verdicts on forecasts, each on the row in which its time falls."""
    rows = instants(times).searchsorted(instants(times_of(pairs)), "right") - 1
    by_row = np.full(len(times), SOUND)
    np.maximum.at(by_row, rows.clip(0), verdicts)
    return by_row


def _screened(values: Floats, index: pd.Index, history: int) -> tuple[Floats, np.ndarray]:
    """The sound values, in the unit of the first rows, and the verdict on each."""
    found = screen_series(values, index, history, still_days=0.49)  # weather may stand still for hours
    past = values[:history][~np.isnan(values[:history])]
    steps = np.diff(past)
    if not is_flag(past) and np.isin(steps, [0, 1]).mean() < _CODED:
        return without(values, found.verdicts) / found.units[1:], found.verdicts
    # Flags and counters, such as the month, jump and stick by their nature. Only a huge value is a fault.
    huge = np.abs(values) > _HUGE * np.quantile(np.abs(np.append(past, 1)), _CODED).clip(1)
    verdicts = np.where(huge, found.verdicts, SOUND)
    return without(values, verdicts), verdicts


def is_categorical(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.infer_dtype(column) not in ("string", "mixed", "mixed-integer"):
        return False
    levels = pd.Series(column.dropna().astype(str).unique())
    figures = levels.str.strip().str.fullmatch(_FIGURES).sum()
    return figures <= max(_MOST_CODES, len(levels) / 2)


def is_flag(values: Column) -> bool:
    """Whether a covariate holds categories, or at most two values."""
    return isinstance(values, pd.Categorical) or not is_varied(values, 2)


def is_varied(values: Floats, most: int) -> bool:
    """Whether there are more than so many distinct values. The first rows usually show it."""
    return any(
        np.count_nonzero(~np.isnan(pd.unique(np.asarray(part)))) > most for part in (values[:100], values)
    )


def explained_change(values: Floats, target: Floats, season: int) -> float:
    """How much of the target's change over a season a cubic in this measurement explains."""
    past = values[~np.isnan(target) & ~np.isnan(values)]
    if len(np.unique(past)) < 2:
        return 0.0
    scaled = (values - past.mean()) / past.std()
    table = np.column_stack([target, scaled, scaled**2, scaled**3])
    changes = table[season:] - table[:-season]
    changes = changes[np.isfinite(changes).all(axis=1)]
    slopes = np.linalg.lstsq(changes[:, 1:], changes[:, 0], rcond=None)[0]
    return float(np.square(changes[:, 1:] @ slopes).sum())
