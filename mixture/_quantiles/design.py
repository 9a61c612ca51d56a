"""The design of a mixture whose experts give quantiles."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._inputs.frames import Data, read, read_prior
from mixture._quantiles import columns
from mixture._quantiles.holidays import Widened
from mixture._quantiles.levelwise import Levelwise
from mixture._quantiles.smoothing import BANDWIDTHS
from mixture._state import matching
from mixture._state.history import History
from mixture._state.settings import Settings
from mixture._state.snapshot import TrackKey
from mixture._state.tracks import Design
from mixture.rules import Rule
from mixture.rules._parts import tuning

# Repeats the main track, and keeps its weights. They are as large as the input, so it runs only on request.
WEIGHTS = TrackKey("weights")


class PairReader:
    """The reader of frames whose columns are (expert, level) pairs. `awake` and `prior` go by expert."""

    def first_rows(self, y: Any, experts: Any, awake: Any, context: Any, settings: Settings) -> Data:
        experts = columns.with_pairs(experts)
        if not isinstance(experts, pd.DataFrame | Mapping):
            raise TypeError(
                f"experts must be a DataFrame whose columns are (expert, level) pairs. {columns.MEND}"
            )
        if awake is not None:
            awake = columns.awake_by_pair(awake, read(y, experts, None, context).names)
        data = read(y, experts, awake, context)
        columns.check_pairs(data.names)
        return data

    def later_rows(
        self, history: History, y: Any, experts: Any, awake: Any, context: Any, settings: Settings
    ) -> Data:
        experts, needs_context = columns.with_pairs(experts), settings.model.uses_context
        data = matching.read_rows(history, y, experts, None, context, needs_context)
        if not data.names.equals(history.names):
            columns.require_levels(data.names, columns.layout_of(history.names))
            columns.check_pairs(history.names.append(data.names).unique())
        if awake is None:
            return data
        awake = columns.awake_by_pair(
            matching.as_rows(awake, y, columns.expert_names(data.names)), data.names
        )
        return matching.read_rows(history, y, experts, awake, context, needs_context)

    def prior(self, prior: Any, names: pd.Index) -> Floats:
        weights = read_prior(prior, columns.expert_names(names))[columns.expert_numbers(names)]
        return weights / weights.sum()


def _rule_for(settings: Settings, key: TrackKey, names: pd.Index) -> Rule:
    layout = columns.layout_of(names)
    return Widened(Levelwise(settings.model, settings.smoothing or (), layout, key == WEIGHTS))


QUANTILES = Design(PairReader(), _rule_for, promised=(WEIGHTS,))


@dataclass
class _Smoothing:
    """The bandwidths as a tunable field, so that they are checked as a rule's parameters are."""

    smoothing: tuning.Tunable = tuning.tunable(BANDWIDTHS, within="[0, inf)")


def read_smoothing(smoothing: Any, rule: Rule) -> tuple[float, ...] | None:
    """The bandwidths to smooth with, or to tune over."""
    if smoothing is False or smoothing is None:
        return None
    if not rule.convex:
        raise ValueError(f"Smoothing needs weights that are shares, and those of {rule!r} are not. Use BOA.")
    if smoothing is True:
        return BANDWIDTHS
    return tuple(np.atleast_1d(tuning.checked(_Smoothing(smoothing))["smoothing"]).tolist())
