"""From the screened target to each builder's finished forecasts."""

from collections.abc import Callable, Hashable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.leads import ISSUED
from mixture.experts._backtest.finishing import Finishing
from mixture.experts._backtest.fitting import Fits, Fitter, serving
from mixture.experts._backtest.layout import Layout
from mixture.experts._backtest.ledger import Ledger
from mixture.experts._backtest.refits import Split, plan_splits
from mixture.experts._backtest.target import Target
from mixture.experts._features.covariates import Covariates
from mixture.experts._features.fences import Fences
from mixture.experts._features.grid import TimeGrid, change_of_step
from mixture.experts._features.issues import Issues
from mixture.experts._features.making import FeatureMaker, Source
from mixture.experts.builder import Builder


class Built(NamedTuple):
    """What a job gives."""

    tables: dict[Hashable, pd.DataFrame]  # each builder's forecasts
    fits: pd.DataFrame
    features: Callable[[], pd.DataFrame]  # made on demand, since a long horizon has very many rows
    dead: dict[Hashable, np.ndarray]  # as in `FeatureMaker`

    def until(self, time: Any, later: "Built") -> "Built":
        """These results before a time, and the later ones from then on."""
        tables = {name: _spliced(table, time, later.tables[name]) for name, table in self.tables.items()}
        features = partial(_spliced_features, self.features, time, later.features)
        return Built(tables, _spliced(self.fits, time, later.fits), features, self.dead)


def _spliced(old: pd.DataFrame, time: Any, new: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([old[old.index.get_level_values(0) < time], new[new.index.get_level_values(0) >= time]])


def _spliced_features(
    old: Callable[[], pd.DataFrame], time: Any, new: Callable[[], pd.DataFrame]
) -> pd.DataFrame:
    return _spliced(old(), time, new())


class BuildJob(NamedTuple):
    """All that a backtest works from, beside the target."""

    named: dict[Hashable, Builder]
    times: pd.Index
    grid: TimeGrid
    issues: Issues
    layout: Layout
    covariates: Covariates
    refit: Any
    window: Any
    screen: bool
    threads: int | None
    progress: bool
    ledger: Ledger

    def run(self, y: Target) -> Built:
        """The forecasts of the layout. They start afresh once a step in the level is known."""
        labels, eras = self.layout.labels, {0: y}
        for seen, restated in y.restatements(self.grid) if self.screen else ():
            start = int(self.layout.known.searchsorted(seen))
            if start < len(labels):
                eras[start] = restated
        built = None
        for era, (start, stop) in enumerate(pairwise([*eras, len(labels)])):
            layout = self.layout.part(slice(start, None))
            wanted = self.ledger.wanted(layout.labels, 0, stop - start)
            if wanted.start < wanted.stop:
                later = self._run_on(layout, eras[start], era, wanted)
                built = later if built is None else built.until(labels.get_level_values(0)[start], later)
        assert built is not None
        return built

    def _run_on(self, layout: Layout, y: Target, era: int, wanted: slice) -> Built:
        times, grid, issues, history = self.times, self.grid, self.issues, int(self.layout.known[0])
        fences = Fences.around(y.values, grid, history) if self.screen else Fences.absent(len(times))
        source = Source(times, fences.without_spikes(y.values), y.values, grid, issues, history)
        maker = FeatureMaker(source, self.covariates)
        plan = plan_splits(grid, issues.known[issues.latest], layout, self.refit, self.window, maker.arrivals)
        plan = _with_enough_history(plan, self.named, source, layout)
        plan = [each for each in plan if each.test.stop > wanted.start and each.test.start < wanted.stop]
        fitter = Fitter(self.named, source, layout, self.threads, self.progress, self.ledger, era, wanted)
        fits, tables = fitter.run(plan, maker)

        correcting = any(builder.correct for builder in self.named.values())
        finishing = Finishing.of(y, fences, maker, layout, wanted, correcting)
        for name, builder in self.named.items():
            table = tables[name].set_axis(layout.labels[wanted])
            table = self.ledger.completed(era, name, table, layout.labels)
            tables[name] = finishing.applied(builder, table)
        refits = layout.labels.get_level_values(0)[[each.test.start for each in plan]]
        return Built(tables, _fits_table(fits, refits, issues), partial(_features, maker, layout), maker.dead)


def _fits_table(fits: Fits, refits: pd.Index, issues: Issues) -> pd.DataFrame:
    """A row for each refit, and under a horizon for each lead at which some builder's next fit takes over."""
    leads = sorted({lead for by_lead in fits.values() for lead in by_lead})
    columns = {
        name: [serving(by_lead, lead)[number] for number in range(len(refits)) for lead in leads]
        for name, by_lead in fits.items()
    }
    if not issues.has_horizon:
        return pd.DataFrame(columns, refits)
    return pd.DataFrame(columns, pd.MultiIndex.from_product([refits, leads], names=[ISSUED, "lead"]))


def _features(maker: FeatureMaker, layout: Layout) -> pd.DataFrame:
    """The features as they were issued: of all rows, or under a horizon of each forecast."""
    if not maker.source.issues.has_horizon:
        return maker.at(range(1)).table
    tables = [
        maker.at(range(lead, lead + 1)).table.iloc[layout.rows[places]].set_axis(places)
        for lead, places in layout.by_lead()
    ]
    return pd.concat(tables).sort_index().set_axis(layout.labels)


def _with_enough_history(
    plan: list[Split], named: dict[Hashable, Builder], source: Source, layout: Layout
) -> list[Split]:
    """The plan without the refits that have too little to learn from. The first fit must have enough."""
    grid, index = source.grid, source.times
    name, needed = max(((name, each.needs(grid)) for name, each in named.items()), key=lambda pair: pair[1])
    seen = np.append(0, np.cumsum(~np.isnan(source.target)))
    kept: list[Split] = []
    for split in plan:
        count = seen[split.train.stop] - seen[split.train.start]
        if not kept and count < needed:
            mend = "a longer window" if split.train.start else "more history, or a later start"
            raise ValueError(
                f"Too little history: {name!r} needs {needed:,} observations "
                f"({grid.duration_in_words(needed)}), and has {count:,} when {index[layout.rows[0]]} is "
                f"forecast. Give {mend}. {change_of_step(index)}".strip()
            )
        if count >= needed:
            kept.append(split)
        else:
            kept[-1] = Split(kept[-1].train, slice(kept[-1].test.start, split.test.stop))
    return kept
