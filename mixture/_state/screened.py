"""The screen on its own, for rows that no rule is to learn from yet."""

import numpy as np

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats
from mixture._base.leads import has_leads
from mixture._base.losses import Loss
from mixture._base.timing import Timing
from mixture._inputs.frames import Data
from mixture._screen.screening import Screening
from mixture._state.history import History
from mixture._state.leads.history import LeadHistory


def screening_for(loss: Loss, experts: int, resting: Limits = NO_LIMITS) -> Screening:
    """A screen that has seen no row yet."""
    return Screening.start(experts, takes_bounds=loss.name in ("pinball", "custom"), resting=resting)


def screened_history(data: Data, schedule: Timing, loss: Loss) -> History:
    """A history of some rows, whose verdicts are those of any mixture with that schedule and loss."""
    experts = len(data.names)
    kind = LeadHistory if has_leads(data.index) else History
    history = kind.of(data, schedule, np.full(experts, 1 / experts), y_given=True)
    history.screening = screening_for(loss, experts)
    return history


def resting_of(history: History) -> Floats | None:
    """The floor and the ceiling that each row knew, as rows × 2, or None if there has been neither."""
    if history.screening is None:
        return None
    if not isinstance(history, LeadHistory):
        history.verdicts(slice(history.size))  # the screen runs on demand
        return history.screening.resting(slice(history.size))
    resting = np.tile([-np.inf, np.inf], (history.size, 1))
    for group in history.groups().by_number.values():
        if (found := resting_of(group.history)) is not None:
            resting[group.rows] = found
    return resting if np.isfinite(resting).any() else None
