"""The numbers of the tables and figures: errors on the same rows for all."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._base.schedule import ONE_STEP
from mixture._base.timing import Timing
from mixture._inputs.frames import Data
from mixture._inputs.selection import groups, rows_of
from mixture._inputs.sleepers import AwakeForecasts
from mixture._oracles.result import oracle_of
from mixture._scores.diebold_mariano import diebold_mariano

ORACLES = ("convex", "linear")  # the expert oracle is in every table already, as the best expert
SIGNIFICANCE = 0.05


class Entry(NamedTuple):
    """A forecast on every row. Its kind is "mixture", "average", "expert" or "oracle"."""

    name: Hashable
    kind: str
    values: Floats
    awake: float = 1.0  # the share of the scored rows on which it gave a forecast of its own


class Comparison(NamedTuple):
    """Forecasts beside the observations, which are NaN on every row that is not scored."""

    y: Floats
    loss: Loss
    entries: list[Entry]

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

        def own(name: str) -> str:
            return own(f"({name})") if name in names else name

        entries = [Entry(own(name), "mixture", values) for name, values in forecasts.items()]
        entries.append(Entry(own("plain average"), "average", average))
        for name, values, share in zip(names, experts.filled().T, shares, strict=True):
            entries.append(Entry(name, "expert", values if share else np.full(len(y), np.nan), share))
        if experts.awake is None:
            data = data._replace(experts=experts.values)  # stored by column, so the oracles need no copy
        del experts  # the oracles reuse its memory
        for model in oracles if scored.any() else ():
            best = oracle_of(data._replace(y=y), model, loss)
            entries.append(Entry(own(f"{model} oracle"), "oracle", best._predictions))
        return cls(y, loss, entries)

    def losses(self, entry: Entry) -> Floats:
        return self.loss(entry.values, self.y)

    def error(self, entry: Entry) -> float:
        """The mean loss, in the data's unit."""
        return float(in_unit(self.loss, _mean(self.losses(entry))))

    def running(self, entry: Entry, window: int | None = None) -> Floats:
        """The mean loss so far, or over the last `window` rows, in the data's unit."""
        return in_unit(self.loss, running_mean(self.losses(entry), window))

    def residuals(self, entry: Entry) -> Floats:
        """The running total of observation less forecast."""
        return running_total(self.y - entry.values)

    def regret(self, entry: Entry, rival: Entry) -> Floats:
        return running_total(self.losses(entry) - self.losses(rival))

    def scores(self, horizon: int = 1) -> pd.DataFrame:
        """A row for each entry: the given forecasts, the average, the experts from the best, the oracles."""
        scored = ~np.isnan(self.y)
        rows: Any = slice(None) if scored.all() else scored
        y = self.y[rows]
        per_cent = 100 / np.where(y == 0, np.nan, np.abs(y))
        means = [_mean(self.loss(entry.values[rows], y)) for entry in self.entries]
        places = [place for place, entry in enumerate(self.entries) if entry.kind == "expert"]
        ranked = [places[rank] for rank in np.argsort([means[place] for place in places], kind="stable")]
        best = ranked[0]
        benchmark = self.loss(self.entries[best].values[rows], y)
        order = [*range(places[0]), *ranked, *range(places[-1] + 1, len(means))]

        records = []
        for place in order:
            entry = self.entries[place]
            values = entry.values[rows]
            errors = values - y
            bias = _mean(errors)
            np.abs(errors, out=errors)
            tested = entry.kind != "oracle" and place != best  # an oracle was fitted to these very rows
            p_value = diebold_mariano(benchmark - self.loss(values, y), horizon) if tested else np.nan
            records.append(
                {
                    "kind": entry.kind,
                    "RMSE": math.sqrt(errors @ errors / len(y)) if len(y) else np.nan,
                    "MAE": _mean(errors),
                    "MAPE": errors @ per_cent / len(y) if len(y) else np.nan,
                    "bias": bias,
                    "loss": means[place],
                    "gain": 100 * (1 - means[place] / means[best]) if means[best] > 0 else np.nan,
                    "p_value": p_value,
                    "significant": p_value < SIGNIFICANCE,
                    "rows": len(y),
                    "awake": entry.awake,
                }
            )
        names = [self.entries[place].name for place in order]
        return pd.DataFrame(records, pd.Index(names, dtype=object, name="forecast", tupleize_cols=False))


