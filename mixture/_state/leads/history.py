"""The history of rows on (issued, time), and the plain history that each group of leads makes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import TIME_INDEXES
from mixture._base.cutoffs import Cutoffs
from mixture._base.leads import ISSUED, TIME, first_unknown, rows_before, wall_leads
from mixture._engine.column_store import ColumnStore
from mixture._inputs.frames import Data
from mixture._screen.screening import Verdicts
from mixture._state.history import History, observed_until
from mixture._state.leads.groups import Grouping
from mixture._state.leads.index import LeadIndex
from mixture._state.row_index import RowIndex, times_like

CUTOFF = "cutoff"  # the table's column of the first time that each row did not know. Saved files hold it.
_NOT_ISSUED = np.iinfo(np.int64).min


class Group(NamedTuple):
    """Neighbouring leads, as one plain history.

    A rule learns one time after another. So where several of the group's rows forecast one time, only
    one teaches, and the others are issued from what is learned so.
    """

    rows: Ints
    history: History


class Groups(NamedTuple):
    grouping: Grouping
    by_number: dict[int, Group]


@dataclass
class LeadHistory(History):
    """Rows in order of issue, where one observation serves every row of its time.

    Rows do not become known in their own order, so none counts as waiting: `y` is NaN until it comes.
    """

    labels: LeadIndex  # type: ignore[assignment]
    _groups: Groups | None = field(default=None, repr=False)
    _current: bool = False  # whether `_groups` has every row and observation, or only an earlier screen

    @staticmethod
    def labels_of(index: pd.Index) -> Any:
        return LeadIndex.of(index)

    def __copy__(self) -> LeadHistory:
        return replace(self, _current=False)

    @property
    def times(self) -> Ints:
        return self.labels.stamps[TIME][: self.size]

    def groups(self) -> Groups:
        """Each group's own history, whose screen carries on from where it was."""
        if self._groups is None or not self._current:
            model = self.labels.model
            issued, times = (
                times_like(model, self.labels.stamps[name][: self.size]) for name in (ISSUED, TIME)
            )
            grouping = Grouping.of(issued, times)
            before = self._groups.by_number if self._groups and self._groups.grouping == grouping else {}
            leads = wall_leads(issued, times)
            numbers, due = grouping.numbers(leads), self._due()
            by_number = {}
            for number in np.unique(numbers).tolist():
                rows = np.flatnonzero(numbers == number)
                screening = before[number].history.screening if number in before else self.screening
                may_teach = grouping.may_teach(number, leads[rows], self.labels.stamps[ISSUED][rows])
                plain = self._plain(rows, times[rows], may_teach, due[rows], grouping.width)
                plain.screening = screening
                by_number[number] = Group(rows, plain)
            by_number[0].history.table["part"] = grouping.parts(leads[by_number[0].rows])
            self._groups, self._current = Groups(grouping, by_number), True
        return self._groups

    def verdicts(self, rows: slice | Ints) -> Verdicts:
        """The groups' verdicts. An observation is faulty on all of its rows, if any group found it so."""
        y = experts = None
        for group in self.groups().by_number.values():
            found = group.history.verdicts(slice(len(group.rows)))
            if found.y is not None:
                y = np.zeros(self.size, np.int8) if y is None else y
                y[group.rows] = found.y
            if found.experts is not None:
                experts = np.zeros((self.size, len(self.names)), np.int8) if experts is None else experts
                experts[group.rows] = found.experts
        if y is not None:
            y = pd.Series(y).groupby(self.times).transform("max").to_numpy()[rows].copy()
        return Verdicts(y, None if experts is None else experts[rows])

    @property
    def frontier(self) -> int:
        return self._latest_observed()

    def faults_since(self, frontier: int, size: int) -> pd.DataFrame | None:
        new = self.times > frontier if size else np.ones(self.size, bool)
        first = min(int(new.argmax()) if new.any() else size, size)
        return self._faults(first, size, ~new[first:])

    def is_causal(self) -> bool:
        """Whether the cutoffs never fall, and never pass a row's own time. The groups rely on both."""
        cutoffs = self.table[CUTOFF][: self.size]
        return bool((cutoffs[1:] >= cutoffs[:-1]).all() and (cutoffs <= self.times).all())

    def store(self, data: Data) -> None:
        start = self.size
        super().store(data)
        self.table.write(CUTOFF, start, np.full(len(data.y), _NOT_ISSUED))
        self.observed_until = self.size

    def append(self, data: Data) -> None:
        start = self.size
        super().append(data)
        self.table["y"][start : self.size] = self._observation_at(self.times[start:], slice(start))

    def insert(self, data: Data) -> None:
        super().insert(data)
        self.observed_until = self.size
        self.table["y"][: self.size] = self._observation_at(self.times, slice(self.size))

    def remove(self, rows: Ints) -> None:
        super().remove(rows)
        self.observed_until = self.size

    def issue(self, start: int) -> None:
        """Give the new rows a cutoff: the first time that had not both ended and been observed."""
        self.observed_until = self.size
        cutoffs = self.table[CUTOFF][: self.size]
        possible = np.minimum(self._due(), self._latest_observed() + 1)
        cutoffs = np.maximum.accumulate(np.where(cutoffs == _NOT_ISSUED, possible, cutoffs))
        self.table.write(CUTOFF, start, cutoffs[start:])
        self.table.write("known", start, rows_before(self.times, cutoffs[start:]))

    def reissue(self, known: Ints) -> None:
        self.issue(0)

    def observe(self, rows: Ints, y: Floats, revise: bool) -> None:
        """Take observations for the times of some rows."""
        given = ~np.isnan(y)
        values = _looked_up(self.times[rows[given]], y[given], self.times)
        rows = np.flatnonzero(~np.isnan(values))
        past = self.times[rows] <= self._latest_observed()
        self.amend("y", rows[past], values[rows[past]], revise)
        self.table = ColumnStore(self.table, y=self.table["y"].copy())
        self.table["y"][rows[~past]] = values[rows[~past]]

    def observe_next(self, y: Floats) -> None:
        raise ValueError("With lead times, y must be a Series whose index says which times these are.")

    def erase(self, name: str, place: Any) -> None:
        super().erase(name, np.flatnonzero(np.isin(self.times, self.times[place])) if name == "y" else place)

    def trimmed(self) -> History:
        return replace(super().trimmed(), _groups=None)  # type: ignore[call-arg]

    def _detach(self) -> None:
        super()._detach()
        self._groups = None

    def _due(self) -> Ints:
        return first_unknown(self.labels.stamps[ISSUED][: self.size], self.times)

    def _latest_observed(self) -> int:
        return int(self.times[~np.isnan(self.table["y"][: self.size])].max(initial=_NOT_ISSUED))

    def _observation_at(self, times: Ints, among: slice) -> Floats:
        y = self.table["y"][among]
        given = ~np.isnan(y) & (self.times[among] >= times.min())
        return _looked_up(self.times[among][given], y[given], times)

    def _plain(self, rows: Ints, times: pd.Index, may_teach: np.ndarray, due: Ints, width: int) -> History:
        """The history of one group."""
        reached = np.maximum.accumulate(np.where(may_teach, self.times[rows], _NOT_ISSUED))
        teaches = np.append(True, reached[1:] > reached[:-1])
        table = ColumnStore({name: column[rows] for name, column in self.table.items()})
        table["y"][~teaches] = np.nan
        table["known"] = reached.searchsorted(table.pop(CUTOFF))
        taught, issued = teaches.cumsum(), self.labels.stamps[ISSUED][rows]
        # Rows that teach nothing take no time: neither for the screen, nor in a band's horizon.
        table["position"] = taught.astype(float)
        table["issue_size"] = _taught_by_issue_before(issued, taught)
        past_last_teacher = np.append(0, reached.searchsorted(reached) + 1)
        counts = np.append(past_last_teacher[reached.searchsorted(due)], len(rows))  # and a blank row
        timed = isinstance(times, TIME_INDEXES)
        labels = RowIndex(times, ColumnStore(time=reached) if timed else None)
        return History(
            Cutoffs(counts, None if timed else width),
            self.names,
            self.prior,
            labels,
            table,
            self.names,
            self.context_names,
            size=len(rows),
            observed_until=observed_until(table["y"]),
            provenance=self.provenance,
        )


def _looked_up(keys: Ints, values: Floats, wanted: Ints) -> Floats:
    """The value of each wanted key, or NaN."""
    keys, first = np.unique(keys, return_index=True)
    return np.append(values[first], np.nan)[pd.Index(keys).get_indexer(wanted)]


def _taught_by_issue_before(issued: Ints, taught: Ints) -> Floats:
    """For each row, the mean number of teaching rows in the issues before its own."""
    starts = issued.searchsorted(issued)
    earlier = np.cumsum(starts == np.arange(len(issued))) - 1
    return np.maximum(np.append(0, taught)[starts] / np.maximum(earlier, 1), 1)
