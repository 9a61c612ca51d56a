"""Forecasts, experts and oracles side by side, scored on the same rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import Loss
from mixture._inputs.frames import Data
from mixture._inputs.sleepers import AwakeForecasts
from mixture._oracles.result import oracle_of
from mixture._scores.diebold_mariano import Dependence
from mixture._scores.errors import error_scores, gain, in_unit
from mixture._scores.means import group_means, mean, running_mean, running_total
from mixture._state.snapshot import Screened

SIGNIFICANCE = 0.05


class Entry(NamedTuple):
    """A forecast on every row. Its kind is "mixture", "average", "expert" or "oracle"."""

    name: Hashable
    kind: str
    values: Floats
    awake: float = 1.0  # the share of the scored rows on which it gave a forecast of its own
    faulty: int = 0  # how many of its forecasts were set aside


class Comparison(NamedTuple):
    """Forecasts beside the observations, which are NaN on every row that is not scored."""

    y: Floats
    loss: Loss
    entries: list[Entry]
    left_out: int = 0  # how many observations were set aside

    @classmethod
    def of(
        cls, data: Data, loss: Loss, forecasts: Mapping[str, Floats], oracles: Iterable[str] = ()
    ) -> Comparison:
        """The given forecasts, the plain average, the experts and the oracles, on the rows that all have."""
        experts = AwakeForecasts.of(data.experts, data.awake)
        average = experts.mean()
        y = np.where(np.isnan(sum(forecasts.values(), average)), np.nan, data.y)
        scored = ~np.isnan(y)
        shares = np.ones(len(data.names))
        if experts.awake is not None and scored.any():
            shares = experts.awake.mean(axis=0, where=scored[:, None])
        names = data.names.to_flat_index()

        def distinct(name: str) -> str:
            """A name in brackets, if an expert has it already."""
            return distinct(f"({name})") if name in names else name

        entries = [Entry(distinct(name), "mixture", values) for name, values in forecasts.items()]
        entries.append(Entry(distinct("plain average"), "average", average))
        for name, values, share in zip(names, experts.filled().T, shares, strict=True):
            entries.append(Entry(name, "expert", values if share else np.full(len(y), np.nan), share))
        if experts.awake is None:
            data = data._replace(experts=experts.values)  # stored by column, so the oracles need no copy
        del experts  # the oracles reuse its memory
        if scored.any():
            for model in oracles:
                best = oracle_of(data._replace(y=y), model, loss).snapshot()
                entries.append(Entry(distinct(f"{model} oracle"), "oracle", best.predictions))
        return cls(y, loss, entries)

    def with_faults(self, screened: Screened) -> Comparison:
        """The same, with the counts of what the screen set aside on its rows."""
        counts = iter(screened.faulty_forecasts().tolist())
        entries = [
            entry._replace(faulty=next(counts)) if entry.kind == "expert" else entry for entry in self.entries
        ]
        return self._replace(entries=entries, left_out=screened.left_out())

    def losses(self, entry: Entry) -> Floats:
        """The loss on each row."""
        return self.loss(entry.values, self.y)

    def error(self, entry: Entry) -> float:
        """The mean loss, in the data's unit."""
        return float(in_unit(self.loss, mean(self.losses(entry))))

    def running(self, entry: Entry, window: int | None = None) -> Floats:
        """The mean loss so far, or over the last `window` rows, in the data's unit."""
        return in_unit(self.loss, running_mean(self.losses(entry), window))

    def residuals(self, entry: Entry) -> Floats:
        """The running total of observation less forecast."""
        return running_total(self.y - entry.values)

    def expert_errors(self) -> Floats:
        """The `error` of each expert, in the order of their columns."""
        return np.array([self.error(entry) for entry in self.entries if entry.kind == "expert"])

    def errors_by_group(self, index: pd.Index, by: Any, rows: slice | Ints) -> pd.DataFrame:
        """The `error` of each entry in each group of `by`. The comparison covers those `rows` of `index`."""
        means = group_means(index, by, rows, [self.losses(entry) for entry in self.entries])
        return in_unit(self.loss, means)

    def scores(self, dependence: Dependence) -> pd.DataFrame:
        """A row for each entry: the given forecasts, the average, the experts from the best, the oracles."""
        scored = ~np.isnan(self.y)
        rows: Any = slice(None) if scored.all() else scored
        y = self.y[rows]
        means = [mean(self.loss(entry.values[rows], y)) for entry in self.entries]
        places = [place for place, entry in enumerate(self.entries) if entry.kind == "expert"]
        ranked = [places[rank] for rank in np.argsort([means[place] for place in places], kind="stable")]
        best = ranked[0]
        benchmark = self.loss(self.entries[best].values[rows], y)
        order = [*range(places[0]), *ranked, *range(places[-1] + 1, len(means))]

        records = []
        for place in order:
            entry = self.entries[place]
            values = entry.values[rows]
            tested = entry.kind != "oracle" and place != best  # an oracle was fitted to these very rows
            p_value = dependence.p_value(benchmark - self.loss(values, y), rows) if tested else np.nan
            records.append(
                {
                    "kind": entry.kind,
                    **error_scores(values, y),
                    "loss": means[place],
                    "gain": gain(means[place], means[best]),
                    "p_value": p_value,
                    "significant": p_value < SIGNIFICANCE,
                    "rows": len(y),
                    "awake": entry.awake,
                }
            )
        names = [self.entries[place].name for place in order]
        return pd.DataFrame(records, pd.Index(names, dtype=object, name="forecast", tupleize_cols=False))
