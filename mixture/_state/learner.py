"""The learner: a history that grows, and the tracks of the rules that follow it."""

from __future__ import annotations

import threading
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats, Ints, read_only
from mixture._base.clock import TIME_INDEXES
from mixture._base.holidays import NO_HOLIDAYS, Holidays
from mixture._base.leads import has_leads, times_of
from mixture._base.provenance import UNKNOWN, Provenance
from mixture._base.schedule import ONE_STEP, Schedule
from mixture._base.timing import Timing, carried, schedule_for
from mixture._engine.column_store import ColumnStore
from mixture._engine.track import PARAMETER
from mixture._inputs.containers import as_table
from mixture._inputs.frames import Data, as_labelled, check_observations
from mixture._inputs.scheduling import Scheduling, fitting
from mixture._kernel.stretch import Forecast
from mixture._screen.flags import flags_of, joined_flags, warn_of
from mixture._state import matching
from mixture._state.history import Conflict, History
from mixture._state.leads.history import LeadHistory
from mixture._state.quick_row import append_if_clean
from mixture._state.revision import Revision
from mixture._state.screened import resting_of, screening_for
from mixture._state.settings import Settings
from mixture._state.snapshot import MAIN, Screened, Snapshot, TrackKey
from mixture._state.tracks import Design, Results, Tracker, Tracks
from mixture._state.withdrawal import withdraw_if_blank
from mixture.rules import Rule


