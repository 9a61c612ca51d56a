"""Forecasts, experts and oracles side by side. Each is scored on the rows that it forecast."""

from __future__ import annotations

from collections.abc import Container, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import Loss
from mixture._inputs.frames import Data
from mixture._inputs.sleepers import AwakeForecasts
from mixture._oracles.result import oracle_of, require_room
from mixture._scores.errors import in_unit
from mixture._scores.means import group_means, mean, running_mean, running_total
from mixture._scores.ranking import expert_order
from mixture._state.snapshot import Screened

AVERAGE = "plain average"


class Entry(NamedTuple):
    """A forecast, NaN where it sleeps. It is a "mixture", "benchmark", "average", "expert" or "oracle"."""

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
        cls, data: Data, loss: Loss, forecasts: Mapping[str, Floats], oracles: Sequence[str] = ()
    ) -> Comparison:
        """The given forecasts, the plain average, the experts and the oracles, where all the given exist."""
        require_room(data, oracles, loss)
        experts = AwakeForecasts.of(data.experts, data.awake)
        average = experts.mean()
        y = np.where(np.isnan(sum(forecasts.values(), average)), np.nan, data.y)
        scored = ~np.isnan(y)
        shares = np.ones(len(data.names))
        if experts.awake is not None and scored.any():
            shares = np.array([column.compress(scored).mean() for column in experts.awake.T])
        names, own = data.names.to_flat_index(), experts.own()

        entries = [Entry(distinct(name, names), "mixture", values) for name, values in forecasts.items()]
        entries.append(Entry(distinct(AVERAGE, names), "average", average))
        for name, values, share in zip(names, own.T, shares, strict=True):
            entries.append(Entry(name, "expert", values, share))
        if data.awake is None:
            data = data._replace(experts=own)  # stored by column, as the oracles need it
        del experts  # the oracles reuse its memory
        if scored.any():
            for model in oracles:
                best = oracle_of(data._replace(y=y), model, loss).snapshot()
                entries.append(Entry(distinct(f"{model} oracle", names), "oracle", best.predictions))
        return cls(y, loss, entries)

    def with_faults(self, screened: Screened) -> Comparison:
        """The same, with the counts of what the screen set aside on its rows."""
        counts = iter(screened.faulty_forecasts().tolist())
        entries = [
            entry._replace(faulty=next(counts)) if entry.kind == "expert" else entry for entry in self.entries
        ]
        return self._replace(entries=entries, left_out=screened.left_out())

    def with_benchmark(self, name: Hashable, values: Floats) -> Comparison:
        """The same with a forecast from outside, which follows the given ones."""
        place = [entry.kind for entry in self.entries].index("average")
        entry = Entry(name, "benchmark", values, mean(~np.isnan(values[~np.isnan(self.y)])))
        return self._replace(entries=[*self.entries[:place], entry, *self.entries[place:]])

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

    def ranked_experts(self) -> list[Entry]:
        """The experts, from the best down."""
        experts = [entry for entry in self.entries if entry.kind == "expert"]
        return [
            experts[place] for place in expert_order([each.values for each in experts], self.y, self.loss)
        ]

    def error_beside(self, entry: Entry) -> float:
        """The `error` of the first entry, on the rows that another has."""
        y = np.where(np.isnan(entry.values), np.nan, self.y) if entry.awake < 1 else self.y
        return self._replace(y=y).error(self.entries[0])


def distinct(name: Hashable, taken: Container[Hashable]) -> Hashable:
    """A name, in brackets if it is taken."""
    return distinct(f"({name})", taken) if name in taken else name
