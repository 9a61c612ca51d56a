"""Every builder's fits and forecasts, on every split and at every lead."""

import os
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import whole
from mixture._base.arrays import Ints
from mixture._base.threads import one_blas_thread
from mixture.experts._backtest.foresight import checked_forecasts, forecasts_of, is_trusted
from mixture.experts._backtest.layout import Layout
from mixture.experts._backtest.ledger import FitKey, Ledger, choices_of
from mixture.experts._backtest.refits import Split
from mixture.experts._features.making import FeatureMaker, Source
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder, Fit

_MOST_THREADS = 4  # by default; each holds a copy of the training rows

Fits = dict[Hashable, dict[int, list[Fit]]]  # by builder, and then by the first lead served: one a split


class Fitted(NamedTuple):
    """The fits, and by builder their forecasts, on the places of the layout."""

    fits: Fits
    forecasts: dict[Hashable, pd.DataFrame]


class Fitter(NamedTuple):
    """Fits builders to one target."""

    named: dict[Hashable, Builder]
    source: Source
    layout: Layout
    threads: int | None
    progress: bool
    ledger: Ledger
    era: int
    wanted: slice  # the places to forecast. Each split has some of them.

    def run(self, plan: list[Split], maker: FeatureMaker) -> Fitted:
        """Where the leading measurement's feed is dead, the forecasts are those of fits that never saw it.

        They lean on the season and the lags, where a fit that trusts the measurement would not.
        """
        fitted, lacking = self._fit(plan, maker, ()), np.zeros(len(self.layout.rows), bool)
        lacking[self.wanted] = True
        without: tuple[Hashable, ...] = ()
        while maker.dead:
            leading, dead = next(iter(maker.dead.items()))
            lacking &= dead[self.layout.rows]
            plan = [split for split in plan if lacking[split.test].any()]
            if not plan:
                break
            maker, without = maker.without(leading), (*without, leading)
            for name, table in self._fit(plan, maker, without).forecasts.items():
                places = table.index[lacking[table.index]]
                fitted.forecasts[name].loc[places] = table.loc[places]
        return fitted

    def _fit(self, plan: list[Split], maker: FeatureMaker, without: tuple[Hashable, ...]) -> Fitted:
        from tqdm.auto import tqdm

        users: dict[range, list[Hashable]] = {}  # the builders that learn from each group of leads
        for name, builder in self.named.items():
            for leads in builder.lead_groups(self.source.issues.leads):
                users.setdefault(leads, []).append(name)
        fits: Fits = {name: {} for name in self.named}
        first_wanted = self.layout.labels[self.wanted].get_level_values(0)[0]
        total = len(plan) * sum(map(len, users.values()))
        bar = tqdm(desc="Building experts", total=total, unit="fit", disable=not self.progress)
        with bar, _thread_pool(self.threads) as run_all:
            for leads, names in users.items():
                fit_one = partial(self._fit_one, maker.at(leads, training=True), leads.start, without)
                # The first fits run here: they import libraries, which threads cannot safely do at once.
                first = [fit_one(name, plan[0]) for name in names if not fits[name]]
                done = {key.builder for key, _ in first}
                jobs = [(name, split) for split in plan for name in names]
                later = [(name, split) for name, split in jobs if split is not plan[0] or name not in done]
                for key, fit in chain(first, run_all(fit_one, later)):
                    self.ledger.keep(key, fit, first_wanted)
                    fits[key.builder].setdefault(leads.start, []).append(fit)
                    bar.update()
            return Fitted(fits, self._forecasts(plan, maker, fits, run_all))

    def _fit_one(
        self, features: Features, lead: int, without: tuple[Hashable, ...], name: Hashable, split: Split
    ) -> tuple[FitKey, Fit]:
        builder, train = self.named[name], split.train
        y = self.source.target if builder.fenced else self.source.observed
        training = features.between(train.start, train.stop)
        since = self.layout.labels[split.test].get_level_values(0)[0]
        key = FitKey(name, since, self.era, without, choices_of(training), lead)
        fit = self.ledger.find(key)
        return key, builder.fit(training, y[train].copy()) if fit is None else fit

    def _forecasts(
        self, plan: list[Split], maker: FeatureMaker, fits: Fits, run_all: Callable[..., Iterator[Any]]
    ) -> dict[Hashable, pd.DataFrame]:
        tables: dict[Hashable, list[pd.DataFrame]] = {name: [] for name in self.named}
        for lead, places in self.layout.part(self.wanted).by_lead():
            places = places + self.wanted.start
            jobs = [
                (name, serving(fits[name], lead)[number], chosen)
                for number, split in enumerate(plan)
                if len(chosen := places[slice(*places.searchsorted([split.test.start, split.test.stop]))])
                for name in self.named
            ]
            forecast_one = partial(self._forecast_one, maker.at(range(lead, lead + 1)), lead)
            for (name, _, _), table in zip(jobs, run_all(forecast_one, jobs), strict=True):
                tables[name].append(table)
        return {name: pd.concat(each).sort_index() for name, each in tables.items()}

    def _forecast_one(
        self, features: Features, lead: int, name: Hashable, fit: Fit, places: Ints
    ) -> pd.DataFrame:
        rows, issues = self.layout.rows[places], self.source.issues
        features = features.between(int(rows[0]), int(rows[-1]) + 1)
        if is_trusted(self.named[name]):
            forecasts = forecasts_of(fit, features)
        else:
            forecasts = checked_forecasts(name, fit, features, issues.latest[features.span] - lead)
        return pd.DataFrame(forecasts.to_numpy()[rows - rows[0]], places, forecasts.columns)


def serving(fits: dict[int, list[Fit]], lead: int) -> list[Fit]:
    """Of one builder's fits, those that forecast a lead."""
    return fits[max(first for first in fits if first <= lead)]


@contextmanager
def _thread_pool(threads: int | None) -> Iterator[Callable[..., Iterator[Any]]]:
    """Gives a function like `itertools.starmap`, which runs its calls in threads."""
    count = min(os.cpu_count() or 1, _MOST_THREADS) if threads is None else whole(threads, "threads", 1)
    pool = ThreadPoolExecutor(count)
    mapped: Any = map if count == 1 else pool.map
    try:
        with one_blas_thread():
            yield lambda function, calls: mapped(lambda arguments: function(*arguments), calls)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that an error or Ctrl-C ends the wait at once
