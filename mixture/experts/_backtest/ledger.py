"""What earlier runs of a backtest have made, so that a run on more rows makes only what is new."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from mixture.experts._features.table import Features
from mixture.experts.builder import Fit


class FitKey(NamedTuple):
    """Which fit this is. Times are labels on the first level of the forecasts' index."""

    builder: Hashable
    since: Any  # the first time that it serves
    era: int  # how many steps in the level were taken out of its history
    without: tuple[Hashable, ...]  # the measurements that it never saw, for when their feeds are dead
    choices: dict[str, Any]  # see `choices_of`
    lead: int = 0  # the first lead that it serves, under a horizon


class Holder(Protocol):
    """Keeps a fit, which a saved file need not unpack until it is used. It is None if it was not saved."""

    @property
    def fit(self) -> Fit | None: ...


class Held(NamedTuple):
    fit: Fit


@dataclass
class Ledger:
    """The fits, and their forecasts before any correction. A run adds to it. An empty one makes everything.

    Forecasts are kept as they were made, whatever happens to the rows later, and the correction learns from
    them.
    """

    fits: list[tuple[FitKey, Holder]] = field(default_factory=list)
    forecasts: dict[tuple[int, Hashable], pd.DataFrame] = field(default_factory=dict)  # by era and builder
    after: Any = None  # all up to this time is made
    until: Any = None  # nothing after this time is wanted

    def continued(self, until: Any) -> Ledger:
        """A copy, for a run that goes on from where this one stopped."""
        return replace(
            self, fits=list(self.fits), forecasts=dict(self.forecasts), after=self.until, until=until
        )

    def wanted(self, labels: pd.Index, start: int, stop: int) -> slice:
        """Those of the rows from `start` to `stop` that are to be forecast now."""
        times = labels.get_level_values(0)
        if self.after is not None:
            start = max(start, int(times.searchsorted(self.after, "right")))
        if self.until is not None:
            stop = min(stop, int(times.searchsorted(self.until, "right")))
        return slice(start, stop)

    def find(self, key: FitKey) -> Fit | None:
        """The kept fit for a key."""
        place = self._place(key)
        return None if place is None else self.fits[place][1].fit

    def keep(self, key: FitKey, fit: Fit, now: Any) -> None:
        """Note a fit that is used from `now` on, or from its own time if that is later."""
        place = self._place(key)
        if place is None:
            self.fits.append((key._replace(since=max(key.since, now)), Held(fit)))
        elif self.fits[place][1].fit is None:
            self.fits[place] = self.fits[place][0], Held(fit)

    def _place(self, key: FitKey) -> int | None:
        """A fit from a later time serves too, since late rows can move a refit back."""
        for place, (kept, _) in reversed(list(enumerate(self.fits))):
            if kept.since >= key.since and kept._replace(since=key.since) == key:
                return place
        return None

    def completed(self, era: int, builder: Hashable, new: pd.DataFrame, labels: pd.Index) -> pd.DataFrame:
        """Keep new forecasts, and give all of them on some labels, with NaN where none was made."""
        if (era, builder) in self.forecasts:
            new = pd.concat([self.forecasts[era, builder], new])
        self.forecasts[era, builder] = new
        return new.reindex(labels)


def choices_of(training: Features) -> dict[str, Any]:
    """What was chosen from the history, and gives the features their meaning. A fit needs it unchanged."""
    choices: dict[str, Any] = {"features": training.names, "flags": training.roles.flags}
    for name in training.roles.flags:
        if (levels := training.levels(name)) is not None:
            seen = int(np.nanmax(training.numbers(name), initial=-1)) + 1
            choices[f"levels of {name}"] = levels[:seen].tolist()
    if training.grid.has_week:
        choices["weekend"] = np.unique(training.numbers("weekday")[training.numbers("weekend") > 0]).tolist()
    return choices
