"""From the screened target to each builder's finished forecasts."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.schedule import Schedule
from mixture.experts._backtest.correction import corrected
from mixture.experts._backtest.fitting import Fitter
from mixture.experts._backtest.ledger import Ledger
from mixture.experts._backtest.refits import Split, plan_splits
from mixture.experts._backtest.target import Target
from mixture.experts._features.covariates import Covariates
from mixture.experts._features.fences import Fences, lasting_excess
from mixture.experts._features.grid import TimeGrid, change_of_step
from mixture.experts._features.table import Features, Source
from mixture.experts.builder import Builder


class Built(NamedTuple):
    """What a job gives."""

    tables: dict[Hashable, pd.DataFrame]  # each builder's forecasts
    fits: pd.DataFrame
    features: pd.DataFrame
    dead: dict[Hashable, np.ndarray]  # as in `Features`

    def until(self, time: Any, later: "Built") -> "Built":
        """These results before a time, and the later ones from then on."""

        def spliced(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
            return pd.concat([old[old.index < time], new[new.index >= time]])

        tables = {name: spliced(table, later.tables[name]) for name, table in self.tables.items()}
        return Built(
            tables, spliced(self.fits, later.fits), spliced(self.features, later.features), self.dead
        )


class BuildJob(NamedTuple):
    """All that a backtest works from, beside the target."""

    named: dict[Hashable, Builder]
    times: pd.Index
    grid: TimeGrid
    schedule: Schedule
    known: Ints
    history: int  # the rows known at the first issue time
    covariates: Covariates
    refit: Any
    window: Any
    screen: bool
    threads: int | None
    progress: bool
    ledger: Ledger

    def run(self, y: Target, first: int) -> Built:
        """The forecasts from row `first` on. They start afresh once a step in the level is known."""
        eras = {first: y}
        for seen, restated in y.restatements(self.grid) if self.screen else ():
            start = max(first, int(self.known.searchsorted(seen)))
            if start < len(self.times):
                eras[start] = restated
        built = None
        for era, (start, stop) in enumerate(pairwise([*eras, len(self.times)])):
            wanted = self.ledger.wanted(self.times, start, stop)
            if wanted.start < wanted.stop:
                later = self._run_from(eras[start], start, era, wanted)
                built = later if built is None else built.until(self.times[start], later)
        assert built is not None
        return built

    def _run_from(self, y: Target, first: int, era: int, wanted: slice) -> Built:
        times, grid, origins = self.times, self.grid, self.grid.origins(self.schedule, self.known)
        fences = Fences.around(y.values, grid, self.history) if self.screen else Fences.absent(len(times))
        calm = fences.without_spikes(y.values)
        plan = plan_splits(grid, self.known, first, self.refit, self.window)
        plan = _with_enough_history(plan, self.named, calm, grid, times)
        plan = [each for each in plan if each.test.stop > wanted.start and each.test.start < wanted.stop]
        source = Source(times, calm, y.values, grid, origins, self.history)
        features = Features.make(source, self.covariates)
        fitter = Fitter(self.named, source, self.threads, self.progress, self.ledger, era, wanted)
        fits, tables = fitter.run(plan, features, self.covariates)

        later, known = features.between(first, len(times)), self.known[first:]
        excess = lasting_excess(y.values, calm, grid, origins)[first:]
        for name, builder in self.named.items():
            table = self.ledger.completed(era, name, tables[name].set_axis(times[wanted]), times[first:])
            if builder.correct:
                table = corrected(fences.hold(table, known), calm[first:], later, self.schedule)
            if builder.correct or builder.fenced:
                table = fences.hold(table, known).add(excess, axis=0)
            if builder.needs(grid):  # else its values were stated, and stay as they are
                table = y.as_readings(table, known)
            if builder.floored:
                table = table.clip(y.floor[known], y.ceiling[known], axis=0)
            tables[name] = table
        refits = times[[each.test.start for each in plan]]
        return Built(tables, pd.DataFrame(fits, refits), features.table, features.dead)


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
