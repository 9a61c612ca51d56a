"""How raw rows reach each series of a fleet, and the parents that are summed from them."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from functools import partial
from typing import Any

import pandas as pd

from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.ids import in_id_order, in_order, warn_of_lookalikes, with_hint
from mixture._fleet.long_frames import computed, ids_in, long_table, stacked
from mixture._fleet.parents import Summing, parent_of, sound_readings
from mixture._fleet.raw import RawRows
from mixture._fleet.work import Outcomes
from mixture._forecaster import steps
from mixture._forecaster.fleet.state import FleetState
from mixture._forecaster.rows import rows_like, with_rows, with_vintages
from mixture._forecaster.state import State
from mixture.experts._backtest.inputs import read_vintages
from mixture.experts._backtest.roster import given_columns
from mixture.experts._features.grid import TimeGrid


def read_delivery(fleet: FleetState, data: Any, vintages: Any) -> RawRows:
    """The arguments of `update`. Rows without an id are for every series."""
    keys, shared = fleet.keys, None
    frame = pd.DataFrame({keys.id: [], keys.time: fleet.blank.rows.index[:0]})
    if data is not None:
        table = computed(long_table(data.to_frame() if isinstance(data, pd.Series) else data, "data"))
        if keys.id in [*table.columns, *table.index.names]:
            frame = keys.long(table)
            ids_in(frame, keys.id)  # it refuses rows with no id
        elif fleet.blank.recipe.target in table.columns:
            raise ValueError(f"data has readings, and no column {keys.id!r} to say whose they are. Add it.")
        else:
            shared = keys.shared(table, "data")
    vintages = keys.vintages(vintages)
    return RawRows.of(keys, frame, shared, None if vintages is None else computed(vintages))


def delivered(fleet: FleetState, raw: RawRows, revise: bool) -> tuple[FleetState, Outcomes[State]]:
    """With further rows and vintages, and nothing more issued. A new id joins."""
    for_all = raw.shared is not None or (raw.all_vintages is not None and raw.vintage_rows is None)
    ids = in_order({*raw.rows, *(raw.vintage_rows or ()), *(fleet.active if for_all else ())})
    if new := [id for id in ids if id not in fleet.series]:
        warn_of_lookalikes(new, fleet.series)
    fleet = _with_shared(fleet, raw)
    outcomes = fleet.each(lambda id: _received(fleet, id, raw, revise), ids)
    outcomes.require_any()
    series = fleet.series | outcomes.results
    refused = {
        id: cause for id, cause in fleet.refused.items() if id not in raw.rows and id not in fleet.summed
    }
    refused |= outcomes.failures
    return fleet._replace(series=in_id_order(series), refused=refused), outcomes


def with_sums(fleet: FleetState, changed: Collection[Hashable]) -> FleetState:
    """With the rows of each summed parent made again, where they follow from series that have changed."""
    series, refused, changed = dict(fleet.series), dict(fleet.refused), set(changed)
    for parent, below in fleet.hierarchy.children.items():
        if parent in fleet.summed and not changed.isdisjoint([parent, *below]):
            children = [series.get(child, fleet.blank) for child in below]
            outcome = fleet.each(partial(_summed, fleet, children), [parent])
            series |= outcome.results
            refused |= outcome.failures
            changed.add(parent)
    return fleet._replace(series=in_id_order(series), refused=refused)


def under(fleet: FleetState, hierarchy: Hierarchy) -> FleetState:
    """With another hierarchy from now on. A parent keeps the readings that it has."""
    if retired := [node for node in hierarchy.nodes if node in fleet.retired]:
        raise ValueError(f"The hierarchy has {retired[0]!r}, which is retired. Leave it out.")
    lacking = hierarchy.lacking([*fleet.series, *(fleet.refused.keys() - fleet.summed.keys())])
    summed: dict[Hashable, Any] = dict.fromkeys(lacking)
    for parent in hierarchy.children.keys() & fleet.summed.keys() & fleet.series.keys():
        same = hierarchy.children[parent] == fleet.hierarchy.children[parent]
        summed[parent] = fleet.summed[parent] if same else fleet.series[parent].readings.last_valid_index()
    if orphans := [id for id in fleet.summed if id not in hierarchy.children and id not in fleet.retired]:
        raise ValueError(
            f"{orphans[0]!r} is summed from its children, and the hierarchy gives it none. List them, or "
            "retire it first."
        )
    return with_sums(fleet._replace(hierarchy=hierarchy, summed=summed), hierarchy.children)


def require_near(fleet: FleetState, parents: Collection[Hashable]) -> None:
    """Refuse any of some given parents that is far from the sum of its children."""
    target, (id, time) = fleet.blank.recipe.target, fleet.keys
    for parent in parents:
        family = Hierarchy({parent: fleet.hierarchy.children[parent]})
        held = {node: fleet.series.get(node, fleet.blank).readings for node in family.nodes}
        frame = stacked({node: y.rename_axis(time).reset_index() for node, y in held.items()}, id)
        Summing(family, id, [time], [target]).require_near(frame, target, [])


def retired(fleet: FleetState, ids: list[Hashable]) -> FleetState:
    """With some series no longer forecast, and no longer part of their parents."""
    known = [*fleet.series, *fleet.refused]
    if unknown := [id for id in ids if id not in known]:
        raise ValueError(f"The fleet has no series {with_hint(unknown[0], known)}.")
    hierarchy = fleet.hierarchy.without(ids)
    gone = {*fleet.retired, *ids, *(fleet.summed.keys() - hierarchy.children.keys())}
    refused, unissued = (
        {id: cause for id, cause in failures.items() if id not in gone}
        for failures in (fleet.refused, fleet.unissued)
    )
    return under(fleet._replace(retired=in_order(gone), refused=refused, unissued=unissued), hierarchy)


def _with_shared(fleet: FleetState, raw: RawRows) -> FleetState:
    blank, shared, vintages = fleet.blank, fleet.shared, fleet.shared_vintages
    if raw.shared is not None:
        new = rows_like(raw.shared, blank.rows, blank.recipe.target)
        shared = new if shared is None else new.combine_first(shared)
        shared = rows_like(shared, blank.rows, blank.recipe.target)  # with one type in each column
    if raw.all_vintages is not None and raw.vintage_rows is None:
        new = read_vintages(raw.all_vintages, blank.rows.index, blank.recipe.target)
        vintages = with_vintages(blank.vintages if vintages is None else vintages, new, None, True)
    return fleet._replace(shared=shared, shared_vintages=vintages)


def _received(fleet: FleetState, id: Hashable, raw: RawRows, revise: bool) -> State:
    joins = id not in fleet.series
    if joins and id not in raw.rows:
        raise ValueError("It has vintages, and no rows. Give its rows with them, or before them.")
    state = _newcomer(fleet) if joins else fleet.series[id]
    if id in raw.rows:
        state = _with_own(fleet, id, state, raw.own(id), revise)
    if fleet.shared is not None and joins:
        state = _with_covariates(state, fleet.shared.drop(columns=list(raw.frame), errors="ignore"), revise)
    elif raw.shared is not None:
        state = _with_covariates(state, rows_like(raw.shared, state.rows, state.recipe.target), revise)
    if len(state.rows) > 2:
        TimeGrid.from_index(state.rows.index)  # a row off the grid is refused, before it is kept
    vintages = raw.vintages(id)
    return state if vintages is None or vintages.empty else steps.with_new_vintages(state, vintages, revise)


def _with_own(fleet: FleetState, id: Hashable, state: State, rows: pd.DataFrame, revise: bool) -> State:
    """With rows of its own. Those that are new to it get the shared covariates that came before them."""
    target = state.recipe.target
    rows = rows_like(rows, state.rows, target)
    if id in fleet.summed and target in rows and rows[target].notna().any():
        raise ValueError("Its readings are summed from its children. Leave its own out.")
    unseen = rows.index.difference(state.rows.index)
    state = _with_rows(state, rows, revise)
    if fleet.shared is None:
        return state
    shared = fleet.shared.drop(columns=list(rows), errors="ignore")
    return _with_rows(state, shared[shared.index.isin(unseen)], False)


def _with_covariates(state: State, shared: pd.DataFrame, revise: bool) -> State:
    """With shared covariates on its own rows, and on those to come."""
    times = state.rows.index
    return _with_rows(state, shared[shared.index.isin(times) | (shared.index > times[-1])], revise)


def _newcomer(fleet: FleetState) -> State:
    blank = fleet.blank
    vintages = blank.vintages if fleet.shared_vintages is None else fleet.shared_vintages
    return blank._replace(recipe=blank.recipe._replace(threads=1), vintages=vintages)


def _with_rows(state: State, new: pd.DataFrame, revise: bool) -> State:
    """Until it has issued something, a series takes any rows, even before its first."""
    if new.empty:
        return state
    if state.has_begun:
        return steps.with_new_rows(state, new, revise)
    return state._replace(rows=with_rows(state.rows, new, state.recipe.target, True))


def _summed(fleet: FleetState, children: list[State], parent: Hashable) -> State:
    state, since = fleet.series.get(parent) or _newcomer(fleet), fleet.summed[parent]
    recipe, frames = state.recipe, [child.rows for child in children]
    target, given = recipe.target, given_columns(recipe.builders)
    if recipe.screen:
        frames = [
            pd.concat([sound_readings(rows[target]), rows.drop(columns=[target])], axis=1) for rows in frames
        ]
    rows = parent_of(frames, [target, *given])
    rows = rows_like(rows if since is None else rows[rows.index > since], state.rows, target)
    if state.has_begun:
        rows = rows[rows.index >= state.rows.index[0]]
        withdrawn = rows[target].isna() & state.readings.reindex(rows.index).notna()
        state = _with_rows(state, rows.loc[withdrawn, [target]], True)
    if rows.notna().any(axis=None):
        state = _with_rows(state, rows, True)
    if state.vintages is not None and fleet.shared_vintages is None:
        vintages = parent_of([child.vintages for child in children], given)
        state = state._replace(vintages=with_vintages(state.vintages, vintages, None, True))
    return state
