"""A mixture that keeps its slow answers, so that a redraw need not wait for them again."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from mixture._mixture import Mixture, backtest_of
from mixture._scores.ablation import Trials, ablation_table, best_sets_table

_MOST_VALUES = 8_000_000  # forecasts that are kept: every set of eight experts, on three years of hours
_MOST_PERIODS = 16


class Remembering:
    """Stands in for a mixture that will not change. A new period only scores the backtests again.

    Tables are kept too, since a long history has more backtests than there is room for.
    """

    def __init__(self, mix: Mixture) -> None:
        self._mix = mix
        self._backtest = lru_cache(_MOST_VALUES // len(mix.y))(backtest_of(mix))
        self.ablation = lru_cache(_MOST_PERIODS)(self._ablation)
        self.best_sets = lru_cache(_MOST_PERIODS)(self._best_sets)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._mix, name)

    def _ablation(self, period: Any) -> pd.DataFrame:
        snapshot = self._mix.snapshot()
        return ablation_table(Trials(snapshot, self._backtest, period), np.arange(len(snapshot.data.names)))

    def _best_sets(self, period: Any) -> pd.DataFrame:
        return best_sets_table(Trials(self._mix.snapshot(), self._backtest, period))
