"""The one backtest loop: fit on what was known, forecast what came next."""

from __future__ import annotations

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import whole
from mixture._base.arrays import Floats, Ints
from mixture._base.schedule import Schedule
from mixture._base.timing import schedule_for
from mixture.experts._backtest.correction import corrected
from mixture.experts._backtest.inputs import read_data
from mixture.experts._backtest.leaks import refuse_leaks
from mixture.experts._backtest.refits import Split, first_row, known_rows, plan_splits
from mixture.experts._features.grid import TimeGrid, change_of_step
from mixture.experts._features.table import Features
from mixture.experts.ar import AR
from mixture.experts.builder import Builder, Fit
from mixture.experts.gam.model import GAM
from mixture.experts.lightgbm import LightGBM
from mixture.experts.wrapped import Regressor

_MOST_THREADS = 4  # by default; each holds a copy of the training rows


@dataclass(frozen=True, repr=False, eq=False)
class Backtest:
    """The result of `backtest`.

    Args:
        forecasts: a column for each expert, as `build` returns them.
        fits: the fitted builders, with a row for each refit time and a column for each builder.
        features: the table that the builders read.
    """

    forecasts: pd.DataFrame
    fits: pd.DataFrame
    features: pd.DataFrame

    def __getitem__(self, name: Hashable) -> Any:
        """The latest fit of a builder."""
        return self.fits[name].iloc[-1]

    def __repr__(self) -> str:
        return (
            f"<Backtest of {list(self.fits)}: {len(self.forecasts):,} rows from {self.forecasts.index[0]}, "
            f"{schedule_for(self.forecasts, None)}; fits of each: {len(self.fits)}>"
        )


