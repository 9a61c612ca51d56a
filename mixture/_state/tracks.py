"""The tracks of a mixture: which rule each runs, and how they follow a history."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats
from mixture._engine.column_store import ColumnStore
from mixture._engine.run import Runner
from mixture._engine.track import Track
from mixture._screen.confined import Confined
from mixture._state.history import History
from mixture._state.leads.history import LeadHistory
from mixture._state.leads.near import NearLeads
from mixture._state.leads.track import LeadTrack
from mixture._state.reader import Reader
from mixture._state.revision import Revision
from mixture._state.settings import Settings
from mixture._state.snapshot import MAIN, TrackKey
from mixture.rules import Rule

Tracks = dict[TrackKey, Track | LeadTrack]
Results = dict[TrackKey, ColumnStore]


class Design(NamedTuple):
    """What sets one kind of mixture apart: how it reads its columns, and which rule each track runs."""

    reader: Reader
    rule_for: Callable[[Settings, TrackKey, pd.Index], Rule]  # given the experts' columns
    promised: tuple[TrackKey, ...]  # tracks that count as issued even if they were never read


class Tracker(NamedTuple):
    """Starts tracks and moves them on. It holds none itself, so drafts can have their own."""

    design: Design
    settings: Settings

    def restarted(self, revision: Revision, results: Results) -> Tracks:
        """Tracks that learn a revised history afresh. They keep `results`, whose first is the main one."""
        tracks: Tracks = {}
        for key, issued in results.items():
            if revision.moves_rows:  # filled rows lie among the others, so they are issued now
                track = self.advance(revision.new, tracks, key)[key]
                tracks[key] = track._replace(results=revision.results(issued, track.results))
            else:
                tracks[key] = self.track(key, revision.new, revision.results(issued), revision.old.size)
        return tracks

    def track(self, key: TrackKey, history: History, results: ColumnStore, stored: int) -> Track | LeadTrack:
        if isinstance(history, LeadHistory):
            return LeadTrack(partial(self.rule, key, history.names, self.limits(history)), results, stored)
        return Track(self.rule(key, history.names, self.limits(history)), results, stored)

    def rule(self, key: TrackKey, names: pd.Index, limits: Limits, group: int | None = None) -> Rule:
        """The rule of a track, or of one group of its leads."""
        settings = (
            replace(self.settings, model=NearLeads(self.settings.model)) if group == 0 else self.settings
        )
        return Confined(self.design.rule_for(settings, key, names), limits)

    def limits(self, history: History | None) -> Limits:
        """The limits that the experts carry, or else the stated ones."""
        carried = NO_LIMITS if history is None else history.provenance.limits
        return self.settings.limits if carried == NO_LIMITS else carried

    def advance(self, history: History, tracks: Tracks, key: TrackKey) -> Tracks:
        """A copy of `tracks` in which one has passed every row of `history`."""
        issued = None
        if key != MAIN:
            if tracks[MAIN].stored < history.size:
                tracks = self.advance(history, tracks, MAIN)
            issued = tracks[MAIN].results["predictions"]
        track = tracks[key] if key in tracks else self.track(key, history, ColumnStore(), 0)
        if isinstance(track, LeadTrack):
            assert isinstance(history, LeadHistory)
            return {
                **tracks,
                key: track.advanced(history, self.settings.loss, self.settings.gradient, issued),
            }
        stretch = partial(history.stretch, self.settings.loss, self.settings.gradient, issued)
        return {**tracks, key: track.advanced(stretch, history.size, len(history.prior))}

    def final_weights(
        self, history: History, main: Track | LeadTrack, key: TrackKey
    ) -> tuple[Floats, pd.Index | None]:
        """The weights after all that is observed: a row of them for each group, with its lead, if any."""
        rule_for = partial(self.rule, key, history.names, self.limits(history))
        if isinstance(main, Track):
            return self._next_weights(rule_for(), history, main), None
        assert isinstance(history, LeadHistory)
        grouping, groups = history.groups()
        weights = [
            self._next_weights(rule_for(number), groups[number].history, main.groups[number])
            for number in groups
        ]
        return np.array(weights), grouping.first_leads(list(groups), history.labels.model)

    def _next_weights(self, rule: Rule, history: History, track: Track) -> Floats:
        draft = history.with_blank_row()
        rows = draft.stretch(self.settings.loss, self.settings.gradient, None, track.learned, draft.size)
        weights = Runner(track.kernel_states).forecast(rule, rows).weights
        assert weights is not None
        return weights[-1].copy()
