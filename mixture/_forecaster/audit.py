"""What a forecaster shows of its past: the fits, the flags, and the account of one issue."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.clock import instants
from mixture._base.leads import ISSUED, TIME, has_leads
from mixture._forecaster.rows import later_rows, with_rows, with_vintages
from mixture._forecaster.state import State
from mixture._forecaster.timetable import Timetable
from mixture.experts._backtest.inputs import read_vintages
from mixture.experts._backtest.ledger import FitKey, Holder, Ledger
from mixture.experts._backtest.run import resume
from mixture.experts.builder import Fit


class KeptFit:
    """One fit of a forecaster's builder. It has the attributes of the fit itself, such as a GAM's `plot`."""

    def __init__(self, key: FitKey, holder: Holder, state: State) -> None:
        self._key, self._holder, self._state = key, holder, state

    @property
    def fitted(self) -> Fit | None:
        """The fit as its builder made it. It is None for a user's own code that a file left out."""
        return self._holder.fit

    @property
    def since(self) -> Any:
        """The first row that it forecast, or under a horizon the first issue."""
        return self._key.since

    @property
    def choices(self) -> dict[str, Any]:
        """What was chosen from the history: the features, which are flags, their levels, and the weekend."""
        return self._key.choices

    def predict(self, data: Any, *, vintages: Any = None) -> pd.Series | pd.DataFrame:
        """This fit's forecasts of some raw rows, without the online correction. Nothing is recorded.

        Under a horizon they are those of the issues among the rows, by the fits of this refit.

        Args:
            data: rows from the forecaster's start on. What they lack is taken from the rows that it holds.
            vintages: further forecasts of covariates.
        """
        state, key, target = self._state, self._key, self._state.recipe.target
        if self.fitted is None:
            raise ValueError(f"This fit of {key.builder!r} was your own code, which files do not hold.")
        new = later_rows(data, state.rows, target)
        if not len(new) or new.index[-1] < state.mixture.y.index.get_level_values(0)[0]:
            raise ValueError(f"data has no row from the start, {state.recipe.start}, on. Give later ones.")
        rows, held = with_rows(state.rows, new, target, True), state.vintages
        if vintages is not None:
            held = with_vintages(held, read_vintages(vintages, rows.index, target), None, True)
        builder = copy.copy(state.recipe.builders[key.builder])
        object.__setattr__(builder, "correct", False)  # `replace` would fail on a builder's own `__init__`
        recipe = state.recipe._replace(builders={key.builder: builder}, refit=None)
        fits = [each for each in state.ledger.fits if _refit_of(each[0]) == _refit_of(key)]
        before = rows.index[max(rows.index.searchsorted(new.index[0]) - 1, 0)]
        ledger, rows = _FixedLedger(fits, after=before), rows.loc[: new.index[-1]]
        forecasts = resume(ledger, rows, vintages=held, progress=False, **recipe._asdict()).forecasts
        return forecasts[forecasts.index.get_level_values(0) >= new.index[0]].squeeze(axis=1)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.fitted, name)

    def __repr__(self) -> str:
        return "<your own code, not saved>" if self.fitted is None else repr(self.fitted)


class _FixedLedger(Ledger):
    """Answers every call for a fit with the one that it has for that lead."""

    def find(self, key: FitKey) -> Fit | None:
        return next(holder.fit for kept, holder in self.fits if kept.lead == key.lead)


@dataclass(frozen=True, eq=False, repr=False)
class Account:
    """How one issue came about.

    Args:
        issued: its time.
        rows: a row for each time, as in `Mixture.to_frame`: what each expert said, and its weight.
        fits: those that made it, by builder, lead and the measurements that they did without.
        flags: what was set aside or filled, from the issue before it to its last row.
    """

    issued: pd.Timestamp
    rows: pd.DataFrame
    fits: pd.DataFrame
    flags: pd.DataFrame

    def __repr__(self) -> str:
        flags = "Nothing was flagged." if self.flags.empty else self.flags.to_string(index=False)
        return f"Issue of {self.issued}\n\n{self.fits.to_string(index=False)}\n\n{self.rows}\n\n{flags}"


def fits_of(state: State) -> pd.DataFrame:
    """The fits as `experts.backtest` lays them out. Those for dead feeds are in the accounts alone."""
    cells: dict[Hashable, dict[tuple[Any, int], KeptFit]] = {name: {} for name in state.recipe.builders}
    for key, holder in state.ledger.fits:
        if not key.without:
            cells[key.builder][key.since, key.lead] = KeptFit(key, holder, state)
    table = pd.DataFrame({name: pd.Series(fits, dtype=object) for name, fits in cells.items()})
    table = table.sort_index().ffill()  # a fit serves the later leads too, until another takes over
    if state.recipe.schedule.horizon is None:
        return table.droplevel(1).rename_axis(state.rows.index.name)
    return table.rename_axis([ISSUED, "lead"])


def flags_of(state: State) -> pd.DataFrame:
    """The flags of the builders and of the mixture. The latter keeps those of covariates since replaced."""
    own = state.mixture.flags
    runs = pd.concat([state.flags.astype(own.dtypes), own])
    runs = runs.drop_duplicates(["start", "column", "reason"], keep="last")
    return runs.sort_values("start", kind="stable", ignore_index=True)


def issues_of(state: State) -> pd.DatetimeIndex:
    """The times of the issues that are made."""
    table = state.timetable()
    forecast = state.mixture.y.index.get_level_values(0).searchsorted(table.labels, "right")
    return table.issued[np.diff(forecast, prepend=0) > 0].rename(ISSUED)


def rows_of(frame: pd.DataFrame, table: Timetable, issue: int) -> pd.DataFrame:
    """One issue's part of a result of the mixture, on the times alone."""
    if has_leads(frame.index):
        rows = frame[frame.index.get_level_values(ISSUED) == table.issued[issue]].droplevel(ISSUED)
    else:
        # A whole period is labelled by its start, which may come a little before its first row.
        bounds = instants(table.times[[max(table.begins[issue] - 1, 0), table.stops[issue] - 1]])
        first, stop = instants(frame.index).searchsorted(bounds, "right")
        rows = frame.iloc[first if table.begins[issue] else 0 : stop].rename_axis(TIME)
    if not len(rows):
        raise ValueError(
            f"Nothing was issued at {table.issued[issue]}, since its rows came after later issues were made. "
            "Name one of those in .issues."
        )
    return rows


def account_of(state: State, table: Timetable, issue: int) -> Account:
    times, flags = table.rows(issue), flags_of(state)
    since = table.times[table.known[issue - 1] if issue else 0]
    flags = flags[(flags["end"] >= since) & (flags["start"] <= times[-1])].reset_index(drop=True)
    absent = set(flags.loc[flags["end"] >= times[0], "column"])
    latest: dict[tuple[Any, ...], tuple[FitKey, Holder]] = {}
    for key, holder in state.ledger.fits:
        if key.since <= table.labels[issue] and absent.issuperset(key.without):
            if not key.without:  # a refit ends the stand-ins too
                latest = {
                    place: kept for place, kept in latest.items() if place[:2] != (key.builder, key.lead)
                }
            latest[key.builder, key.lead, key.without] = key, holder
    fits = pd.DataFrame(
        [
            (key.builder, key.lead, key.without, key.since, KeptFit(key, each, state))
            for key, each in latest.values()
        ],
        columns=["builder", "lead", "without", "since", "fit"],
    )
    return Account(table.issued[issue], rows_of(state.mixture.to_frame(), table, issue), fits, flags)


def _refit_of(key: FitKey) -> tuple[Any, ...]:
    return key.builder, key.since, key.without
