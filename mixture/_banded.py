"""The methods of a mixture that give bands and quantiles, and the checks on their arguments."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.adaptive import AdaptiveBand
from mixture._bands.bounds import BoundsBand
from mixture._bands.levels import ends, quantile
from mixture._bands.reliability import RELIABLE
from mixture._bands.result import Band, assembled
from mixture._base.arguments import Limits, read_level, read_levels, read_limits
from mixture._base.arrays import require_memory
from mixture._engine.column_store import ColumnStore
from mixture._engine.track import PARAMETER
from mixture._state.history import History
from mixture._state.learner import MAIN, Online
from mixture.rules import Rule

ADAPTIVE, BOUNDS = METHODS = "adaptive", "bounds"


class Banded(Online):
    """One track serves the adaptive band at every level. The other method has a track for each level."""

    _always_tracked = (ADAPTIVE,)

    def band(self, level: float = 0.9, method: str = ADAPTIVE, *, limits: Any = None) -> Band:
        """The band issued for each row, from what was known then.

        Args:
            level: the share of the observations that it should hold, such as 0.9.
            method: "adaptive", or "bounds" for the recipe of the BOA talk, which covers less than it says.
            limits: the (lowest, highest) values that can occur, such as (0, None).
        """
        level, method, limits = read_level(level), _read_method(method), read_limits(limits)
        with self._lock:
            history, results = self._started(), self._results(_key(method, level))
            return _band(level, method, limits, history, history.index, slice(None), self._results(), results)

    def predict_band(
        self,
        experts: Any,
        level: float = 0.9,
        method: str = ADAPTIVE,
        *,
        limits: Any = None,
        awake: Any = None,
        context: Any = None,
    ) -> Band:
        """What `band` would give for these rows after `update`. The mixture stays as it is."""
        level, method, limits = read_level(level), _read_method(method), read_limits(limits)
        keys = MAIN, _key(method, level)
        with self._lock:
            index, history, rows, tracks = self._ahead(experts, awake, context, *keys)
            return _band(level, method, limits, history, index, rows, *(tracks[key].results for key in keys))

    def quantiles(self, taus: Any, *, limits: Any = None) -> pd.DataFrame:
        """The adaptive method's quantiles, a column for each level. They never cross, and match `band`."""
        levels, limits = read_levels(taus, "taus"), read_limits(limits)
        with self._lock:
            issued, index = self._results(ADAPTIVE)["predictions"], self._started().index
            require_memory(8 * len(index) * len(levels), "These quantiles", "Ask for fewer levels.")
            values = np.array([quantile(issued, tau) for tau in levels])
        return pd.DataFrame(np.clip(values, *limits).T, index, pd.Index(levels, name="level"), copy=False)

    def _rule_for(self, key: str) -> Rule:
        method, _, level = key.partition(" ")
        return AdaptiveBand() if method == ADAPTIVE else BoundsBand(self._settings["model"], float(level))


def _read_method(method: Any) -> str:
    if not isinstance(method, str) or method.lower() not in METHODS:
        raise ValueError(f"Unknown method {method!r}. Use {ADAPTIVE!r} or {BOUNDS!r}.")
    return method.lower()


def _key(method: str, level: float) -> str:
    return method if method == ADAPTIVE else f"{method} {level!r}"


def _band(
    level: float,
    method: str,
    limits: Limits,
    history: History,
    index: pd.Index,
    rows: Any,
    main: ColumnStore,
    side: ColumnStore,
) -> Band:
    issued = {name: column[rows] for name, column in side.items()}
    if method == ADAPTIVE:
        lower, upper = ends(issued, level, limits)
    else:
        lower, upper = np.clip(issued["predictions"], *limits).T
    numbers = np.arange(history.size) if isinstance(rows, slice) else rows
    y = np.where(numbers < history.observed_until, history.table["y"][numbers], np.nan)
    columns = y, main["predictions"][rows], lower, upper, issued[PARAMETER + RELIABLE] > 0
    return assembled(level, method, history.schedule, index, history.target, *columns)
