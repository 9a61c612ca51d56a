"""A rule's progress along rows on (issued, time): a plain track for each group of leads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._base.waiting import announced
from mixture._engine.column_store import ColumnStore
from mixture._engine.track import Track
from mixture._state.leads.groups import Grouping
from mixture._state.leads.history import LeadHistory
from mixture.rules import Rule


class LeadTrack(NamedTuple):
    """The groups' tracks, and what they have issued, in the order of the history's rows."""

    rule_for: Callable[[int], Rule]  # given a group's number
    results: ColumnStore
    stored: int = 0  # rows of `results` that are issued, and never change
    grouping: Grouping | None = None
    groups: Mapping[int, Track] = {}

    @property
    def built_in(self) -> bool:
        return bool(self.groups) and all(track.built_in for track in self.groups.values())

    @announced("learning from the rows")
    def advanced(self, history: LeadHistory, loss: Loss, gradient: bool, issued: Floats | None) -> LeadTrack:
        """The track once it has issued every row. `issued` has the main track's forecasts, for a band."""
        grouping, groups = history.groups()
        before = self.groups if grouping == self.grouping else {}
        results, tracks = self.results if self.stored else ColumnStore(), {}
        for number, (rows, own) in groups.items():
            track = before.get(number) or Track(self.rule_for(number), ColumnStore())
            stretch = partial(own.stretch, loss, gradient, None if issued is None else issued[rows])
            tracks[number] = track.advanced(stretch, own.size, len(own.prior))

        for track in tracks.values():
            for name, column in track.results.items():
                results.reserve(name, self.stored, history.size, column.shape[1:], column.dtype)
        for column in results.values():
            column[self.stored : history.size] = 0  # a group that keeps within its limits has no correction
        for number, (rows, _) in groups.items():
            first = int(rows.searchsorted(self.stored))
            for name, column in tracks[number].results.items():
                results[name][rows[first:]] = column[first : len(rows)]
        return LeadTrack(self.rule_for, results, history.size, grouping, tracks)
