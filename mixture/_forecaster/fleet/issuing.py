"""How the series of a fleet make their issues: in step with one another, so that they can be reconciled."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.clock import DAY, STEPS_SEEN, instants
from mixture._fleet.reconcile import Node, reconciled
from mixture._fleet.work import Outcomes
from mixture._forecaster import steps
from mixture._forecaster.fleet.state import FleetState
from mixture._forecaster.state import State
from mixture._forecaster.timetable import Timetable
from mixture._online import learner_of
from mixture.experts._backtest.fleet import first_with_history
from mixture.experts._features.grid import TimeGrid

_SILENT_DAYS, _SILENT_ROWS = 7, 3  # a series whose readings are behind the fleet's by both is not forecast


class Step(NamedTuple):
    """A series, and one of its issues."""

    state: State
    table: Timetable
    issue: int

    @property
    def moment(self) -> pd.Timestamp:
        return self.table.issued[self.issue]


def caught_up(
    fleet: FleetState, ids: list[Hashable], title: str | None = None
) -> tuple[FleetState, Outcomes]:
    """With the backtests of series that have none yet, and the missed issues that wait for nothing more.

    The nodes of the hierarchy stop at the last issue that they can all make.
    """
    nodes = set(fleet.hierarchy.nodes)
    wanted = nodes.union(ids)
    ids = [id for id in fleet.active if id in wanted]
    due = fleet.each(lambda id: _due(fleet, id), ids)
    in_step = nodes.difference(_behind(fleet)).intersection(due.results)
    limit = min((due.results[id].moment for id in in_step), default=None)

    def advance(id: Hashable) -> State:
        state, table, issue = due.results[id]
        if id in nodes and limit is not None:
            issue = min(issue, int(table.issued.searchsorted(limit, "right")) - 1)
        return fleet.series[id] if issue < 0 else steps.advanced(state, table, issue)

    made = fleet.each(advance, list(due.results), title)
    made = made._replace(errors=due.errors | made.errors)
    # A series that is up to date may still lack an issue that `forecast` could not make.
    mended = {id for id, state in made.results.items() if state.ledger is not fleet.series[id].ledger}
    unissued = {id: cause for id, cause in fleet.unissued.items() if id not in mended} | made.failures
    return _reconciled(fleet, made.results)._replace(unissued=unissued), made


def issued(
    fleet: FleetState, named: pd.Timestamp | None, without: Collection[Hashable]
) -> tuple[FleetState, Outcomes[Step | None]]:
    """With the issue that is named, or else the latest that a third of the series have reached.

    A series that was not in the fleet at that time has None as its outcome.
    """
    behind = _behind(fleet)
    moment = _reached(fleet, behind) if named is None else named

    def make(id: Hashable) -> Step | None:
        state = fleet.series[id]
        if state.has_begun:
            made = state.timetable()
            if moment.normalize() < made.issued[0].normalize():
                return None
            if moment <= made.issued[made.made(state.ledger.until)]:
                return Step(state, made, made.number(moment))
        if id in fleet.retired:
            return None
        if id in behind and id not in fleet.summed:
            raise ValueError(
                f"It has had no reading since {behind[id]}. It is forecast again once it has. If it is gone "
                "for good, retire it."
            )
        state = state if state.has_begun else _with_start(fleet, id, moment)
        table = state.timetable(moment)
        issue = table.number(moment)
        if not state.has_begun or issue > table.made(state.ledger.until):
            state = steps.issued(state, table, issue, without)
        return Step(state, table, issue)

    outcomes = fleet.each(make, list(fleet.series))
    states = {id: step.state for id, step in outcomes.results.items() if step is not None}
    Outcomes(states, outcomes.errors).require_any()
    if not states:
        raise ValueError(f"No series has an issue at {moment}. Name one of those in .issues, or a later one.")
    is_new = any(state.ledger is not fleet.series[id].ledger for id, state in states.items())
    unissued = outcomes.failures if is_new else fleet.unissued | outcomes.failures
    return _reconciled(fleet, states)._replace(unissued=unissued), outcomes


def _due(fleet: FleetState, id: Hashable) -> Step:
    state = fleet.series[id] if fleet.series[id].has_begun else _with_start(fleet, id)
    table = state.timetable()
    return Step(state, table, steps.due(state, table))


def _with_start(fleet: FleetState, id: Hashable, until: pd.Timestamp | None = None) -> State:
    """A series that is to start with the fleet, or else as soon as it has history enough."""
    state = fleet.series[id]
    if state.readings.count() < 2:
        raise ValueError("Too little history: it has next to no readings.")
    table, recipe = state.timetable(until), state.recipe
    last = table.reached(state.observed) if until is None else table.number(until)
    grid, known = TimeGrid.from_index(state.rows.index), table.known[: max(last, 0) + 1]
    first = first_with_history(known, state.readings.to_numpy(), grid, recipe.builders)
    if not first:
        return state
    start = table.issued[first] if recipe.schedule.horizon else table.rows(first)[0]
    return state._replace(recipe=recipe._replace(start=getattr(start, "start_time", start)))


def _behind(fleet: FleetState) -> dict[Hashable, Any]:
    """The series whose readings stopped long before the fleet's, each with the time of its last."""
    lasts, ends, waits = {}, {}, {}
    for id in fleet.active:
        state = fleet.series[id]
        if state.observed > 1:
            times = state.rows.index[: state.observed]
            moments = instants(times[-STEPS_SEEN:])
            lasts[id], ends[id] = times[-1], moments[-1]
            waits[id] = max(_SILENT_DAYS * DAY, _SILENT_ROWS * np.median(np.diff(moments)))
    if not ends:
        return {}
    # Those that are already left out have no say, however many they have become.
    voters = [end for id, end in ends.items() if id not in fleet.summed and id not in fleet.unissued]
    front = _of_a_third(voters or ends.values())
    return {id: last for id, last in lasts.items() if ends[id] + waits[id] < front}


