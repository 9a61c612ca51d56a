"""The one backtest loop: fit on what was known, forecast what came next."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from mixture._base.arguments import read_limits
from mixture._base.holidays import Holidays
from mixture._base.provenance import Provenance, flags_as_text
from mixture._base.schedule import Schedule
from mixture._base.timing import carrying, schedule_for
from mixture._base.warning import warn_user
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.raw import Keys, is_fleet
from mixture._inputs.recognition import remember
from mixture._screen.flags import runs_of, warn_of
from mixture.experts._backtest.cutoffs import cutoffs_of
from mixture.experts._backtest.fleet import FleetBuild
from mixture.experts._backtest.inputs import read_data, read_past_only, read_vintages
from mixture.experts._backtest.job import BuildJob
from mixture.experts._backtest.layout import lay_out
from mixture.experts._backtest.leaks import refuse_leaks
from mixture.experts._backtest.ledger import Ledger
from mixture.experts._backtest.roster import given_columns, named_builders, require_distinct
from mixture.experts._backtest.target import Target
from mixture.experts._features.covariates import FINDINGS, Covariates
from mixture.experts._features.fences import clipped
from mixture.experts._features.grid import TimeGrid, change_of_step
from mixture.experts._features.holidays import PUBLIC, with_holidays, with_public_flag


@dataclass(frozen=True, repr=False, eq=False)
class Backtest:
    """The result of `backtest`.

    Args:
        forecasts: a column for each expert, as `build` returns them.
        fits: the fitted builders, with a row for each refit time and a column for each builder. Under a
            horizon there is a row for each refit and each lead at which another fit takes over.
        flags: what was set aside or filled: a row for each run, with its start, end, column, reason and rows.
        cutoffs: for each row of `forecasts`, the last time that its issue knew.
    """

    forecasts: pd.DataFrame
    fits: pd.DataFrame
    flags: pd.DataFrame
    cutoffs: pd.Index
    _make_features: Callable[[], pd.DataFrame]

    @cached_property
    def features(self) -> pd.DataFrame:
        """The table that the builders read: for every row, or under a horizon for every forecast."""
        return self._make_features()

    def __getitem__(self, name: Hashable) -> Any:
        """The latest fit of a builder. Under a horizon, it is that for the nearest leads."""
        refits = self.fits.index.get_level_values(0)
        return self.fits[name].iloc[refits.searchsorted(refits[-1])]

    def __repr__(self) -> str:
        first = self.forecasts.index.get_level_values(0)[0]
        return (
            f"<Backtest of {list(self.fits)}: {len(self.forecasts):,} rows from {first}, "
            f"{schedule_for(self.forecasts, None)}; fits of each: {len(self.fits.index.unique(0))}>"
        )


def build(
    data: pd.DataFrame | pd.Series,
    target: Hashable,
    start: Any,
    *,
    schedule: Schedule | str | None = None,
    vintages: pd.DataFrame | pd.Series | None = None,
    past_only: Any = None,
    holidays: Any = None,
    builders: Any = None,
    refit: Any = "auto",
    window: Any = None,
    screen: bool = True,
    limits: Any = None,
    id: Hashable = None,
    time: Hashable = None,
    hierarchy: Any = None,
    covariates: Any = None,
    threads: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Out-of-sample forecasts of `target` from `start` on, in a frame that carries its schedule.

    Args:
        data: rows on a time index. Every other column is a covariate, taken as known at issue time unless
            `vintages` or `past_only` names it.
        target: the name of the column to forecast.
        start: the first time to forecast, such as '2014-01-01'. Under a horizon, the first to issue at.
        schedule: what is known of the target at issue time. The default is one step ahead. With a horizon,
            the forecasts are on an (issued, time) index.
        vintages: forecasts of covariates, on an (issued, time) index. Each issue reads the latest made by
            then. The same columns of `data` are observations, known only up to the issue.
        past_only: the names of covariates that are known only up to the issue, and have no forecasts.
        holidays: a country such as 'FR', a region such as 'AU-VIC', or dates. They become one more flag.
            It, and any flag of your own that marks holidays, gets features for the days around.
        builders: a list, or a dict by name, of builders or regressors. The default is GAM, AR, LightGBM,
            Regression and NeuralNet, with Climatology where the schedule reaches beyond eight days.
            "quick" is a set that is cheap enough for thousands of series.
        refit: a number of rows, a pandas frequency such as '7D' or 'MS', or None to fit once. 'auto' refits
            every quarter, and sooner while the history is under a year.
        window: how far back each fit looks, in rows or as a duration. None takes all the history.
        screen: take faulty values as missing, and keep spikes out of the fits. False takes all as it is.
        limits: the (lowest, highest) values that can occur, such as (0, None). The frame carries them too.
        id, time: the columns that make `data` a long frame of many series, pandas or Dask. They need not be
            named if they are 'unique_id' and 'ds'. The result is then a long frame too, as `panel` takes it.
        hierarchy: for a long frame, the children of each parent. A parent that it lacks is summed from them.
        covariates: for a long frame, rows on a time index that all the series share.
        threads: how many fits, or series, run at once. The forecasts do not depend on it.
        progress: whether to show a progress bar.

    >>> from mixture import Schedule, datasets
    >>> load = datasets.victoria().loc["2014-09":]
    >>> forecasts = build(load, "load", "2014-12-25", schedule=Schedule.day_ahead(), progress=False)
    >>> list(forecasts), len(forecasts)
    (['gam', 'ar', 'lightgbm', 'regression', 'neural_net'], 336)
    """
    options: dict[str, Any] = {
        "schedule": schedule,
        "past_only": past_only,
        "holidays": holidays,
        "builders": named_builders(builders, schedule),
        "refit": refit,
        "window": window,
        "screen": screen,
        "limits": limits,
    }
    if is_fleet(data, id, time, hierarchy, covariates):
        keys = Keys.read(id, time)
        shared = keys.shared(covariates, "covariates")
        job = FleetBuild(resume, target, start, options, keys, Hierarchy.read(hierarchy), shared)
        if threads is None and isinstance(builders, str):
            threads = 1  # the quick set's time goes to Python itself, for which threads only queue
        return job.run(data, vintages, threads, progress)
    return backtest(
        data, target, start, vintages=vintages, threads=threads, progress=progress, **options
    ).forecasts


