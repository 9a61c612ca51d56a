"""Everything that a mixture has been given, and what was known when each row was issued."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints, read_only
from mixture._base.clock import STEPS_SEEN
from mixture._base.leads import has_leads
from mixture._base.losses import Loss
from mixture._base.provenance import UNKNOWN, Provenance
from mixture._base.schedule import Schedule
from mixture._base.timing import Timing
from mixture._engine.column_store import ColumnStore
from mixture._inputs.frames import Data
from mixture._kernel.stretch import Stretch
from mixture._screen.context import ContextScreening
from mixture._screen.flags import flags_of, runs_of
from mixture._screen.scan import ScreenedRows
from mixture._screen.screening import Screening, Verdicts, without
from mixture._screen.verdicts import SOUND
from mixture._state.row_index import RowIndex
from mixture._state.snapshot import FirstReadings, Screened
from mixture._state.superseded import Superseded


@dataclass
class History:
    """The rows that a mixture has been given, with how many rows each knew when it was issued.

    Changes are made on a `draft`, which shares the table with its original. A draft writes only past the
    rows that the original counts, or else takes a table of its own first. So dropping it undoes everything.
    """

    schedule: Timing
    names: pd.Index
    prior: Floats
    labels: RowIndex
    table: ColumnStore  # y, experts, known and, where given, awake and context
    latest_names: pd.Index  # the experts named in the latest rows
    context_names: pd.Index | None = None
    target: Hashable = None
    size: int = 0
    observed_until: int = 0  # y counts up to here: later rows await their observation
    y_given_until: int = 0  # rows that came with a y, even a missing one
    revision: int = 0  # goes up when what was learned no longer holds
    screening: Screening | None = None  # None where nothing is set aside
    context_screening: ContextScreening | None = None  # None until it is first needed
    provenance: Provenance = UNKNOWN
    built_with: tuple[Schedule, ...] = ()  # the schedules that the first experts carried
    superseded: Superseded = field(default_factory=Superseded)
    first_readings: FirstReadings = field(default_factory=FirstReadings)
    origins: Ints | None = None  # in a draft whose rows have moved, the number that each had before

    @classmethod
    def of(cls, data: Data, schedule: Timing, prior: Floats, y_given: bool) -> History:
        """The history of the first rows. `y_given` says that each came with a y, even a missing one."""
        names = data.names.view()
        history = cls(
            schedule,
            names,
            prior,
            cls.labels_of(data.index),
            ColumnStore(),
            names,
            data.context_names,
            data.target,
        )
        history.store(data)
        history.observed_until = observed_until(data.y)
        history.y_given_until = history.size if y_given else 0
        history.issue(0)
        return history

    @staticmethod
    def labels_of(index: pd.Index) -> Any:
        return RowIndex.of(index)

    def draft(self) -> History:
        draft = copy.copy(self)
        draft.origins = None
        return draft

    @property
    def index(self) -> pd.Index:
        return self.labels.whole(self.size)

    def observations(self) -> Floats:
        y = self.table["y"][: self.size].copy()
        y[self.observed_until :] = np.nan
        return y

    def data(self) -> Data:
        """Every row as rules learn it, after any revisions, as checked input whose arrays are read-only."""
        return self._data(slice(self.size), self.index, self.observations())

    def screened(self) -> Screened:
        """The same as `data`, with the screen's verdicts."""
        return Screened(self.data(), self.verdicts(slice(self.size)))

    def as_issued(self) -> Screened:
        """The same as `screened`, with the experts' forecasts that each row was issued from."""
        return self.superseded.restored(self.screened())

    def data_on(self, rows: Ints, index: pd.Index) -> Data:
        """A copy of some rows, under the labels given."""
        return self._data(rows, index, np.where(rows < self.observed_until, self.table["y"][rows], np.nan))

    def _data(self, rows: slice | Ints, index: pd.Index, y: Floats) -> Data:
        experts, awake, context = (
            read_only(self.table[name][rows]) if name in self.table else None
            for name in ("experts", "awake", "context")
        )
        assert experts is not None
        return Data(
            index, self.names.view(), read_only(y), experts, awake, context, self.context_names, self.target
        )

    def stretch(self, loss: Loss, gradient: bool, issued: Floats | None, start: int, stop: int) -> Stretch:
        """The rows from `start` to `stop`, as rules take them."""
        table, span = self.table, slice(start, stop)
        verdicts = self.verdicts(span)
        rows = Stretch(
            start,
            without(table["y"][span], verdicts.y),
            table["known"][span],
            without(table["experts"][span], verdicts.experts),
            table["awake"][span] if "awake" in table else None,
            without(table["context"][span], self._context_verdicts(span)) if "context" in table else None,
            self.prior,
            loss,
            gradient,
            self.schedule,
            partial(self.labels.between, start, stop),
            None if issued is None else issued[span],
            due=partial(self.due, self.schedule, start, stop),
            positions=table["position"][span] if "position" in table else None,
            parts=table["part"][span] if "part" in table else None,
            issue_sizes=table["issue_size"][span] if "issue_size" in table else None,
            holidays=self.provenance.holidays,
        )
        if self.screening is None:
            return rows
        found = self.screening
        return rows._replace(
            importance=found.importance(span), units=found.units(span), resting=found.resting(span)
        )

    def verdicts(self, rows: slice | Ints) -> Verdicts:
        """The screen's verdicts on some rows. It first catches up with any that are new."""
        screening, size, table = self.screening, self.size, self.table
        if screening is None:
            return Verdicts()
        if screening.issued < size or screening.observed < self.observed_until:
            awake = table["awake"] if "awake" in table else np.empty((0, 0))
            given = ScreenedRows(
                table["y"], table["experts"], awake, table["known"][:size], *self.labels.ticks()
            )
            screening = self.screening = screening.advanced(given, self.observed_until)
        return screening.verdicts(rows)

    def _context_verdicts(self, rows: slice) -> np.ndarray | None:
        if self.screening is None or "context" not in self.table:
            return None
        context = self.table["context"][: self.size]
        before = self.context_screening or ContextScreening.start(context.shape[1])
        self.context_screening = before.advanced(context, *self.labels.ticks())
        return self.context_screening.verdicts[rows]

    def context_faults(self, start: int) -> pd.DataFrame | None:
        """The flags of the context, from row `start` on. None if there are none."""
        if self.context_names is None or has_leads(self.labels.between(0, 1)):  # leads are not in time order
            return None
        verdicts = self._context_verdicts(slice(start, self.size))
        if verdicts is None or not verdicts.any():
            return None
        return runs_of(
            self.labels.between(start, self.size), zip(self.context_names, verdicts.T, strict=True)
        )

    @property
    def frontier(self) -> int:
        """How far the observations reach, as `faults_since` takes it."""
        return self.observed_until

    def faults_since(self, frontier: int, size: int) -> pd.DataFrame | None:
        """The flags of what has come since the history had that frontier and size. None if there are none."""
        return self._faults(frontier, size, slice(0))

    def _faults(self, first: int, size: int, seen: slice | np.ndarray) -> pd.DataFrame | None:
        """The flags of observations from row `first` on, less those `seen`, and of rows from `size` on."""
        y, experts = self.verdicts(slice(first, self.size))
        if y is not None:
            y[seen] = SOUND
        if experts is not None:
            experts[: size - first] = SOUND
        if not any(verdicts is not None and verdicts.any() for verdicts in (y, experts)):
            return None
        rows = self.data_on(np.arange(first, self.size), self.labels.between(first, self.size))
        return flags_of(rows, Verdicts(y, experts))

    def reissue(self, known: Ints) -> None:
        """Record what every row knows, once rows have moved."""
        self.table["known"] = known

    def trimmed(self) -> History:
        """A copy with no room to spare, whose growth cannot touch this one."""
        table = self.table.view(self.size)
        table["y"] = self.observations()
        labels = self.labels_of(self.index)
        return replace(self, table=table, labels=labels, screening=None, context_screening=None)

    def with_blank_row(self) -> History:
        """A draft with one more row that knows everything, on which the experts are awake and agree.

        It repeats the last row's time and context, and the last observation serves as every forecast.
        """
        draft, last = self.draft(), slice(self.size - 1, self.size)
        draft.labels = self.labels.repeating_last(self.size)
        level = np.nan_to_num(self.table["y"][self.observed_until - 1]) if self.observed_until else 0.0
        forecasts = np.full((1, len(self.names)), level)
        context = self.table["context"][last].copy() if "context" in self.table else None
        draft.store(Data(self.names, self.names, np.full(1, np.nan), forecasts, None, context))
        draft.table.write("known", self.size, np.array([self.observed_until]))
        if "part" in self.table:
            draft.table.write("part", self.size, np.array([self.table["part"][: self.size].max()]))
        draft.verdicts(last)
        if draft.screening is not None:
            draft.screening.columns["experts"][self.size] = SOUND  # they only stand in for forecasts
        return draft

    def append(self, data: Data) -> None:
        """Add rows whose columns are in the history's order. `issue` follows, once observations are in."""
        self.labels = self.labels.extended(data.index, self.size)
        if data.awake is not None:
            self._keep_awake()
        self.store(data)

    def insert(self, data: Data) -> None:
        """Add rows, each where its label belongs. The learner then works out what every row knows."""
        index = self.labels.joined(data.index, self.size)
        if data.awake is not None:
            self._keep_awake()
        self.table.write("known", self.size, np.zeros(len(data.y), np.int64))
        self.store(data)
        order = index.argsort()
        self._keep_rows(order, index[order])

    def remove(self, rows: Ints) -> None:
        """Take rows out. The learner then works out what every row knows."""
        if len(rows):
            self._keep_rows(np.delete(np.arange(self.size), rows), self.index.delete(rows))

    def issue(self, start: int) -> None:
        """Record what the rows from `start` on may use: what the schedule allows and has come in."""
        known = np.minimum(self.due(self.schedule, start, self.size), self.observed_until)
        # A rule cannot unlearn, and rows in an older file may have known more than their schedule allows now.
        self.table.write("known", start, np.maximum(known, self._known_before(start), out=known))

    def due(self, schedule: Timing, start: int, stop: int) -> Ints:
        """How many rows a schedule lets those from `start` to `stop` use, if no observation is late."""
        if not schedule.timed:
            return schedule.known(range(stop - start), start)
        first = max(self._known_before(start) - STEPS_SEEN, 0)
        return schedule.known(self.labels.between(first, stop), first)[start - first :]

    def _known_before(self, row: int) -> int:
        return int(self.table["known"][row - 1]) if row else 0

    def observe(self, rows: Ints, y: Floats, revise: bool) -> None:
        """Take observations for rows that exist."""
        past = rows < self.observed_until
        if past.any():
            self.amend("y", rows[past], y[past], revise)
        fresh = ~past & ~np.isnan(y)
        if fresh.any():
            stop = int(rows[fresh].max()) + 1
            self.table["y"][self.observed_until : stop] = np.nan
            self.table["y"][rows[fresh]] = y[fresh]
            self.observed_until = stop

    def observe_next(self, y: Floats) -> None:
        """Take observations with no labels, missing ones too, for the oldest rows that wait."""
        waiting = self.size - self.observed_until
        mend = "Pass a Series whose index says which rows these are."
        if len(y) > waiting:
            raise ValueError(
                f"y has {len(y)} values, and {waiting} rows await theirs. Add the forecasts first. {mend}"
            )
        if len(y) < waiting and self.observed_until < self.y_given_until < self.size:
            raise ValueError(
                f"y has {len(y)} values, which may be for the rows that came with a missing y, "
                f"or for later ones. {mend}"
            )
        self.table["y"][self.observed_until : self.observed_until + len(y)] = y
        self.observed_until += len(y)

    def amend(self, name: str, rows: Ints, values: Floats, revise: bool, columns: Ints | None = None) -> None:
        """Compare values with those held. A late observation is taken; any other change needs `revise`."""
        if name == "awake":
            self._keep_awake()
        place = rows if columns is None else np.ix_(rows, columns)
        held = self.table[name][place]
        # Values that went through a text file may come back a last digit apart.
        changed = ~np.isclose(values, held, rtol=1e-12, atol=0) & ~np.isnan(values)
        if not revise:
            clashes = changed & ~np.isnan(held) if name == "y" else changed
            if clashes.any():
                at = tuple(np.argwhere(clashes)[0])
                names = self.context_names if name == "context" else self.names
                what = name
                if columns is not None and names is not None:
                    what = f"Column {names[columns[at[1]]]!r} of {name}"
                row = self.labels.between(rows[at[0]], rows[at[0]] + 1)[0]
                raise Conflict(
                    f"{what} is already {held[at]:.12g} at row {row}, and is now given as {values[at]:.12g}."
                )
        if changed.any():
            self._detach()
            self.table[name][place] = np.where(changed, values, held)

    def erase(self, name: str, place: Any) -> None:
        """Put NaN in place of some observations or forecasts."""
        if not np.isnan(self.table[name][place]).all():
            self._detach()
            self.table[name][place] = np.nan

    def admit(self, newcomers: pd.Index) -> None:
        """Add experts that slept through all the rows so far, each with the others' mean prior."""
        self._detach()
        self.names = self.names.append(newcomers).set_names(self.names.names)
        self.prior = np.append(self.prior, np.full(len(newcomers), self.prior.mean()))
        self.prior /= self.prior.sum()
        for name, blank in (("experts", np.nan), ("awake", 1.0)):
            if name in self.table:
                self.table[name] = np.pad(
                    self.table[name], ((0, 0), (0, len(newcomers))), constant_values=blank
                )

    def _detach(self) -> None:
        self.table, self.revision = self.table.first(self.size), self.revision + 1
        self.screening = self.context_screening = None  # the learner starts a new one

    def _keep_rows(self, origins: Ints, index: pd.Index) -> None:
        """Keep some rows, in a new order and under the labels given."""
        y = self.observations()[origins]
        self._detach()
        self.table = ColumnStore({name: column[origins] for name, column in self.table.items()})
        self.table["y"] = y
        self.labels, self.origins, self.size = self.labels.replaced(index), origins, len(origins)
        self.observed_until = observed_until(y)
        self.y_given_until = int(np.flatnonzero(origins < self.y_given_until).max(initial=-1)) + 1

    def _keep_awake(self) -> None:
        if "awake" not in self.table:
            self.table = ColumnStore(self.table)
            self.table.write("awake", 0, np.ones((self.size, len(self.names))))

    def store(self, data: Data) -> None:
        """Write rows after the last one, whose labels are already taken."""
        table, start = self.table, self.size
        table.write("y", start, data.y)
        table.write("experts", start, data.experts)
        if data.awake is not None or "awake" in table:
            table.write("awake", start, np.ones_like(data.experts) if data.awake is None else data.awake)
        if data.context is not None:
            table.write("context", start, data.context)
        self.size += len(data.y)


class Conflict(ValueError):
    """A value for a known row differs from the one held."""


def observed_until(y: Floats) -> int:
    observed = np.flatnonzero(~np.isnan(y))
    return int(observed[-1]) + 1 if len(observed) else 0
