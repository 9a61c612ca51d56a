"""Which views and groupings have something to show of a mixture."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.leads import distinct_times, has_leads, times_of
from mixture._inputs.selection import DAY_OF_LEAD, LEAD
from mixture._paths.periods import Periods
from mixture._state.snapshot import Snapshot
from mixture._views import VIEWS
from mixture._views.drawing.timeline import Timeline

# "ranking" shows all that "average" does, and "errors" and "weights" with `by` all that "calendar" does.
_SUPERSEDED = ("average", "calendar")
_SCORING = ("coverage", "loss", "residuals", "regret", "ranking", "leads")
_AMONG_EXPERTS = ("weights", "distribution", "contribution")


def views_for(snapshot: Snapshot) -> list[str]:
    """The kinds of figure that apply."""
    views, data = VIEWS["mixture"], snapshot.data
    timed, several = Timeline(distinct_times(data.index)).timed, len(data.names) > 1
    scored = not np.isnan(data.y + snapshot.predictions).all()
    corrects = snapshot.correction is not None and np.nan_to_num(snapshot.correction).any()
    needs = {
        **dict.fromkeys(_SUPERSEDED, False),
        **dict.fromkeys(_SCORING, scored),
        **dict.fromkeys(_AMONG_EXPERTS, several),
        **dict.fromkeys(["ablation", "best_sets", "switches"], scored and several),
        **dict.fromkeys(["errors", "daily_errors"], scored and timed),
        **dict.fromkeys(["peaks", "peak_times"], _has_daily_peaks(snapshot)),
        "scenarios": data.index.is_unique,
        "correction": corrects,
        "parameters": bool(snapshot.parameters),
        "learned": data.context is not None or (corrects and timed),
    }
    for_leads = views.lead_figures if has_leads(data.index) else ()
    kinds = dict.fromkeys(["overview", *for_leads, *views.figures, *views.path_figures])
    return [kind for kind in kinds if needs.get(kind, True)]


def _has_daily_peaks(snapshot: Snapshot) -> bool:
    """Whether days have several rows, which one issue forecasts."""
    try:
        return bool((Periods.of(snapshot.data.index, snapshot.schedule, "1D").sizes > 1).any())
    except ValueError:
        return False


def groupings_for(snapshot: Snapshot, kind: str) -> list[Any]:
    """The values of `by` that tell the rows apart, in a kind of figure that takes it."""
    data, time = snapshot.data, Timeline(distinct_times(snapshot.data.index))
    offers: dict[Any, bool] = {}
    if kind == "learned" and data.context_names is not None:
        offers |= dict.fromkeys(data.context_names.tolist(), True)
    if has_leads(data.index):
        offers |= {LEAD: True, DAY_OF_LEAD: isinstance(times_of(data.index), pd.DatetimeIndex)}
    if time.timed and kind != "leads":
        offers |= {
            "hour": time.step < 1 / 25,
            "time of day": time.step < 1,
            "weekday": time.step < 7 and time.span > 1,
            "month": time.step < 360 and time.span > 31,
            "year": time.span > 366,
        }
    return [name for name, applies in offers.items() if applies]