def backtest(
    data: pd.DataFrame | pd.Series,
    target: Hashable,
    start: Any,
    *,
    schedule: Schedule | str | None = None,
    vintages: pd.DataFrame | pd.Series | None = None,
    past_only: Any = None,
    holidays: Any = None,
    builders: Any = None,
    refit: Any = "auto",
    window: Any = None,
    screen: bool = True,
    limits: Any = None,
    threads: int | None = None,
    progress: bool = True,
) -> Backtest:
    """The forecasts of `build`, with the fitted builders and the features kept beside them.

    Args:
        data, target, start, schedule, vintages, past_only, holidays, builders, refit: as for `build`.
        window, screen, limits, threads, progress: likewise.
    """
    result = resume(
        Ledger(),
        data,
        target,
        start,
        schedule=schedule,
        vintages=vintages,
        past_only=past_only,
        holidays=holidays,
        builders=builders,
        refit=refit,
        window=window,
        screen=screen,
        limits=limits,
        threads=threads,
        progress=progress,
    )
    if screen:
        warn_of(result.flags, "experts.backtest(...).flags")
    return result


def resume(
    ledger: Ledger,
    data: pd.DataFrame | pd.Series,
    target: Hashable,
    start: Any,
    *,
    schedule: Schedule | str | None,
    vintages: pd.DataFrame | pd.Series | None = None,
    past_only: Any = None,
    holidays: Any = None,
    builders: Any,
    refit: Any,
    window: Any,
    screen: bool,
    limits: Any,
    threads: int | None,
    progress: bool,
) -> Backtest:
    """A backtest that adds to a ledger. Only the rows that the ledger wants are sure to be forecast.

    What concerns the history as a whole is checked and warned of on the first run alone.
    """
    afresh = ledger.after is None
    schedule, limits = schedule_for(None, schedule), read_limits(limits)
    named = named_builders(builders, schedule)
    readings, frame = read_data(data, target)
    index, grid = frame.index, TimeGrid.from_index(frame.index)
    vintages = read_vintages(vintages, index, target)
    past_only = read_past_only(past_only, frame.columns, vintages.columns)
    issues, layout = lay_out(index, grid, schedule, start)
    history = int(layout.known[0])

    holidays = Holidays.read(holidays)
    frame = with_public_flag(frame, holidays, grid)
    covariates = Covariates.read(frame, grid, history, screen, vintages, past_only, given_columns(named))
    y = Target.as_given(readings)
    if screen:
        y = Target.screened(readings, index, history, covariates.known_ahead.values())
    covariates = with_holidays(covariates, holidays, grid, y.values[:history])
    if afresh:
        past = {name: values[:history] for name, values in covariates.known_ahead.items()}
        refuse_leaks(y.values[:history], past, grid.per_day)
    job = BuildJob(
        named,
        index,
        grid,
        issues,
        layout,
        covariates,
        refit,
        window,
        screen,
        threads,
        progress,
        ledger,
    )
    tables, fits, features, dead = job.run(y)
    tables = {name: named[name].select(clipped(table, *limits)) for name, table in tables.items()}

    if afresh and (change := change_of_step(index)):
        warn_user(f"{change} As it is, the longer steps count as gaps.")
    flags = runs_of(index, [(target, y.verdicts), *covariates.findings(dead).items()], FINDINGS)
    forecasts = _side_by_side(tables, next(iter(tables.values())).index)  # less any era that is wholly made
    names = tuple(str(name) for name in covariates.known_ahead if name != PUBLIC)
    runs = flags_as_text(flags.itertuples(index=False) if len(flags) else ())
    provenance = Provenance(names, runs, limits, y.resting(history), covariates.holidays)
    forecasts.attrs = provenance.attrs()
    carrying(forecasts, schedule)
    if afresh:
        remember(forecasts, readings, schedule)
    return Backtest(forecasts, fits, flags, cutoffs_of(index, grid, issues, layout), features)


def _side_by_side(tables: dict[Hashable, pd.DataFrame], index: pd.Index) -> pd.DataFrame:
    """The builders' tables as one frame. If any gives quantiles, the columns are (expert, level) pairs."""
    levels = sorted({label for table in tables.values() for label in table if isinstance(label, float)})
    columns: list[tuple[Any, pd.Series]] = []
    for name, table in tables.items():
        for label, column in table.items():
            if isinstance(label, float):
                columns.append(((name, label), column))
                continue
            if table.shape[1] == 1:
                expert = name
            elif name == "bounds":
                expert = label
            else:
                expert = f"{name}_{label}"
            # A point forecast stands at every level, as the bounds do in a mixture of quantiles.
            labels: list[Any] = [(expert, level) for level in levels] if levels else [expert]
            columns += [(each, column) for each in labels]
    require_distinct([label for label, _ in columns])
    frame = pd.DataFrame({label: column.to_numpy() for label, column in columns}, index)
    return frame.rename_axis(columns=["expert", "level"]) if levels else frame
