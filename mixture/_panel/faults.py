"""The screen's verdicts on a long frame. Each series is screened on its own."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.cutoffs import Cutoffs
from mixture._base.schedule import Schedule
from mixture._panel.long_frame import ColumnRoles, Columns
from mixture._panel.series import for_each_series, histories
from mixture._screen.flags import runs_of, warn_of
from mixture._screen.screening import Verdicts, without
from mixture._screen.verdicts import SOUND
from mixture._state.screened import resting_of, screened_history
from mixture._state.settings import Settings


class Faults(NamedTuple):
    """The verdict on each value, in the frame's own row order."""

    y: np.ndarray
    experts: np.ndarray  # experts × rows
    resting: Floats | None = None  # each row's floor and ceiling, where shared weights need them

    @classmethod
    def none(cls, columns: Columns) -> Faults:
        """Every value is sound, until others are recorded."""
        size = len(columns.y)
        return cls(np.zeros(size, np.int8), np.zeros((len(columns.experts), size), np.int8))

    @classmethod
    def of(
        cls, columns: Columns, names: pd.Index, settings: Settings, workers: int = 1, shared: bool = False
    ) -> Faults:
        """Screen each series as its own mixture would, or for weights that are `shared` with the others."""
        faults, schedule, known = cls.none(columns), settings.schedule, None
        if not settings.screens:
            return faults
        if shared:
            faults = faults._replace(resting=np.tile([-np.inf, np.inf], (len(columns.y), 1)))
        if shared and columns.cutoffs is None and isinstance(schedule, Schedule):
            # The schedule runs over the times of all the series, and the screen may know no more than it.
            times = columns.times.unique().sort_values()
            known = schedule.known(times)

        def screen(series: Ints) -> None:
            for rows, data, timing in histories(columns, names, schedule, series):
                if known is not None:
                    places = times.searchsorted(data.index)
                    timing = Cutoffs(places.searchsorted(known[places]))
                history = screened_history(data, timing, settings.loss)
                faults.record(rows, history.verdicts(slice(len(rows))))
                if faults.resting is not None and (resting := resting_of(history)) is not None:
                    faults.resting[rows] = resting

        outcomes = for_each_series(columns, screen, workers)
        if shared:  # the series are learned as one, so none can fail alone
            outcomes.require_all()
        return faults

    def record(self, rows: Ints, verdicts: Verdicts) -> None:
        """Note the verdicts on some rows."""
        if verdicts.y is not None:
            self.y[rows] = verdicts.y
        if verdicts.experts is not None:
            self.experts[:, rows] = verdicts.experts.T

    def any(self) -> bool:
        """Whether anything was set aside."""
        return bool(self.y.any() or self.experts.any())

    def on_rows(self) -> np.ndarray:
        """Whether anything was set aside on each row."""
        return (self.y != SOUND) | self.experts.any(axis=0)

    def sound(self, columns: Columns) -> Columns:
        """The columns with NaN in place of faulty values."""
        if not self.any():
            return columns
        experts = [
            without(values, codes) for values, codes in zip(columns.experts, self.experts, strict=True)
        ]
        return columns._replace(y=without(columns.y, self.y), experts=experts)

    def flags(self, columns: Columns, roles: ColumnRoles) -> pd.DataFrame:
        """The runs of faulty values, by series and then by time."""
        rows = np.flatnonzero(np.isin(columns.series, columns.series[self.on_rows()]))
        rows = rows[columns.times[rows].argsort(kind="stable")]
        rows = rows[columns.series[rows].argsort(kind="stable")]
        # Where windows overlap, a time is flagged if any of its rows is.
        starts = np.flatnonzero(
            ~pd.MultiIndex.from_arrays([columns.series[rows], columns.times[rows]]).duplicated()
        )
        by_time = [np.maximum.reduceat(codes[rows], starts) for codes in (self.y, *self.experts)]
        rows = rows[starts]
        # A sound row between two series keeps their runs apart.
        seams = 1 + np.flatnonzero(np.diff(columns.series[rows]))
        verdicts = zip([roles.target, *roles.experts], by_time, strict=True)
        parted = [(name, np.insert(codes, seams, SOUND)) for name, codes in verdicts]
        runs = runs_of(pd.Index(np.insert(rows, seams, 0)), parted)
        first, last = runs["start"].to_numpy(), runs["end"].to_numpy()
        runs["start"], runs["end"] = columns.times[first], columns.times[last]
        return runs.set_axis(columns.ids[columns.series[first]].rename(roles.id))

    def warn(self, columns: Columns, roles: ColumnRoles) -> None:
        """One warning for all the series, if anything was set aside. It names (id, column) pairs."""
        if self.any():
            flags = self.flags(columns, roles).sort_values("start", kind="stable")
            pairs = list(zip(flags.index.tolist(), flags["column"], strict=True))
            warn_of(flags.assign(column=pairs), "mixture.panel_flags(result)")