def build(
    data: pd.DataFrame | pd.Series,
    target: Hashable,
    start: Any,
    *,
    schedule: Schedule | None = None,
    builders: Any = None,
    refit: Any = "auto",
    window: Any = None,
    threads: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Out-of-sample forecasts of `target` from `start` on, in a frame that carries its schedule.

    Args:
        data: rows on a time index. Every other column is a covariate, taken as known at issue time.
        target: the name of the column to forecast.
        start: the first time to forecast, such as '2014-01-01'.
        schedule: what is known of the target at issue time. The default is one step ahead.
        builders: a list, or a dict by name, of builders or regressors. The default is GAM, AR and LightGBM.
        refit: a number of rows, a pandas frequency such as '7D' or 'MS', or None to fit once. 'auto' refits
            every quarter, and sooner while the history is under a year.
        window: how far back each fit looks, in rows or as a duration. None takes all the history.
        threads: how many fits run at once. The forecasts do not depend on it.
        progress: whether to show a progress bar.

    >>> from mixture import Schedule, datasets
    >>> load = datasets.victoria().loc["2014-09":]
    >>> forecasts = build(load, "load", "2014-12-25", schedule=Schedule.day_ahead(), progress=False)
    >>> list(forecasts), len(forecasts)
    (['gam', 'ar', 'lightgbm'], 336)
    """
    options = {"refit": refit, "window": window, "threads": threads, "progress": progress}
    return backtest(data, target, start, schedule=schedule, builders=builders, **options).forecasts


def backtest(
    data: pd.DataFrame | pd.Series,
    target: Hashable,
    start: Any,
    *,
    schedule: Schedule | None = None,
    builders: Any = None,
    refit: Any = "auto",
    window: Any = None,
    threads: int | None = None,
    progress: bool = True,
) -> Backtest:
    """The forecasts of `build`, with the fitted builders and the features kept beside them.

    Args:
        data, target, start, schedule, builders, refit, window, threads, progress: as for `build`.
    """
    schedule, named = schedule_for(None, schedule), _named(builders)
    y, covariates = read_data(data, target)
    index, grid = covariates.index, TimeGrid.from_index(covariates.index)
    first = first_row(index, start)
    known = known_rows(index, first, schedule)
    plan = _with_enough_history(plan_splits(grid, known, first, refit, window), named, y, grid, index)
    if change := change_of_step(index):
        warnings.warn(f"{change} As it is, the longer steps count as gaps.", stacklevel=2)
    refuse_leaks(y[: known[first]], covariates.iloc[: known[first]], grid.per_day)
    features = Features.make(y, covariates, grid, grid.origins(schedule, known), int(known[first]))

    results = _fit_all(named, plan, features, y, threads, progress)
    tables = {name: pd.concat([table for _, table in results[name]]) for name in named}
    for name, builder in named.items():
        if builder.correct:
            tables[name] = corrected(tables[name], y[first:], features.between(first, len(y)), schedule)
        if builder.floored:
            tables[name] = tables[name].clip(_floor(y, known[first:]), axis=0)
        tables[name] = builder.select(tables[name])
    forecasts = _side_by_side(tables, index[first:])
    forecasts.attrs["schedule"] = schedule.to_dict()
    fits = {name: [fit for fit, _ in results[name]] for name in named}
    return Backtest(forecasts, pd.DataFrame(fits, index[[each.test.start for each in plan]]), features.table)


def _fit_all(
    named: dict[Hashable, Builder],
    plan: list[Split],
    features: Features,
    y: Floats,
    threads: int | None,
    progress: bool,
) -> dict[Hashable, list[tuple[Fit, pd.DataFrame]]]:
    """Each builder's fit and forecasts, on every split."""
    from threadpoolctl import threadpool_limits
    from tqdm.auto import tqdm

    def fit_and_forecast(name: Hashable, split: Split) -> tuple[Fit, pd.DataFrame]:
        fit = named[name].fit(features.between(split.train.start, split.train.stop), y[split.train].copy())
        rows = features.between(split.test.start, split.test.stop)
        return fit, pd.DataFrame(fit.predict(rows)).set_axis(rows.table.index).astype(float)

    workers = min(os.cpu_count() or 1, _MOST_THREADS) if threads is None else whole(threads, "threads", 1)
    pool = ThreadPoolExecutor(workers)
    results: dict[Hashable, list[tuple[Fit, pd.DataFrame]]] = {name: [] for name in named}
    try:
        bar = tqdm(desc="Building experts", total=len(plan) * len(named), unit="fit", disable=not progress)
        # On matrices this small, BLAS threads only fight ours, and make a build several times slower.
        with bar, threadpool_limits(1, "blas"):
            # The first fits run here: they import their libraries, which threads cannot safely do at once.
            for name in named:
                results[name].append(fit_and_forecast(name, plan[0]))
                bar.update()
            jobs = [(name, pool.submit(fit_and_forecast, name, each)) for each in plan[1:] for name in named]
            for name, job in jobs:
                results[name].append(job.result())
                bar.update()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that an error or Ctrl-C ends the wait at once
    return results


def _floor(y: Floats, known: Ints) -> Floats:
    """Zero for the rows whose known past has often been zero and never less, as solar power is."""

    def count_known(marked: np.ndarray) -> Ints:
        return np.append(0, marked.cumsum())[known]

    zeros, negatives, seen = count_known(y == 0), count_known(y < 0), count_known(~np.isnan(y))
    return np.where((zeros > seen / 20) & (negatives == 0), 0, -np.inf)


def _named(builders: Any) -> dict[Hashable, Builder]:
    if builders is None:
        builders = [GAM, AR, LightGBM]
    if isinstance(builders, Mapping):
        named = {name: _as_builder(each) for name, each in builders.items()}
    else:
        several = isinstance(builders, Iterable) and not isinstance(builders, str)
        listed = [_as_builder(each) for each in (builders if several else [builders])]
        _require_distinct([each.name for each in listed])
        named = {each.name: each for each in listed}
    if not named:
        raise ValueError("builders is empty. Give at least one, such as experts.GAM().")
    return named


def _as_builder(given: Any) -> Builder:
    if isinstance(given, type) and issubclass(given, Builder):
        return given()
    return given if isinstance(given, Builder) else Regressor(given)


def _require_distinct(names: list[Any]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(
                f"Two experts would be named {name!r}. Name the builders in a dict, as in "
                "builders={'short': AR(2), 'long': AR(48)}."
            )


def _with_enough_history(
    plan: list[Split], named: dict[Hashable, Builder], y: Floats, grid: TimeGrid, index: pd.Index
) -> list[Split]:
    """The plan without the refits that have too little to learn from. The first fit must have enough."""
    name, needed = max(((name, each.needs(grid)) for name, each in named.items()), key=lambda pair: pair[1])
    seen = np.append(0, np.cumsum(~np.isnan(y)))
    kept: list[Split] = []
    for split in plan:
        count = seen[split.train.stop] - seen[split.train.start]
        if not kept and count < needed:
            mend = "a longer window" if split.train.start else "more history, or a later start"
            raise ValueError(
                f"Too little history: {name!r} needs {needed:,} observations "
                f"({grid.duration_in_words(needed)}), and has {count:,} when {index[split.test.start]} is "
                f"forecast. Give {mend}. {change_of_step(index)}".strip()
            )
        if count >= needed:
            kept.append(split)
        else:
            kept[-1] = Split(kept[-1].train, slice(kept[-1].test.start, split.test.stop))
    return kept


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
    _require_distinct([label for label, _ in columns])
    frame = pd.DataFrame({label: column.to_numpy() for label, column in columns}, index)
    return frame.rename_axis(columns=["expert", "level"]) if levels else frame
