"""Every builder's fits and forecasts, on every split."""

import os
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import whole
from mixture.experts._backtest.ledger import FitKey, Ledger, choices_of
from mixture.experts._backtest.refits import Split
from mixture.experts._features.covariates import Covariates
from mixture.experts._features.table import Features, Source
from mixture.experts.builder import Builder, Fit

_MOST_THREADS = 4  # by default; each holds a copy of the training rows


class Fitted(NamedTuple):
    """By builder: the fit on each split, and their forecasts end to end, on the rows' numbers."""

    fits: dict[Hashable, list[Fit]]
    forecasts: dict[Hashable, pd.DataFrame]


class Fitter(NamedTuple):
    """Fits builders to one target."""

    named: dict[Hashable, Builder]
    source: Source
    threads: int | None
    progress: bool
    ledger: Ledger
    era: int
    wanted: slice  # the rows to forecast. Each split has some of them.

    def run(self, plan: list[Split], features: Features, covariates: Covariates) -> Fitted:
        """Where the leading measurement's feed is dead, the forecasts are those of fits that never saw it.

        They lean on the season and the lags, where a fit that trusts the measurement would not.
        """
        fitted, lacking = self._fit(plan, features, ()), np.zeros(len(features), bool)
        lacking[self.wanted] = True
        without: tuple[Hashable, ...] = ()
        while features.dead:
            leading, dead = next(iter(features.dead.items()))
            lacking &= dead
            plan = [split for split in plan if lacking[split.test].any()]
            if not plan:
                break
            covariates, without = covariates.without(leading), (*without, leading)
            features = Features.make(self.source, covariates).with_columns_of(features)
            for name, table in self._fit(plan, features, without).forecasts.items():
                rows = table.index[lacking[table.index]]
                fitted.forecasts[name].loc[rows] = table.loc[rows]
        return fitted

    def _fit(self, plan: list[Split], features: Features, without: tuple[Hashable, ...]) -> Fitted:
        from threadpoolctl import threadpool_limits
        from tqdm.auto import tqdm

        named = self.named
        fits: dict[Hashable, list[Fit]] = {name: [] for name in named}
        tables: dict[Hashable, list[pd.DataFrame]] = {name: [] for name in named}

        def keep(name: Hashable, result: tuple[FitKey, Fit, pd.DataFrame]) -> None:
            key, fit, table = result
            self.ledger.keep(key, fit)
            fits[name].append(fit)
            tables[name].append(table)
            bar.update()

        cores = min(os.cpu_count() or 1, _MOST_THREADS)
        pool = ThreadPoolExecutor(cores if self.threads is None else whole(self.threads, "threads", 1))
        try:
            total = len(plan) * len(named)
            bar = tqdm(desc="Building experts", total=total, unit="fit", disable=not self.progress)
            # On matrices this small, BLAS threads only fight ours, and make a build several times slower.
            with bar, threadpool_limits(1, "blas"):
                # The first fits run here: they import libraries, which threads cannot safely do at once.
                for name in named:
                    keep(name, self._fit_one(name, plan[0], features, without))
                later = [(name, split) for split in plan[1:] for name in named]
                jobs = [
                    (name, pool.submit(self._fit_one, name, split, features, without))
                    for name, split in later
                ]
                for name, job in jobs:
                    keep(name, job.result())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # so that an error or Ctrl-C ends the wait at once
        return Fitted(fits, {name: pd.concat(tables[name]) for name in named})

    def _fit_one(
        self, name: Hashable, split: Split, features: Features, without: tuple[Hashable, ...]
    ) -> tuple[FitKey, Fit, pd.DataFrame]:
        builder, train = self.named[name], split.train
        test = slice(max(split.test.start, self.wanted.start), min(split.test.stop, self.wanted.stop))
        y = self.source.target if builder.fenced else self.source.observed
        training = features.between(train.start, train.stop)
        since = features.table.index.get_level_values(0)[split.test.start]
        key = FitKey(name, since, self.era, without, choices_of(training))
        fit = self.ledger.find(key)
        if fit is None:
            fit = builder.fit(training, y[train].copy())
        forecasts = pd.DataFrame(fit.predict(features.between(test.start, test.stop)))
        return key, fit, forecasts.set_axis(range(test.start, test.stop)).astype(float)
