"""All that a forecaster holds."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from mixture._base.schedule import Schedule
from mixture._forecaster.future import lacking, lacking_vintages
from mixture._forecaster.timetable import Timetable
from mixture._mixture import Mixture
from mixture._state.history import observed_until
from mixture.experts._backtest.ledger import Ledger
from mixture.experts._backtest.roster import given_columns
from mixture.experts.builder import Builder


class Recipe(NamedTuple):
    """The arguments of the backtest, under their own names. Saved files hold these."""

    target: Hashable
    start: pd.Timestamp
    schedule: Schedule
    past_only: list[Hashable]
    builders: dict[Hashable, Builder]
    refit: Any
    window: Any
    screen: bool
    limits: Any
    threads: int | None
    holidays: str | list[str] | None = None  # files of version 2 lack it


class State(NamedTuple):
    """The raw rows, what the builders have made of them, and the mixture of that."""

    recipe: Recipe
    context: list[Hashable]  # the columns that the mixture's rule reads
    rows: pd.DataFrame
    vintages: pd.DataFrame | None
    ledger: Ledger
    flags: pd.DataFrame  # the builders' own, at the latest issue
    mixture: Mixture

    @property
    def has_begun(self) -> bool:
        """Whether it has made an issue."""
        return self.ledger.until is not None

    @property
    def readings(self) -> pd.Series:
        return self.rows[self.recipe.target]

    @property
    def observed(self) -> int:
        """How many leading rows the readings have reached."""
        return observed_until(self.readings.to_numpy())

    @property
    def vintage_columns(self) -> list[Hashable]:
        return [] if self.vintages is None else list(self.vintages)

    @property
    def covariates(self) -> list[Hashable]:
        return list(self.rows.columns.drop([self.recipe.target]).union(self.vintage_columns, sort=False))

    def timetable(self, wanted: pd.Timestamp | None = None) -> Timetable:
        """The issues, past the latest that is reached, made or wanted."""
        times, known = self.rows.index, self.observed
        if self.ledger.until is not None:
            known = max(known, int(times.searchsorted(self.ledger.until)))
        return Timetable.of(self.recipe.schedule, times, self.recipe.start, self.observed, known, wanted)

    def lacks(self, table: Timetable, issue: int, slack: int) -> dict[Hashable, pd.Index]:
        """The covariates that an issue lacks, each with the times. Those of a past issue are only missing."""
        recipe, stop = self.recipe, int(table.stops[issue])
        if stop <= self.observed:
            return {}
        given = given_columns(recipe.builders)  # their experts can sleep
        spared = [recipe.target, *recipe.past_only, *self.vintage_columns, *given]
        covariates = self.rows.drop(columns=spared, errors="ignore").reindex(table.times[:stop])
        lacks = lacking(covariates, int(table.begins[issue]), stop, slack)
        if self.vintages is not None:
            vintages = self.vintages.drop(columns=given, errors="ignore")
            lacks |= lacking_vintages(vintages, table.issued[issue], table.rows(issue))
        return lacks
