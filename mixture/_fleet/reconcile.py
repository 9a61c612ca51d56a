"""From each series' own forecasts to forecasts that add up, issue by issue."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import Limits
from mixture._base.arrays import Floats, Ints
from mixture._base.clock import stamps_of
from mixture._base.leads import ISSUED, first_unknown, has_leads, times_of, wall_leads
from mixture._base.threads import one_blas_thread
from mixture._base.timing import Timing
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.mint import Covariance, minimum_trace
from mixture._fleet.sums import Sums
from mixture._state.leads.groups import Grouping

WINDOW = 2880  # how many of the latest errors the covariance is taken from: four months of hours
_LONGEST_WAIT = 24  # rows between two estimates of it, so that one step ahead does not cost one a row


class Node(NamedTuple):
    """One series' forecasts, as its own mixture made them."""

    index: pd.Index  # times, or (issued, time)
    y: Floats  # NaN where it is missing or faulty
    forecasts: Floats
    resting: Floats | None  # each row's floor and ceiling, if the series rests on any
    settled: int = 0  # leading rows that were issued earlier, and only lend their errors


class _Table(NamedTuple):
    """Nodes × rows, on the rows of all the nodes."""

    errors: Floats
    forecasts: Floats  # NaN where there is none to change
    resting: dict[int, Floats]  # as in `Node`, by number


def reconciled(
    hierarchy: Hierarchy, nodes: Mapping[Hashable, Node], schedule: Timing, limits: Limits
) -> dict[Hashable, Floats]:
    """The new forecasts of each node of the hierarchy, on its rows after the settled ones.

    Where a child has no forecast, its parent's sum is not imposed, and no forecast is made up for it.

    Args:
        schedule: what each row knows, unless the rows are on (issued, time).
    """
    labels = hierarchy.nodes
    numbered = {number: nodes[label] for number, label in enumerate(labels) if label in nodes}
    if not numbered:
        return {}
    index = reduce(_union, (node.index for node in numbered.values()))
    places = {number: _places(index, node.index) for number, node in numbered.items()}
    table, sums = _laid_out(numbered, places, (len(labels), len(index))), Sums.of(hierarchy)
    wanted = np.asarray(~np.isnan(table.forecasts).all(axis=0))
    with one_blas_thread():
        for rows, past, issues in _batches(index, schedule, wanted):
            covariance = Covariance.of(table.errors[:, past], issues)
            for alike in _by_presence(table.forecasts, rows):
                table.forecasts[:, alike] = _coherent(table, alike, sums, covariance, limits)
    return {
        labels[number]: table.forecasts[number, places[number][node.settled :]]
        for number, node in numbered.items()
    }


def forecast_apart(hierarchy: Hierarchy, nodes: Mapping[Hashable, Node]) -> str:
    """In words, the first time that a parent and its child forecast in no common issue. Empty if none is."""
    for parent, below in hierarchy.children.items():
        for child in below:
            if parent not in nodes or child not in nodes or nodes[parent].index.equals(nodes[child].index):
                continue
            upper, lower = nodes[parent].index, nodes[child].index
            apart = (
                times_of(upper).intersection(times_of(lower)).difference(times_of(upper.intersection(lower)))
            )
            if len(apart):
                return f"{parent!r} and its child {child!r} forecast {apart[0]}"
    return ""


def _union(first: pd.Index, second: pd.Index) -> pd.Index:
    return first if first.equals(second) else first.union(second)


def _places(index: pd.Index, part: pd.Index) -> Ints:
    return np.arange(len(index)) if len(part) == len(index) else index.get_indexer(part)


def _laid_out(nodes: dict[int, Node], places: dict[int, Ints], shape: tuple[int, int]) -> _Table:
    table = _Table(np.full(shape, np.nan), np.full(shape, np.nan), {})
    for number, node in nodes.items():
        rows = places[number]
        table.errors[number, rows] = node.y - node.forecasts
        table.forecasts[number, rows[node.settled :]] = node.forecasts[node.settled :]
        if node.resting is not None:
            table.resting[number] = np.tile([-np.inf, np.inf], (shape[1], 1))
            table.resting[number][rows] = node.resting
    return table


def _batches(index: pd.Index, schedule: Timing, wanted: np.ndarray) -> Iterator[tuple[Ints, Ints, int]]:
    """The wanted rows that share a covariance, the known rows that it comes from, and their issues."""
    for rows, known in _groups(index, schedule):
        learned = known - known % np.clip(known // 32, 1, _LONGEST_WAIT)
        chosen = np.flatnonzero(wanted[rows])
        for stop, places in pd.Series(chosen).groupby(learned[chosen]).indices.items():
            past = slice(max(stop - WINDOW, 0), stop)
            yield rows[chosen[places]], rows[past], len(np.unique(known[past]))


def _groups(index: pd.Index, schedule: Timing) -> Iterator[tuple[Ints, Ints]]:
    """The rows of each group of leads in time order, and how many of the group's rows each knows."""
    if not has_leads(index):
        yield np.arange(len(index)), schedule.known(index)
        return
    issued, times = index.get_level_values(ISSUED), times_of(index)
    stamps = stamps_of(times)
    unknown, groups = first_unknown(stamps_of(issued), stamps), np.zeros(len(index), int)
    if not times.is_unique:
        groups = Grouping.of(issued, times).numbers(wall_leads(issued, times))
    by_time = np.argsort(stamps, kind="stable")
    for group in np.unique(groups):
        rows = by_time[groups[by_time] == group]
        yield rows, stamps[rows].searchsorted(unknown[rows])


def _by_presence(forecasts: Floats, rows: Ints) -> list[list[int]]:
    """Some rows, split by which nodes have a forecast."""
    alike: dict[bytes, list[int]] = {}
    for row, absent in zip(rows.tolist(), np.isnan(forecasts[:, rows]).T, strict=True):
        alike.setdefault(absent.tobytes(), []).append(row)
    return list(alike.values())


def _coherent(table: _Table, rows: list[int], sums: Sums, covariance: Covariance, limits: Limits) -> Floats:
    """The reconciled forecasts of rows on which the same nodes have one."""
    own = table.forecasts[:, rows]
    present = ~np.isnan(own[:, 0])
    own, sums = np.nan_to_num(own), sums.among(present)
    # A parent with no known error has no say: it becomes the sum of its children.
    heard = present.copy()
    heard[list(sums.children)] = covariance.counts[list(sums.children)] > 0
    weighed = sums.among(heard)
    values = sums.added_up(minimum_trace(own, weighed, covariance) if weighed.children else own)

    lowest, highest = (np.where(present[:, None], end, np.zeros(own.shape)) for end in limits)
    for number in table.resting.keys() - sums.children.keys():
        floor, ceiling = np.clip(table.resting[number][rows].T, lowest[number], highest[number])
        at_rest = (own[number] == floor) | (own[number] == ceiling)  # as a solar farm is at night
        lowest[number], highest[number] = np.where(at_rest, own[number], [floor, ceiling])
    values = sums.confined(values, lowest, highest, covariance.variances)
    return np.where(present[:, None], values, np.nan)
