"""The screen's progress along a history, and what it has found."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats
from mixture._engine.column_store import ColumnStore
from mixture._engine.jit import compiled
from mixture._screen.experts import EXPERT
from mixture._screen.forecasts import ISSUES
from mixture._screen.observations import RECORD_ROWS
from mixture._screen.profile import PROFILE
from mixture._screen.scan import (
    CEILING,
    FLOOR,
    FOUND,
    IMPORTANCE,
    NOTES,
    SCRATCH_ROWS,
    UNIT,
    Findings,
    ScreenedRows,
    ScreenState,
    scan,
)
from mixture._screen.verdicts import SOUND


class Verdicts(NamedTuple):
    """A code from `verdicts` for each value, which is zero where it is sound. None where all are."""

    y: np.ndarray | None = None
    experts: np.ndarray | None = None  # rows × experts


class Screening(NamedTuple):
    """The screen's state, and its findings on the rows so far. Both follow from the rows alone."""

    takes_bounds: bool  # whether an expert that is zero from its first row is taken for a lower bound
    state: ScreenState
    columns: ColumnStore
    judged: int = 0  # the observations that `state` has passed: those known to the last row issued
    issued: int = 0
    observed: int = 0  # the observations that have a verdict
    found: Any = np.zeros(1, FOUND)[0]

    @classmethod
    def start(cls, experts: int, takes_bounds: bool, resting: Limits = NO_LIMITS) -> Screening:
        """`resting` is a floor and a ceiling that the series rested on before its first row."""
        profile, issues = np.zeros(1, PROFILE), np.zeros(1, ISSUES)
        profile["unit"] = issues["unit"] = issues["known_unit"] = 1
        profile["given"] = np.nan
        issues["early"]["floor"]["inherited"] = -np.inf
        profile["floor"]["inherited"], profile["ceiling"]["inherited"] = resting[0], -resting[1]
        state = ScreenState(profile, np.zeros((RECORD_ROWS, experts)), issues, np.zeros(experts, EXPERT))
        return cls(takes_bounds, state, ColumnStore())

    def advanced(self, rows: ScreenedRows, observed: int) -> Screening:
        """The screening once it has passed all the rows, and the first `observed` observations."""
        size, width = len(rows.known), rows.experts.shape[1]
        columns, found = self.columns if self.issued else ColumnStore(), np.array([self.found])
        columns.reserve("y", self.issued, size, (), np.int8)
        columns.reserve("experts", self.issued, size, (width,), np.int8)
        columns.reserve("notes", self.issued, size, (NOTES,), float)
        columns["y"][self.issued : size] = columns["experts"][self.issued : size] = SOUND
        findings = Findings(columns["y"], columns["experts"], columns["notes"], found)
        state, judged = ScreenState(*map(_copy, self.state)), int(rows.known[-1])
        scratch = np.full((SCRATCH_ROWS, width), np.nan)
        compiled(scan)(rows, state, findings, scratch, self.takes_bounds, self.judged, self.issued, judged)
        if observed > judged:  # on a copy, since the next row issued may know fewer
            ahead = state._replace(profile=_copy(state.profile), records=state.records.copy())
            compiled(scan)(rows, ahead, findings, scratch, self.takes_bounds, judged, size, observed)
        return Screening(self.takes_bounds, state, columns, judged, size, observed, found[0])

    def verdicts(self, rows: slice | np.ndarray) -> Verdicts:
        """A copy of the verdicts on some rows."""
        y = None
        if self.found["faulty_y"]:
            numbers = np.arange(*rows.indices(self.issued)) if isinstance(rows, slice) else rows
            y = np.where(numbers < self.observed, self.columns["y"][numbers], 0)
        return Verdicts(y, self.columns["experts"][rows].copy() if self.found["faulty_experts"] else None)

    def units(self, rows: slice) -> Floats | None:
        """What each row is divided by, or None if the unit has never changed."""
        return self.columns["notes"][rows, UNIT] if self.found["new_unit"] else None

    def importance(self, rows: slice) -> Floats | None:
        """How much each row counts for a rule, or None if all count in full."""
        return self.columns["notes"][rows, IMPORTANCE] if self.found["damped"] else None

    def resting(self, rows: slice) -> Floats | None:
        """The floor and ceiling that each row knew, as rows × 2, or None if there has been neither."""
        return self.columns["notes"][rows, FLOOR : CEILING + 1] if self.found["resting"] else None


def _copy(records: np.ndarray) -> np.ndarray:
    """A copy as bytes, since numpy copies records field by field, at ten times the cost."""
    return records.view(np.uint8).copy().view(records.dtype)


def without(values: Floats, verdicts: np.ndarray | None) -> Floats:
    """Values with NaN in place of the faulty ones."""
    return values if verdicts is None else np.where(verdicts, np.nan, values)