class Learner:
    """Holds a mixture's rows, and runs its rules over them. Each public method is atomic across threads.

    `update` only records. Built-in rules catch up when their results are read, which gives the same numbers,
    since the history notes what was known when each row came in.
    """

    def __init__(self, design: Design, settings: Settings) -> None:
        self.design, self.settings = design, settings
        self._history: History | None = None
        self._tracker = Tracker(design, settings)
        self._tracks: Tracks = {}
        self._on_trial = False  # whether the schedule was only assumed, here: a loaded one is never judged
        self._unscreened: int | None = None  # the first row that came the quick way, until it is screened
        self.lock = threading.RLock()  # hold it to make several calls on one state

    @classmethod
    def from_data(
        cls, design: Design, settings: Settings, data: Data, provenance: Provenance = UNKNOWN
    ) -> Learner:
        """A learner on rows that are already checked."""
        learner = cls(design, settings)
        learner._commit(learner._history_of(data, learner.schedule, True, provenance))
        return learner

    def under(self, model: Rule) -> Learner:
        """A learner of another rule, only to be read. It shares these rows and the screen's work on them."""
        learner, history = Learner(self.design, replace(self.settings, model=model)), self._require_history()
        if learner.settings.screens != self.settings.screens:
            history = history.trimmed()  # which drops the screen
        learner.restore(history, {})
        return learner

    @property
    def empty(self) -> bool:
        return self._history is None

    @property
    def schedule(self) -> Timing:
        return self._history.schedule if self._history else schedule_for(None, self.settings.schedule)

    @property
    def built_with(self) -> tuple[Schedule, ...]:
        """The schedules that the first experts carried."""
        return self._history.built_with if self._history else ()

    @property
    def schedule_is_assumed(self) -> bool:
        """Whether it is one step ahead only because nobody said otherwise."""
        return self.settings.schedule is None and self.schedule == ONE_STEP and self.built_with != (ONE_STEP,)

    @property
    def limits(self) -> Limits:
        """The limits that were given, or else those that the experts were built with."""
        return self._tracker.limits(self._history)

    @property
    def provenance(self) -> Provenance:
        return self._history.provenance if self._history else UNKNOWN

    @property
    def prior(self) -> Floats:
        """The starting weight of each column, those that joined later included."""
        return read_only(self._require_history().prior)

    def start(self, y: Any, experts: Any, awake: Any, context: Any) -> None:
        """Take the first rows, as a table."""
        with self.lock:
            self._commit(self._first_history(y, experts, awake, context))
            self._on_trial = self.schedule_is_assumed
            self._warn(0, 0)

    def update(self, y: Any, experts: Any, awake: Any, context: Any, revise: bool) -> None:
        """Add forecasts, observations or both. It works on a draft, so a failure changes nothing."""
        with self.lock:
            if self._history is None:
                self.start(y, matching.as_rows(experts, y, None), matching.as_rows(awake, y, None), context)
                return
            frontier, size = self._history.frontier, self._history.size
            plain = awake is None and context is None and self._tracks[MAIN].built_in
            plain = plain and not Provenance.may_grow_with(experts)
            if plain and not self._may_be_untrue(experts) and append_if_clean(self._history, y, experts):
                # The screen costs ten times as much as this, so it waits for the next read.
                self._unscreened = size if self._unscreened is None else self._unscreened
                return
            self._screen_the_rest()
            draft = self._history.draft()
            draft.provenance = self._provenance_with(experts)
            try:
                self._feed(draft, y, experts, awake, context, revise)
            except Conflict as conflict:
                raise ValueError(
                    f"{conflict} To replace it and relearn, pass revise=True. If these are new rows, "
                    "give them new labels."
                ) from None
            if draft.revision == self._history.revision:
                self._commit(draft)
                self._warn(frontier, size)
            elif draft.size:
                self._commit_revision(Revision.between(self._history, draft))
            else:  # every row was taken back
                self._history, self._tracks = None, {}

    def data(self) -> Data:
        """The rows as rules learn them, after any revisions."""
        with self.lock:
            return self._require_history().data()

    def screened(self) -> Screened:
        """The rows as they were issued, with the screen's verdicts, without running any rule."""
        with self.lock:
            return self._require_history().as_issued()

    def flags(self) -> pd.DataFrame:
        """The runs of faulty values among those that rules learn from."""
        with self.lock:
            history = self._require_history()
            flags = history.screened().flags()
            if (of_context := self._context_faults(0)) is not None:
                flags = joined_flags(flags, of_context)
            return history.provenance.added_to(flags, history.index)

    def snapshot(self, *keys: TrackKey) -> Snapshot:
        """Every row, with what the main track and those named have issued."""
        with self.lock:
            history = self._require_history()
            results = {key: self._results(key) for key in (MAIN, *keys)}
            return self._snapshot_of(history, self.screened(), slice(history.size), results)

    def preview(self, experts: Any, awake: Any, context: Any, *keys: TrackKey) -> Snapshot:
        """What `update` would issue for some rows. The learner stays as it is."""
        with self.lock:
            draft, rows, index, results = self._tried(experts, awake, context, keys)
            # Picking rows by number copies them, as it must: the next draft writes over these.
            screened = Screened(draft.data_on(rows, index), draft.verdicts(rows))
            return self._snapshot_of(draft, screened, rows, results)

    def preview_all(self, experts: Any, awake: Any, context: Any, *keys: TrackKey) -> tuple[Snapshot, Ints]:
        """Every row as it would be after `update`, and where these lie. Hold `lock` while reading it."""
        with self.lock:
            draft, rows, _, results = self._tried(experts, awake, context, keys)
            return self._snapshot_of(draft, draft.as_issued(), slice(draft.size), results), rows

    def coefficients(self, key: TrackKey = MAIN) -> tuple[pd.Index, Floats, pd.Index | None]:
        """The columns, and their weights after all that is observed, with every expert awake.

        With lead times there is a row of weights for each group, and the third result has their first leads.
        `key` names a track that gives weights, and has the same states as the main one.
        """
        with self.lock:
            self._catch_up(MAIN)
            history = self._require_history()
            return history.names.view(), *self._tracker.final_weights(history, self._tracks[MAIN], key)

    def contents(self) -> tuple[History | None, Results]:
        """All that `restore` needs: the history, and what each track has issued. States are learned again."""
        with self.lock:
            if self._history is None:
                return None, {}
            results = {key: self._results(key) for key in list(self._tracks)}
            return self._history.trimmed(), results

    def restore(self, history: History | None, results: Results) -> None:
        """Take up the `contents` of a learner with the same settings."""
        if history is not None:
            self._tracks = {
                key: self._tracker.track(key, history, results[key], history.size) for key in results
            }
            self._history, self._on_trial = history, False
            self._attach_screen(history)

    def reissue(self, forecasts: Floats) -> None:
        """Issue other forecasts for the last rows. The change goes to their correction, and bands follow it.

        The rule still learns from its own forecasts.
        """
        with self.lock:
            history = self._require_history()
            first, main = history.size - len(forecasts), self._results(MAIN).first(history.size)
            change = np.nan_to_num(forecasts - main["predictions"][first : history.size])
            main.reserve("correction", history.size, history.size, (), float)
            main["correction"][first : history.size] += change
            main.write("predictions", first, forecasts)
            followers = {
                key: self._tracker.track(key, history, track.results.first(first), min(track.stored, first))
                for key, track in self._tracks.items()
            }
            self._tracks = {**followers, MAIN: self._tracker.track(MAIN, history, main, history.size)}

    def resting(self) -> Floats | None:
        """The floor and the ceiling that each row knew, as rows × 2, or None if there has been neither."""
        with self.lock:
            return resting_of(self._require_history())

    def _tried(
        self, experts: Any, awake: Any, context: Any, keys: tuple[TrackKey, ...]
    ) -> tuple[History, Ints, pd.Index, Results]:
        """A draft with some rows to predict, their places and labels, and what the tracks issue on it."""
        if self._history is None:
            draft = self._first_history(None, matching.as_rows(experts, None, None), awake, context)
            if draft is None:
                raise ValueError("experts has no rows to forecast.")
            index, rows = draft.index, np.arange(draft.size)
        else:
            data = self._read(self._history, None, experts, awake, context)
            draft, rows = matching.draft_with_rows(self._history, data)
            draft.provenance = self._provenance_with(experts)
            self._check_knowledge(draft, self._history.size, experts)
            index = data.index if data.labelled else draft.labels.between(self._history.size, draft.size)
            self._catch_up(MAIN, *keys)
        self._attach_screen(draft)
        tracks = self._tracks
        for key in (MAIN, *keys):
            tracks = self._tracker.advance(draft, tracks, key)
        return draft, rows, index, {key: tracks[key].results for key in (MAIN, *keys)}

    def _require_history(self) -> History:
        if self._history is None:
            raise ValueError("The mixture has no rows yet. Give it some with update(y, experts).")
        return self._history

    def _first_history(self, y: Any, experts: Any, awake: Any, context: Any) -> History | None:
        if experts is None:
            if y is not None:
                raise ValueError("There are observations but no forecasts. Pass experts too.")
            return None
        y, experts = as_labelled(y), as_table(experts, "experts")
        data = self.design.reader.first_rows(y, experts, awake, context, self.settings)
        stops_short = y is None or (isinstance(y, pd.Series) and len(y) < len(data.y))
        scheduling = Scheduling.of(experts, self.settings.schedule)
        scheduling.check([data])
        history = self._history_of(data, scheduling.schedule, not stops_short, Provenance.of(experts))
        if history is not None:
            history.built_with = scheduling.built_with
        return history

    def _history_of(
        self, data: Data, schedule: Timing, y_given: bool, provenance: Provenance
    ) -> History | None:
        check_observations(data.y, data.index, self.settings.loss)
        prior = self.design.reader.prior(self.settings.prior, data.names)
        if not len(data.y):
            return None
        kind = LeadHistory if has_leads(data.index) else History
        history = kind.of(data, fitting(schedule, data.index), prior, y_given)
        own = self.settings.limits is not NO_LIMITS  # limits=(None, None) is a choice too
        history.provenance = provenance._replace(limits=NO_LIMITS) if own else provenance
        if self.settings.holidays is not None:
            if self.settings.holidays and not isinstance(times_of(data.index), TIME_INDEXES):
                raise TypeError("holidays needs dates, and the rows have none. Give experts a time index.")
            history.provenance = history.provenance._replace(holidays=Holidays.read(self.settings.holidays))
        return history

    def _provenance_with(self, experts: Any) -> Provenance:
        """What the history carries, once it has some later rows."""
        history, later = self._require_history(), Provenance.of(experts)
        joined = history.provenance.joined(later)
        if self.settings.holidays is not None or later.holidays in (NO_HOLIDAYS, joined.holidays):
            return joined
        return joined.with_holidays(later.holidays, history.labels.between(history.size - 1, history.size))

    def _read(self, history: History, y: Any, experts: Any, awake: Any, context: Any) -> Data:
        return self.design.reader.later_rows(history, y, experts, awake, context, self.settings)

    def _feed(self, draft: History, y: Any, experts: Any, awake: Any, context: Any, revise: bool) -> None:
        start, y, loss = draft.size, as_labelled(y), self.settings.loss
        experts = as_table(experts, "experts")
        if experts is None and (awake is not None or context is not None):
            raise ValueError("awake and context belong to forecasts. Pass them with experts.")
        if revise and awake is None and withdraw_if_blank(draft, y, experts, context):
            return
        # Labelled observations may belong to earlier rows than the forecasts that come with them.
        labelled = isinstance(y, pd.Series | pd.DataFrame) and isinstance(experts, pd.Series | pd.DataFrame)
        if y is not None and experts is not None and not labelled:
            matching.add_rows(draft, self._read(draft, y, experts, awake, context), loss, revise)
        else:
            if experts is not None:
                matching.add_forecasts(draft, self._read(draft, None, experts, awake, context), revise)
            if y is not None:
                matching.add_observations(draft, y, loss, revise)
        if draft.size > start and draft.origins is None:
            draft.issue(start)
        revised = draft.revision != self._require_history().revision
        self._check_knowledge(draft, 0 if revised else start, experts)
        if self._is_time_to_judge(draft.observed_until):
            Scheduling(draft.schedule, assumed=True).check([draft.data()])

    def _may_be_untrue(self, experts: Any) -> bool:
        """Whether one more row, with its observation, calls for a check of the schedule."""
        history = self._require_history()
        marked = type(experts) is not np.ndarray and set(carried(experts)) - {None, history.schedule}
        return bool(marked) or self._is_time_to_judge(history.observed_until + 1)

    def _is_time_to_judge(self, observed: int) -> bool:
        """An assumed schedule is judged whenever the observations pass a power of two, to keep it cheap."""
        held = self._require_history().observed_until
        return self._on_trial and observed.bit_length() > held.bit_length()

    def _check_knowledge(self, draft: History, start: int, experts: Any) -> None:
        """Refuse experts that knew more, on the rows from `start` on, than the schedule allows."""
        if start == draft.size or draft.schedule == ONE_STEP:  # no expert knows more than one step ahead
            return
        index, forecasts = draft.labels.between(start, draft.size), draft.table["experts"][start : draft.size]
        scheduling = Scheduling.of(experts, draft.schedule).recognising(forecasts, index)
        scheduling.check_knowledge(index, partial(draft.due, start=start, stop=draft.size))

    def _commit(self, history: History | None, tracks: Tracks | None = None) -> None:
        """Make a draft the history, in one assignment. The tracks carry on, unless others are given."""
        if history is None:
            return
        self._attach_screen(history)
        tracks = tracks or self._tracks
        # With the first rows, or with the user's own code, failures belong to this call.
        if MAIN not in tracks or not tracks[MAIN].built_in:
            tracks = self._tracker.advance(history, tracks, MAIN)
        self._history, self._tracks = history, tracks

    def _commit_revision(self, revision: Revision) -> None:
        """Commit a draft whose past has changed, and warn of the faults that are new in it."""
        history = revision.new
        if revision.moves_rows:
            history.reissue(revision.known())
        history.superseded = revision.superseded()
        self._attach_screen(history)
        history.first_readings = revision.first_readings()
        issued = {key: self._results(key) for key in (MAIN, *self._tracks, *self.design.promised)}
        self._commit(history, self._tracker.restarted(revision, issued))
        warn_of(flags_of(history.data(), revision.new_faults()))

    def _attach_screen(self, history: History) -> None:
        """Give a history that is new, revised or loaded a screen, which starts from its first row."""
        if self.settings.screens and history.screening is None:
            history.screening = screening_for(
                self.settings.loss, len(history.names), history.provenance.resting
            )

    def _screen_the_rest(self) -> None:
        """Warn of faults among the rows that came the quick way."""
        first, self._unscreened = self._unscreened, None
        if first is not None:
            self._warn(first, first)

    def _warn(self, frontier: int, size: int) -> None:
        """Warn of faults among what has come since the history had that frontier and size."""
        if self._history is None:
            return
        flags = joined_flags(self._history.faults_since(frontier, size), self._context_faults(size))
        if flags is not None:
            warn_of(flags)

    def _context_faults(self, start: int) -> pd.DataFrame | None:
        return self._require_history().context_faults(start) if self.settings.model.uses_context else None

    def _catch_up(self, *keys: TrackKey) -> None:
        """Bring the states up to the last real row, so that drafts start from there and never repeat it."""
        self._screen_the_rest()
        for key in keys:
            self._tracks = self._tracker.advance(self._require_history(), self._tracks, key)

    def _results(self, key: TrackKey) -> ColumnStore:
        """What a track has issued for every row."""
        size = self._require_history().size
        if key not in self._tracks or self._tracks[key].stored < size:
            self._catch_up(key)
        return self._tracks[key].results.view(size)

    def _snapshot_of(
        self, history: History, screened: Screened, rows: slice | Ints, results: Results
    ) -> Snapshot:
        issued = {key: _forecast(columns, rows) for key, columns in results.items()}
        known = read_only(history.table["known"][rows])
        main = issued.pop(MAIN)
        return Snapshot(
            screened.sound(),
            known,
            history.schedule,
            self.settings.loss,
            *main,
            tracks=issued,
            screened=screened,
            limits=self._tracker.limits(history),
            provenance=history.provenance,
            first_readings=history.first_readings,
        )


def _forecast(results: ColumnStore, rows: slice | Ints) -> Forecast:
    columns = {name: read_only(column[rows]) for name, column in results.items()}
    parameters = {
        name.removeprefix(PARAMETER): columns[name] for name in columns if name.startswith(PARAMETER)
    }
    return Forecast(columns["predictions"], columns.get("weights"), columns.get("correction"), parameters)
