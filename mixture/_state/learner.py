"""What all mixtures share: a history that grows, and the tracks of the rules that follow it."""

from __future__ import annotations

import os
import threading
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import Loss
from mixture._base.schedule import Schedule, schedule_for
from mixture._engine.column_store import ColumnStore
from mixture._engine.track import Track
from mixture._inputs.frames import Data, as_labelled, check_observations, read, read_prior
from mixture._state import matching, storage
from mixture._state.history import Conflict, History
from mixture._state.one_row import took_clean_row
from mixture.rules import Rule

MAIN = "main"  # the track of the mixture's own rule; the others follow its forecasts
Tracks = dict[str, Track]


class Online:
    """Built-in rules catch up with the history when their results are read, so `update` only records.

    That gives the same numbers, since the history notes what was known when each row came in.
    """

    _always_tracked: tuple[str, ...] = ()  # brought up to date before the past is changed, even if never read

    def __init__(self, rule: Rule, loss: Loss, gradient: bool, settings: dict[str, Any]) -> None:
        """`settings` are the arguments that make an empty copy. They include `prior` and `schedule`."""
        self._loss, self._gradient, self._settings = loss, bool(gradient), settings
        self._history: History | None = None
        self._tracks: Tracks = {MAIN: Track(rule, ColumnStore())}
        self._lock = threading.RLock()

    @property
    def schedule(self) -> Schedule:
        """What is known when each forecast is issued."""
        return self._history.schedule if self._history else schedule_for(None, self._settings["schedule"])

    @property
    def y(self) -> pd.Series:
        """The observations, on the experts' rows."""
        data = self._data()
        return pd.Series(data.y, data.index, name=data.target, copy=False)

    @property
    def experts(self) -> pd.DataFrame:
        """The experts' forecasts."""
        data = self._data()
        return pd.DataFrame(data.experts, data.index, data.names.view(), copy=True)

    def update(
        self,
        y: Any = None,
        experts: Any = None,
        *,
        awake: Any = None,
        context: Any = None,
        revise: bool = False,
    ) -> Self:
        """Add forecasts, observations or both, in place. A refused or interrupted call changes nothing.

        Labelled rows that are already known change nothing either, unless `revise` allows new values: the
        rule then relearns from the corrected history, and the forecasts already issued stay.
        """
        bare = awake is None and context is None
        with self._lock:
            if self._history is None:
                history = self._begun(
                    y, matching.as_rows(experts, y, None), matching.as_rows(awake, y, None), context
                )
            elif bare and self._tracks[MAIN].built_in and took_clean_row(self._history, y, experts):
                return self
            else:
                history = self._history.draft()
                try:
                    self._feed(history, y, experts, awake, context, revise)
                except Conflict as conflict:
                    raise ValueError(
                        f"{conflict} To replace it and relearn, pass revise=True. If these are new rows, "
                        "give them new labels."
                    ) from None
            self._commit(history)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one file at exactly `path`, atomically and without pickle."""
        storage.write(path, type(self).__name__, *self.__getstate__())

    @classmethod
    def load(cls, path: str | os.PathLike[str], **own: Any) -> Self:
        """Open a saved file. Pass a `model` or `loss` of your own again: files hold no code."""
        return storage.read(path, cls.__name__, own, cls._restored)

    def __getstate__(self) -> tuple[dict[str, Any], History | None, dict[str, ColumnStore]]:
        with self._lock:
            if self._history is None:
                return self._settings, None, {}
            results = {key: self._results(key) for key in list(self._tracks)}
            return self._settings, self._history.trimmed(), results

    def __setstate__(self, state: tuple[dict[str, Any], History | None, dict[str, ColumnStore]]) -> None:
        settings, history, results = state
        type(self).__init__(self, **settings)
        if history is not None:
            rules = {key: self._tracks[MAIN].rule if key == MAIN else self._rule_for(key) for key in results}
            self._tracks = {key: Track(rules[key], results[key], history.size) for key in results}
            self._history = history

    @classmethod
    def _restored(cls, *state: Any) -> Self:
        restored = cls.__new__(cls)
        restored.__setstate__(state)
        return restored

    def _rule_for(self, key: str) -> Rule:
        """The rule of a track other than the main one."""
        raise KeyError(key)

    def _prior_for(self, names: pd.Index) -> Floats:
        return read_prior(self._settings["prior"], names)

    def _begun(self, y: Any, experts: Any, awake: Any, context: Any) -> History | None:
        """The history that the first rows make."""
        if experts is None:
            if y is not None:
                raise ValueError("There are observations but no forecasts. Pass experts too.")
            return None
        data = read(y, experts, awake, context)
        stops_short = y is None or (isinstance(y, pd.Series) and len(y) < len(data.y))
        return self._history_of(data, schedule_for(experts, self._settings["schedule"]), not stops_short)

    def _history_of(self, data: Data, schedule: Schedule, observed: bool) -> History | None:
        check_observations(data.y, data.index, self._loss)
        prior = self._prior_for(data.names)
        return History.of(data, schedule, prior, observed) if len(data.y) else None

    def _given(self, data: Data) -> Self:
        """Start an empty mixture on rows that are already checked."""
        self._commit(self._history_of(data, self.schedule, observed=True))
        return self

    def _feed(self, history: History, y: Any, experts: Any, awake: Any, context: Any, revise: bool) -> None:
        start, y = history.size, as_labelled(y)
        if experts is not None:
            # Labelled observations may belong to earlier rows than the forecasts that come with them.
            apart = isinstance(y, pd.Series | pd.DataFrame) and isinstance(experts, pd.Series | pd.DataFrame)
            data = self._read(history, None if apart else y, experts, awake, context)
            rows = matching.add_forecasts(history, data, revise)
            if y is not None and not apart:
                check_observations(data.y, data.index, self._loss)
                history.observe(rows, data.y, revise)
                history.y_given_until, y = max(history.y_given_until, int(rows.max(initial=-1)) + 1), None
        elif awake is not None or context is not None:
            raise ValueError("awake and context belong to forecasts. Pass them with experts.")
        if y is not None:
            matching.add_observations(history, y, self._loss, revise)
        if history.size > start:
            history.issue(start)

    def _read(self, history: History, y: Any, experts: Any, awake: Any, context: Any) -> Data:
        return matching.read_rows(history, y, experts, awake, context, self._tracks[MAIN].rule.uses_context)

    def _commit(self, history: History | None) -> None:
        if history is not None:
            tracks = self._tracks_for(history)
            # With the first rows, or with the user's own code, failures belong to this call.
            if not tracks[MAIN].built_in:
                tracks = self._advanced(history, tracks, MAIN)
            self._history, self._tracks = history, tracks

    def _tracks_for(self, history: History) -> Tracks:
        """The tracks to follow a new history with. Where its past differs, they first issue the old one."""
        if self._history is None or history.revision == self._history.revision:
            return self._tracks
        tracks = {}
        for key in dict.fromkeys([*self._tracks, *self._always_tracked]):
            results = self._results(key).first(self._history.size)
            if "weights" in results:
                joined = len(history.names) - len(self._history.names)
                results["weights"] = np.pad(results["weights"], ((0, 0), (0, joined)))
            tracks[key] = Track(self._tracks[key].rule, results, self._history.size)
        return tracks

    def _advanced(self, history: History, tracks: Tracks, key: str) -> Tracks:
        issued = None
        if key != MAIN:
            if tracks[MAIN].stored < history.size:
                tracks = self._advanced(history, tracks, MAIN)
            issued = tracks[MAIN].results["predictions"]
        track = tracks[key] if key in tracks else Track(self._rule_for(key), ColumnStore())
        rows = partial(history.rows, self._loss, self._gradient, issued)
        return {**tracks, key: track.advanced(rows, history.size, len(history.prior))}

    def _results(self, key: str = MAIN) -> ColumnStore:
        """What a track has issued for every row. The arrays must not be changed."""
        with self._lock:
            history, track = self._started(), self._tracks.get(key)
            if track is None or track.stored < history.size:
                self._tracks = self._advanced(history, self._tracks, key)
            return self._tracks[key].results.view(history.size)

    def _ahead(
        self, experts: Any, awake: Any, context: Any, *keys: str
    ) -> tuple[pd.Index, History, Ints, Tracks]:
        """Issue rows on a draft: their labels, the draft, where they lie in it, and its tracks.

        Hold the lock until the results are copied out, since the next draft writes over them.
        """
        if self._history is None:
            history = self._begun(None, matching.as_rows(experts, None, None), awake, context)
            if history is None:
                raise ValueError("experts has no rows to forecast.")
            index, rows = history.index, np.arange(history.size)
            tracks = {MAIN: Track(self._tracks[MAIN].rule, ColumnStore())}
        else:
            data = self._read(self._history, None, experts, awake, context)
            history, rows = matching.drafted(self._history, data)
            index = data.index if data.labelled else history.labels.between(self._history.size, history.size)
            tracks = self._caught_up(*keys)
        for key in keys:
            tracks = self._advanced(history, tracks, key)
        return index, history, rows, tracks

    def _caught_up(self, *keys: str) -> Tracks:
        """Bring the states up to the last real row, so that drafts start from there and never repeat it."""
        for key in keys:
            self._tracks = self._advanced(self._started(), self._tracks, key)
        return self._tracks

    def _started(self) -> History:
        if self._history is None:
            raise ValueError("The mixture has no rows yet. Give it some with update(y, experts).")
        return self._history

    def _data(self) -> Data:
        return self._started().data()
