"""What each expert is worth to a mixture, from backtests without it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.waiting import announced
from mixture._inputs.selection import rows_in
from mixture._inputs.sleepers import AwakeForecasts
from mixture._scores.contest import Contest
from mixture._scores.diebold_mariano import Dependence
from mixture._scores.errors import in_unit
from mixture._scores.means import mean
from mixture._scores.rows import snapshot_on
from mixture._scores.tables import Summary, captioned, names_index
from mixture._scores.weights import weights_of
from mixture._state.snapshot import Snapshot

NEAR = 0.25  # near-duplicates differ by less than this share of their errors, in root mean square
MOST_EXHAUSTED = 8  # experts, up to which every set is tried
_FEWEST_SHARED = 10  # rows, below which two experts may agree by chance
_RETRIED = 3  # how many experts are tried for each one that is dropped
_MOST_LOST = 0.1  # a set that leaves more of the rows without a forecast ranks behind those that do not
_LAST = np.finfo(float).max / 2  # the rank of a missing score. Unlike infinity, it can be subtracted.

ExpertSet = frozenset[int]  # column numbers
SetBacktest = Callable[[ExpertSet], Floats]


class Trial(NamedTuple):
    """The mixture of some experts against that of them all, on the rows that both forecast."""

    error: float
    cost: float  # the per cent that is added to the loss
    p_value: float
    verdict: str | None
    rows: int
    lost: int  # the rows that only the mixture of them all forecasts


class SetRank(NamedTuple):
    """What sets are sorted by, the best first."""

    lost: float  # the share of the rows without a forecast. All below `_MOST_LOST` count alike.
    cost: float
    error: float


class Trials:
    """Backtests of a mixture on sets of its experts, scored on one period. Each is run once.

    Args:
        snapshot: the mixture's rows and results.
        backtest: takes a set of experts to the forecasts of their mixture, on every row.
        period: the rows that are scored.
    """

    def __init__(self, snapshot: Snapshot, backtest: SetBacktest, period: Any) -> None:
        self._backtest, self._rows = backtest, rows_in(snapshot.data.index, period)
        self.part = snapshot_on(snapshot, self._rows)
        self.everyone = frozenset(range(len(snapshot.data.names)))
        self._dependence = Dependence.on(snapshot.data.index, snapshot.schedule)(self.part.data.index)
        # Not the issued forecasts: those of a revised history knew less than a backtest does.
        self._benchmark = self._losses(self.everyone)
        self._scored = int(np.count_nonzero(~np.isnan(self._benchmark)))
        if not self._scored:
            raise ValueError(
                "No row has both a forecast and an observation, so the experts cannot be judged. "
                "Add observations with update(y), or choose another period."
            )
        self.error = float(in_unit(snapshot.loss, mean(self._benchmark)))
        self._done = {self.everyone: Trial(self.error, 0.0, np.nan, None, self._scored, 0)}

    def of(self, columns: ExpertSet) -> Trial:
        """The trial of one set."""
        if columns not in self._done:
            contest = Contest.of(self._losses(columns), self._benchmark)
            error, rows = float(in_unit(self.part.loss, mean(contest.losses))), len(contest.losses)
            p_value, verdict = contest.test(self._dependence)
            self._done[columns] = Trial(error, -contest.gain(), p_value, verdict, rows, self._scored - rows)
        return self._done[columns]

    def rank(self, columns: ExpertSet) -> SetRank:
        """How good a set is. One that forecasts only the easy rows gains nothing by it."""
        trial = self.of(columns)
        cost, error = np.nan_to_num([trial.cost, trial.error], nan=_LAST)
        return SetRank(max(trial.lost / self._scored, _MOST_LOST), cost, error)

    def table(self, sets: Iterable[ExpertSet], index: pd.Index) -> pd.DataFrame:
        """A row for each of some sets. It counts `lost` rows only if there are any."""
        table = pd.DataFrame([self.of(columns) for columns in sets], index)
        return table if table["lost"].any() else table.drop(columns="lost")

    def captioned(self, table: pd.DataFrame, card: str) -> Summary:
        """A table that prints with the error of the whole mixture."""
        return captioned(table, card, self.part.schedule, self.part.loss, error=self.error)

    def _losses(self, columns: ExpertSet) -> Floats:
        if not columns:
            return np.full(len(self.part.data.y), np.nan)
        return self.part.loss(self._backtest(columns)[self._rows], self.part.data.y)


@announced("running the mixture without each expert")
def ablation_table(trials: Trials, columns: Ints) -> Summary:
    """The mixture without each of some experts in turn, from the one that it misses most."""
    if not len(columns):
        raise ValueError("experts is empty. Name those to leave out in turn, or pass None for all.")
    part, names = trials.part, trials.part.data.names.to_flat_index()
    sets = [trials.everyone - {column} for column in columns.tolist()]
    table = trials.table(sets, names_index(names[columns], "without"))
    table["weight"] = weights_of(part)[~np.isnan(part.predictions)].mean(axis=0)[columns]
    twins = [None if twin < 0 else names[twin] for twin in near_duplicates(part, columns)]
    table["near_duplicate"] = pd.Series(twins, table.index, dtype=object)
    order = sorted(range(len(sets)), key=lambda place: trials.rank(sets[place]), reverse=True)
    return trials.captioned(table.iloc[order], "ablation")


def near_duplicates(snapshot: Snapshot, columns: Ints) -> Ints:
    """For each of some experts, the nearest other one if it is `NEAR` on the rows they share, or else −1."""
    data = snapshot.data
    errors = AwakeForecasts.of(data.experts, data.awake).own() - data.y[:, None]
    present = (~np.isnan(errors)).astype(float)
    errors = np.nan_to_num(errors)
    squares = errors**2
    own, others = squares[:, columns].T @ present, present[:, columns].T @ squares
    apart = own + others - 2 * errors[:, columns].T @ errors
    shared = present[:, columns].T @ present
    # An expert stands in for another only if it is there on most of the other's rows.
    enough = shared >= np.maximum(shared.max(axis=1, keepdims=True) / 2, _FEWEST_SHARED)
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.where(apart > 0, apart / np.minimum(own, others), 0)
    distances[~enough] = np.inf
    distances[np.arange(len(columns)), columns] = np.inf
    return np.where(distances.min(axis=1) < NEAR**2, distances.argmin(axis=1), -1)


@announced("trying sets of experts")
def best_sets_table(trials: Trials) -> Summary:
    """The best set of experts that is found of each size."""
    names = trials.part.data.names.to_flat_index()
    sizes = pd.RangeIndex(1, len(names) + 1, name="size")
    if len(names) <= MOST_EXHAUSTED:
        tried = [frozenset(columns) for size in sizes for columns in combinations(range(len(names)), size)]
    else:
        tried = _grown(trials, _shrunk(trials))
    best = [min((each for each in tried if len(each) == size), key=trials.rank) for size in sizes]
    table = trials.table(best, sizes)
    table["experts"] = [names[sorted(columns)].tolist() for columns in best]
    return trials.captioned(table, "best sets")


def _shrunk(trials: Trials) -> list[ExpertSet]:
    """Sets from the largest down, each of which drops the expert that the one before misses least.

    To keep the backtests in proportion to the experts, only those that were cheapest to drop are tried again.
    """
    kept = trials.everyone
    sets, costs = [kept], {column: trials.rank(kept - {column}).cost for column in sorted(kept)}
    while len(kept) > 1:
        cheapest = sorted(costs, key=costs.__getitem__)[:_RETRIED]
        ranks = {column: trials.rank(kept - {column}) for column in cheapest}
        costs |= {column: rank.cost - trials.rank(kept).cost for column, rank in ranks.items()}
        dropped = min(ranks, key=ranks.__getitem__)
        del costs[dropped]
        kept -= {dropped}
        sets.append(kept)
    return sets


def _grown(trials: Trials, shrunk: list[ExpertSet]) -> list[ExpertSet]:
    """The same sets, with a small one replaced where it is better to add an expert to the size below."""
    sets = [frozenset(), *reversed(shrunk)]
    for size in range(1, MOST_EXHAUSTED + 1):
        larger = [sets[size - 1] | {column} for column in sorted(trials.everyone - sets[size - 1])]
        sets[size] = min([sets[size], *larger], key=trials.rank)
    return sets[1:]