def _reached(fleet: FleetState, behind: Collection[Hashable]) -> pd.Timestamp:
    def reached(id: Hashable) -> pd.Timestamp:
        table = fleet.series[id].timetable()
        return table.issued[max(table.reached(fleet.series[id].observed), 0)]

    ids = [id for id in fleet.active if fleet.series[id].has_begun and id not in behind]
    if not ids:
        raise ValueError("The fleet has no series left to forecast. Give it the rows of some with update.")
    moments = fleet.each(reached, [id for id in ids if id not in fleet.summed] or ids)
    moments.require_any()
    return _of_a_third(moments.results.values())


def _of_a_third(times: Iterable[Any]) -> Any:
    """The latest time that a third of some times have reached. A few early or late series do not move it."""
    ordered = sorted(times)
    return ordered[2 * len(ordered) // 3]


def _reconciled(fleet: FleetState, states: dict[Hashable, State]) -> FleetState:
    """The fleet with some later states, whose new forecasts are reconciled first."""
    series, own, nodes = fleet.series | states, dict(fleet.own), {}
    members = [id for id in fleet.hierarchy.nodes if id in series and series[id].has_begun]
    if all(series[id].ledger is fleet.series[id].ledger for id in members):
        return fleet._replace(series=series)
    for id in members:
        before, learner = fleet.series[id], learner_of(series[id].mixture)
        snapshot, kept = learner.snapshot(), own.get(id, np.empty(0))
        own[id] = np.append(kept, snapshot.predictions[len(kept) :])
        settled = len(before.mixture.y) if before.has_begun else 0
        nodes[id] = Node(snapshot.data.index, snapshot.data.y, own[id], learner.resting(), settled)
    limits = series[members[0]].mixture.limits
    for id, forecasts in reconciled(fleet.hierarchy, nodes, fleet.blank.recipe.schedule, limits).items():
        if len(forecasts):  # so the mixture is a new one, which no earlier state holds
            learner_of(series[id].mixture).reissue(forecasts)
    return fleet._replace(series=series, own=own)