class Summary(pd.DataFrame):
    """A frame of scores that prints with its caption. Whatever is derived from it is a plain DataFrame."""

    def __repr__(self) -> str:
        from mixture import _views

        return _views.summary_text(self)

    def _repr_html_(self) -> str:
        from mixture import _views

        return _views.summary_html(self)


def summary(
    data: Data,
    loss: Loss,
    forecasts: Mapping[str, Floats],
    *,
    schedule: Timing = ONE_STEP,
    oracles: Iterable[str] = ORACLES,
    by: Any = None,
    period: Any = None,
) -> Summary:
    """Score named forecasts beside the plain average, the experts and the oracles.

    Each group of `by` is scored as a period of its own, with its own best expert and oracles.
    """
    rows = rows_of(data.index, period)
    ahead = np.arange(1, len(data.y) + 1) - schedule.known(data.index)
    horizon = int(np.quantile(ahead, 0.99))

    def scored(rows: slice | np.ndarray) -> pd.DataFrame:
        given = {name: values[rows] for name, values in forecasts.items()}
        return Comparison.of(data.take(rows), loss, given, oracles).scores(horizon)

    if by is None:
        table = scored(rows)
    else:
        names, members = group_rows(data.index, by, rows)
        table = pd.concat({key: scored(part) for key, part in members.items()}, names=names)
    table = Summary(table.drop(columns="awake") if (table["awake"] == 1).all() else table)
    table.attrs = {"schedule": str(schedule), "loss": str(loss)}
    return table


def group_rows(index: pd.Index, by: Any, rows: slice) -> tuple[list[Hashable], dict[Any, np.ndarray]]:
    """The names of a grouping's levels, and the row numbers of each of its groups within `rows`."""
    grouped = pd.Series(np.arange(len(index)), index).groupby(groups(index, by), observed=True)
    inside = {key: part[(part >= rows.start) & (part < rows.stop)].to_numpy() for key, part in grouped}
    return grouped.size().index.names, {key: part for key, part in inside.items() if len(part)}


def group_means(index: pd.Index, by: Any, rows: slice, columns: list[Floats]) -> pd.DataFrame:
    """The mean of each column, given on `rows`, in each group. The columns are numbered."""
    names, members = group_rows(index, by, rows)
    table = np.array(columns)
    means = [[_mean(column) for column in table[:, part - rows.start]] for part in members.values()]
    return pd.DataFrame(means, pd.Index(list(members)).set_names(names))


def shares_below(y: Floats, quantiles: Floats) -> Floats:
    """For each column, the share of the observations at or below it."""
    gaps = quantiles - y[:, None]
    return np.array([_mean(column) for column in np.where(np.isnan(gaps), np.nan, gaps >= 0).T])


def in_unit(loss: Loss, mean: Any) -> Any:
    """A mean loss as people quote it, which `error_name` names."""
    name = error_name(loss)
    return np.sqrt(mean) if name == "RMSE" else 100 * mean if name == "MAPE" else mean


def error_name(loss: Loss) -> str:
    known = {"square": "RMSE", "absolute": "MAE", "percentage": "MAPE"} if loss.function is None else {}
    return known.get(loss.name, f"mean {loss.name} loss" + (f" at {loss.tau:g}" if loss.tau else ""))


def running_total(values: Floats) -> Floats:
    """The sum of the values so far; NaN where one is missing."""
    return np.where(np.isnan(values), np.nan, np.nancumsum(values))


def running_mean(values: Floats, window: int | None = None) -> Floats:
    """The mean of the values so far, or of the last `window` rows; NaN where one is missing."""
    if window is None:
        return running_total(values) / np.maximum(np.cumsum(~np.isnan(values)), 1)
    means = pd.Series(values).rolling(window, min_periods=(window + 1) // 2).mean().to_numpy()
    return np.where(np.isnan(values), np.nan, means)


def _mean(values: Floats) -> float:
    if len(values) and not math.isnan(total := values.sum()):
        return float(total / len(values))
    known = ~np.isnan(values)
    return float(values.mean(where=known)) if known.any() else np.nan
